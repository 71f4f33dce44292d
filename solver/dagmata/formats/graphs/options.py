"""What a user can choose about reading graphs."""

from typing import NamedTuple

from dagmata.core.choices import Choice
from dagmata.formats.kinds import GraphFormat

FORMATS_WITH: dict[str, tuple[GraphFormat, ...]] = {
    "label": (GraphFormat.CONLLU, GraphFormat.SDP),
    "edges": (GraphFormat.CONLLU,),
    "properties": (GraphFormat.MRP,),
}
"""For each option, the formats to which it applies."""


class LabelColumn(Choice):
    """The column that labels a word's node. SDP has one tag column, which both tag names mean."""

    FORM = "form"
    LEMMA = "lemma"
    UPOS = "upos"
    XPOS = "xpos"


class Edges(Choice):
    """Which edges of CoNLL-U to read: those of HEAD and DEPREL, or those of DEPS."""

    BASIC = "basic"
    ENHANCED = "enhanced"


class ReadOptions(NamedTuple):
    """The arguments of `scan_graphs`, with the name that messages give the file."""

    source: str
    label: LabelColumn | None
    edges: Edges | None
    properties: bool
