"""What becomes of a bot, for every status, finding, phase and permission. The expected values are written out."""

from itertools import product
from typing import get_args

import pytest

from sevenup_cli.plan.diff import Edit, EditKind
from sevenup_cli.plan.messages import describe, log_lines, refusal
from sevenup_cli.plan.model import Status
from sevenup_cli.plan.policy import AMEND, NEW_RUN, NONE, REQUIRED, UPDATE, Finding, Phase, next_status

# For each old status and finding, the next status in three situations:
#   taken:  the run takes changes, since it is empty, or has --update or --amend and no cut;
#   open:   no flag is given, and there is room for another bot;
#   closed: no flag is given and there is no room, or a cut has been made.
TABLE = """
    old        found             taken      open       closed
    playing    WORKS             playing    playing    playing
    playing    CHANGED           playing    playing    playing
    playing    BROKEN            held       waiting    waiting
    playing    BROKEN_WITH_COPY  held       waiting    waiting
    playing    IGNORED           playing    playing    playing
    held       WORKS             playing    playing    playing
    held       CHANGED           playing    held       held
    held       BROKEN            held       held       held
    held       BROKEN_WITH_COPY  held       held       held
    held       IGNORED           held       held       held
    waiting    WORKS             playing    playing    playing
    waiting    CHANGED           playing    playing    playing
    waiting    BROKEN            held       waiting    waiting
    waiting    BROKEN_WITH_COPY  held       waiting    waiting
    waiting    IGNORED           held       held       held
    left_out   WORKS             playing    playing    left_out
    left_out   CHANGED           playing    playing    left_out
    left_out   BROKEN            left_out   left_out   left_out
    left_out   BROKEN_WITH_COPY  held       left_out   left_out
    left_out   IGNORED           left_out   left_out   left_out
    withdrawn  WORKS             playing    playing    playing
    withdrawn  CHANGED           playing    playing    playing
    withdrawn  BROKEN            left_out   left_out   left_out
    withdrawn  BROKEN_WITH_COPY  held       left_out   left_out
    withdrawn  IGNORED           withdrawn  withdrawn  withdrawn
"""
_, *ROWS = map(str.split, TABLE.strip().splitlines())
NEXT = {(old, Finding[found]): statuses for old, found, *statuses in ROWS}


def expected(old, found, phase, permission):
    if old == "disqualified":
        return old
    if found in (Finding.UNLISTED, Finding.UNFIT):
        return "withdrawn" if found is Finding.UNLISTED else "left_out"
    taken, with_room, closed = NEXT[old, found]
    if phase is Phase.EMPTY or (permission != NONE and phase is not Phase.CUT):
        return taken
    return with_room if phase is Phase.OPEN else closed


@pytest.mark.parametrize("old", get_args(Status))
def test_every_combination(old):
    for combination in product([old], Finding, Phase, (NONE, UPDATE, AMEND)):
        assert next_status(*combination) == expected(*combination), combination


@pytest.mark.parametrize("kind", EditKind)
def test_every_kind_of_edit_has_permissions_and_words(kind):
    assert list(REQUIRED[kind]) == sorted(REQUIRED[kind]), "a later phase never allows more"
    edit = Edit(kind, "the subject", 1, 2)
    assert log_lines(edit) and describe(edit) in refusal("the run", [edit], Phase.OPEN, ["--update"])


def test_after_a_cut_a_bot_can_only_be_disqualified():
    allowed = [kind for kind in EditKind if "BOT" in kind.name and REQUIRED[kind][Phase.CUT] != NEW_RUN]
    assert allowed == [EditKind.BOT_DISQUALIFIED]
