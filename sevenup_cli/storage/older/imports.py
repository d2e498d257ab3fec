"""Converts what `import` of sevenup 1.1 recorded. It kept one id for each entrant, and their label in the bot.yaml."""

from collections.abc import Callable, Iterable
from typing import Any

from sevenup_cli.storage.older.bot_copies import without_label_lines


def upgraded_record(fields: dict[str, Any], label_in_manifest: Callable[[], str]) -> dict[str, Any]:
    """Return an entrant's record with today's fields. A record that has them already is returned as it is."""
    if "key" not in fields:
        return fields
    label = label_in_manifest() or fields["key"].partition(":")[2]
    return {"label": label, "ids": {fields["key"]: fields["who"]}, "files": fields["files"]}


def labelled_manifests(manifest: bytes, ids: Iterable[str]) -> list[bytes]:
    """List the forms in which that release may have recorded this bot.yaml: with a label as its last line."""
    unlabelled = without_label_lines(manifest).rstrip(b"\n")
    return [unlabelled + f'\nentrant: "{key.partition(":")[2]}"\n'.encode() for key in ids]
