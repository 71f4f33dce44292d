"""The only modules that call a solver."""
