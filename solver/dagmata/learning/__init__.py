"""EM and split-merge cycles over hypergraphs, for grammars of any kind of object."""
