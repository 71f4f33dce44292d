"""Trees and regular tree grammars; the conventions of treebanks, and scoring parses."""
