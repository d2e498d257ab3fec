"""`sevenup play` with its answers from a pipe: its flags, and the saved game."""

import itertools
import json
import os
import re
import stat

import pytest
from support.command import FIRST_LEGAL, exported, sevenup, write, write_bot

from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.play.saved_game import Settings, load, saved_files

ALWAYS_FIRST = "1\n" * 500
slow = pytest.mark.slow


def play(*words, answers=ALWAYS_FIRST, **options):
    return sevenup("play", *words, input=answers, **options)


@pytest.fixture(autouse=True)
def _known_secrets(monkeypatch):
    """A few deals in a hundred end before the player has a choice. So secret seeds come in a fixed order."""
    seeds = map(str, itertools.count(10**38))
    monkeypatch.setattr("sevenup_cli.plan.planner.secret_seed", lambda: next(seeds))


@pytest.mark.parametrize(
    ("level", "strategy"), [(None, "tactician"), ("easy", "random"), ("hard", "expert"), ("master", "master")]
)
def test_the_level_decides_who_fills_the_empty_seats(level, strategy):
    you, named, *fillers = Settings(words=("greedy",), names=("Ada",), level=level, players=4).listed(
        VARIANTS["holdup"]
    )
    assert (you.name, named) == ("Ada", "greedy")
    assert [(bot.name, bot.strategy) for bot in fillers] == [("Ben", strategy), ("Cleo", strategy)]


@slow
def test_a_script_pplays_one_game_and_is_asked_nothing_more():
    text = play("expert", "--name", "Zoë", "--seed", 1, "--out", "run").stdout
    assert "holdup, 2 seats." in text and "Play again" not in text
    assert [game["seats"] for game in exported("run")] == [["Zoë", "expert"]]


@slow
@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("random greedy --players 2", "need 3 seats"),
        ("--players 1000000", "seats 2 to 12 players"),
        ("--name Ann --name Bob", "more names than people"),
        ("lineup --rounds 3", "--best-of"),
        ("--rounds 3 --best-of 3", "Give one of them"),
        ("--dealer random", "are for a series"),
        ("--direction counterclockwise", "are for a series"),
        ("hard --level easy", "'hard' means --level hard, but you also asked for easy"),
        ("3 --players 4", "Give one of them"),
        ("lineup --variant holdup", "Give one of them"),
        ("99999 humans", "no table has room"),
        ("hrad", "Did you mean 'hard'?"),
        ("rules", "Run: sevenup rules"),
        ("--continue", "no saved game"),
        ("continue", "no saved game"),
        ("--continue --seed 1", "takes its table from the saved game"),
    ],
)
def test_a_table_that_cannot_be_is_refused(words, message):
    assert message in play(*words.split(), status=2).stderr


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("lineup", "lineup, 2 seats"),
        ("Lineup greedy greedy", "lineup, 3 seats"),
        ("--rounds 3", "costs its rank"),
        ("--rounds 3 --rule scoring=cards", "costs a point"),
        ("--config league.yaml", "holdup, 3 seats"),
        ("--config league.yaml greedy --rounds 2", "costs a point"),
        ("--config league.yaml --players 5", "holdup, 5 seats"),
    ],
)
def test_the_table_comes_from_a_word_a_series_or_a_file_and_is_kept(words, shown):
    write("league.yaml", "players: 3\nrules: {scoring: cards}\nseed: secret\n")
    assert shown in " ".join(play(*words.split(), answers="").stdout.split())
    assert "secret" not in saved_files()[0].read_text()
    assert "Welcome back" in play("--continue", answers="").stdout


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("hard", {"level": "hard"}),
        ("Easy lineup 3", {"level": "easy", "variant": "lineup", "players": 3}),
        ("sevens", {}),
        ("fan tan with 5 players", {"players": 5}),
        ("humans", {"words": ("human",)}),
        ("3 people", {"words": ("human", "human")}),
        ("with 2 friends and 2 bots", {"words": ("human", "human"), "players": 5}),
        ("against the computer", {}),
        ("vs master", {"words": ("master",)}),
        ("decks=2", {"rule_words": ("decks=2",)}),
    ],
)
def test_first_guesses_work(words, expected):
    play(*words.split(), answers="")
    assert load(saved_files()[0]).settings == Settings(**{"variant": "holdup", **expected})


@slow
def test_a_folder_is_a_bot_whatever_its_name():
    write_bot("hard")
    play("hard", "--sandbox", "off", "--seed", 1, answers="")
    assert load(saved_files()[0]).settings.words == ("hard",)


@pytest.mark.parametrize("words", ["Ann Bob", "human Ann Bob", "Bob --name Ann", "lineup Ann Bob --players 3"])
def test_peoples_names_get_a_command_that_works(words):
    command = play(*words.split(), status=2).stderr.partition(", run: sevenup ")[2]
    sevenup(*command.split(), input="")
    settings = load(saved_files()[0]).settings
    assert (settings.words, settings.names) == (("human",), ("Ann", "Bob"))


@slow
def test_a_new_game_never_replaces_a_saved_one():
    play("--rounds", 9, "--seed", 1, answers="1\n" * 22)
    (series,) = saved_files()
    before = series.read_bytes()
    assert "sevenup play --continue" in play(answers="").stdout
    left = play("lineup", "--seed", 1, answers="1\n").stderr
    assert "You keep your saved game: holdup, 4 players, round" in left and "--continue 2" in left
    assert "2) holdup" in play("--continue", 3, status=2).stderr
    assert re.search("Round [2-8] of 9", play("--continue", 2, answers="").stdout)
    assert "Line-up" in play("--continue", 2).stdout
    assert saved_files() == [series] and series.read_bytes() == before


@pytest.mark.parametrize("flags", [{"best_of": 3, "rounds": 2}, {"dealer": "fixed"}])
def test_a_game_that_was_saved_with_flags_that_are_now_refused_goes_on(flags):
    play("--rule", "scoring=pips", "--seed", 1, *(["--rounds", 2] if "rounds" in flags else []), answers="1\n")
    saved = json.loads(saved_files()[0].read_text())
    saved["settings"] |= flags
    write(saved_files()[0], json.dumps(saved))
    assert "Welcome back" in play("--continue", answers="").stdout


@slow
def test_a_review_says_when_it_shows_only_the_worst_moves():
    text = play("--seed", 11).stdout
    assert re.search(r"The review found [4-9] costly moves\. It shows the 3 worst\.", text)
    assert text.count(": You chose") == 3


@slow
def test_the_cause_of_a_fault_is_shown_even_if_the_game_is_left():
    write_bot("bad", FIRST_LEGAL + '        raise KeyError("boom")\n')
    done = play("./bad", "--seed", 1, answers="1\n" * 6)
    assert "The game is saved" in done.stderr
    assert "bad faulted. crash" in done.stderr and "| KeyError: 'boom'" in done.stderr


def test_the_deal_is_not_blamed_for_many_small_losses():
    text = " ".join(play("lineup", "--seed", 3, answers="d\n1\n" + "d\n" * 300).stdout.split())
    assert "Ada wins" in text and "costly moves" in text and "unlucky" not in text


@slow
def test_two_series_in_one_folder_are_scored_apart():
    first, second = (play("--players", 2, "--best-of", 3, "--seed", 1, "--out", "run").stdout for _ in range(2))
    assert "after 1 game:" in second and "after 4 games" not in second
    assert len({game["id"] for game in exported("run")}) == (first + second).count("Places:")


@slow
def test_a_series_goes_on_from_anywhere_as_if_it_had_not_been_left():
    write_bot("mine")
    words = ["./mine", "--players", 3, "--best-of", 5, "--seed", 1, "--sandbox", "off", "--move-time", 60]
    unbroken = play(*words).stdout
    left = play(*words, answers="1\n" * 25)
    assert "after 1 game" in left.stdout and "sevenup play --continue" in left.stderr
    assert stat.S_IMODE(saved_files()[0].stat().st_mode) == 0o600
    os.mkdir("elsewhere")
    welcome, _, rest = play("--continue", cwd="elsewhere").stdout.strip().partition("\n")
    assert welcome.startswith("Welcome back. Game ")
    assert unbroken.strip().endswith(rest) and "the series" in rest
    assert not saved_files()


@slow
def test_a_secret_seed_is_saved_and_an_untouched_game_does_not_replace_it():
    left = play("--variant", "lineup", answers="1\nquit\n").stdout
    assert "earlier game is still saved" in play("--seed", 1, answers="quit\n").stderr
    continued = play("--continue", answers="quit\n").stdout
    assert left.endswith(continued.partition("Welcome back.\n")[2])


@slow
def test_a_saved_game_that_cannot_be_used_is_explained():
    play("--seed", 1, "--out", "run", answers="1\n")
    saved = json.loads(saved_files()[0].read_text())
    wrong_move = {**saved, "bookmark": {**saved["bookmark"], "progress": {"moves": ["KS"]}}}
    for text, message in (("{", "damaged"), (json.dumps(wrong_move), "damaged"), ('{"format": 2}', "newer sevenup")):
        write(saved_files()[0], text)
        assert message in play("--continue", status=2).stderr
    write(saved_files()[0], json.dumps(saved))
    play("--seed", 1, "--out", "run")
    assert "folder has changed" in play("--continue", status=2).stderr


@slow
def test_a_state_folder_that_cannot_be_made_costs_only_a_warning(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(write("a file", "").absolute()))
    assert "could not be saved" in play("--seed", 1, answers="1\n").stderr


@slow
def test_in_a_game_for_points_a_mistake_costs_points():
    text = " ".join(play("--seed", 7, "--rule", "scoring=pips").stdout.split())
    assert re.search(r"The mistake cost about \d+\.\d penalty points", text) and "chance to win" not in text
