"""Makes the names under which entrants appear in public."""

import secrets
from collections.abc import Callable

from sevenup_cli.util.text import free_name

# No word is a common name of a person, or says anything about how well a bot plays.
_ADJECTIVES = """
    airy arctic autumnal azure breezy bronze cloudy coastal cobalt cosmic crimson dappled dotted eastern electric
    feathery foggy frosty glassy glowing grassy hilly icy inland leafy lunar magenta marbled mellow midnight minty
    mossy northern orbital pastel polar purple rainy rustic snowy southern speckled starry striped tidal tropical
    turquoise velvet wavy western windy wintry wooden woolly
"""
_ANIMALS = """
    albatross alpaca antelope badger beetle bobcat buffalo caribou cheetah cobra condor coyote dolphin dragonfly
    egret firefly flamingo gazelle gecko giraffe hedgehog ibex iguana kestrel koala lemur leopard llama lobster lynx
    magpie manatee marmot meerkat mongoose narwhal ocelot octopus osprey otter panther pelican penguin puffin
    raccoon reindeer seahorse squirrel starfish tapir toucan walrus wombat
"""


def new_pseudonym(is_taken: Callable[[str], bool]) -> str:
    """Return a free name such as `polar-otter`. It is drawn at random, so nobody can work it out from a class list."""
    names = [f"{adjective}-{animal}" for adjective in _ADJECTIVES.split() for animal in _ANIMALS.split()]
    free = [name for name in names if not is_taken(name)]
    return free_name(secrets.choice(free or names), is_taken)
