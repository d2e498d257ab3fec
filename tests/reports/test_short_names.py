"""Shortened names, which the standings and the report share with the drawings, keep the part that differs."""

from hypothesis import given
from hypothesis import strategies as st

from sevenup_cli.drawing.pictures import short_names, width_of


def test_what_names_share_goes_first():
    names = [f"university-of-{city}-team-{number}" for city in ("leeds", "york") for number in range(1, 20)]
    assert short_names(names, 14) == ["…" + name.removeprefix("university-of-") for name in names]


def test_a_difference_inside_a_word_is_kept():
    first, second = short_names(["a" * 20 + letter + "a" * 20 for letter in "xy"], 12)
    assert "x" in first and "y" in second


@given(st.lists(st.text("ab-1名", min_size=1, max_size=30), unique=True, max_size=12), st.integers(8, 20))
def test_short_names_fit_and_differ(names, width):
    short = short_names(names, width)
    assert len(set(short)) == len(names)
    assert all(width_of(name) <= width for name in short)
