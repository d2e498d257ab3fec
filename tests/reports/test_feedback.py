"""`sevenup feedback`: what each entrant gets, what nobody else gets, and `marks.csv`."""

import codecs
import csv
import html
import json
import re
import shlex
from pathlib import Path

import pytest
from support.command import FIRST_LEGAL, ROOT, SEED, exported, sevenup, sevenup_json, unless_sandboxed, write, write_bot
from support.tournaments import field, league_file, play
from support.validating import before_moving

from sevenup_cli.analysis.standings import read_standings
from sevenup_cli.config.tournament_file import config_from_file
from sevenup_cli.errors import InputError
from sevenup_cli.reports.feedback import write_feedback
from sevenup_cli.storage.store import read_store
from sevenup_cli.util.hooks import SILENT

PLAYING = ("ann", "Zoë", "babbler")
ENTRANTS = (*PLAYING, "unbuilt", "typo")
BABBLES = before_moving("if seed % 3 == 0: print('see /home/' + MARK, flush=True)") + (
    '    elif message["type"] == "start":\n        seed = 1 + message["seed"]\n'
)


def marker(name):
    return f"<i>secret-{ENTRANTS.index(name)}"


def marks(folder="feedback"):
    with Path(folder, "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def text_of(page):
    """What a reader sees."""
    body = page.read_text().partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def games_of(folder):
    return [json.loads(line) for line in Path(folder, "games.jsonl").read_text().splitlines()]


def feedback(out="feedback", without=(), reviewed_games=0):
    with read_store(Path("run")) as store:
        standings = read_standings(store, without=without)
        write_feedback(store, Path("run"), standings, {}, Path(out), reviewed_games, 1, SILENT)


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    """A run of real bots, each of which has its marker in its label and writes it to stderr."""
    folder = tmp_path_factory.mktemp("league")
    for name in ENTRANTS:
        source = f"import sys\nMARK = {marker(name)!r}\nprint(MARK, file=sys.stderr)\n"
        manifest = f"entrant: '{marker(name)}'\ncommand: python3 bot.py\n"
        manifest += {"unbuilt": "build: python3 bot.py", "typo": "comand: x"}.get(name, "")
        source += {"babbler": BABBLES, "unbuilt": "sys.exit(1)"}.get(name, FIRST_LEGAL)
        write_bot(folder / "subs" / name, source, manifest)
    settings = {"seed": SEED, "deals": 2, "players": 3, "workers": 1, "limits": {"move_time": 60, "startup_time": 60}}
    write(folder / "league.yaml", json.dumps({**settings, "bots": ["random", "subs/*"]}))
    sevenup("tournament", "league.yaml", "--out", "run", "--skip-broken", *unless_sandboxed(), cwd=folder)
    sevenup("feedback", "run", "--out", "feedback", "--review", 2, cwd=folder)
    return folder


@pytest.mark.slow
def test_a_marker_is_only_in_its_own_folder_and_the_marks(league):
    out = league / "feedback"
    texts = {file.relative_to(out): html.unescape(file.read_text()) for file in out.rglob("*") if file.is_file()}
    for name in ENTRANTS:
        assert {file.parts[0] for file, text in texts.items() if marker(name) in text} == {name, "marks.csv"}
        assert "<i>secret" not in (out / name / "index.html").read_text()
    assert all(marker(name) in texts[Path(name, "stderr.log")] for name in PLAYING)
    assert marker("babbler") in json.dumps(exported(league / "run")), "its faults quote a path with the marker"
    assert "it wrote 'see [path]'" in texts[Path("ann/games.jsonl")]
    assert not any(SEED in text for text in texts.values())
    assert out.stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_each_entrant_gets_just_its_own_games(league):
    all_games = exported(league / "run")
    for name in PLAYING:
        own = [game["id"] for game in all_games if name in game["seats"]]
        assert [game["id"] for game in games_of(league / "feedback" / name)] == own
    sevenup("replay", league / "feedback/ann/games.jsonl", "--verify")


@pytest.mark.slow
def test_the_marks_agree_with_the_standings_and_list_everyone(league):
    assert (league / "feedback/marks.csv").read_bytes().startswith(codecs.BOM_UTF8)
    rows = marks(league / "feedback")
    assert {name: row["entrant"] for name, row in rows.items()} == {"random": ""} | {n: marker(n) for n in ENTRANTS}
    for standing in sevenup_json("standings", league / "run")["standings"]:
        row = rows[standing["name"]]
        assert (row["status"], int(row["rank"]), int(row["games"])) == ("ranked", standing["rank"], standing["games"])
        assert float(row["elo"]) == pytest.approx(standing["elo"], abs=0.06)
        assert f"Rank {standing['rank']} of 4" in text_of(league / "feedback" / row["folder"] / "index.html")
    assert [(rows[name]["status"], rows[name]["rank"]) for name in ("typo", "unbuilt")] == [("left out", "")] * 2


@pytest.mark.slow
def test_an_entrant_who_was_left_out_is_told_why(league):
    assert "Did you mean 'command'?" in text_of(league / "feedback/typo/index.html")
    assert "its build exited" in text_of(league / "feedback/unbuilt/index.html")
    assert marker("unbuilt") in (league / "feedback/unbuilt/diagnosis.log").read_text()


@pytest.mark.slow
def test_the_commands_on_a_page_work_from_its_folder(league):
    folder = league / "feedback/babbler"
    page = (folder / "index.html").read_text()
    assert re.search(
        r"Malformed, in \d+ games? .* at move \d+ of game \S+ : .*secret-2", text_of(folder / "index.html")
    )
    to_fault, to_validate, to_mistake, *_ = map(
        html.unescape, re.findall('<pre class="command">sevenup (.*?)</pre>', page)
    )
    fed = sevenup(*shlex.split(to_fault.replace("YOUR_BOT", "../../subs/babbler")), cwd=folder, status=1)
    assert marker("babbler") in fed.stderr
    sevenup(*shlex.split(to_validate.replace("YOUR_BOT", "../../subs/babbler")), cwd=folder, status=1)
    assert "Move" in sevenup(*shlex.split(to_mistake), cwd=folder).stdout


@pytest.mark.slow
def test_a_page_leads_with_the_error_that_was_raised_and_its_command_keeps_the_limits():
    write_bot("ann", before_moving("raise KeyError('oops')"))
    stages = [{"name": "Slow", "limits": {"move_time": 0.1, "startup_time": 60}}, {"name": "B", "variant": "lineup"}]
    write_bot("bob", before_moving("while message['id'] == 2 and 'hand' in message['view']: pass"))
    play(league_file(bots=["ann", "bob"], deals=1, stages=stages))
    feedback()
    text = text_of(Path("feedback/ann/index.html"))
    assert text.index("KeyError: 'oops'") < text.index("Score") and "move time 0.1s" in text
    move, game = re.search(r"at move (\d+) of game (\S+)", text).groups()
    assert f"Game {game}\n" in Path("feedback/ann/faults.log").read_text()
    assert "forfeit" in sevenup("replay", "run", "--game", game, "--move", move).stdout
    command = re.search(r"sevenup (replay .*? rules.yaml)", text_of(Path("feedback/bob/index.html")))[1]
    fed = sevenup(*shlex.split(command.replace("YOUR_BOT", "../../bob")), cwd="feedback/bob", status=1)
    assert "timeout: it gave no answer within 0.1 s" in fed.stderr


def test_the_rules_file_gives_back_the_runs_tables_and_limits_and_nothing_private():
    limits = {"move_time": "1ms", "time_bank": "20m", "memory": "1.3GB", "processes": 9}
    stages = [{"name": "no: 1", "rules": {"scoring": "pips"}}, {"name": "off", "variant": "lineup", "top": 2}]
    league = league_file(bots=field(a="random", b="greedy"), players=2, deals=1, limits=limits, stages=stages)
    plan = play(league).standings.plan
    feedback()
    sevenup("publish", "run", "--out", "site")
    text = Path("site/rules.yaml").read_text()
    assert text == Path("feedback/a/rules.yaml").read_text() and plan.seed not in text and "greedy" not in text
    read = config_from_file(Path("site/rules.yaml"), with_bots=False).stages
    assert [(one.name, one.usual_setup, one.limits) for one in read] == [
        (one.name, one.setup, one.full_limits) for one in plan.stages
    ]
    write("other/rules.yaml", "precious")
    assert "there already" in sevenup("publish", "run", "--out", "other", status=2).stderr


def test_a_fault_free_page_has_rivals_time_and_mistakes():
    standings = play(league_file(bots=field(a="random", b="tactician", c="greedy"), deals=4, anchor="b")).standings
    feedback(reviewed_games=6)
    text = text_of(Path("feedback/a/index.html"))
    (row,) = (row for row in standings.rows if row.name == "a")
    assert all(f" {rival} {met.games} {met.score:.1%}" in text for rival, met in row.meetings.items())
    assert len(row.meetings) == 2 and "Longest move" in text and "no fault in 16 games" in text
    assert "A review of 6 games" in text and "It was better to" in text and "Elo is measured from b," in text
    assert re.search(r"Choosing to play \w\w lowered the chance to win by about \d", text)


def test_old_versions_withdrawals_and_disqualifications():
    play(league_file(bots=field(a="random", b="greedy", c="random", d="random")))
    play(league_file(bots=field(a="tactician", b="greedy", c="random")), update=True)
    feedback()
    assert any("c" in game["seats"] for game in games_of("feedback/a"))
    write("feedback/c/comment.txt", "See me.")
    feedback(without=["c"])
    rows = marks()
    assert [rows[name]["status"] for name in "abcd"] == ["ranked", "ranked", "disqualified", "withdrawn"]
    text = text_of(Path("feedback/a/index.html"))
    assert rows["a"]["version"] == "2" and "Version 1 scored" in text and "Version 2 had no fault" in text
    assert "games covers all its versions" in text
    assert not any("c" in game["seats"] for game in games_of("feedback/a"))
    assert sorted(file.name for file in Path("feedback/c").glob("[!.]*")) == ["comment.txt", "index.html", "rules.yaml"]


@pytest.mark.slow
def test_a_broken_resubmission_is_ranked_and_explained():
    write_bot("ann", manifest="command: python3 bot.py\nentrant: s1")
    play(league_file(bots=["random", "ann"], deals=1))
    write("ann/bot.yaml", "comand: x\nentrant: s1")
    play(Path("league.yaml"), update=True, skip_broken=True)
    feedback()
    text = text_of(Path("feedback/ann/index.html"))
    assert "Why your latest submission could not play" in text and "version 1, the last that worked" in text
    assert (marks()["ann"]["status"], marks()["ann"]["entrant"]) == ("held back", "s1")


def test_each_stage_has_its_own_results():
    stages = [{"name": "Pips", "rules": {"scoring": "pips"}}, {"name": "Final", "top": 2}]
    standings = play(league_file(bots=field(a="random", b="tactician", c="greedy"), stages=stages)).standings
    feedback()
    first, _, last = (row.name for row in standings.rows)
    assert "Points per game" in (text := text_of(Path("feedback", last, "index.html"))) and "not among them" in text
    assert (marks()[first]["Final rank"], marks()[last]["Final rank"], marks()[last]["Pips rank"]) == ("1", "", "3")


def test_no_name_escapes_its_folder_or_runs_in_a_spreadsheet():
    names = ["../up", "Ann", "ann", "marks.csv", "=1+1", "Team B"]
    play(league_file(bots=[{"name": name, "builtin": "random", "entrant": "@x"} for name in names], deals=1))
    feedback()
    rows = marks()
    assert rows["'=1+1"]["entrant"] == "'@x" and (rows["ann"]["folder"], rows["Team B"]["folder"]) == ("ann", "Team B")
    assert len({row["folder"].lower() for row in rows.values()}) == len(names)
    assert {page.parent.name for page in Path().rglob("index.html")} == {row["folder"] for row in rows.values()}


@pytest.mark.parametrize(
    ("out", "words"), [("run", "holds a run"), ("site/x", "is for publishing"), ("subs", "not feedback")]
)
def test_feedback_is_not_mixed_with_other_things(out, words):
    play(league_file(bots=field(a="random", b="random"), deals=1))
    write_bot("subs/a")
    sevenup("publish", "run", "--out", "site")
    with pytest.raises(InputError, match=words):
        feedback(out)


def test_a_failure_leaves_the_earlier_feedback_whole(monkeypatch):
    play(league_file(bots=field(a="random", b="random", c="random"), deals=1))
    feedback()
    before = {file: file.read_bytes() for file in Path("feedback").rglob("*.*")}

    def full_disk(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("sevenup_cli.reports.feedback.write_marks", full_disk)
    with pytest.raises(OSError, match="No space"):
        feedback(without=["c"])
    assert {file: file.read_bytes() for file in Path("feedback").rglob("*.*")} == before


@pytest.mark.slow
def test_a_run_of_the_first_release_gets_feedback():
    run = next((ROOT / "tests/data/released/format-1").rglob("results.db"))
    sevenup("feedback", run, "--out", "feedback", "--review", 1)
    assert list(marks())[:2] == [row["name"] for row in sevenup_json("standings", run)["standings"]][:2]
