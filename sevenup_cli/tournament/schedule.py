"""Which tables play which deals. It follows from the plan alone, and is generated as it is needed."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from sevenup_cli.seeds import derive, root_key
from sevenup_cli.tournament.plan import Plan
from sevenup_cli.tournament.sampling import balanced_sample, every_table

GAME_ID = re.compile(r"\w+-(?P<deal>[0-9]{1,12})-(?P<rotation>[0-9]{1,2})")
Names = tuple[str, ...]
"""The bots at a table, sorted."""


class Slot(NamedTuple):
    """One table and one block of its deals. Deals are numbered from 1, and blocks from 0."""

    names: Names
    block: int
    deals: range


def slots(plan: Plan) -> Iterator[Slot]:
    """Every table plays its first block before any plays its second, so a partial run is balanced."""
    fixed = list(plan.bots)[: plan.fixed_seats]
    field = sorted(list(plan.bots)[plan.fixed_seats :])
    seats = plan.players - len(fixed)
    sample = None
    if plan.is_sampled:
        sample = balanced_sample(len(field), seats, plan.tables, root_key(table_key(field)), connect=not fixed)
    for block, first in enumerate(range(1, plan.deals + 1, plan.batch_deals)):
        deals = range(first, min(first + plan.batch_deals, plan.deals + 1))
        for table in sample or every_table(len(field), seats):
            yield Slot(tuple(sorted([*fixed, *(field[index] for index in table)])), block, deals)


def table_key(names: Iterable[str]) -> str:
    return json.dumps(list(names), separators=(",", ":"))


@lru_cache(maxsize=1)
def _table_id(names: Names) -> str:
    return hashlib.sha256(table_key(names).encode()).hexdigest()[:12]


def deal_id(names: Names, number: int) -> str:
    return f"{_table_id(names)}-{number}"


def game_id(deal: str, rotation: int) -> str:
    return f"{deal}-{rotation}"


def deal_keys(seed: str, names: Names, deals: Iterable[int]) -> tuple[bytes, ...]:
    key = derive(root_key(seed), table_key(names))
    return tuple(derive(key, f"deal {number}") for number in deals)
