"""Questions about a whole, possibly infinite, language; see ``docs/internals/theorems.md``."""
