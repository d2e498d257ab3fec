"""The flags, Python names, JSON fields and CSV columns of releases 1.1.0 and 1.2.0, which later releases must keep."""

import inspect
import json
import shutil
from operator import attrgetter

import pytest
from support.command import sevenup, sevenup_json
from support.released import RELEASED

import sevenup_cli


def pinned(kind):
    """Test cases of a release's folder, a command or a name, and what that release had for it."""
    return [
        pytest.param(RELEASED / folder, key, value, id=f"{folder} {key}")
        for folder in ("format-2", "format-3")
        for key, value in json.loads((RELEASED / folder / f"{kind}.json").read_text()).items()
    ]


def field_names(value, prefix=""):
    """Every key of some JSON, with the keys above it, as in `standings.elo`."""
    if isinstance(value, list):
        return {name for item in value for name in field_names(item, prefix)}
    if isinstance(value, dict):
        return {name for key, item in value.items() for name in (prefix + key, *field_names(item, f"{prefix}{key}."))}
    return set()


@pytest.mark.parametrize(("release", "command", "flags"), pinned("flags"))
def test_the_flags_stay(release, command, flags):
    assert set(flags) <= set(sevenup(command, "--help").stdout.split())


@pytest.mark.parametrize(("release", "name", "parameters"), pinned("names"))
def test_the_public_names_stay_with_their_parameters_in_order(release, name, parameters):
    found = attrgetter(name)(sevenup_cli)
    if parameters:
        assert [one for one in inspect.signature(found).parameters if one in parameters] == parameters


@pytest.mark.parametrize(("release", "command", "fields"), pinned("fields"))
def test_the_json_fields_stay(release, command, fields):
    shutil.copytree(release, ".", dirs_exist_ok=True)
    assert set(fields) <= field_names(sevenup_json(*command.split(), status=None))


@pytest.mark.parametrize(("release", "command", "columns"), pinned("columns"))
def test_the_csv_columns_stay(release, command, columns):
    shutil.copytree(release, ".", dirs_exist_ok=True)
    assert sevenup(*command.split(), "--format", "csv").stdout.splitlines()[0].split(",")[: len(columns)] == columns
