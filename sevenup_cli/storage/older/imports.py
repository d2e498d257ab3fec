"""Converts what `import` of earlier releases recorded.

Sevenup 1.1 kept one id for each entrant, and their label in the bot.yaml. Neither it nor 1.2 kept a history.
"""

from collections.abc import Callable, Iterable
from typing import Any

from sevenup_cli.storage.older.bot_copies import without_label_lines


def upgraded_record(fields: dict[str, Any], label_in_manifest: Callable[[], str]) -> dict[str, Any]:
    """Return an entrant's record with today's fields. A record that has them already is returned as it is."""
    if "key" in fields:
        label = label_in_manifest() or fields["key"].partition(":")[2]
        fields = {"label": label, "ids": {fields["key"]: fields["who"]}, "files": fields["files"]}
    if "history" not in fields:
        fields = fields | {"history": [{"key": key, "serial": _serial(key)} for key in fields.get("ids", ())]}
    return fields


def _serial(key: str) -> int:
    """Return the number that orders a submission. Only Moodle's is a part of the id."""
    platform, _, id_ = key.partition(":")
    return int(id_) if platform == "moodle" and id_.isdecimal() else 0


def labelled_manifests(manifest: bytes, ids: Iterable[str]) -> list[bytes]:
    """List the forms in which that release may have recorded this bot.yaml: with a label as its last line."""
    unlabelled = without_label_lines(manifest).rstrip(b"\n")
    return [unlabelled + f'\nentrant: "{key.partition(":")[2]}"\n'.encode() for key in ids]
