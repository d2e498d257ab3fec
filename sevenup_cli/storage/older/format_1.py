"""Reads a stored plan of any format into today's `Plan`."""

from typing import Any

import msgspec

from sevenup_cli.config.settings import Version
from sevenup_cli.referee.series import Series
from sevenup_cli.storage.keys import Entry
from sevenup_cli.storage.plan import Diagnosis, Plan, PlannedBot, Roster, Stage

_DIGITS_OF_A_SECRET_SEED = 30
"""A seed that sevenup drew itself has at least this many, in all but one run in a billion."""


class _Format1(msgspec.Struct, frozen=True, kw_only=True):
    """The plan as format 1 stored it. `bots` maps names to fingerprints."""

    name: str
    variant: str
    players: int
    rules: dict[str, Any]
    deals: int
    batch_deals: int
    seed: str
    schedule: str
    max_tables: int
    limits: dict[str, float]
    pass_env: list[str]
    bots: dict[str, str]
    series: Series | None = None
    redoing: list[str] = []
    left_out: list[str] = []


def decode_plan(text: str | bytes, format_number: int) -> Plan:
    """Raises `msgspec.DecodeError` if the text is not a plan of that format."""
    if format_number == 1:
        return _upgraded(msgspec.json.decode(text, type=_Format1))
    return msgspec.json.decode(text, type=Plan)


def _upgraded(old: _Format1) -> Plan:
    stage = Stage(
        variant=old.variant,
        players=old.players,
        rules=old.rules,
        deals=old.deals,
        schedule=old.schedule,
        limits=old.limits,
        rosters=[Roster(entries=[Entry(name) for name in old.bots], max_tables=old.max_tables)],
    )
    unknown_cause = Diagnosis(problem="it could not play when the run began. 'sevenup validate BOT' says why.")
    return Plan(
        name=old.name,
        seed=old.seed,
        seed_is_chosen=not (old.seed.isdigit() and len(old.seed) >= _DIGITS_OF_A_SECRET_SEED),
        batch_deals=old.batch_deals,
        max_tables=old.max_tables,
        pass_env=old.pass_env,
        stages=[stage.begun_with(len(old.bots), old.max_tables)],
        bots={name: PlannedBot(versions=[Version(fingerprint=found, method=1)]) for name, found in old.bots.items()},
        broken=dict.fromkeys(old.left_out, unknown_cause),
        redoing=old.redoing,
        series=old.series,
        series_starts=[0] if old.series else [],
    )
