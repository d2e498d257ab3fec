"""The rules of each variant: no input, no output, no clock."""

from sevenup_cli import values
from sevenup_cli.games.base import Game
from sevenup_cli.games.holdup import Holdup
from sevenup_cli.games.lineup import Lineup

VARIANTS: dict[str, type[Game]] = {game.name: game for game in (Holdup, Lineup)}
DEFAULT_VARIANT = Holdup


def variant_named(name: str) -> type[Game]:
    return VARIANTS[values.choice(name, VARIANTS, "variant")]
