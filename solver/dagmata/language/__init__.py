"""The graphs of a language: listing, counting, weighing and sampling them."""
