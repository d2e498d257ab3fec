"""The findings of `validate`: as text, Markdown and JSON, and for CI as JUnit XML and GitHub's annotations."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict
from xml.etree import ElementTree

from sevenup_cli.referee.players import evidence
from sevenup_cli.reports.formats import json_text, markdown
from sevenup_cli.util.text import count, plain, plain_lines
from sevenup_cli.validation.checks import Check, Verdict

_CUT_SHORT = "The details of the other bots do not fit here. They are in the job's log.\n"


def check_text(check: Check) -> str:
    """Return a line for the check, and the details of a failure or a warning below it."""
    status = check.status.upper() if check.needs_attention else check.status
    lines = [f"  {status}  {check.name:<15} {check.message}", *(f"        {line}" for line in _details(check))]
    return plain_lines("\n".join(lines))


def verdict_text(verdict: Verdict) -> str:
    """Return one of many bots. One that passes gets a line, with any warnings and comparisons below it."""
    shown = [check for check in verdict.checks if check.needs_attention or check.is_comparison or not verdict.passed]
    return "\n".join([f"Bot {plain(verdict.name)}{' passed' if verdict.passed else ''}", *map(check_text, shown)])


def explanation(check: Check) -> str:
    """Return the check's message and its details, with no heading."""
    message = f"Warning: {check.message}" if check.status == "warn" else check.message
    return plain_lines("\n".join([message, *_details(check)]))


def summary_text(verdicts: Sequence[Verdict]) -> str:
    failed = [verdict.name for verdict in verdicts if not verdict.passed]
    if not failed:
        return f"{count(len(verdicts), 'bot')} passed."
    return f"{len(failed)} of {count(len(verdicts), 'bot')} failed: {', '.join(failed)}."


def as_json(verdicts: Sequence[Verdict]) -> str:
    bots = [
        {"name": verdict.name, "passed": verdict.passed, "checks": [asdict(check) for check in verdict.checks]}
        for verdict in verdicts
    ]
    sandbox = verdicts[0].sandbox if verdicts else "none"
    return json_text({"passed": all(verdict.passed for verdict in verdicts), "sandbox": sandbox, "bots": bots})


def as_markdown(verdicts: Sequence[Verdict], max_bytes: float = math.inf, notes: Sequence[str] = ()) -> str:
    """Return a table with a row for each bot, and then each bot's checks in full for as long as they fit in
    `max_bytes`. The `notes` say how the bots were chosen.
    """
    passed = sum(verdict.passed for verdict in verdicts)
    lines = ["## Validation", ""]
    for note in notes:
        lines += [markdown(note), ""]
    if verdicts:
        lines += [f"{passed} of {count(len(verdicts), 'bot')} passed.", ""]
        lines += ["| Bot | Result | Failed checks | Warnings |", "|---|---|---|---|"]
    for verdict in verdicts:
        result = "passed" if verdict.passed else "**failed**"
        lines.append(f"| {markdown(verdict.name)} | {result} | {_names(verdict, 'fail')} | {_names(verdict, 'warn')} |")
    parts = ["\n".join(lines) + "\n"]
    room = max_bytes - len(parts[0].encode()) - len(_CUT_SHORT) - 1
    for verdict in sorted(verdicts, key=lambda verdict: verdict.passed):
        section = _markdown_section(verdict)
        room -= len(section.encode()) + 1
        if room < 0:
            parts.append(_CUT_SHORT)
            break
        parts.append(section)
    return "\n".join(parts)


def _markdown_section(verdict: Verdict) -> str:
    text = "\n".join(map(check_text, verdict.checks))
    # A fence that is longer than any in the bot's own output cannot be closed by it.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"### {markdown(verdict.name)}\n\n{fence}text\n{text}\n{fence}\n"


def _names(verdict: Verdict, status: str) -> str:
    return ", ".join(check.name for check in verdict.checks if check.status == status)


def _details(check: Check) -> list[str]:
    lines = []
    if check.advice:
        lines.append(f"Likely cause and fix: {check.advice}")
    lines += evidence(check.dialogue, check.stderr)
    if check.reproduce:
        lines.append(f"To reproduce: {check.reproduce}")
    if check.debug:
        lines.append(f"To debug that game: {check.debug}")
    elif check.game:
        lines.append("Add --out DIR to keep that game, and to get a command that feeds it to the bot.")
    return lines


# GitHub drops or cuts whatever a step writes beyond these limits.
MAX_ANNOTATIONS_OF_A_KIND = 10
MAX_ANNOTATION_BYTES = 4096
MAX_SUMMARY_BYTES = 1 << 20
_PLACE_IN_A_FILE = re.compile(r".*?\.ya?ml:(?P<line>\d+): ")


def as_junit(verdicts: Sequence[Verdict]) -> bytes:
    """Return a suite for each bot and a case for each check. JUnit has no warnings, so a warning passes with output."""
    root = ElementTree.Element("testsuites", _totals([check for verdict in verdicts for check in verdict.checks]))
    root.set("name", "sevenup validate")
    del root.attrib["skipped"]  # The schema of Jenkins's xUnit plugin allows it only on a suite.
    for verdict in verdicts:
        suite = ElementTree.SubElement(root, "testsuite", _totals(verdict.checks), name=plain(verdict.name))
        for check in verdict.checks:
            suite.append(_test_case(verdict, check))
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def annotations(verdicts: Sequence[Verdict]) -> list[str]:
    """Return GitHub's workflow commands for the failures and then the warnings. Each is always one line."""
    return [*_annotations_of(verdicts, "fail", "error"), *_annotations_of(verdicts, "warn", "warning")]


def error_annotation(message: str) -> str:
    """Return GitHub's workflow command for an error that kept every bot from being checked."""
    return f"::error title=sevenup validate::{_fitted(plain_lines(message))}"


def _test_case(verdict: Verdict, check: Check) -> ElementTree.Element:
    case = ElementTree.Element("testcase", name=check.name, classname=plain(verdict.name), time=f"{check.seconds:.3f}")
    if check.status == "skip":
        ElementTree.SubElement(case, "skipped", message=plain(check.message))
    elif check.status == "fail":
        failure = ElementTree.SubElement(case, "failure", message=plain(check.message), type=check.fault or check.name)
        failure.text = explanation(check)
    else:
        ElementTree.SubElement(case, "system-out").text = explanation(check)
    return case


def _totals(checks: Sequence[Check]) -> dict[str, str]:
    statuses = [check.status for check in checks]
    return {
        "tests": str(len(checks)),
        "failures": str(statuses.count("fail")),
        "errors": "0",
        "skipped": str(statuses.count("skip")),
        "time": f"{sum(check.seconds for check in checks):.3f}",
    }


def _annotations_of(verdicts: Sequence[Verdict], status: str, kind: str) -> list[str]:
    """Return the annotations of one level.

    If there are too many, each bot's first comes before any bot's second, and the last one counts the rest.
    """
    firsts = []
    others = []
    for verdict in verdicts:
        lines = [_annotation(kind, verdict, check) for check in verdict.checks if check.status == status]
        firsts += lines[:1]
        others += lines[1:]
    lines = firsts + others
    if len(lines) <= MAX_ANNOTATIONS_OF_A_KIND:
        return lines
    shown = lines[: MAX_ANNOTATIONS_OF_A_KIND - 1]
    return [*shown, f"::{kind} title=sevenup validate::{len(lines) - len(shown)} more {kind}s are in the job summary."]


def _annotation(kind: str, verdict: Verdict, check: Check) -> str:
    properties = {}
    if verdict.file:
        properties["file"] = verdict.file
        if check.name == "manifest" and (place := _PLACE_IN_A_FILE.match(check.message)):
            properties["line"] = place["line"]
    properties["title"] = f"{verdict.name}: {check.name}"
    listed = ",".join(f"{key}={_escaped(plain_lines(plain(value)), ':,')}" for key, value in properties.items())
    return f"::{kind} {listed}::{_fitted(explanation(check))}"


def _fitted(text: str) -> str:
    """Return the text, escaped.

    If it is too long, its middle goes: the cause is at its start and the command at its end.
    """
    escaped = _escaped(text)
    kept = min(len(text), MAX_ANNOTATION_BYTES) // 2
    while len(escaped.encode()) > MAX_ANNOTATION_BYTES:
        kept = kept * 9 // 10
        escaped = _escaped(f"{text[:kept]}\n[The job summary has the rest.]\n{text[-kept:]}")
    return escaped


def _escaped(text: str, also: str = "") -> str:
    return re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", text)
