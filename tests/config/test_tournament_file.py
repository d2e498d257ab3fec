"""The keys of a tournament file, and what is said when one is wrong."""

from dataclasses import replace
from pathlib import Path

import pytest
from support.command import sevenup, sevenup_json, write, write_bot
from support.reading import TWO, config, names, refusal

from sevenup_cli.config.settings import Limits, Overrides
from sevenup_cli.config.tournament_file import KEYS, config_from_file
from sevenup_cli.errors import InputError
from sevenup_cli.games.variants import VARIANTS

MB = 1 << 20


def test_only_bots_is_required():
    read = config(TWO)
    assert (read.name, read.variant.name, read.players, read.rules) == ("", "holdup", None, {})
    assert (read.deals, read.batch_deals, read.seed, read.schedule) == (200, None, None, "round-robin")
    assert (read.max_tables, read.workers, read.sandbox) == (500, None, "auto")
    assert (read.sandbox_paths, read.pass_env) == ((), ())
    assert (read.anchor, read.fetch, read.stages, read.limits.time_bank) == (None, False, (), 0)
    assert read.limits == Limits(move_time=1, startup_time=10, build_time=120, memory=512 * MB, processes=64)
    assert names(read.bots) == ["random", "greedy"]


def test_every_key_is_read(tmp_path):
    (tmp_path / "tools").mkdir()
    read = config(
        "name: Winter league\nvariant: lineup\nplayers: 2\nrules: {chain: yes, max_turns: 50}\ndeals: 7\n"
        "batch_deals: 3\nseed: 12\nschedule: gauntlet\nmax_tables: 9\nworkers: 5\nsandbox: required\n"
        "sandbox_paths: [../tools]\npass_env: [JAVA_HOME, B]\nanchor: greedy\nfetch: yes\n"
        "limits: {move_time: 2, startup_time: 3, build_time: 4, memory: 64, processes: 6, time_bank: 5s}\n" + TWO,
        "configs/league.yaml",
    )
    assert (read.name, read.variant.name, read.players) == ("Winter league", "lineup", 2)
    assert (read.rules, read.deals, read.batch_deals, read.seed) == ({"chain": True, "max_turns": 50}, 7, 3, "12")
    assert (read.schedule, read.first_bot, read.max_tables, read.workers) == ("gauntlet", "random", 9, 5)
    assert (read.sandbox, read.sandbox_paths, read.pass_env) == ("required", (tmp_path / "tools",), ("JAVA_HOME", "B"))
    assert read.limits == Limits(2, 3, 4, 64 * MB, 6, time_bank=5)
    assert (read.anchor, read.fetch) == ("greedy", True)


@pytest.mark.parametrize("empty", ["", " null", " ~"])
def test_an_empty_key_takes_its_default(empty):
    read = config(TWO + "".join(f"{key}:{empty}\n" for key in KEYS if key != "bots"))
    assert replace(read, origin="") == replace(config(TWO), origin="")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variant", "bots", "players"), [("holdup", 5, 4), ("lineup", 5, 3), ("holdup", 3, 3), ("lineup", 2, 2)]
)
def test_the_seats_follow_from_the_variant_and_the_field(variant, bots, players):
    entries = "".join(f"- {{name: b{number}, builtin: random}}\n" for number in range(bots))
    file = write("league.yaml", f"variant: {variant}\nbots:\n{entries}")
    assert sevenup_json("tournament", file, "--dry-run")["players"] == players


def test_rules_are_those_of_the_variant_that_is_played():
    file = write("league.yaml", "rules: {chain: true}\n" + TWO)
    assert config_from_file(file, Overrides(variant=VARIANTS["lineup"])).rules == {"chain": True}


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("players: 6", {"variant": VARIANTS["lineup"], "players": 3}),
        ("players: 7\nrules: {decks: 1}", {"rules": {"decks": "2"}}),
        ("players: 7\nrules: {decks: 1}", {"players": 4}),
        ("rules: {scoring: pips, finish: last}", {"rules": {"Finish": "first"}}),
        ("rules: {decks: 9}", {"rules": {"decks": 2}}),
        ("variant: holdem\ndeals: 0\nseed: none", {"variant": VARIANTS["holdup"], "deals": 3, "seed": "1"}),
        ("limits: {move_time: 0}", {"move_time": 2.0}),
    ],
)
def test_flags_override_the_file_before_it_is_checked(text, flags):
    file = write("league.yaml", f"{TWO}{text}")
    with pytest.raises(InputError):
        config_from_file(file, Overrides(variant=flags.get("variant")))
    read = config_from_file(file, Overrides(**flags))
    given = {**vars(read), "move_time": read.limits.move_time}
    assert all(given[key] == value for key, value in flags.items() if key != "rules")
    assert Overrides(**flags).rules_for(read.variant).items() <= read.rules.items()


@pytest.mark.parametrize(
    ("typed", "anchor"), [("Random", "random"), ("ｒａｎｄｏｍ", "random"), ("Ann", "Ann"), ("gone", "gone")]
)
def test_the_anchor_is_spelt_as_its_bot_is(typed, anchor):
    bots = "bots: [random, {name: ann, builtin: random}, {name: Ann, builtin: random}]"
    assert config(f"anchor: {typed}\n{bots}").anchor == anchor


def test_a_wrong_flag_is_not_blamed_on_the_file():
    with pytest.raises(InputError, match=r"^lineup seats 2 to 4 players, not 5"):
        config_from_file(write("league.yaml", TWO + "variant: lineup\nplayers: 3"), Overrides(players=5))


@pytest.mark.slow
def test_the_command_applies_its_flags_first():
    file = write("league.yaml", "players: 6\nbots: [random, greedy, expert]")
    counts = sevenup_json("tournament", file, "--variant", "lineup", "--players", 3, "--dry-run")
    assert (counts["variant"], counts["players"]) == ("lineup", 3)


def test_an_option_that_changes_nothing_is_a_warning():
    bots = "bots: [random, {builtin: expert, options: {effort: 3}}]\n"
    assert config(bots).warnings == config(bots + "stages: [{}, {variant: lineup}]").warnings == ()
    for setting in ("variant: lineup", "stages: [{variant: lineup}, {variant: lineup}]"):
        (warning,) = config(bots + setting).warnings
        assert "expert ignores the option effort" in warning


def test_the_bots_are_not_read_where_only_the_rules_matter():
    assert config_from_file(write("league.yaml", "deals: 5\nbots: [gone/*]\n"), with_bots=False).deals == 5


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("dealz: 5", 2, "Did you mean 'deals'?"),
        ("variant: holdem", 2, "Did you mean 'holdup'?"),
        ("schedule: guantlet", 2, "Did you mean 'gauntlet'?"),
        ("sandbox: true", 2, "auto, required, off"),
        ("rules:\n  decks: 1\n  finsh: last", 4, "Did you mean 'finish'?"),
        ("rules:\n  finish: lats", 3, "Did you mean 'last'?"),
        ("rules: {chain: true}", 2, "is a rule of lineup"),
        ("rules: {opening: 8H}", 2, "not a seven"),
        ("rules: [finish]", 2, "expected 'key: value'"),
        ("limits:\n  movetim: 1s", 3, "Did you mean 'move_time'?"),
        ("move_time: 1s", 2, "belongs under 'limits'"),
        ("finish: last", 2, "belongs under 'rules'"),
        ("builtin: random", 2, "belongs in an entry of 'bots'"),
        ("players: 13", 2, "holdup seats 2 to 12"),
        ("players: 1", 2, "holdup seats 2 to 12"),
        ("variant: lineup\nplayers: 5", 3, "lineup seats 2 to 4"),
        ("rules: {decks: 1}\nplayers: 7", 3, "Set the rule decks to 2"),
        ("rules: {scoring: pips, finish: last}", 2, "finish"),
        ("time_bank: 5s", 2, "belongs under 'limits'"),
        ("top: 4", 2, "belongs in an entry of 'stages'"),
        ("fetch: maybe", 2, "neither true nor false"),
        ("deals: 5\ndeals: 6", 3, "given twice, first at league.yaml:2"),
        ("batch_deals: 5\nBatch Deals: 6", 3, "given twice, first at league.yaml:2"),
        ("deals: [5]", 2, "expected one value"),
        ("workers: 0", 2, "from 1 to 1,024"),
        ("seed: none", 2, "would be a fixed seed"),
        ("pass_env: [A=1]", 2, "not the name of an environment variable"),
        ("pass_env: {A: 1}", 2, "expected a list"),
        ("sandbox_paths: [leage.yaml]", 2, "Did you mean 'league.yaml'?"),
        ("sandbox_paths: ['']", 2, "the path is empty"),
    ],
)
def test_a_wrong_setting_is_named_with_its_line(text, line, words):
    message = refusal(f"{TWO}{text}\n")
    assert message.startswith(f"league.yaml:{line}: ") and words in message


@pytest.mark.parametrize(
    ("text", "words"),
    [("deals: 5", "'bots' is missing"), ("bots: [random]", "at least two"), ("- random", "expected 'key: value'")],
)
def test_a_file_without_a_field_of_bots(text, words):
    assert words in refusal(text)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TWO + "Dealz: 5", "league.yaml:2: unknown key 'Dealz'. Did you mean 'deals'?"),
        ("bots:\n- random\n- tactican", "league.yaml:3: bots: unknown bot 'tactican'. Did you mean 'tactician'?"),
        ("bots:\n- random\n- subs/alise", "league.yaml:3: bots: subs/alise does not exist. Did you mean 'alice'?"),
        (TWO + "rules: {finsh: last}", "league.yaml:2: unknown holdup rule 'finsh'. Did you mean 'finish'?"),
        (TWO + "players: 3", "league.yaml:2: 3 seats need that many bots"),
    ],
)
def test_the_command_says_it_once_and_plays_nothing(text, words):
    write_bot("subs/alice")
    done = sevenup("tournament", write("league.yaml", text), "--out", "run", status=2)
    assert done.stdout == "" and done.stderr.startswith(f"Error: {words}") and done.stderr.count("\n") == 1
    assert not Path("run/results.db").exists()


def test_a_file_that_cannot_be_read():
    write("league.yaml", TWO)
    with pytest.raises(InputError, match=r"Did you mean 'league\.yaml'"):
        config_from_file(Path("league.yml"))
    with pytest.raises(InputError, match="Is a directory"):
        config_from_file(Path())
