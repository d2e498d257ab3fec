"""The entries of `bots`: their keys, patterns, and who keeps a name that several want."""

import pytest
from support.command import rows_by_name, sevenup, sevenup_json, write, write_bot
from support.reading import RUN, listed, names, refusal


def test_entries_with_keys_and_paths_from_the_files_folder(tmp_path):
    write_bot("mine", manifest=RUN + "options: {depth: 1, wide: true}")
    write("configs/near.py", "")
    careful, path, command, near, far, built = listed(
        "{name: careful, builtin: expert, options: {Effort: '3'}}",
        "{name: deep, path: ../mine, options: {depth: 2}}",
        "{command: python3 bot.py, cwd: ../mine, env: {A: 007}, variants: lineup}",
        "{python: 'near.py:Near', cwd: ../mine}",
        "{python: 'bot.py:Far', cwd: ../mine}",
        "{name: built, command: ./bot, build: make, cwd: ../mine}",
        path="configs/league.yaml",
    ).bots
    assert (careful.name, careful.strategy, careful.options) == ("careful", "expert", {"effort": 3})
    assert (path.name, path.options, path.owns_folder) == ("deep", {"depth": 2, "wide": True}, True)
    assert (command.name, command.env, command.variants) == ("bot", {"A": "007"}, ("lineup",))
    assert (near.name, near.file, near.class_name) == ("Near", "../configs/near.py", "Near")
    assert (far.file, far.class_name) == ("bot.py", "Far")
    assert (built.build, built.owns_folder, command.owns_folder) == (("make",), True, False)
    assert {bot.folder for bot in (path, command, near, far, built)} == {tmp_path / "mine"}


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("mien", "Did you mean 'mine'?"),
        ("mine/bto.py:Bot", "Did you mean 'bot.py'?"),
        ("subs/Team Rocet", "Did you mean 'Team Rocket'?"),
        ("sub/*", "Did you mean 'subs'?"),
        ("subs/x*", "no folder matches"),
        ("{builtin: gredy}", "Did you mean 'greedy'?"),
        ("{comand: x}", "Did you mean 'command'?"),
        ("{path: mien}", "Did you mean 'mine'?"),
        ("{command: x, cwd: mine/bot.py}", "this is a file"),
        ("{name: x}", "exactly one of"),
        ("{builtin: random, command: x}", "exactly one of"),
        ("{builtin: greedy, env: {A: b}}", "does not go with 'builtin'"),
        ("{builtin: expert, options: {efort: 1}}", "Did you mean 'effort'?"),
        ("{builtin: expert, options: {effort: 99}}", "not a whole number"),
        ("{command: x, limits: {memory: 64}}", "the same for every bot"),
        ("{name: '', builtin: greedy}", "not a bot's name"),
        ("{python: 'mine/bot.py:A', build: make, cwd: subs}", "does not exist"),
        ("expert@effort=3", "only on the command line"),
        ("[greedy]", "expected one value"),
    ],
)
def test_a_wrong_entry(entry, words):
    write_bot("mine")
    write_bot("subs/Team Rocket")
    message = refusal(f"bots:\n- random\n- {entry}\n")
    assert message.startswith("league.yaml:3: ") and words in message


def test_a_pattern_takes_every_folder_under_the_folders_name():
    for name in ("b", "a", ".hidden", "__pycache__", "__MACOSX"):
        write_bot(f"[x]/subs/{name}", manifest=RUN + "name: chosen")
    write("[x]/subs/README.md", "")
    write("[x]/subs/empty/notes.txt", "")
    write("[x]/subs/deleted/lib/__pycache__/a.pyc", "")
    read = listed("subs/*", path="[x]/league.yaml")
    assert (names(read.bots), names(read.broken)) == (["a", "b"], ["empty"])
    assert "has no bot.yaml" in read.broken[0].problem


@pytest.mark.parametrize(
    "entries",
    [
        ("random", "Random"),
        ("{name: a, builtin: random}", "{name: a, path: subs/a}"),
        ("{name: Zoë, builtin: random}", "{name: Zoe\u0308, builtin: greedy}"),
        ("python3 subs/a/bot.py", "python3 subs/a/bot.py --deep"),
        ("subs/*", "subs/a"),
    ],
)
def test_a_name_that_the_organiser_repeats_is_an_error(entries):
    write_bot("subs/a")
    message = refusal("bots:\n- {}\n- {}\n".format(*entries))
    assert message.startswith("league.yaml:3: ") and "already used at league.yaml:2" in message


@pytest.mark.parametrize("entry", ["subs/evil", "{path: subs/evil}", "subs/evil/bot.yaml", "subs/evil/other.yaml"])
@pytest.mark.parametrize("name", ["random", "good", "ran\u200bdom"])
def test_an_author_who_takes_a_name_breaks_only_their_own_bot(entry, name):
    write_bot("subs/good")
    write_bot("subs/evil", manifest=f"{RUN}name: {name}")
    write("subs/evil/other.yaml", f"{RUN}name: {name}")
    read = listed(entry, "subs/good", "random")
    assert names(read.bots) == ["good", "random"]
    assert ".yaml:2: the name" in read.broken[0].problem and len(read.broken) == 1


def test_a_folder_with_a_taken_name_goes_by_its_path():
    write_bot("subs/random")
    write_bot("subs/a")
    write_bot("late/a", manifest="oops")
    read = listed("subs/*", "late/*", "random")
    assert (names(read.bots), names(read.broken)) == (["a", "random"], ["./subs/random", "./late/a"])


def test_a_broken_bot_does_not_keep_a_name_from_one_that_works():
    write_bot("first", manifest="name: Ace")
    write_bot("second", manifest=RUN + "name: Ace")
    read = listed("first", "second")
    assert (names(read.bots), names(read.broken)) == (["Ace"], ["./first"])


def test_broken_bot_files_in_one_folder_are_told_apart():
    write("subs/a.yaml", "oops")
    write("subs/b.yaml", "oops")
    assert names(listed("subs/a.yaml", "subs/b.yaml").broken) == ["a", "b"]


@pytest.mark.parametrize("folder", [" ", "\u200b", "a\nb\x1b", "x" * 200, "\u0958" * 80])
def test_any_folder_gives_a_name(folder):
    write_bot(f"subs/{folder}")
    (_, bot) = listed("random", "subs/*").bots
    assert bot.name.isprintable() and 0 < len(bot.name.strip()) <= 100


@pytest.mark.parametrize("impostor", [" alice", "alice ", "al\u200bice", "ａlice"])
def test_a_lookalike_folder_does_not_take_the_name(impostor):
    write_bot("subs/alice")
    write_bot(f"subs/{impostor}", manifest=RUN + "entrant: 2")
    read = listed("random", "subs/*")
    assert [bot.folder.name for bot in read.external_bots] == ["alice"]
    (broken,) = read.broken
    assert f"'subs/{impostor}'" in broken.problem and "by 'subs/alice'" in broken.problem and broken.entrant == "2"


def test_of_two_lookalike_folders_neither_gets_the_name():
    write_bot("subs/ alice")
    write_bot("subs/alice ")
    read = listed("random", "subs/*")
    assert names(read.bots) == ["random"]
    assert ["'subs/ alice'" in bot.problem and "'subs/alice '" in bot.problem for bot in read.broken] == [True, True]


@pytest.mark.parametrize("pattern", ["subs/*", "subs/*/"])
def test_a_pattern_names_the_entries_that_it_skips(pattern):
    write_bot("subs/ann")
    for name in ("bob.ZIP", "cy.tar.gz", "di.py", "ed.yaml", "README.md", "Thumbs.db"):
        write(f"subs/{name}", "")
    to_import, to_list = listed("random", pattern).warnings
    assert "skips subs/bob.ZIP, subs/cy.tar.gz, subs/di.py. 'sevenup import'" in to_import
    assert "skips subs/ed.yaml. " in to_list


def test_a_pattern_that_finds_only_archives_points_to_import():
    write("subs/bob.zip", "")
    assert "skips subs/bob.zip. 'sevenup import'" in refusal("bots: [random, subs/*]")
    assert "'sevenup import'" in listed("random", "subs/bob.zip").broken[0].problem


def test_ignored_files_never_matches_a_wildcard():
    write_bot(".cache/subs/week1/ann")
    write_bot(".cache/subs/__MACOSX/ann")
    assert names(listed("random", ".cache/subs/*/*").bots) == ["random", "ann"]


def test_the_organiser_may_give_the_entrant():
    write_bot("mine", manifest=RUN + "entrant: forged")
    assert listed("random", "{path: mine, entrant: 007}").bots[1].entrant == "007"


@pytest.mark.slow
def test_bad_submissions_are_all_named_and_do_not_stop_the_rest():
    write_bot("subs/good")
    write_bot("subs/random")
    write_bot("subs/tabs", manifest="env:\n\tA: 1")
    write_bot("subs/huge", manifest=f"{RUN}env: {{A: {'x' * 200_000}}}")
    write("league.yaml", "deals: 2\nworkers: 1\nsandbox: off\nbots: [random, subs/*]")
    refused = sevenup("tournament", "league.yaml", status=2).stderr
    assert all(words in refused for words in ("3 bots cannot play", "tabs/bot.yaml:2", "huge/bot.yaml:2", "Rename it"))
    assert set(rows_by_name(sevenup_json("tournament", "league.yaml", "--skip-broken"))) == {"random", "good"}
