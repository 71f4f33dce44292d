"""Parsing sentences with a model."""
