"""The schemas of the YAML files agree with their readers."""

import json
from dataclasses import asdict

import pytest
import yaml
from jsonschema import Draft202012Validator
from support.command import ROOT, write, write_bot
from support.manual import SCHEMAS, blocks, validator

from sevenup_cli.bots.manifest import MANIFEST_KEYS, read_manifest
from sevenup_cli.config.bot_list import ENTRY_KEYS
from sevenup_cli.config.tournament_file import KEYS, LIMITS, STAGE_KEYS, config_from_file
from sevenup_cli.errors import InputError
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.strategies.builtins import strategies_for

TOURNAMENT = SCHEMAS["tournament"]
BOTS = {"bots": ["random", "greedy"]}


@pytest.mark.parametrize("name", SCHEMAS)
def test_each_is_a_valid_schema(name):
    Draft202012Validator.check_schema(SCHEMAS[name])


def test_they_list_the_keys_that_are_read():
    parts = TOURNAMENT["$defs"]
    assert TOURNAMENT["properties"].keys() == set(KEYS)
    assert TOURNAMENT["properties"]["limits"]["properties"].keys() == LIMITS.keys()
    assert parts["entry"]["properties"].keys() == set(ENTRY_KEYS)
    assert SCHEMAS["bot"]["properties"].keys() == set(MANIFEST_KEYS)
    assert parts["stage"]["properties"].keys() == set(STAGE_KEYS)
    rules = {rule for game in VARIANTS.values() for rule in game.options}
    assert set(SCHEMAS["bot"]["properties"]["plays"]["propertyNames"]["enum"]) == {"players", *rules}
    for name, game in VARIANTS.items():
        assert parts[name]["properties"].keys() == game.options.keys()
        assert parts["entry"]["properties"]["builtin"]["enum"] == list(strategies_for(name))


def test_their_defaults_are_the_readers():
    def defaults(schema):
        return {key: value["default"] for key, value in schema["properties"].items() if "default" in value}

    spelt_out = defaults(TOURNAMENT) | {"limits": defaults(TOURNAMENT["properties"]["limits"])}
    full, bare = (config_from_file(write("league.yaml", json.dumps(BOTS | given))) for given in (spelt_out, {}))
    assert len(spelt_out) > 5 and asdict(full) == asdict(bare)


@pytest.mark.parametrize(("name", "pattern"), [("tournament", "configs/*.yaml"), ("bot", "bots/*/bot.yaml")])
def test_the_shipped_files_fit(name, pattern):
    files = list(ROOT.glob(pattern))
    assert len(files) >= 3
    for file in files:
        validator(name).validate(yaml.safe_load(file.read_text()))


@pytest.mark.parametrize("file", sorted(ROOT.glob("configs/*.yaml")), ids=lambda file: file.name)
def test_the_shipped_tournaments_are_read(file):
    config = config_from_file(file)
    assert len(config.bots) >= 5 and not config.broken and not config.warnings


def test_the_manuals_files_fit_and_are_read():
    league, stages, manifest = blocks("configuration.md", "yaml")
    league += stages
    validator("tournament").validate(yaml.safe_load(league))
    validator("bot").validate(yaml.safe_load(manifest))
    for folder in ("bots/starter", "submissions/one", "final"):
        write_bot(folder)
    write("loose/bot.py", "")
    write("books/openings.txt", "")
    config = config_from_file(write("league.yaml", league))
    assert [bot.name for bot in config.bots] == ["random", "starter", "one", "deep", "champion", "loose", "classy"]
    assert yaml.safe_load(league).keys() == set(KEYS) and not config.broken
    assert read_manifest(write("final/bot.yaml", manifest)).options == {"depth": 2}


@pytest.mark.parametrize(
    "wrong",
    [
        {"dealz": 5},
        {"deals": 0},
        {"players": 13},
        {"variant": "lineup", "players": 5},
        {"rules": {"chain": True}},
        {"variant": "lineup", "rules": {"max_turns": 100_001}},
        {"stages": [{}, {"top": 1}]},
        {"stages": [{}, {"top": 2, "weight": 2}]},
        {"stages": [{"seed": 1}]},
        {"batch_deals": 10_001},
        {"limits": {"memory": 1}},
        {"limits": {"move_time": "soon"}},
        {"bots": ["random", {"builtin": "greedy", "command": "true"}]},
        {"bots": ["random", {"python": "bot.py"}]},
    ],
    ids=json.dumps,
)
def test_both_refuse_a_wrong_tournament(wrong):
    assert not validator("tournament").is_valid(BOTS | wrong)
    with pytest.raises(InputError):
        config_from_file(write("league.yaml", json.dumps(BOTS | wrong)))


@pytest.mark.parametrize(
    "wrong",
    [{"name": "x"}, {"command": []}, {"command": "x", "python": "a.py:A"}, {"command": "x", "limits": {}}],
    ids=json.dumps,
)
def test_both_refuse_a_wrong_bot(wrong):
    assert not validator("bot").is_valid(wrong)
    with pytest.raises(InputError):
        read_manifest(write("mine/bot.yaml", json.dumps(wrong)))
