"""Plays one bot against `random`, for the checks to judge."""

import hashlib
import statistics
import zlib
from dataclasses import dataclass, field, replace
from typing import Any

from sevenup_cli.bots.spec import BotSpec, BuiltinBot
from sevenup_cli.bots.words import numbered
from sevenup_cli.games.deals import Deal, derive, root_key
from sevenup_cli.games.game import Setup, View, score_of
from sevenup_cli.plan.keys import BatchKey, TableKey, seeds_given
from sevenup_cli.referee.players import BotFault, Player
from sevenup_cli.referee.records import Record, from_lines
from sevenup_cli.referee.referee import referee
from sevenup_cli.referee.timing import Timed
from sevenup_cli.runner.diagnosis import gist, lines_of
from sevenup_cli.runner.launch import RunEnvironment
from sevenup_cli.runner.player import ExternalPlayer, seated
from sevenup_cli.tournament.batch import make_batch, play_batch
from sevenup_cli.validation.terms import TrialTable

GAMES = 8
EXIT_GRACE = 2.0
"""Seconds that a bot has to exit after `bye`, which allows for a slow machine."""
_GAME_WITH_A_FORFEIT = 6
_RANDOM = BuiltinBot("random", strategy="random")
_EXTRA_FIELDS: dict[str, Any] = {"added_later": {"note": 'a "quoted" {text}', "values": [1, -2.5e3, True, None, {}]}}


@dataclass(frozen=True)
class FailedGame:
    """The game in which a bot faulted. `number` counts a trial's games from 1."""

    fault: BotFault
    record: Record
    setup: Setup
    number: int
    seat: int


@dataclass
class Trial:
    """The games that one process of a bot played at one table. They stop at its first fault.

    `slowest_move` is in seconds, and leaves out the first move, which may also use the time for starting up.
    `exit_status` is the bot's after `bye`, or `None` if it did not exit. `log` is what it wrote to stderr.
    """

    records: list[Record] = field(default_factory=list)
    failed: FailedGame | None = None
    slowest_move: float = 0.0
    exit_status: int | None = 0
    last_stderr_lines: list[str] = field(default_factory=list)
    advice_on_sandbox: str = ""
    log: str = ""

    @property
    def moves(self) -> list[list[str]]:
        return [record.moves for record in self.records]


class FuturePlayer(ExternalPlayer):
    """Talks to a bot as a later referee might: with more fields, and with messages that need no answer."""

    def encode(self, message: dict[str, Any]) -> bytes:
        message = message | _EXTRA_FIELDS
        if "view" in message:
            message["view"] = message["view"] | _EXTRA_FIELDS
        if "events" in message:
            message["events"] = [event | _EXTRA_FIELDS for event in message["events"]]
        if message["type"] in ("start", "turn"):
            return super().encode({"type": "notice"} | _EXTRA_FIELDS) + super().encode(message)
        return super().encode(message)


class _Quitter(Player):
    """A rival that forfeits at once. Its stand-in plays the very moves that `random` would have played."""

    def start(self, view: View, seed: int) -> None:
        raise BotFault("crash", "it was asked to")

    def move(self, legal: tuple[str, ...]) -> str:
        raise AssertionError("a stand-in has its seat")


def play_trial(
    bot: BotSpec,
    table: TrialTable,
    environment: RunEnvironment,
    seed: str,
    *,
    player_type: type[ExternalPlayer] = ExternalPlayer,
    with_forfeit: bool = True,
    exit_grace: float = 0.0,
) -> Trial:
    """Play `GAMES` games, each with a new deal and one seat further on. In one of them a rival forfeits."""
    setup = table.setup
    bots = [bot, *[_RANDOM] * (setup.players - 1)]
    name, *rival_names = numbered(one.name for one in bots)
    trial = Trial()
    with seated(bots, setup, replace(environment, limits=table.limits), player_type) as seated_bots:
        timed = Timed(seated_bots.players[0])
        for number in range(1, GAMES + 1):
            seat = (number - 1) % setup.players
            players = list(seated_bots.players[1:])
            names = list(rival_names)
            if with_forfeit and number == _GAME_WITH_A_FORFEIT:
                players[0] = _Quitter()
            players.insert(seat, timed)
            names.insert(seat, name)
            trial.records.append(_play_game(setup, seed, number, players, names))
            if any(fault.seat == seat for fault in trial.records[-1].faults):
                break
        processes = [player.connection.process for player in seated_bots.externals if player.connection]
        statuses = seated_bots.dismiss(exit_grace)
    trial.slowest_move = timed.clock.longest
    if statuses:
        trial.exit_status = statuses[0]
        trial.last_stderr_lines = gist(lines_of(processes[0].stderr_tail), 12)
        trial.advice_on_sandbox = processes[0].confinement.advice_on(processes[0].stderr_tail)
    if seated_bots.externals:
        trial.slowest_move = seated_bots.externals[0].slowest_later_move
        log = seated_bots.externals[0].take_log()
        trial.log = log.stderr
        if log.faults:
            trial.failed = FailedGame(log.faults[0], trial.records[-1], setup, number, seat)
    return trial


def is_caused_by_forfeit(
    failed: FailedGame, bot: BotSpec, table: TrialTable, environment: RunEnvironment, seed: str
) -> bool:
    """Whether a bot fails because of the event `forfeit`: it fails again with it, and not in the same games without.

    The event may reach a bot with the `end` message, in which case the fault shows in the next game.
    """
    if failed.number - _GAME_WITH_A_FORFEIT not in (0, 1) or failed.fault.kind == "timeout":
        return False
    without = play_trial(bot, table, environment, seed, with_forfeit=False).failed
    if without and without.number <= failed.number:
        return False
    again = play_trial(bot, table, environment, seed).failed
    return again is not None and again.number == failed.number


def score_against_random(
    bot: BotSpec, table: TrialTable, environment: RunEnvironment, seed: str, deals: int
) -> float | FailedGame:
    """Return the bot's mean score over some deals in every rotation, or else the first game in which it faulted."""
    setup = table.setup
    # Names decide the deals. The bot goes by a fixed one, so that every submission gets the same cards.
    names = numbered(["bot", *["random"] * (setup.players - 1)])
    bots = {name: replace(_RANDOM, name=name) for name in names} | {"bot": replace(bot, name="bot")}
    key = BatchKey(TableKey.of(names), 0, range(1, deals + 1))
    played = play_batch(make_batch(key, setup, bots, seed, replace(environment, limits=table.limits)), lambda: None)
    records = from_lines(zlib.decompress(played.blocks[0].records))
    log = played.logs.get("bot")
    if not log or not log.faults:
        return statistics.fmean(score_of(record.places, record.seats.index("bot")) for record in records)
    index = [record.id for record in records].index(log.faults[0].game)
    record = records[index]
    record.seeds = seeds_given(record, seed)
    return FailedGame(log.faults[0], record, setup, index + 1, record.seats.index("bot"))


def _play_game(setup: Setup, seed: str, number: int, players: list[Player], names: list[str]) -> Record:
    """Play one trial game.

    The deal depends only on the seed, the table and the number, so one table can be tried again by itself.
    """
    deal = Deal(setup, derive(root_key(seed), f"trial {setup} {number - 1}"))
    game_id = f"{setup.variant.name}-{hashlib.sha256(str(setup).encode()).hexdigest()[:6]}-{number}"
    record = referee(deal.new_game(), players, deal.seeds(0), names, game_id, game_id)
    record.seeds = deal.seeds(0)
    return record
