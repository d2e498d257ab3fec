"""Which tables play which deals in a new run."""

from collections import Counter
from itertools import combinations, islice
from math import ceil, comb

import pytest
from support.runs import plan_for

from sevenup_cli.errors import InputError
from sevenup_cli.games.deals import root_key
from sevenup_cli.plan.keys import BotVersion, TableKey
from sevenup_cli.plan.sampling import balanced_sample, every_table
from sevenup_cli.plan.schedule import batch_keys


def linked(tables):
    reached = set(tables[0])
    while more := {bot for table in tables if reached.intersection(table) for bot in table} - reached:
        reached |= more
    return reached


def test_every_table_plays_a_block_before_any_plays_the_next():
    scheduled = list(batch_keys(plan_for("edcba", players=3, deals=25, batch_deals=10)))
    assert [key.deals for key in scheduled] == [range(1, 11)] * 10 + [range(11, 21)] * 10 + [range(21, 26)] * 10
    assert len({key.names for key in scheduled}) == comb(5, 3)


def test_a_gauntlet_seats_the_first_bot_at_every_table():
    tables = [key.names for key in batch_keys(plan_for("cabd", players=3, deals=1, schedule="gauntlet"))]
    assert sorted(tables) == [("a", "b", "c"), ("a", "c", "d"), ("b", "c", "d")]


def test_a_sampled_gauntlet_is_balanced_among_the_rest():
    plan = plan_for([f"b{n}" for n in range(30)], players=4, deals=1, schedule="gauntlet", max_tables=25)
    counts = Counter(name for key in batch_keys(plan) for name in key.names)
    assert counts.pop("b0") == 25
    assert len(counts) == 29 and set(counts.values()) == {2, 3}


def test_the_schedule_is_not_built_before_it_is_needed():
    plan = plan_for([f"b{n:03}" for n in range(100)], players=4, deals=6, max_tables=10**7)
    assert plan.stages[0].tables.number_playing == 3_921_225
    assert [key.names[-1] for key in islice(batch_keys(plan), 2)] == ["b003", "b007"]


def test_the_sample_follows_from_the_names_alone():
    names = [f"b{n}" for n in range(20)]
    one, other = (
        plan_for(order, deals=1, max_tables=30, seed=seed) for order, seed in ((names, "1"), (names[::-1], "2"))
    )
    assert list(batch_keys(one)) == list(batch_keys(other))


SMALL = [(bots, seats) for bots in range(3, 10) for seats in range(2, bots)]


@pytest.mark.parametrize(("bots", "seats"), [*SMALL, (100, 4), (100, 2), (13, 12), (1000, 4)])
def test_a_sample_is_distinct_balanced_and_connected(bots, seats):
    least = ceil((bots - 1) / (seats - 1))
    sizes = {100: (least, 500), 1000: (500,)}.get(bots, range(least, comb(bots, seats)))
    for wanted in sizes:
        tables = balanced_sample(bots, seats, wanted, root_key(str(wanted)), connect=True)
        counts = Counter(bot for table in tables for bot in table)
        assert len(set(tables)) == len(tables) == wanted
        assert all(len(set(table)) == seats for table in tables)
        assert max(counts.values()) - min(counts.values()) <= 1
        assert linked(tables) == set(range(bots))


@pytest.mark.parametrize(("bots", "seats"), [*SMALL, (5, 1), (4, 4), (12, 4), (12, 6)])
def test_every_table_comes_once_and_any_beginning_is_nearly_balanced(bots, seats):
    tables = list(every_table(bots, seats))
    assert sorted(tables) == list(combinations(range(bots), seats))
    counts = Counter(dict.fromkeys(range(bots), 0))
    for table in tables:
        counts.update(table)
        assert max(counts.values()) - min(counts.values()) <= seats


def test_too_few_tables_to_link_the_field_are_refused():
    with pytest.raises(InputError, match="Raise 'max_tables' to 33"):
        plan_for([f"b{n}" for n in range(100)], max_tables=32)


TABLES = [TableKey.of("ab"), TableKey.of("ac"), TableKey.of("ab", [1, 2]), TableKey.of("ab", stage="Final")]


def test_a_deal_depends_on_the_seed_the_entries_the_stage_and_its_number():
    keys = [key for seed in "12" for table in TABLES for key in table.deal_keys(seed, [1, 2])]
    assert len(set(keys)) == 16
    assert TABLES[0].deal_keys("1", [2]) == (keys[1],)
    assert len({table.id for table in TABLES}) == 4


def test_a_table_is_found_again_from_its_text_or_its_seats():
    assert [TableKey.parse(table.text) for table in TABLES] == TABLES
    assert TABLES[0].text == '["a","b"]', "as format 1 has it"
    assert TableKey.of("ba", [2, 1]).bot_versions == (BotVersion("a", 1), BotVersion("b", 2))
