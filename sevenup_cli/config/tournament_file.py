"""Reads a tournament's YAML file, with its stages."""

from collections.abc import Callable, Collection, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sevenup_cli.bots.manifest import bot_name, variable_name
from sevenup_cli.bots.words import Unpack
from sevenup_cli.config.bot_list import existing, read_bots
from sevenup_cli.config.command_line import ignored_option_warnings
from sevenup_cli.config.settings import (
    NO_OVERRIDES,
    SCHEDULES,
    Config,
    Limits,
    Overrides,
    StageSettings,
    parse_sandbox,
    parse_workers,
)
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Game
from sevenup_cli.games.variants import DEFAULT_VARIANT, VARIANTS, variant_named
from sevenup_cli.util import values
from sevenup_cli.util.text import quote
from sevenup_cli.util.yaml_files import Node, load_yaml

LIMITS: dict[str, Callable[[str], Any]] = {
    "move_time": values.seconds,
    "time_bank": values.seconds_or_zero,
    "startup_time": values.seconds,
    "build_time": values.seconds,
    "memory": values.size,
    "processes": lambda text: values.whole(text, 1, 10_000),
}


def misplaced_settings() -> dict[str, str]:
    """Return what to say of each limit and each rule that is written outside its section."""
    advice = dict.fromkeys(LIMITS, "belongs under 'limits'. Write it like limits: {move_time: 1s, memory: 512MB}.")
    for variant in VARIANTS.values():
        for rule in variant.options:
            advice[rule] = f"belongs under 'rules'. Write it like rules: {{{rule}: ...}}."
    return advice


def _not_rules(variant: type[Game]) -> dict[str, str]:
    """Return what to say of each key that is written under 'rules', and belongs elsewhere."""
    advice = dict.fromkeys(KEYS, "is not a rule. Move it out of 'rules'.")
    advice |= {limit: misplaced_settings()[limit] for limit in LIMITS}
    for other in VARIANTS.values():
        of_other = f"is a rule of {other.name}, and the variant here is {variant.name}. Remove it, or set 'variant'."
        advice |= dict.fromkeys(other.options.keys() - variant.options.keys(), of_other)
    return advice


def read_limits(node: Node | None, inherited: Limits, overridden: Collection[str] = ()) -> Limits:
    """Return the `inherited` limits, with those that the node gives in their place.

    The `overridden` ones are not read.
    """
    if node is None:
        return inherited
    given = node.fields(LIMITS, "limit")
    parsed = {name: value.parse(LIMITS[name]) for name, value in given.items() if name not in overridden}
    return replace(inherited, **parsed)


def read_rules(node: Node | None, variant: type[Game], overridden: Collection[str] = ()) -> dict[str, Any]:
    """Return the rules that the node gives. Those that are `overridden` are not read."""
    if node is None:
        return {}
    given = node.fields(variant.options, f"{variant.name} rule", refused=_not_rules(variant))
    return {name: value.parse(variant.options[name].parse) for name, value in given.items() if name not in overridden}


SCALARS: dict[str, Callable[[str], Any]] = {
    "name": values.label,
    "players": values.whole,
    "deals": values.whole,
    "batch_deals": lambda text: values.whole(text, 1, 10_000),
    "seed": values.seed,
    "schedule": lambda text: values.choice(text, SCHEDULES, "schedule"),
    "max_tables": values.whole,
    "workers": parse_workers,
    "sandbox": parse_sandbox,
    "anchor": bot_name,
    "fetch": values.flag,
}
KEYS = (*SCALARS, "variant", "rules", "limits", "pass_env", "sandbox_paths", "stages", "bots")
_FREE_TEXT = ("name", "seed", "anchor")
_MISPLACED = {
    **dict.fromkeys(
        ("builtin", "path", "cwd", "build", "env", "options", "plays", "entrant", "ranked"),
        "belongs in an entry of 'bots'. Indent it.",
    ),
    **dict.fromkeys(("command", "python"), "belongs in an entry of 'bots'. To play one bot.yaml, use 'sevenup match'."),
    **dict.fromkeys(("top", "weight"), "belongs in an entry of 'stages'. Indent it."),
    **dict.fromkeys(
        ("games", "rounds", "matches"), "is not a setting. Write 'deals', which is the number of shuffles."
    ),
    "game": "is not a setting. Write 'variant', as in variant: lineup.",
    "seats": "is not a setting. Write 'players'.",
    "timeout": "is not a setting. Write it like limits: {move_time: 1s}.",
    **dict.fromkeys(("out", "skip_broken"), "is a flag of 'sevenup tournament'. Give it on the command line."),
}


def config_from_file(
    file: Path, overrides: Overrides = NO_OVERRIDES, *, with_bots: bool = True, unpack: Unpack | None = None
) -> Config:
    """Read a tournament file. The `overrides` take the place of its settings before those are checked.

    Without `with_bots`, the list of bots is not read and may be missing. Raises `InputError`, naming the line.
    """
    root = load_yaml(file)
    fields = root.fields(KEYS, refused=misplaced_settings() | _MISPLACED)
    fields = {key: node for key, node in fields.items() if key not in overrides.given}
    config = overrides.applied_to(_read_settings(root, fields, file.resolve(), overrides))
    _check_table(config, fields)
    if "stages" in fields:
        config = replace(config, stages=read_stages(fields["stages"], config, overrides))
    if not with_bots:
        return config
    if "bots" not in fields:
        raise root.error("'bots' is missing. List at least two, like bots: [random, greedy].")
    listed, trusted, ranked, warnings = read_bots(fields["bots"], file.resolve().parent, config.variant, unpack)
    if len(listed) < 2:
        raise fields["bots"].error(" ".join(["list at least two, each on a line that starts with '- '.", *warnings]))
    config = replace(config.with_bots(listed), lists_its_bots=True, trusted=tuple(trusted), ranked=ranked)
    if config.anchor:
        with suppress(InputError):  # A stored run may have a bot that is no longer listed.
            config = replace(config, anchor=values.named(config.anchor, [bot.name for bot in listed], "no bot"))
    return replace(config, warnings=(*warnings, *ignored_option_warnings(config)))


def table_from_file(file: Path | None, variant: type[Game] | None = None, name: str | None = None) -> Config:
    """Return a config with only the variant, seats, rules, limits and `fetch` of a tournament file, if there is one.

    They are those of the stage of this `name`, or else of the first. Only a stage that plays `variant` will do, and
    if there is none, only the limits are taken.
    """
    if file is None:
        return Config()
    config = config_from_file(file, with_bots=False)
    table = Config(limits=config.played_stages[0].limits, fetch=config.fetch)
    for stage in sorted(config.played_stages, key=lambda stage: stage.name != name):
        if variant in (None, stage.variant):
            seats = stage.usual_setup.players
            return replace(table, variant=stage.variant, players=seats, rules=stage.rules, limits=stage.limits)
    return table


def _read_settings(root: Node, fields: Mapping[str, Node], file: Path, overrides: Overrides) -> Config:
    """Read everything but the stages and the bots."""
    variant = overrides.variant or DEFAULT_VARIANT
    if "variant" in fields:
        variant = fields["variant"].parse(variant_named)
    settings: dict[str, Any] = {}
    lists = {"pass_env": variable_name, "sandbox_paths": lambda text: existing(text, file.parent).resolve()}
    for key, node in fields.items():
        if key in lists:
            settings[key] = tuple(item.parse(lists[key]) for item in node.items())
        elif key in SCALARS:
            settings[key] = node.parse_phrase(SCALARS[key]) if key in _FREE_TEXT else node.parse(SCALARS[key])
    return Config(
        file=file,
        variant=variant,
        origin=fields.get("players", root).where,
        rules=read_rules(fields.get("rules"), variant, overridden=overrides.rules_for(variant)),
        limits=read_limits(fields.get("limits"), Limits(), overridden=overrides.given),
        **settings,
    )


def _check_table(config: Config, fields: Mapping[str, Node]) -> None:
    """Refuse rules that do not go together, or with the seats. The error names a line if the file set them."""
    for key, players in (("rules", config.variant.tournament_seats), ("players", config.players)):
        if players is not None:
            with fields[key].blamed() if key in fields else nullcontext():
                config.variant.full_rules(players, config.rules)


STAGE_KEYS = ("name", "variant", "players", "rules", "deals", "schedule", "limits", "weight", "top")
MAX_STAGES = 100
_STAGE_SCALARS: dict[str, Callable[[str], Any]] = {
    **{key: SCALARS[key] for key in ("players", "deals", "schedule")},
    "variant": variant_named,
    "weight": lambda text: values.number(text, 0.001, 1000),
    "top": lambda text: values.whole(text, 2, 1000),
}
_FOR_ALL_STAGES = dict.fromkeys(
    ("bots", "seed", "anchor", "fetch", "batch_deals", "max_tables", "workers", "sandbox", "sandbox_paths", "pass_env"),
    "is the same for every stage. Move it to the top level of the file.",
)


def read_stages(node: Node, config: Config, overrides: Overrides) -> tuple[StageSettings, ...]:
    """Return the stages in order. Each inherits from `config`, which holds the settings at the top of the file."""
    items = node.items()
    if len(items) > MAX_STAGES:
        raise node.error(f"there are more than {MAX_STAGES} stages. Use fewer.")
    stages: list[StageSettings] = []
    for item in items:
        stage = _read_stage(item, f"Stage {len(stages) + 1}", config, overrides)
        with item.blamed():
            _check_order(stage, stages)
        stages.append(stage)
    return tuple(stages)


def _read_stage(item: Node, default_name: str, config: Config, overrides: Overrides) -> StageSettings:
    if not item.is_mapping:
        raise item.error("write each stage as its settings, like {name: Final, top: 4}.")
    fields = item.fields(STAGE_KEYS, refused=misplaced_settings() | _FOR_ALL_STAGES)
    if "top" in fields and "weight" in fields:
        raise fields["weight"].error("a stage with 'top' alone decides the order of those who play it. Remove this.")
    settings = {key: fields[key].parse(parser) for key, parser in _STAGE_SCALARS.items() if key in fields}
    variant = settings.get("variant", config.variant)
    inherited = {
        "variant": variant,
        "deals": config.deals,
        "schedule": "round-robin" if "top" in fields else config.schedule,
    }
    if variant is config.variant:
        inherited |= {"players": config.players, "rules": config.rules}
    stage = StageSettings(name=default_name, origin=item.where, **inherited | settings)
    stage = replace(
        stage,
        name=fields["name"].parse_phrase(partial(bot_name, whose="stage")) if "name" in fields else stage.name,
        rules={**stage.rules, **read_rules(fields.get("rules"), variant)},
        limits=overrides.applied_to_limits(read_limits(fields.get("limits"), config.limits)),
        deals=overrides.deals or stage.deals,
    )
    with item.blamed():
        variant.full_rules(stage.players or variant.tournament_seats, stage.rules)
    if stage.top and stage.players and stage.top < stage.players:
        advice = f"Raise 'top', or give this stage 'players: {stage.top}'."
        raise item.error(f"the best {stage.top} bots cannot fill {stage.players} seats. {advice}")
    return stage


def _check_order(stage: StageSettings, earlier: list[StageSettings]) -> None:
    for other in earlier:
        if values.fold(other.name) == values.fold(stage.name):
            raise InputError(f"the name {quote(stage.name)} is already used at {other.origin}. Give each its own.")
    if stage.top and not earlier:
        raise InputError("the first stage cannot have 'top', since no bot is ahead yet. Put a stage before it.")
    previous_top = earlier[-1].top if earlier else None
    if previous_top and not stage.top:
        raise InputError("a stage that every bot plays cannot follow one with 'top'. Move it up, or give it 'top' too.")
    if previous_top and stage.top and stage.top > previous_top:
        raise InputError(f"only the best {previous_top} bots reach the stage before this one. Lower 'top'.")
