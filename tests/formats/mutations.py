"""Fuzzing: a good text with a few small edits."""

from hypothesis import strategies as st


def mutated(text):
    pieces = st.one_of(st.text(sorted(set(text)), max_size=3), st.text(max_size=2))
    edits = st.tuples(st.integers(0, len(text)), st.integers(0, 4), pieces)

    def apply(chosen):
        result = text
        for start, length, piece in chosen:
            result = result[:start] + piece + result[start + length :]
        return result

    return st.lists(edits, min_size=1, max_size=4).map(apply)
