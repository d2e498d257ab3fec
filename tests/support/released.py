"""Compares today's output with what earlier releases wrote. The files in `data/released/` are never made again."""

import json
from pathlib import Path

from support.command import ROOT

RELEASED = ROOT / "tests" / "data" / "released"


def lines_of(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def without_pairs_across_cuts(standings):
    """Releases before 1.3 did not compare the two bots on either side of a cut."""
    reached = {row["name"]: row.get("reached") for row in standings["standings"] if row["current"]}
    pairs = [pair for pair in standings["neighbours"] if reached[pair["upper"]] == reached[pair["lower"]]]
    return standings | {"neighbours": pairs}


def within(new, old):
    """`new` without the fields that `old` lacks, since a release may add some. Notes may be reworded."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: old[key] if key == "notes" else within(new[key], old[key]) for key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [within(*pair) for pair in zip(new, old, strict=True)]
    return new
