import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagmata.grammars.parsing.tokenizing import Tokenizer

PENN = dict.fromkeys(
    ["``", "''", "`", "'", "-LRB-", "-RRB-", "-LSB-", "-RSB-", "n't", "low-lying", ".", ",", "--"],
    1,
)
AS_TYPED = dict.fromkeys(['"', "\u201c", "\u201d", "[", "]", "-LRB-", "-RRB-", "n't", "-", "."], 1)


@pytest.mark.parametrize(
    ("counts", "text", "words"),
    [
        (PENN, 'She said, "don\'t [go]."', "She said , `` do n't -LSB- go -RSB- . ''"),
        (PENN, "\u201cDon\u2019t\u201d\u2014he said", "`` Do n't '' -- he said"),
        (PENN, "Mr. Fog (a sea-dog) paid $1,000.", "Mr. Fog ( a sea-dog ) paid $ 1,000 ."),
        (AS_TYPED, 'She said, "don\u2019t [go]."', 'She said , " do n\'t [ go ] . "'),
        (AS_TYPED, "a \u201csea-dog\u201d", "a \u201c sea - dog \u201d"),
        (AS_TYPED, "(See https://a.org/b-c?d=1&e, AT&T)", "( See https://a.org/b-c?d=1&e , AT&T )"),
        (AS_TYPED, "Pay \xa35 to a-b@c.org.", "Pay \xa3 5 to a-b@c.org ."),
        ({"left": 1, ".": 1}, "We left. Sgt. Fog left.", "We left . Sgt. Fog left ."),
        ({"50%": 1, "U.S.": 9, "U.S": 1, ".": 99}, "50% in the U.S.", "50% in the U.S."),
        ({"no.": 1, "no": 9, ".": 99}, "I said no.", "I said no ."),
        ({"Sept": 1, ".": 1}, "*** Sept. 11 *", "*** Sept. 11 *"),
        ({"10000": 1}, "1\xa0000", "1\xa0000"),
        (AS_TYPED, "\xbfQu\xe9? 1\xa0000", "\xbf Qu\xe9 ? 1\xa0000"),
    ],
)
def test_marks_are_spelled_as_the_treebank_does(counts, text, words):
    assert list(Tokenizer(counts).sentence(text).words) == words.split(" ")


@settings(max_examples=300)
@given(st.text("ab1 .,'`\"()-\u201c\u2019\u3002\xa0\u2003\t", max_size=12))
def test_no_character_is_lost(text):
    assert "".join("".join(Tokenizer({}).sentence(text).words).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("She waited.", True),
        ("Well, she waited", True),
        ("She waited .", False),
        ("Mr. Fog of the U.S.", False),
        ("Fog", False),
        ("Thurs.", False),
    ],
)
def test_untokenised_lines_are_told(text, wanted):
    assert Tokenizer(PENN).looks_untokenized(text.split()) == wanted
