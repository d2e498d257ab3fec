"""A typed `Bot` plays from a folder just as it does in the caller's process."""

import pytest
from support.command import write_bot
from support.hosted import fault_of

from sevenup_cli.bots.manifest import read_manifest
from sevenup_cli.bots.spec import BuiltinBot, InProcessBot
from sevenup_cli.config.settings import Limits
from sevenup_cli.games.deals import Deal, root_key
from sevenup_cli.games.game import Setup
from sevenup_cli.games.variants import variant_named
from sevenup_cli.referee.bot import BotPlayer, make_bot
from sevenup_cli.referee.referee import referee_rotation
from sevenup_cli.runner.launch import RunEnvironment
from sevenup_cli.runner.player import seated

MANIFEST = "python: bot.py:Mine\noptions: {skip: 1}\n"
TYPED = """\
from sevenup_cli import Bot


class Mine(Bot):
    def __init__(self, skip):
        self.skip = skip

    def choose(self, observation):
        guess = observation.sample(self.rng)
        number = self.skip + len(observation.events) + self.rng.randrange(9)
        return guess.legal[number % len(guess.legal)]

    def on_end(self, outcome):
        print(outcome.places, outcome.points)
"""


@pytest.mark.slow
@pytest.mark.parametrize(("variant", "rules"), [("holdup", {"decks": 2, "scoring": "pips"}), ("lineup", {})])
def test_a_typed_bot_plays_alike_in_and_out_of_process(sandbox, variant, rules, capsys):
    setup = Setup.of(variant_named(variant), 2, rules)
    namespace = {}
    exec(TYPED, namespace)
    inside = InProcessBot("mine", make_player=lambda setup: BotPlayer(make_bot(namespace["Mine"], {"skip": 1})))
    outside = read_manifest(write_bot("mine", TYPED, MANIFEST).resolve() / "bot.yaml")
    environment = RunEnvironment(Limits(move_time=60, startup_time=60), sandboxed=sandbox != "off")
    games = []
    for bot in (inside, outside):
        with seated([bot, BuiltinBot("random", strategy="random")], setup, environment) as table:
            deal = Deal(setup, root_key("1"))
            games.append([referee_rotation(deal, turn, table.players, ["mine", "random"]) for turn in (0, 1)])
            table.dismiss()
    assert games[0] == games[1] and not any(game.faults for game in games[1])
    assert table.externals[0].take_log().stderr == capsys.readouterr().out != ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "says"),
    [
        ("class Mine:\n    def choose(self, observation): pass\n", "class Mine(Bot)"),
        ("from sevenup_cli import Bot\nclass Mine(Bot):\n    pass\n", "has no method 'choose'"),
        ("class Other: pass\n", "has no class Mine. Its classes are: Other"),
        ("class Mine: pass\nraise SystemExit\n", "while it was being loaded"),
    ],
)
def test_a_class_of_the_wrong_shape_is_told_what_it_lacks(source, says):
    assert says in fault_of(write_bot("mine", source, MANIFEST)).advice


def test_a_class_that_takes_dicts_does_not_wait_for_the_library():
    source = (
        "import sys\nclass Mine:\n"
        "    def __init__(self, hello): assert 'sevenup_cli' not in sys.modules\n"
        "    def move(self, turn): return turn['legal'][0]\n"
    )
    assert fault_of(write_bot("mine", source, MANIFEST)) is None
