"""Tree grammars as rule tables and as DAG automata."""
