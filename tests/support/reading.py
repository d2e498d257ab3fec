"""Reads tournament files, bot files and records that a test writes."""

import json
from pathlib import Path

import pytest

from sevenup_cli.bots.manifest import submission
from sevenup_cli.config.tournament_file import config_from_file
from sevenup_cli.errors import InputError
from sevenup_cli.referee.records import record_lines, to_lines, verify
from support.command import write
from support.playing import Crasher, refereed, table

RUN = "command: python3 bot.py\n"
TWO = "bots: [random, greedy]\n"


def config(text, path="league.yaml"):
    return config_from_file(write(path, text))


def refusal(text, path="league.yaml"):
    with pytest.raises(InputError) as caught:
        config(text, path)
    return str(caught.value)


def manifest(text, folder="mine"):
    """The bot, or the `BrokenBot`, in a folder that also holds a bot.py."""
    write(Path(folder, "bot.py"), "")
    write(Path(folder, "bot.yaml"), text)
    return submission(Path(folder))


def listed(*entries, path="league.yaml"):
    """The config of a file that lists these bots, one on each line from line 2."""
    return config("bots:\n" + "".join(f"- {entry}\n" for entry in entries), path)


def names(bots):
    return [bot.name for bot in bots]


def game(kind="holdup"):
    """A true record, as JSON fields."""
    if kind == "holdup":
        record = refereed(table("holdup", 3), 1)
    elif kind == "forfeit":
        record = refereed(table("holdup", 8, finish="last"), 1, {2: Crasher(at_start=False)})
    else:
        games = (refereed(table("lineup", 4), seed) for seed in range(100))
        record = next(record for record in games if record.reshuffles)
    return json.loads(to_lines([record]))


def verified(path):
    records = [line.record() for line in record_lines(Path(path))]
    for record in records:
        verify(record)
    return records
