"""What a stage inherits, and which lists of stages are refused."""

import pytest
from support.command import write
from support.reading import TWO, config, refusal

from sevenup_cli.config.settings import Limits, Overrides
from sevenup_cli.config.tournament_file import config_from_file

FILE = f"""\
{TWO}players: 5
rules: {{finish: last, decks: 2}}
deals: 10
limits: {{move_time: 2s, time_bank: 3s}}
stages:
  - {{name: Long, variant: holdup, rules: {{decks: 1}}, limits: {{time_bank: 0}}}}
  - {{variant: lineup, weight: 0.5, schedule: gauntlet}}
  - {{name: Final, top: 4, players: 4, deals: 99}}
"""


def test_a_stage_inherits_what_it_does_not_set():
    first, _, final = config(FILE).stages
    assert (first.name, first.players, first.deals, first.weight, first.top) == ("Long", 5, 10, 1, None)
    assert (first.rules, first.limits) == ({"finish": "last", "decks": 1}, Limits(move_time=2))
    assert (final.top, final.players, final.deals, final.rules) == (4, 4, 99, {"finish": "last", "decks": 2})


def test_another_variant_inherits_neither_rules_nor_players():
    read = config(FILE)
    second = read.stages[1]
    assert (second.variant.name, second.players, second.rules, second.schedule) == ("lineup", None, {}, "gauntlet")
    assert second.limits == read.limits and read.played_stages == read.stages
    assert (read.stages[1].name, read.stages[1].weight) == ("Stage 2", 0.5)


def test_flags_reach_the_stages():
    flags = Overrides(deals=2, move_time=9.0, players=3, rules={"opening": "7D"})
    stages = config_from_file(write("league.yaml", FILE), flags).stages
    assert [(stage.deals, stage.limits.move_time) for stage in stages] == [(2, 9)] * 3
    assert [(stage.players, stage.rules.get("opening")) for stage in stages] == [(3, "7D"), (None, None), (4, "7D")]


@pytest.mark.parametrize(
    ("stages", "words"),
    [
        (["{top: 4}"], "the first stage cannot have 'top'"),
        (["{}", "{top: 4}", "{}"], "cannot follow one with 'top'"),
        (["{}", "{top: 4}", "{top: 5}"], "Lower 'top'"),
        (["{}", "{top: 2, players: 4}"], "give this stage 'players: 2'"),
        (["{}", "{top: 4, weight: 2}"], "alone decides"),
        (["{name: Final}", "{name: FINAL}"], "already used at league.yaml:3"),
        (["{name: ' '}"], "not a stage's name"),
        (["{weight: 0}"], "not a number from"),
        (["{weight: 0,5}"], "a comma ends a value"),
        (["{variant: lineup, players: 5}"], "lineup seats 2 to 4"),
        (["{variant: lineup, rules: {finish: last}}"], "is a rule of holdup"),
        (["{scoring: pips}"], "belongs under 'rules'"),
        (["{bots: [random]}"], "the same for every stage"),
        (["{tpo: 4}"], "Did you mean 'top'?"),
        (["Final"], "like {name: Final, top: 4}"),
    ],
)
def test_a_wrong_stage_is_named_with_its_line(stages, words):
    message = refusal(TWO + "stages:\n" + "".join(f"- {stage}\n" for stage in stages))
    assert message.startswith(f"league.yaml:{2 + len(stages)}: ") and words in message
