"""Texts with a few things wrong, for fuzzing parsers."""

import re

from hypothesis import strategies as st

_JUNK = st.sampled_from(
    [
        "",
        "0",
        "1",
        "-1",
        "-510",
        "127",
        "0.5",
        "1e-320",
        "1e400",
        "9" * 5000,
        "nan",
        "-inf",
        "²",
        "|",
        "\n",
        "\0",
        "N",
    ]
) | st.text(st.characters(exclude_categories=["Cs"]), max_size=3)


@st.composite
def damaged(draw, text):
    """`text` with up to three of its words or gaps replaced, and now and then cut short."""
    pieces = re.split(r'([\s"]+)', text)
    for _ in range(draw(st.integers(0, 3))):
        pieces[draw(st.integers(0, len(pieces) - 1))] = draw(_JUNK)
    if draw(st.integers(0, 9)) == 9:
        del pieces[draw(st.integers(0, len(pieces))) :]
    return "".join(pieces)
