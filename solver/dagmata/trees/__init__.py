"""Trees and regular tree grammars."""
