"""Graphs and DAG automata."""
