"""Reads YAML safely into nodes that know their lines, and explains what is not YAML.

Scalars stay text until their key says what they mean, so `off`, `no` and `007` are read as they were meant.
"""

import json
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml

from sevenup_cli.errors import InputError, about
from sevenup_cli.util import values
from sevenup_cli.util.files import read_prefix, read_text, shown
from sevenup_cli.util.text import plain, quote, shorten

T = TypeVar("T")
Pairs = dict[str, tuple["Node", "Node"]]
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d{0,99})(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_NULLS = ("", "~", "null", "Null", "NULL")
_BOOLEANS = ("true", "false", "yes", "no", "on", "off")
_CURLY_QUOTES = ("“", "”", "‘", "’", "„")
_COMMENT_ADVICE = (
    "' #' starts a comment. If it is part of the value, put the value in quotes; if not, add a space after the #."
)


@dataclass(slots=True)
class Node:
    """One value of a YAML file: a scalar, a list or a mapping.

    `where` is its file and line, and `key` is the key that it stands under. Both begin its error messages.
    A `bare` scalar was written without quotes, and `after` is what follows it on its line.
    """

    value: "str | list[Node] | Pairs"
    where: str
    bare: bool = False
    after: str = ""
    key: str = ""

    @property
    def is_null(self) -> bool:
        return self.bare and self.value in _NULLS

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.value, dict)

    @property
    def is_list(self) -> bool:
        return isinstance(self.value, list)

    def error(self, message: str) -> InputError:
        """Return an error that names this node's place."""
        return InputError(f"{self._place}: {message}")

    def blamed(self) -> AbstractContextManager[None]:
        """Give this node's place to an `InputError` raised inside."""
        return about(self._place)

    @property
    def _place(self) -> str:
        return f"{self.where}: {self.key}" if self.key else self.where

    def text(self) -> str:
        """Return the scalar as it was written."""
        if not isinstance(self.value, str):
            raise self.error("expected one value here, not a list or 'key: value'. Put it in quotes if it is text.")
        if self.bare and self.value.startswith(_CURLY_QUOTES):
            raise self.error(f"{quote(self.value)} has curly quotes, which YAML takes as letters. Use straight ones.")
        if re.search("[\0\ud800-\udfff]", self.value):
            raise self.error(f"{quote(self.value)} holds an escape that is not a character. Remove it.")
        return self.value

    def phrase(self) -> str:
        """Like `text`, for free text such as a name. It refuses `Team #1`, which YAML would silently cut to `Team`."""
        text = self.text()
        if self.bare and re.match(r" #[^\s#]", self.after) and not _NUMBER.fullmatch(text):
            raise self.error(_COMMENT_ADVICE)
        return text

    def parse(self, parser: Callable[[str], T]) -> T:
        """Return what `parser` makes of the text. Its errors get this node's place."""
        text = self.text()
        with self.blamed():
            return parser(text)

    def parse_phrase(self, parser: Callable[[str], T]) -> T:
        """Like `parse`, with the check of `phrase`."""
        self.phrase()
        return self.parse(parser)

    def items(self) -> list["Node"]:
        """Return the entries of a list. The brackets may be left out: `a` is `[a]`, and `a, b` is `[a, b]`."""
        if isinstance(self.value, dict):
            raise self.error("expected a list here. Start each entry with '- '.")
        if isinstance(self.value, list):
            return [replace(item, key=self.key) for item in self.value]
        words = self.value.split(",") if self.bare else [self.value]
        return [replace(self, value=word.strip()) for word in words]

    def pairs(self) -> list[tuple["Node", "Node"]]:
        """Return the keys and values of a mapping, whatever its keys are."""
        if not isinstance(self.value, dict):
            raise self.error("expected 'key: value' entries here, each with a space after the colon.")
        return [(key, replace(value, key=quote(name, 40)[1:-1])) for name, (key, value) in self.value.items()]

    def fields(self, known: Iterable[str], what: str = "key", refused: Mapping[str, str] = {}) -> dict[str, "Node"]:
        """Return the values of a mapping whose keys must be among the `known` ones, under their proper spellings.

        Empty values are left out. `refused` gives the message for each key that belongs elsewhere.
        """
        reasons = {values.fold(name): reason for name, reason in refused.items()}
        found: Pairs = {}
        for key, value in self.pairs():
            if reason := reasons.get(values.fold(key.text())):
                raise key.error(f"{quote(key.text())} {reason}")
            name = key.parse(lambda text: values.choice(text, known, what))
            if name in found:
                raise repeated(key, found[name][0])
            if value.value == "" and value.bare and re.match(r" #\d", value.after):
                raise value.error(_COMMENT_ADVICE)
            found[name] = (key, value)
        return {name: value for name, (_, value) in found.items() if not value.is_null}

    def data(self) -> Any:
        """Return the value as JSON. Only plain decimals are numbers: `007`, `1:30` and dates stay text."""
        if self.is_mapping:
            return {key.text(): value.data() for key, value in self.pairs()}
        if self.is_list:
            return [item.data() for item in self.items()]
        if not self.bare:
            return self.text()
        if self.text().lower() in _BOOLEANS:
            return self.parse(values.flag)
        text = self.phrase()
        if _NUMBER.fullmatch(text) and math.isfinite(float(text)):  # One that is too large for JSON stays text.
            return int(text) if text.lstrip("+-").isdigit() else float(text)
        return None if self.is_null else text


def repeated(key: Node, first: Node) -> InputError:
    """Return the error for a key that is given twice."""
    return key.error(f"{quote(key.text())} is given twice, first at {first.where}. Keep one.")


MAX_DEPTH = 32
MAX_NODES = 100_000
TOO_DEEP = f"this is nested more than {MAX_DEPTH} deep. Flatten it."
# libyaml, where it is installed, gets through a file at the limits in a fraction of the time.
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TEXT_TAG = "tag:yaml.org,2002:str"
_IN_DOUBLE_QUOTES = re.compile(r'"(?:[^"\\\n]|\\.)*"?')
_ESCAPE = re.compile(r"(?P<pair>\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2}))|\\.")
_COMMA = "Inside brackets a comma ends a value: put one that holds a comma in quotes, or write 1000 or 1.5."


class _Built(NamedTuple):
    """A node, with the number of values and of levels that it would have if its aliases were written out."""

    node: Node
    size: int
    height: int


class TreeBuilder:
    """Turns the text of one YAML file into nodes."""

    def __init__(self, file: str, text: str) -> None:
        self._file = file
        self._lines = [*text.split("\n"), ""]
        self._events: Iterator[Any] = yaml.parse(text, LOADER)
        self._anchors: dict[str, _Built] = {}
        self._total = 0

    def root(self) -> Node:
        """Return the top node of the file's only document. Empty documents do not count."""
        roots = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and not (node := self._build(event, 0).node).is_null:
                roots.append(node)
            if len(roots) > 1:
                raise roots[1].error("a second document starts here. Remove the '---' above it.")
        if not roots:
            raise InputError(f"{self._file}:1: the file is empty. Write its settings as 'key: value' lines.")
        return roots[0]

    def _build(self, event: Any, depth: int) -> _Built:
        where = f"{self._file}:{event.start_mark.line + 1}"
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                alias = quote(f"*{event.anchor}")
                raise InputError(
                    f"{where}: {alias} names no anchor that ends above it. Put it in quotes if it is text."
                )
            built = self._anchors[event.anchor]
            self._count(where, built.size, depth + built.height)
            return built
        if event.tag not in (None, _TEXT_TAG):
            raise InputError(f"{where}: tags such as {quote(event.tag)} are not read. Remove it, or add quotes.")
        if isinstance(event, yaml.ScalarEvent):
            self._count(where, 1, depth)
            # A long text weighs more than a short one, since each alias of it is written out for the bot.
            built = _Built(self._scalar(event, where), 1 + len(event.value) // 64, 0)
        else:
            self._count(where, 1, depth + 1)
            built = self._collection(event, where, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = built
        return built

    def _count(self, where: str, size: int, depth: int) -> None:
        self._total += size
        if depth > MAX_DEPTH:
            raise InputError(f"{where}: {TOO_DEEP}")
        if self._total > MAX_NODES:
            raise InputError(
                f"{where}: this holds more than {MAX_NODES:,} values, counting each use of an alias. Use fewer."
            )

    def _scalar(self, event: Any, where: str) -> Node:
        if not event.style:
            self._check_continued_lines(event)
        end = event.end_mark
        after = self._lines[end.line][end.column : end.column + 40]
        return Node(event.value, where, bare=not event.style and not event.tag, after=after)

    def _check_continued_lines(self, event: Any) -> None:
        """Refuse a value that has swallowed the next line.

        A list entry that is indented too far becomes part of the unquoted value above it.
        """
        for index in range(event.start_mark.line + 1, event.end_mark.line + 1):
            if re.match(r"\s*-\s", self._lines[index]):
                raise InputError(
                    f"{self._file}:{index + 1}: this entry is indented so that it continues the value above. "
                    "Line up the '-' of every entry."
                )

    def _collection(self, start: Any, where: str, depth: int) -> _Built:
        nodes = []
        size = 1
        height = 0
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            child = self._build(event, depth)
            nodes.append(child.node)
            size += child.size
            height = max(height, child.height)
        if isinstance(start, yaml.MappingStartEvent):
            return _Built(Node(_pairs(nodes, bool(start.flow_style)), where), size, height + 1)
        if start.flow_style:
            _check_commas(nodes)
        return _Built(Node(nodes, where), size, height + 1)


def _pairs(nodes: list[Node], in_braces: bool) -> Pairs:
    """Return keys and values, after `<<` merges."""
    own: Pairs = {}
    merged: Pairs = {}
    for key, value in zip(nodes[::2], nodes[1::2], strict=True):
        name = key.text()
        if in_braces and value.is_null and not key.after.lstrip().startswith(":"):
            if re.search("[:=]", name):
                raise key.error(f"{quote(name)} has no value. Write 'key: value', with a colon and a space.")
            raise key.error(f"{quote(name)} has no value. {_COMMA}")
        if name == "<<" and key.bare:
            for source in value.items() if value.is_list else [value]:
                if not isinstance(source.value, dict):
                    raise key.error("'<<' merges 'key: value' entries. Give it an alias of some, like <<: *shared.")
                merged |= {name: pair for name, pair in source.value.items() if name not in merged}
        elif name in own:
            raise repeated(key, own[name][0])
        else:
            own[name] = (key, value)
    return merged | own


def _check_commas(nodes: list[Node]) -> None:
    """Refuse a list whose commas may belong to its numbers.

    `[1,2,3]` is three numbers, but `[1,000]` and `[0,5, 1,5]` hold numbers with commas.
    """
    spaced = any(node.after.startswith(", ") for node in nodes)
    for node, following in pairwise(nodes):
        split = node.bare and node.text()[-1:].isdigit() and re.match(r",\d", node.after)
        if split and (spaced or re.match(r",0\d", node.after)):
            written = quote(f"{node.text()},{following.text()}")
            raise node.error(f"{written} may be one value or two. {_COMMA} For two, add a space.")


# Patterns that are refused wherever they stand, each with its message.
_NEVER_RIGHT = (
    ("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]", "remove the invisible control character here."),
    ("(?m)^ *[\u00a0\u3000]|^ *[\\w-]+:?\u00a0", "use ordinary spaces, not non-breaking or wide ones."),
)
# Patterns to look for in the lines at which the parser gave up, each with its advice.
_LIKELY_CAUSES = (
    (r"\\u[dD][89a-fA-F]", "Remove the escape that is not a character."),
    (r"^ *\t|[:-]\t", "YAML does not allow tabs here. Use spaces."),
    ("^ *```", "Remove the ``` lines, which belong to Markdown."),
    (r"^ *//", "A comment starts with #."),
    (r"^(<<<<<<<|=======|>>>>>>>)", "Resolve the merge conflict."),
    (r"^[^#]*(?<!\w)[“”‘’]", "Replace the curly quotes with straight ones."),
    ("^[^#]*[\u00a0\u3000]", "Replace the non-breaking or wide spaces with ordinary ones."),
    ("^ *[\\w-]+：", "Replace the wide colon with ': '."),
    (r'"[^"]*\\', "A backslash is an escape inside double quotes. Use single quotes or forward slashes."),
    (r"[:,\[-] +[*@`%]|\[[*@`%]", "Put quotes around a value that starts with *, @, ` or %."),
    (r"^\s*\w+(:\S| *=)", "Write 'key: value', with a colon and a space."),
    (r"^ *-[^\s-]", "Put a space after the '-'."),
    (r"\w: [^{\[#]*: ", "Put quotes around a value that holds ': '."),
)


def load_yaml(path: Path) -> Node:
    """Return the file's top node. Raises `InputError`, with the line and the likely cause, if it cannot be read."""
    name = shown(path)
    text = _yaml_text(path)
    for pattern, message in _NEVER_RIGHT:
        if found := re.search(pattern, text):
            line = text.count("\n", 0, found.start()) + 1
            raise InputError(f"{name}:{line}: {message}")
    try:
        return TreeBuilder(name, text).root()
    except yaml.MarkedYAMLError as error:
        raise InputError(_explain(name, text, error)) from None
    except (ValueError, OverflowError):
        raise InputError(f"{name}: an escape or a %YAML line holds a number out of range. Correct it.") from None


def without_keys(path: Path, keys: Collection[str]) -> str:
    """Return the text of a file without these top-level keys and their values, however they are written.

    Raises `InputError` unless the file holds a mapping.
    """
    load_yaml(path).pairs()
    text = _yaml_text(path)
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    (mapping,) = (node for node in yaml.compose_all(text, LOADER) if isinstance(node, yaml.MappingNode))
    marks = [*(key.start_mark for key, _ in mapping.value), mapping.end_mark]
    starts = [line_starts[mark.line] + mark.column for mark in marks]
    if mapping.flow_style:
        starts[-1] -= len("}")
    for (key, _), (start, end) in reversed(list(zip(mapping.value, pairwise(starts), strict=True))):
        if values.fold(key.value) in keys:
            text = text[:start] + text[end:]
    return text


def _yaml_text(path: Path) -> str:
    """Read the file's text for the YAML parser.

    JSON writes a character such as an emoji as two escapes, where YAML takes only one.
    """

    def joined(escape: re.Match[str]) -> str:
        if not escape["pair"]:
            return escape[0]
        character = json.loads(f'"{escape[0]}"')
        return f"\\U{ord(character):08x}"

    return _IN_DOUBLE_QUOTES.sub(lambda quoted: _ESCAPE.sub(joined, quoted[0]), read_text(path))


def load_key(path: Path, key: str) -> Node | None:
    """Return the value of one key.

    If the file is not valid YAML as a whole, the last line with that key is read by itself.
    """
    with suppress(InputError):
        return {values.fold(name.text()): node for name, node in load_yaml(path).pairs()}.get(key)
    with suppress(InputError, yaml.YAMLError, ValueError, OverflowError):
        if lines := re.findall(rf"(?mi)^{re.escape(key)} *: .{{1,1000}}$", read_prefix(path, path.parent)):
            ((_, value),) = TreeBuilder(shown(path), lines[-1]).root().pairs()
            return value
    return None


def _explain(name: str, text: str, error: yaml.MarkedYAMLError) -> str:
    """Return a message for a parser's error, with the cause that the lines around it suggest."""
    lines = [*text.split("\n"), ""]
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
    gave_up_at = marks[0].line
    began_at = marks[-1].line

    def message(index: int, advice: str) -> str:
        return f"{name}:{index + 1}: this is not valid YAML ({plain(shorten(error.problem or '', 100))}). {advice}"

    if re.search(rf"(?:[\[{{][^][{{}}]*){{{MAX_DEPTH + 1}}}", lines[gave_up_at][:300]):
        return f"{name}:{gave_up_at + 1}: {TOO_DEEP}"  # The parser reads ahead, so it can reach its own limit first.
    for index in (gave_up_at, began_at, max(gave_up_at - 1, 0)):
        for pattern, advice in _LIKELY_CAUSES:
            if re.search(pattern, lines[index][:300]):
                return message(index, advice)
    if error.context_mark and lines[began_at].startswith(("[", "{", "'", '"'), error.context_mark.column):
        return message(began_at, "Close the bracket or quote that opens here, and check its commas.")
    is_in_a_word = isinstance(error, yaml.scanner.ScannerError)
    advice = "Check the indentation and the colons, here and in the line above."
    return message(began_at if is_in_a_word else gave_up_at, advice)
