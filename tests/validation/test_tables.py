"""Which tables a bot is tried at."""

import pytest
from support.reading import RUN, manifest

from sevenup_cli.config.settings import Overrides
from sevenup_cli.validation.terms import Terms, describe


def tables(bot_file="", **flags):
    bot = manifest(RUN + bot_file)
    asked = Terms.of(None, Overrides(**flags)).tables_for(bot)
    return [describe(table.setup) for variant in asked.values() for table in variant if bot.supports(table.setup)]


def test_the_usual_tables_use_only_the_rules_of_the_first_release():
    assert tables() == [
        "holdup, 4 seats",
        "holdup, 2 seats",
        "holdup, 3 seats, opening=7D",
        "holdup, 6 seats, finish=last",
        "holdup, 8 seats, decks=2, finish=last",
    ]


def test_points_scoring_is_tried_at_every_size():
    assert tables(rules={"scoring": "pips"})[-2:] == [
        "holdup, 6 seats, scoring=pips",
        "holdup, 8 seats, decks=2, scoring=pips",
    ]


@pytest.mark.parametrize(
    ("plays", "expected"),
    [
        ("{decks: 1, players: [3, 4]}", ["holdup, 4 seats", "holdup, 3 seats, opening=7D"]),
        ("{players: 5}", ["holdup, 5 seats"]),
        ("{players: 3, opening: 7H}", ["holdup, 3 seats"]),
        ("{players: [4, 6], scoring: cards}", ["holdup, 4 seats, scoring=cards", "holdup, 6 seats, scoring=cards"]),
    ],
)
def test_plays_chooses_the_tables(plays, expected):
    assert tables(f"plays: {plays}") == expected


def test_players_gives_one_table_in_each_variant_that_seats_them():
    assert tables("variants: [holdup, lineup]", players=3) == ["holdup, 3 seats", "lineup, 3 seats"]
    assert tables("variants: [holdup, lineup]", players=7) == ["holdup, 7 seats, decks=2"]
