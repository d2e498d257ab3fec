"""Recognises the marks.csv of releases up to 1.2, whose last column was `folder`."""

from collections.abc import Collection


def lacks_later_columns(header: Collection[str]) -> bool:
    """Whether a file has such a header. A column `person` or `remarks` in it is then the organiser's own."""
    return not {"platform_id", "submission"} <= set(header)
