"""The choices in parsing. The command line reads them without loading NumPy."""

from dagmata.core.choices import Choice

MAX_LENGTH = 300
"""The most words in a sentence to parse, unless the user allows more."""
THRESHOLD = 4e-5
"""The posterior below which the parser drops an edge. A product has half of it."""
BATCH = 128
"""How many sentences are parsed together."""


class Decoder(Choice):
    """What the best tree is best at: its brackets, its rules' posteriors, or one derivation."""

    BRACKETS = "brackets"
    MAX_RULE = "max-rule"
    VITERBI = "viterbi"
