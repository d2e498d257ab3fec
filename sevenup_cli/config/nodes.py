"""A value in a YAML file, which knows its line.

Scalars stay text until their key says what they mean, so `off`, `no` and `007` are read as they were meant.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import yaml

from sevenup_cli import values
from sevenup_cli.errors import InputError
from sevenup_cli.text import quote

T = TypeVar("T")
_TAG = "tag:yaml.org,2002:"
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d{0,99})(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)


class Node:
    def __init__(self, raw: yaml.Node, file: str, key: str = "") -> None:
        self._raw = raw
        self._file = file
        self._key = key
        self.where = f"{file}:{raw.start_mark.line + 1}"
        if not raw.tag.startswith(_TAG) or "python/" in raw.tag:
            raise self.error(f"tags such as {quote(raw.tag)} are not read. Remove it, or put the value in quotes.")

    @property
    def is_null(self) -> bool:
        return self._raw.tag == _TAG + "null"

    @property
    def is_mapping(self) -> bool:
        return isinstance(self._raw, yaml.MappingNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self._raw, yaml.SequenceNode)

    def error(self, message: str) -> InputError:
        return InputError(f"{self.where}: {self._key + ': ' if self._key else ''}{message}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Give this node's place to an `InputError` raised inside."""
        try:
            yield
        except InputError as error:
            raise self.error(str(error)) from None

    def text(self) -> str:
        if not isinstance(self._raw, yaml.ScalarNode):
            raise self.error("expected one value here, not a list or 'key: value'. Put it in quotes if it is text.")
        text: str = self._raw.value
        if not self._raw.style and re.search(r"(^|\s)[“”‘„]|^’", text):
            raise self.error(f"{quote(text)} has curly quotes, which YAML takes as letters. Use straight ones.")
        if re.search("[\0\ud800-\udfff]", text):
            raise self.error(f"{quote(text)} holds an escape that is not a character. Remove it.")
        return text

    def parse(self, parser: Callable[[str], T]) -> T:
        text = self.text()
        with self.blamed():
            return parser(text)

    def items(self) -> list["Node"]:
        """The entries of a list. A single value counts as a list of one."""
        if self.is_mapping:
            raise self.error("expected a list here. Start each entry with '- '.")
        return [Node(item, self._file, self._key) for item in self._raw.value] if self.is_list else [self]

    def pairs(self) -> list[tuple["Node", "Node"]]:
        """The keys and values of a mapping, after `<<` merges."""
        if not self.is_mapping:
            raise self.error("expected 'key: value' entries here, each with a space after the colon.")
        merged: dict[str, tuple[Node, Node]] = {}
        own: dict[str, tuple[Node, Node]] = {}
        for raw_key, raw_value in self._raw.value:
            key = Node(raw_key, self._file)
            value = Node(raw_value, self._file, key.text()[:40])
            if raw_key.tag == _TAG + "merge":
                merged = {pair[0].text(): pair for source in value._merged() for pair in source.pairs()} | merged
            elif key.text() in own:
                raise _repeated(key, own[key.text()][0])
            else:
                own[key.text()] = (key, value)
        return list((merged | own).values())

    def _merged(self) -> list["Node"]:
        return self.items()[::-1] if self.is_list else [self]

    def fields(self, known: Iterable[str], what: str = "key", refused: Mapping[str, str] = {}) -> dict[str, "Node"]:
        """Values by their key's right spelling, without the empty ones. `refused` gives reasons by key."""
        reasons = {values.fold(name): reason for name, reason in refused.items()}
        found: dict[str, tuple[Node, Node]] = {}
        for key, value in self.pairs():
            if reason := reasons.get(values.fold(key.text())):
                raise key.error(f"{quote(key.text())} {reason}")
            if re.search(r"\w[:=]\S", key.text()):
                raise key.error(f"{quote(key.text())} is not a key. Write 'key: value', with a colon and a space.")
            name = key.parse(lambda text: values.choice(text, known, what))
            if name in found:
                raise _repeated(key, found[name][0])
            found[name] = (key, value)
        return {name: value for name, (_, value) in found.items() if not value.is_null}

    def data(self) -> Any:
        """The value as JSON. Only plain decimals are numbers: `007`, `1:30` and dates stay text."""
        if self.is_mapping:
            return {key.text(): value.data() for key, value in self.pairs()}
        if self.is_list:
            return [item.data() for item in self.items()]
        text = self.text()
        if self.is_null:
            return None
        if self._raw.tag == _TAG + "bool":
            return self.parse(values.flag)
        if isinstance(self._raw, yaml.ScalarNode) and not self._raw.style and _NUMBER.fullmatch(text):
            number = int(text) if text.lstrip("+-").isdigit() else float(text)
            return number if math.isfinite(number) else text
        return text


def _repeated(key: Node, first: Node) -> InputError:
    return key.error(f"{quote(key.text())} is given twice, first at {first.where}. Keep one.")
