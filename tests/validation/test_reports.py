"""The reports of `validate`."""

import json
import os
import re
from types import SimpleNamespace
from unittest import mock

import pytest
from junitparser import Failure, JUnitXml, Skipped
from support.command import sevenup, write, write_bot, write_config
from support.hosted import PATIENT, with_habit
from support.validating import before_moving

from sevenup_cli.reports.validation_report import annotations, as_markdown
from sevenup_cli.validation.checks import Check, Verdict

HOSTILE_NAME = '::error::\x1b[2J<i>&"a,b" 50% ##[group]'


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    with_habit(folder / "a,b", "hostile", name=HOSTILE_NAME)
    write(folder / "typo/bot.yaml", "name: typo\ncomand: x\n")
    write_bot(folder / "dicey", before_moving('__import__("random").shuffle(message["legal"])'))
    words = ["validate", "a,b", "typo", "dicey", "--config", write_config(folder / "league.yaml", limits=PATIENT)]
    summary = write(folder / "summary.md", "Earlier.\n")
    with mock.patch.dict(os.environ, GITHUB_STEP_SUMMARY=str(summary)):
        outputs = {
            form: sevenup(*words, "--format", form, "--junit", "out/junit.xml", cwd=folder, status=1).stdout
            for form in ("text", "json", "markdown", "github")
        }
    return SimpleNamespace(
        **outputs, summary=summary.read_text(), junit=JUnitXml.fromfile(str(folder / "out/junit.xml"))
    )


@pytest.mark.slow
def test_text_shows_a_failure_in_full_and_only_as_text(reports):
    for part in ("FAIL  games-holdup", "Likely cause", '| > {"type":"turn"', "End of its stderr", "To reproduce: "):
        assert part in reports.text
    assert "WARN  reproducible" in reports.text and "2 of 3 bots failed" in reports.text
    for output in (reports.text, reports.json):
        assert not re.search(r"[\x00\x1b]|^\s*::|##\[", output, re.MULTILINE)


@pytest.mark.slow
def test_json_has_a_verdict_for_each(reports):
    report = json.loads(reports.json)
    assert report["passed"] is False
    assert [(bot["name"], bot["passed"]) for bot in report["bots"]] == [
        (HOSTILE_NAME.replace("\x1b", r"\x1b"), False),
        ("typo", False),
        ("dicey", True),
    ]


@pytest.mark.slow
def test_junit_agrees_with_json(reports):
    assert set(reports.junit._elem.attrib) <= {"name", "time", "tests", "failures", "errors"}
    outcomes = {"fail": [Failure], "skip": [Skipped], "pass": [], "warn": []}
    for suite, bot in zip(reports.junit, json.loads(reports.json)["bots"], strict=True):
        assert suite.name == bot["name"]
        cases = [(case.name, [type(result) for result in case.result]) for case in suite]
        assert cases == [(check["name"], outcomes[check["status"]]) for check in bot["checks"]]
        assert (suite.tests, suite.failures) == (len(cases), int(not bot["passed"]))
    (failure,) = (result for case in next(iter(reports.junit)) for result in case.result if type(result) is Failure)
    assert failure.type == "illegal" and "<b>&]]>" in failure.text


@pytest.mark.slow
def test_annotations_are_ours_alone_and_point_at_the_file(reports):
    commands = [line for line in reports.github.splitlines() if line.lstrip().startswith("::")]
    parsed = [re.fullmatch(r"::(\w+) ([^:]*)::(.*)", line).groups() for line in commands]
    properties = [dict(pair.split("=", 1) for pair in listed.split(",")) for _, listed, _ in parsed]
    assert [level for level, _, _ in parsed] == ["error", "error", "warning"]
    assert [(one["file"], one.get("line")) for one in properties] == [
        ("a%2Cb/bot.yaml", None),
        ("typo/bot.yaml", "2"),
        ("dicey/bot.yaml", None),
    ]
    assert 'a%2Cb" 50%25' in properties[0]["title"] and "%250A" in parsed[0][2] and "%0ATo reproduce" in parsed[0][2]
    assert not re.search(r"[\x00\x1b]|##\[", reports.github)


@pytest.mark.slow
def test_markdown_is_printed_or_added_to_the_job_summary(reports):
    assert "1 of 3 bots passed." in reports.markdown
    assert "| typo | **failed** | manifest |  |" in reports.markdown
    assert "| dicey | passed |  | reproducible |" in reports.markdown
    assert "\\<i\\>" in reports.markdown and not re.search(r"[\x00\x1b]|^\s*::|##\[", reports.markdown, re.MULTILINE)
    assert reports.summary.startswith("Earlier.\n## Validation") and "Did you mean 'command'?" in reports.summary


def crowd(size, stderr=("boom",)):
    """Verdicts on bots that each fail twice and get one warning."""
    failure = Check("games-holdup", "fail", "crash: it died", stderr=list(stderr), reproduce="sevenup validate it")
    checks = [failure, Check("games-lineup", "fail", "crash"), Check("headroom", "warn", "slow")]
    return [Verdict(f"bot{number}", f"bot{number}/bot.yaml", checks) for number in range(size)]


def test_annotations_stay_within_ten_of_a_kind():
    lines = annotations(crowd(8))
    errors = [line for line in lines if line.startswith("::error")]
    assert (len(errors), len(lines)) == (10, 18)
    assert [line.split()[1].partition("/")[0] for line in errors[:8]] == [f"file=bot{number}" for number in range(8)]
    assert errors[-1].endswith("::7 more errors are in the job summary.")


@pytest.mark.parametrize("character", ["x", "%", "😀"])
def test_a_long_annotation_keeps_its_cause_and_its_command(character):
    message = annotations(crowd(1, [character * 300] * 40))[0].split("::")[2]
    assert 3000 < len(message.encode()) <= 4096
    assert message.startswith("crash: it died") and message.endswith("To reproduce: sevenup validate it")


def test_a_summary_that_is_cut_short_still_lists_every_bot():
    text = as_markdown(crowd(100, ["é" * 300] * 10), 50_000)
    assert 40_000 < len(text.encode()) <= 50_000 and "| bot99 |" in text and "do not fit" in text


def test_a_bot_cannot_close_its_code_block():
    assert "\n``````text\n" in as_markdown(crowd(1, ["````` <script>"]))
