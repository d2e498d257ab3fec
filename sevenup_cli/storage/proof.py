"""The files of a publication, and the proof among them: a closed run's plan, with its seed."""

from typing import Any, NamedTuple

import msgspec

from sevenup_cli import __version__
from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.plan.check import ImpossiblePlan, check
from sevenup_cli.plan.model import Plan
from sevenup_cli.plan.tables import MAX_GAMES
from sevenup_cli.referee.records import UNREADABLE, Versioned
from sevenup_cli.storage.older.plans import upgraded_proof_plan
from sevenup_cli.util.text import plain, shorten

PAGE = "index.html"
STANDINGS_JSON = "standings.json"
STANDINGS_CSV = "standings.csv"
GAMES = "games.jsonl"
PROOF = "proof.json"
PROOF_FORMAT = 3


class Proof(NamedTuple):
    """A closed run's plan, with its seed, and the choices with which its standings were published.

    `commitment` is the one that the file states, and `written_by` is a version of sevenup. `format` is the number
    of the format in which it was published.
    """

    plan: Plan
    commitment: str
    without: list[str]
    anchor: str | None
    written_by: str
    format: int


class _ProofFile(msgspec.Struct):
    """The seed and its salt are taken out of the plan, to stand where a reader will look for them."""

    format: int
    sevenup: str
    commitment: str
    seed: str
    salt: str
    without: list[str]
    anchor: str | None
    plan: dict[str, Any]


def proof_fields(plan: Plan, without: list[str], anchor: str | None) -> dict[str, Any]:
    """Return the proof of a closed run, as JSON values."""
    assert plan.commitment is not None
    fields = msgspec.to_builtins(plan.for_proof())
    seed = fields.pop("seed")
    salt = fields.pop("salt")
    file = _ProofFile(PROOF_FORMAT, __version__, plan.commitment, seed, salt, without, anchor, fields)
    return msgspec.structs.asdict(file)


def read_proof(text: bytes, most_games: int = MAX_GAMES) -> Proof:
    """Return the proof, with its plan checked. `most_games` is how many the file of games beside it could hold.

    Raises `CheckFailed` if the text is not a proof, and `InputError` if it is one from a newer sevenup.
    """
    try:
        number = msgspec.json.decode(text, type=Versioned).format
        if number > PROOF_FORMAT:
            raise InputError(
                f"{PROOF} has format {number}, and this sevenup reads up to {PROOF_FORMAT}. Upgrade sevenup."
            )
        file = msgspec.json.decode(text, type=_ProofFile)
        fields = file.plan | {"seed": file.seed, "salt": file.salt}
        if number < PROOF_FORMAT:
            plan = upgraded_proof_plan(fields, number, most_games)
        else:
            plan = msgspec.convert(fields, Plan)
        check(plan, most_games)
        if not (plan.closed and plan.logged("closed") and plan.has_begun) or plan.stage_awaiting_cut:
            raise ImpossiblePlan("its run was not finished and closed")
        told = {change.text.rpartition(" was ")[0] for change in plan.logged("withdrawn", "disqualified")}
        if not told >= {name for name, bot in plan.bots.items() if bot.versions and not bot.has_place}:
            raise ImpossiblePlan("a bot is no longer ranked, and its log does not say so")
    except ImpossiblePlan as error:
        raise CheckFailed(f"the plan in {PROOF} is not one that could have been played: {error}.") from None
    except UNREADABLE as error:
        raise CheckFailed(f"{PROOF} is not a proof: {plain(shorten(str(error), 200))}.") from None
    return Proof(plan, file.commitment, file.without, file.anchor, file.sevenup, number)
