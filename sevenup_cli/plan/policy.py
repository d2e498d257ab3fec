"""Which permission each edit needs, and what becomes of each bot. docs/reference/runs.md says the same for users."""

from enum import Enum, IntEnum, auto

from sevenup_cli.plan.diff import Edit, EditKind
from sevenup_cli.plan.model import WITH_A_PLACE, Status
from sevenup_cli.plan.request import Request


class Phase(IntEnum):
    """How far a run has come. Each phase is a column of `REQUIRED`."""

    EMPTY = 0
    """It has never had a game."""
    OPEN = 1
    """It plays every table, and would with its new bots too."""
    FULL = 2
    """A new bot cannot simply be given all its tables, since the run plays a sample of them, or is a series."""
    CUT = 3
    """A cut has been made. No amendment takes the run out of this phase."""


class Permission(IntEnum):
    """Each includes those before it. No flag gives `NEW_RUN`."""

    NONE = 0
    UPDATE = 1
    AMEND = 2
    NEW_RUN = 3


NONE, UPDATE, AMEND, NEW_RUN = Permission

# fmt: off
REQUIRED: dict[EditKind, tuple[Permission, Permission, Permission, Permission]] = {
    #                           EMPTY    OPEN     FULL     CUT
    EditKind.SEED:             (NEW_RUN, NEW_RUN, NEW_RUN, NEW_RUN),
    EditKind.ANCHOR:           (NONE,    NONE,    NONE,    NONE),
    EditKind.BATCH_SIZE:       (NONE,    AMEND,   AMEND,   AMEND),
    EditKind.PASSED_VARIABLES: (NONE,    AMEND,   AMEND,   AMEND),
    EditKind.FIRST_BOT:        (NONE,    AMEND,   AMEND,   NEW_RUN),
    EditKind.TABLE_LIMIT:      (NONE,    NONE,    NONE,    NONE),
    EditKind.SAMPLE_GROWN:     (NONE,    UPDATE,  UPDATE,  AMEND),
    EditKind.SAMPLE_SHRUNK:    (NONE,    AMEND,   AMEND,   AMEND),
    EditKind.LATER_STAGES:     (NONE,    NONE,    NONE,    NONE),
    EditKind.STAGES_REPLACED:  (NONE,    AMEND,   AMEND,   AMEND),
    EditKind.GAME_SETTING:     (NONE,    AMEND,   AMEND,   AMEND),
    EditKind.MORE_DEALS:       (NONE,    NONE,    NONE,    NONE),
    EditKind.FEWER_DEALS:      (NONE,    AMEND,   AMEND,   AMEND),
    EditKind.WEIGHT:           (NONE,    NONE,    NONE,    NONE),
    EditKind.BASIS_OF_CUT:     (NONE,    AMEND,   AMEND,   AMEND),
    EditKind.SERIES_RULES:     (NONE,    NEW_RUN, NEW_RUN, NEW_RUN),
    EditKind.SERIES_EXTENDED:  (NONE,    NONE,    NONE,    NONE),
    EditKind.BOT_JOINED:       (NONE,    NONE,    UPDATE,  NEW_RUN),
    EditKind.BOT_RETURNED:     (NONE,    NONE,    UPDATE,  NEW_RUN),
    EditKind.BOT_CHANGED:      (NONE,    UPDATE,  UPDATE,  NEW_RUN),
    EditKind.BOT_WITHDRAWN:    (NONE,    UPDATE,  UPDATE,  NEW_RUN),
    EditKind.BOT_LEFT_OUT:     (NONE,    UPDATE,  UPDATE,  NEW_RUN),
    EditKind.BOT_DISQUALIFIED: (NONE,    NONE,    NONE,    NONE),
    EditKind.BOT_REDONE:       (NONE,    NONE,    NONE,    NEW_RUN),
    EditKind.BOT_RANKING:      (NONE,    UPDATE,  UPDATE,  NEW_RUN),
}
# fmt: on


def required(kind: EditKind, phase: Phase) -> Permission:
    return REQUIRED[kind][phase]


def granted(request: Request, changed_bot: str = "") -> Permission:
    """Return the permission that a request gives. `--redo BOT` also gives `UPDATE`, but only for that bot's change."""
    if request.amend:
        return AMEND
    takes_this_change = bool(changed_bot) and (request.takes_edits or changed_bot in request.redo)
    return UPDATE if request.update or takes_this_change else NONE


def is_allowed(edit: Edit, phase: Phase, request: Request) -> bool:
    changed_bot = edit.subject if edit.kind is EditKind.BOT_CHANGED else ""
    return required(edit.kind, phase) <= granted(request, changed_bot)


class Finding(Enum):
    """What was found of one bot today."""

    WORKS = auto()
    """It can play, and is new or the same as its last version."""
    CHANGED = auto()
    """It can play, and differs from its last version."""
    BROKEN = auto()
    BROKEN_WITH_COPY = auto()
    """It cannot play, but the run's copy of its last version can."""
    UNFIT = auto()
    """It cannot play, and its last version supports none of the wanted stages."""
    UNLISTED = auto()
    IGNORED = auto()
    """A cut has been made, so it does not matter what its folder holds now."""


def next_status(old: Status, found: Finding, phase: Phase, permission: Permission) -> Status:
    """Return a bot's status in the wanted plan. A bot that the run has never seen counts as `withdrawn`.

    The change of status may still be refused. But a bot that was `held` or `left_out` never stops a resume by being
    fixed: without the permission to take it in, it stays as it was.
    """
    may_change = required(EditKind.BOT_CHANGED, phase) <= permission
    may_join = required(EditKind.BOT_JOINED, phase) <= permission
    if old == "disqualified":
        return old
    match found:
        case Finding.IGNORED:
            return "held" if old == "waiting" else old
        case Finding.UNLISTED:
            return "withdrawn"
        case Finding.UNFIT:
            return "left_out"
        case Finding.BROKEN | Finding.BROKEN_WITH_COPY if old in WITH_A_PLACE:
            return "held" if may_change or old == "held" else "waiting"
        case Finding.BROKEN | Finding.BROKEN_WITH_COPY:
            return "held" if may_change and found is Finding.BROKEN_WITH_COPY else "left_out"
    is_late = (old == "held" and found is Finding.CHANGED and not may_change) or (old == "left_out" and not may_join)
    return old if is_late else "playing"
