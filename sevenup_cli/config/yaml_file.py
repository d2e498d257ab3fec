"""Parses a YAML file into nodes, within limits, and explains what is not YAML."""

import re
from pathlib import Path

import yaml

from sevenup_cli.config.nodes import Node
from sevenup_cli.errors import InputError
from sevenup_cli.text import shorten
from sevenup_cli.text_files import NOT_UTF8, open_text, shown, undecoded

MAX_SIZE = 1 << 20
MAX_DEPTH = 32
MAX_NODES = 100_000
_TOO_DEEP = f"this is nested more than {MAX_DEPTH} deep. Flatten it."
_TOO_MANY = f"this holds more than {MAX_NODES:,} values, counting each use of an alias. Use fewer."
_LIKELY_CAUSES = (
    (r"^ *\t|[:-]\t", "YAML does not allow tabs here. Use spaces."),
    ("[“”‘’]", "Replace the curly quotes with straight ones."),
    ("[\u00a0\u3000]", "Replace the non-breaking or wide spaces with ordinary ones."),
    (r'"[^"]*\\', "A backslash is an escape inside double quotes. Use single quotes or forward slashes."),
    (r"[:-] +[*@`%]", "Put quotes around a value that starts with *, @, ` or %."),
    (r"^\s*\w+(:\S| *=)", "Write 'key: value', with a colon and a space."),
    (r"^---", "Keep one document in the file."),
    (r"\w: [^{\[]*: ", "Put quotes around a value that holds ': '."),
)


def load_yaml(path: Path) -> Node:
    name = shown(path)
    with open_text(path) as stream:
        text = stream.read(MAX_SIZE + 1)
    if len(text.encode(errors="replace")) > MAX_SIZE:
        raise InputError(f"{name}: the file is over 1 MiB. Keep large data in files of its own.")
    if (position := undecoded(text)) is not None:
        raise InputError(f"{name}:{_line_at(text, position)}: {NOT_UTF8}")
    if found := re.search("^ *[\u00a0\u3000]|^ *[\\w-]+:?\u00a0", text, re.MULTILINE):
        raise InputError(f"{name}:{_line_at(text, found.start())}: use ordinary spaces, not non-breaking or wide ones.")
    try:
        _check_limits(name, text)
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise InputError(_explain(name, text, error)) from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{name}:{_line_at(text, error.position)}: remove the control character here.") from None
    except (ValueError, OverflowError):
        raise InputError(f"{name}: a \\U escape or a %YAML line holds a number out of range. Correct it.") from None
    if root is None:
        raise InputError(f"{name}:1: the file is empty. Write its settings as 'key: value' lines.")
    return Node(root, name)


def _check_limits(name: str, text: str) -> None:
    """Measure the document with its aliases expanded, without expanding them."""
    anchors: dict[str | None, tuple[int, int]] = {}
    unclosed: list[tuple[str | None, int]] = []
    deepest = [0]
    total = 0
    # libyaml, where it is installed, gets through a file at the limits in a fraction of the time.
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, total))
            anchors[event.anchor] = (1, MAX_DEPTH + 1)  # An alias inside its own anchor nests without end.
            deepest.append(len(unclosed))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = unclosed.pop()
            reached = deepest.pop()
            anchors[anchor] = (total - before, reached - len(unclosed))
            deepest[-1] = max(deepest[-1], reached)
        elif isinstance(event, yaml.ScalarEvent):
            # A long text weighs more than a short one, since each alias of it is written out for the bot.
            anchors[event.anchor] = (1 + len(event.value) // 64, 0)
            total += anchors[event.anchor][0]
        elif isinstance(event, yaml.AliasEvent):
            size, height = anchors.get(event.anchor, (1, 0))
            total += size
            deepest[-1] = max(deepest[-1], len(unclosed) + height)
        if deepest[-1] > MAX_DEPTH or total > MAX_NODES:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise InputError(f"{name}:{line}: {_TOO_MANY if total > MAX_NODES else _TOO_DEEP}")


def _explain(name: str, text: str, error: yaml.MarkedYAMLError) -> str:
    lines = text.split("\n")
    numbers = [min(mark.line, len(lines) - 1) for mark in (error.problem_mark, error.context_mark) if mark] or [0]
    problem = f"this is not valid YAML ({shorten(error.problem or '', 100)})."
    for number in (*numbers, max(numbers[0] - 1, 0)):
        for pattern, advice in _LIKELY_CAUSES:
            if re.search(pattern, lines[number][:300]):
                return f"{name}:{number + 1}: {problem} {advice}"
    unclosed = "flow" in (error.context or "") or "quoted" in (error.context or "")
    if unclosed:
        return f"{name}:{numbers[-1] + 1}: {problem} Close the bracket or quote that opens here, and check its commas."
    return f"{name}:{numbers[0] + 1}: {problem} Check the indentation and the colons."


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
