"""Problems as integers in, CNF or SMT-LIB out, and models back to answers. Calls no solver."""
