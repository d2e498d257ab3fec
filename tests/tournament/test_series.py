"""Series and their house rules: `match --best-of` and `--rounds`, and the table that `play` uses."""

from collections import Counter
from pathlib import Path

import pytest
from msgspec.structs import replace
from support.command import FIRST_LEGAL, SEED, sevenup, sevenup_json, write_bot
from support.tournaments import changing, decks_of, games_in, plan_of

from sevenup_cli.bots.spec import BuiltinBot, Person
from sevenup_cli.config.command_line import config_from_words
from sevenup_cli.config.settings import Config, Overrides
from sevenup_cli.errors import InputError
from sevenup_cli.games.variants import variant_named
from sevenup_cli.plan.model import InSeries
from sevenup_cli.plan.request import Request
from sevenup_cli.referee.players import RandomPlayer
from sevenup_cli.referee.records import Record
from sevenup_cli.referee.series import Score, Series
from sevenup_cli.tournament.competitions import seat_series
from sevenup_cli.tournament.opening import open_run
from sevenup_cli.tournament.runs import run_competition

BOTS = ("random", "greedy", "tactician")
LINEUP = {"variant": variant_named("lineup")}
NOBODY_WINS = {**LINEUP, "rules": {"max_turns": 1}}
PIPS = {"rules": {"scoring": "pips"}}


def config_of(bots=BOTS, **settings):
    return config_from_words(
        bots, Overrides(seed=SEED, sandbox="off", move_time=30, **settings), Config(players=len(bots))
    )


def play_series(series, out="run", bots=BOTS, redo=(), **settings):
    """Its score, and its games."""
    standings = run_competition(config_of(bots, **settings), Path(out), Request(series=series, redo=redo))
    return standings.series, games_in(out)


def seatings(dealer, direction):
    _, games = play_series(Series(3, dealer, direction), **NOBODY_WINS)
    return ["".join(name[0] for name in game.seats) for game in games]


def winners(games):
    return [game.seats[game.places.index(1)] for game in games]


@pytest.mark.parametrize(
    ("dealer", "direction", "cycle"),
    [
        ("clockwise", "clockwise", "rgt gtr trg"),
        ("counterclockwise", "clockwise", "rgt trg gtr"),
        ("fixed", "clockwise", "rgt rgt rgt"),
        ("clockwise", "counterclockwise", "grt tgr rtg"),
        ("counterclockwise", "counterclockwise", "grt rtg tgr"),
        ("fixed", "counterclockwise", "grt grt grt"),
    ],
)
def test_the_dealer_sits_last_and_the_deal_passes_as_asked(dealer, direction, cycle):
    assert seatings(dealer, direction) == cycle.split() * 10


@pytest.mark.parametrize(("direction", "orders"), [("clockwise", "rgt gtr trg"), ("counterclockwise", "grt tgr rtg")])
def test_a_random_dealer_keeps_the_order_round_the_table(direction, orders):
    seated = seatings("random", direction)
    assert set(seated) == set(orders.split())
    assert seated != seated[:3] * 10


def test_it_ends_at_a_majority_of_n_even_after_more_than_n_games():
    score, games = play_series(Series(10), **LINEUP)
    (champion, most), (_, next_most) = Counter(winners(games)).most_common(2)
    assert len(games) > 10
    assert most == 6 > next_most
    assert score.champion == winners(games)[-1] == champion
    assert len({tuple(game.deck) for game in games}) == len(games)


def test_a_resumed_series_is_the_one_that_would_have_been_played():
    _, whole = play_series(Series(9, "random"), "whole")
    assert len(play_series(Series(3, "random"))[1]) < len(whole)
    assert play_series(Series(9, "random"))[1] == whole
    assert play_series(Series(9, "random"))[1] == whole, "a finished series plays no more"


@pytest.mark.slow
def test_a_resumed_series_skips_a_bot_as_an_unbroken_one_does():
    write_bot("faulty", FIRST_LEGAL.replace('message["legal"][0]', '"nonsense"'))
    settings = {"bots": ["random", "faulty"], **PIPS}
    _, whole = play_series(Series(rounds=15), "whole", **settings)
    assert [game.faults[0].kind for game in whole] == ["illegal"] * 10 + [
        "skipped",
        "illegal",
        "skipped",
        "skipped",
        "illegal",
    ]
    for rounds in (4, 11, 13, 15):
        _, resumed = play_series(Series(rounds=rounds), **settings)
    assert resumed == whole


@pytest.mark.parametrize(
    ("series", "bots", "said"),
    [
        (Series(1), BOTS, "a best of 3 and is now a best of 1"),
        (Series(3, "fixed"), BOTS, "dealer was clockwise and is now fixed"),
        (Series(rounds=9), BOTS, "the series was a best of 3 and is now 9 rounds"),
        (Series(3), BOTS[::-1], "the seating was random, greedy, tactician"),
        (None, BOTS, "the kind of run was a series and is now a tournament"),
    ],
)
def test_a_series_is_not_resumed_under_other_house_rules(series, bots, said):
    play_series(Series(3), **PIPS)
    with pytest.raises(InputError, match=said):
        play_series(series, bots=bots, **PIPS)


def test_redo_starts_a_series_again():
    _, games = play_series(Series(3))
    assert play_series(Series(3), redo=["greedy"])[1] == games
    assert [change.kind for change in plan_of().changes] == ["committed", "began", "redone"]


def test_a_series_that_is_redone_with_a_changed_bot_has_new_deals():
    _, before = play_series(Series(3), bots=["random", BuiltinBot("mine", strategy="random")])
    _, after = play_series(Series(3), bots=["random", BuiltinBot("mine", strategy="greedy")], redo=["mine"])
    assert decks_of(before).isdisjoint(decks_of(after))
    assert plan_of().cancelled_games == 0


def test_rounds_are_won_by_the_lowest_total_and_a_tie_has_no_winner():
    def game(*points):
        return Record(
            id="", variant="", seats=["a", "b"], deck=(), moves=[], places=[1, 2], ending="win", points=points
        )

    score = Score(Series(rounds=3), [game(0, 9), game(0, 1)])
    assert (score.leaders, score.champion, score.is_over) == (["a"], None, False)
    assert score.would_end_with(game(11, 0)) and score.games == 2
    score.add(game(11, 0))
    assert (score.champion, score.points, score.is_over) == ("b", {"a": 11, "b": 10}, True)
    tied = Score(Series(rounds=2), [game(0, 4), game(4, 0)])
    assert (tied.leaders, tied.champion, tied.is_over) == (["a", "b"], None, True)


class Quitter(RandomPlayer):
    def move(self, legal):
        raise KeyboardInterrupt


def evening(best_of):
    request = Request(series=Series(best_of), new_series=True)
    return open_run(config_of([Person("You"), "greedy"]), Path("run"), request)


def test_an_abandoned_game_is_not_kept_and_is_dealt_again():
    with evening(1) as run, seat_series(run) as table:
        due = table.next_game()
        with pytest.raises(KeyboardInterrupt):
            table.play({"You": Quitter()})
        assert run.store.games() == 0
        record = table.play({"You": RandomPlayer()})
    assert (record.id, tuple(record.deck)) == (due.id, due.deal.deck)


def test_each_new_series_in_a_run_has_its_own_score_and_deals():
    lengths = []
    for best_of in (5, 3):
        with evening(best_of) as run, seat_series(run) as table:
            while not table.score.is_over:
                table.play({"You": RandomPlayer()})
            lengths.append(table.score.games)
    assert plan_of().series.starts == (0, lengths[0]) and lengths[1] <= 3
    assert len({tuple(game.deck) for game in games_in()}) == sum(lengths)
    assert games_in()[lengths[0]].seats == games_in()[0].seats, "the first dealer deals again"


@pytest.mark.slow
class TestTheCommand:
    def test_it_stops_undecided_after_ten_times_n_games(self):
        flags = ("--variant", "lineup", "--rule", "max_turns=1", "--dealer", "fixed", "--direction", "counterclockwise")
        said = " ".join(sevenup("match", *BOTS, "--best-of", 2, *flags, "--out", "run").stdout.split())
        assert "after 20 games: random 0, greedy 0, tactician 0. It ends without a winner." in said
        assert plan_of().series.house_rules == Series(2, "fixed", "counterclockwise")

    def test_standings_say_where_a_stored_series_stands(self):
        said = sevenup_json("match", *BOTS, "--best-of", 3, "--seed", SEED, "--out", "run")
        champion = winners(games_in())[-1]
        assert (said["series"], said["complete"]) == ({"best_of": 3, "winner": champion}, True)
        assert f"Winner: {champion}." in sevenup("standings", "run").stdout
        with changing() as store:
            store.save_plan(store.plan().with_stage(replace(store.plan().stages[0], schedule=InSeries(Series(9)))))
        longer = sevenup_json("standings", "run")
        assert (longer["series"], longer["complete"]) == ({"best_of": 9, "winner": None}, False)

    def test_rounds_print_a_running_score_sheet(self):
        said = sevenup("match", *BOTS, "--rule", "scoring=cards", "--rounds", 3, "--seed", SEED, "--out", "run").stdout
        games = [dict(zip(game.seats, game.points, strict=True)) for game in games_in()]
        totals = {name: sum(game[name] for game in games) for name in BOTS}
        lines = [" ".join(line.split()) for line in said.splitlines()]
        assert len(games) == 3 and lines[0] == "Round random greedy tactician"
        assert lines[4] == "3 " + " ".join(f"{games[2][name]} ({totals[name]})" for name in BOTS)
        assert lines[5] == "Total " + " ".join(str(totals[name]) for name in BOTS)

    @pytest.mark.parametrize(
        ("flags", "advice"),
        [
            ("--dealer fixed", "Add --best-of N"),
            ("--best-of 3 --deals 3", "Give one of them"),
            ("--best-of 3 --rounds 3", "Give one of them"),
            ("--rounds 3", "Add --rule scoring=pips, or use --best-of N"),
            ("--rounds 3 --variant lineup", "lineup counts none. Use --best-of N"),
        ],
    )
    def test_flags_that_do_not_go_together_are_refused(self, flags, advice):
        assert advice in sevenup("match", *BOTS, *flags.split(), status=2).stderr
