"""What a parser is given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dagmata.core.errors import InputError
from dagmata.trees.tree import fits_brackets

# Treebanks keep a no-break space inside a number; elsewhere it is a pasted separator.
# They make a word of an ideographic space, which then has ordinary spaces around it, or its tag.
_WORD = re.compile(
    r"(?:\S|(?<=\d)[\xa0\u202f](?=\d))+"
    r"|(?<![^ ])\u3000+(?:/\S+|(?= \S))"
    r"|(?<=\S )\u3000+(?![^ ])"
)


@dataclass(frozen=True)
class Sentence:
    """Words, and optionally a tag for each; None leaves a word's tag to the parser."""

    words: Sequence[str]
    tags: Sequence[str | None] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.words, str):
            raise InputError("words are a list; Sentence.of splits a string")
        object.__setattr__(self, "words", tuple(self.words))
        object.__setattr__(self, "tags", None if self.tags is None else tuple(self.tags))
        if not all(isinstance(word, str) for word in self.words):
            raise InputError("words are strings; give their tags as Sentence(words, tags)")
        if self.tags is not None and len(self.tags) != len(self.words):
            raise InputError(f"{len(self.words)} words need as many tags, not {len(self.tags)}")
        if "" in self.words:
            raise InputError("a word is empty")
        for text in (*self.words, *filter(None, self.tags or ())):
            if not (isinstance(text, str) and fits_brackets(text)):
                raise InputError(
                    f"a tree cannot hold {text!r} as one word or tag; "
                    "split it at white space, or join its parts with _"
                )

    @staticmethod
    def of(text: str, *, tagged: bool = False) -> "Sentence":
        """Split a line at white space. If ``tagged``, what follows a word's last ``/`` is its tag.

        >>> Sentence.of("1/2/CD tide", tagged=True)
        Sentence(words=('1/2', 'tide'), tags=('CD', None))
        """
        tokens = tuple(_WORD.findall(text))
        if not tagged:
            return Sentence(tokens)
        parts = (token.rpartition("/") for token in tokens)
        pairs = [(w, tag) if w and tag else (w + slash + tag, None) for w, slash, tag in parts]
        return Sentence(tuple(word for word, _ in pairs), tuple(tag for _, tag in pairs))
