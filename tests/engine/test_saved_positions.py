"""`review` and `ask` agree, because a saved position keeps its history."""

import pytest
from support.command import FIRST_LEGAL, sevenup, sevenup_json, write, write_bot
from support.playing import random_positions, table

from sevenup_cli.config.positions import Question, questions_text, read_questions
from sevenup_cli.config.settings import Config

ROUNDING = 1e-5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "positions"),
    [(("--deals", 4), 100), (("--deals", 3, "--rule", "decks=2"), 50), (("--deals", 2, "--variant", "lineup"), 50)],
)
def test_master_passes_what_review_saves_and_ask_gives_the_same_cost(flags, positions):
    sevenup("match", *["random"] * 4, *flags, "--seed", 1, "--workers", 1, "--out", "run")
    review = sevenup_json("review", "run", "--top", positions, "--workers", 1, "--save-positions", "tests.yaml")
    answers = sevenup_json("ask", "--positions", "tests.yaml", "master")["positions"]
    assert len(answers) == positions
    for mistake, answer in zip(review["mistakes"], answers, strict=True):
        best, played = (answer["values"][mistake[key]] for key in ("best", "played"))
        margins = mistake["margin"] + best["margin"] + played["margin"] + ROUNDING
        assert best["value"] - played["value"] == pytest.approx(mistake["cost"], abs=margins)
        assert mistake["played"] not in answer["expect"]


@pytest.mark.parametrize(
    "setup",
    [
        table("holdup", 3, opening="any"),
        table("holdup", 5, finish="last"),
        table("holdup", 8, decks=2),
        table("lineup", 2),
        table("lineup", 4, chain=True),
    ],
    ids=str,
)
def test_a_saved_position_is_read_back_as_the_same_observation(setup):
    observations = []
    for game in random_positions(setup, 2):
        if len(game.moves) == 9:
            game.announce_forfeit(1)
        if game.legal and game.moves:
            observations.append(game.observe(game.seat))
    file = write("tests.yaml", questions_text([Question(seen) for seen in observations]))
    assert observations and [question.seen for question in read_questions(file, Config())] == observations


def test_a_bot_gets_the_saved_events_at_lineup():
    write_bot("mine", FIRST_LEGAL.replace('message["legal"][0]', 'message["legal"][len(message["events"])]'))
    write("tests.yaml", "- {variant: lineup, lineups: ['', ''], seat: 1, discard: KS, history: '0:Stock:ks'}")
    (answer,) = sevenup_json("ask", "--positions", "tests.yaml", "./mine", "--move-time", 60)["positions"]
    assert answer["moves"] == {"mine": "discard"}


HOLDUP = "hand: 6H 8H 2C 3C 4C 5C 6C 7C 8C 9C TC JC QC, table: 7H, hand_sizes: [13, 13, 13, 12]"
LINEUP = "variant: lineup, lineups: ['', ''], seat: 1, discard: KS"


@pytest.mark.parametrize(
    ("position", "history", "message"),
    [
        (HOLDUP, "3:7H", ""),
        (HOLDUP, "7H", "not an event"),
        (HOLDUP, "4:7H", "not an event"),
        (HOLDUP, "3:stock:7H", "not an event"),
        (HOLDUP, "2:7H", "do not lead"),
        (HOLDUP, "3:7S", "do not lead"),
        (HOLDUP, "3:7H 0:pass 1:pass 2:pass 3:pass", "do not lead"),
        (LINEUP, "0:7H", "not an event"),
        (LINEUP, "0:stock:QS", "do not lead"),
        (LINEUP, "0:discard:KS", "do not lead"),
        (LINEUP, "reshuffle 0:stock:KS", "do not lead"),
    ],
)
def test_a_history_must_lead_to_its_position(position, history, message):
    file = write("tests.yaml", f"- {{{position}, history: '{history}'}}")
    error = sevenup("ask", "--positions", file, status=2 if message else 0).stderr
    assert message in error and ("tests.yaml:1" in error) == bool(message)
