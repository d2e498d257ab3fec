"""Seats that are filled by other programs, and the table that starts and dismisses them together."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from typing import NamedTuple

from sevenup_cli.bots.spec import BotSpec, BuiltinBot, ExternalBot, InProcessBot, external_among
from sevenup_cli.config.settings import Limits
from sevenup_cli.games.game import Outcome, Setup, View
from sevenup_cli.referee.players import BotFault, Player
from sevenup_cli.referee.records import Record
from sevenup_cli.referee.timing import MachineLoad, MachineNote
from sevenup_cli.runner import debugging, diagnosis, protocol
from sevenup_cli.runner.connection import Connection, Ended, OutOfTime
from sevenup_cli.runner.launch import Launch, RunEnvironment, launch_of
from sevenup_cli.runner.limits import cores, usage
from sevenup_cli.runner.limits.monitor import Monitor
from sevenup_cli.runner.limits.shortages import check_machine
from sevenup_cli.runner.programs import MissingProgram
from sevenup_cli.runner.skipping import FaultStreak
from sevenup_cli.strategies.builtins import new_strategy


class Allowance:
    """A move may take `move_time`, then what a new process left of `startup_time`, then the game's time bank."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.left_from_startup = 0.0
        self.bank_left = limits.time_bank

    def for_next_move(self) -> float:
        return self._limits.move_time + self.left_from_startup + self.bank_left

    def move_made(self, taken: float) -> None:
        from_bank = taken - self._limits.move_time - self.left_from_startup
        if from_bank > 0:
            self.bank_left = max(self.bank_left - from_bank, 0.0)
        self.left_from_startup = 0.0

    def describe(self, first_move: bool) -> str:
        """Return the limit in words. They go into the game's record, so they hold no measured time."""
        parts = [f"{self._limits.move_time:g} s"]
        if first_move:
            parts.append("the rest of its start-up time")
        if self._limits.time_bank:
            parts.append("its time bank")
        return " and ".join(parts)


FAULTS_LOGGED_PER_BATCH = 3
LOG_PER_BATCH = 128 << 10
_LOG_CUT = b"\n[sevenup: the rest of what it wrote in this batch is dropped]\n"


class Log(NamedTuple):
    """A bot's stderr and its first few faults, since they were last taken."""

    stderr: str
    faults: list[BotFault]


class ExternalPlayer(Player):
    """Plays one bot for one batch. A fault ends its process, and the next game gets a fresh one.

    `start` and `end` need no answer, so they are written together with the next message that does. That wakes
    the bot less often, and is why the time spent on them counts toward that answer.

    `slowest_later_move` is its longest own time over a move that was not the first of a process.
    `warm_up` is how much of `startup_time` its first process used, to get ready and in its first move.
    """

    def __init__(
        self, bot: ExternalBot, setup: Setup, environment: RunEnvironment, monitor: Monitor, load: MachineLoad
    ) -> None:
        self.bot = bot
        self.sandbox = environment.sandbox_for(bot)
        self.connection: Connection | None = None
        self.slowest_later_move = 0.0
        self.warm_up = 0.0
        self.streak = FaultStreak()
        self._setup = setup
        self._environment = environment
        self._monitor = monitor
        self._load = load
        self._allowance = Allowance(environment.limits)
        self._launch: Launch | None = None
        self._ready = False
        self._queued = b""
        self._turn_id = 0
        self.last_move_time = 0.0
        self._stderr = bytearray()
        self._faults: list[BotFault] = []
        self._processes_started = 0

    def encode(self, message: protocol.Message) -> bytes:
        """Return the line for a message. `validate` overrides this, to talk as a later referee might."""
        return protocol.encode(message)

    def launch(self) -> Connection:
        """Start the process and say hello, without waiting, so that a table's bots start side by side."""
        if self.connection is None:
            self.connection = self._connect()
            self._processes_started += 1
            self._ready = False
            self._queued = b""
            self._turn_id = 0
            self.connection.tell(self.encode(protocol.hello(self._setup, self._environment.limits, self.bot.options)))
        return self.connection

    def handshake(self) -> None:
        """Start the process if need be, and wait until it is ready. Raises a `BotFault` if it never is."""
        started = time.monotonic()
        try:
            self._await_ready(self.launch())
        except BotFault as fault:
            raise self._charged(fault) from None
        finally:
            self._add_warm_up(time.monotonic() - started)
        self._ready = True

    def start(self, view: View, seed: int) -> None:
        if self.streak.skips_next_game:
            self.streak.count("skipped")
            raise BotFault("skipped", "it had faulted in many games in a row, and was not started")
        if not self._ready:
            self.handshake()
        self._view = view
        self._allowance.bank_left = self._environment.limits.time_bank
        self._queued += self.encode(protocol.start(view, seed))

    def move(self, legal: tuple[str, ...]) -> str:
        connection = self.connection
        allowance = self._allowance
        assert connection is not None
        self._turn_id += 1
        turn = protocol.turn(self._turn_id, legal, self._view)
        if self._environment.limits.time_bank:
            turn["bank_left"] = math.floor(allowance.bank_left * 1000) / 1000
        lines = self._queued + self.encode(turn)
        self._queued = b""
        try:
            move = protocol.read_move(connection.ask(lines, allowance.for_next_move()), self._turn_id, legal)
        except OutOfTime as late:
            first = self._turn_id == 1
            advice = diagnosis.why_late(connection.tree, late.spent, starting=False, has_answered=not first)
            fault = BotFault("timeout", f"it gave no answer within {allowance.describe(first)}", advice)
            raise self._charged(fault) from None
        except Ended as ended:
            raise self._charged(diagnosis.death(connection.tree, ended.status, starting=False)) from None
        except BotFault as fault:
            raise self._charged(fault) from None
        finally:
            self.last_move_time = taken = connection.taken
            if self._turn_id == 1:
                self._add_warm_up(min(taken, allowance.left_from_startup))
        allowance.move_made(taken)
        if taken > self.slowest_later_move and self._turn_id > 1:
            self.slowest_later_move = taken
        return move

    def end(self, outcome: Outcome) -> None:
        self.streak.count(None)
        self._queued += self.encode(protocol.end(outcome, self._view))

    def say_bye(self) -> None:
        if self.connection:
            self.connection.tell(self._queued + self.encode({"type": "bye"}))
            self._queued = b""

    def close(self, fault: BotFault | None = None) -> None:
        """End its process, if it has one, and give `fault` its evidence."""
        connection = self.connection
        self.connection = None
        self._ready = False
        if connection:
            connection.close(fault)

    def check_still_installed(self) -> None:
        """Raise `MachineError` if the bot has faulted because its interpreter has gone since the run began."""
        if not self._faults:
            return
        try:
            launch_of(self.bot, self._environment)
        except MissingProgram as missing:
            raise missing.as_machine_error(self.bot.name) from None
        except BotFault:
            return

    def take_log(self) -> Log:
        log = Log(self._stderr.decode(errors="replace"), self._faults[:FAULTS_LOGGED_PER_BATCH])
        self._stderr.clear()
        self._faults.clear()
        return log

    def _connect(self) -> Connection:
        if self._launch is None:
            self._launch = launch_of(self.bot, self._environment)
        move_time = self._environment.limits.move_time
        # A sandboxed bot may be a stranger's. It never gets the terminal, not even as its stderr.
        if self._launch.sandboxed or not self._environment.debugging:
            return Connection(self._launch, self._monitor, self._load, move_time, self._keep_stderr)
        return Connection(debugging.with_debugger(self._launch), self._monitor, self._load, move_time, None)

    def _await_ready(self, connection: Connection) -> None:
        allowed = self._environment.limits.startup_time
        try:
            line = connection.first_line(allowed)
        except OutOfTime as late:
            advice = diagnosis.why_late(connection.tree, late.spent, starting=True, has_answered=False)
            raise BotFault("startup", f"it gave no 'ready' within {allowed:g} s", advice) from None
        except Ended as ended:
            raise diagnosis.death(connection.tree, ended.status, starting=True) from None
        try:
            protocol.check_ready(line)
        except BotFault:
            # The JVM, for one, explains on stdout why it cannot start. Then the line is evidence, and not the fault.
            if status := connection.wait_for_exit():
                connection.process.note(line + b"\n")
                connection.process.note_stdout()
                raise diagnosis.death(connection.tree, status, starting=True) from None
            raise
        self._allowance.left_from_startup = max(allowed - connection.taken, 0.0)

    def _charged(self, fault: BotFault) -> BotFault:
        connection = self.connection
        if connection and fault.kind in ("crash", "startup", "timeout") and not connection.tree.breach:
            check_machine(connection.process)
        self.streak.count(fault.kind)
        self.close(fault)
        self._faults.append(fault)
        return fault

    def _add_warm_up(self, seconds: float) -> None:
        if self._processes_started == 1:
            self.warm_up += seconds

    def _keep_stderr(self, data: bytes) -> None:
        room = LOG_PER_BATCH - len(self._stderr)
        if len(data) <= room:
            self._stderr += data
        elif room >= 0:
            self._stderr += data[:room] + _LOG_CUT


GRACE = 0.5
"""Seconds that a bot has to exit after `bye`."""


class SeatedBots:
    """The bots of one table, ready to play. `players` is in the order of the bots that were given to `seated`.

    `externals` holds those of them that play in processes of their own. `sandbox` names the one that contains those.
    """

    def __init__(self, players: Sequence[Player], sandbox: str, load: MachineLoad, core: cores.OwnCore | None) -> None:
        self.sandbox = sandbox
        self.players = players
        self.externals = [player for player in players if isinstance(player, ExternalPlayer)]
        self._load = load
        self._core = core

    def launch(self) -> None:
        """Start every bot that is not running, side by side.

        Starting is a third of the work with quick bots, so it is spread over any cores that no table holds.
        A bot that needs the referee in order to start is quicker on the referee's own core.
        """
        waiting = [player for player in self.externals if not (player.streak.skips_next_game or player.connection)]
        spare_cores = self._core.spare_cores(len(waiting) - 1) if self._core and waiting else []
        for player, spare_core in zip(waiting, cycle([*spare_cores, None])):
            with suppress(BotFault):  # It fails again when its first game starts, and is charged then.
                if self._core is None or spare_core is None or player.sandbox.needs_the_referee:
                    player.launch()
                else:
                    with self._core.visiting(spare_core):
                        player.launch().tree.starting_elsewhere = True

    def pause(self) -> None:
        """Pause every bot until it is next spoken to."""
        for player in self.externals:
            if player.connection:
                player.connection.tree.pause()

    def recall(self, records: Iterable[Record]) -> None:
        """Count the faults in earlier games, so that a resumed series goes on as an unbroken one would."""
        for record in records:
            kinds = {record.seats[fault.seat]: fault.kind for fault in record.faults}
            for player in self.externals:
                if player.bot.name in record.seats:
                    player.streak.count(kinds.get(player.bot.name))

    @property
    def warm_up(self) -> float:
        return sum(player.warm_up for player in self.externals)

    def machine_notes(self) -> list[MachineNote]:
        """Return what a reader should know of the machine. A busy spell is reported once."""
        notes: list[MachineNote] = []
        if not self.externals:
            return notes
        if self._load.take_busy():
            notes.append("busy")
        if self._core is None and cores.CAN_CLAIM_CORES:
            notes.append("shared_core")
        if not usage.can_measure_waiting():
            notes.append("wall_clock")
        return notes

    def dismiss(self, grace: float = GRACE) -> list[int | None]:
        """Say bye and end every process. Returns the running bots' exit statuses, with `None` for one that stayed."""
        trees = [player.connection.tree for player in self.externals if player.connection]
        baselines = [tree.baseline() for tree in trees]
        started = time.monotonic()
        for player in self.externals:
            player.say_bye()
        for tree in trees:
            while tree.process.unsent and time.monotonic() < started + grace:
                tree.process.pump(0.01)
            tree.process.close_input()
        statuses = [tree.wait_for_exit(grace, started, then) for tree, then in zip(trees, baselines, strict=True)]
        self.close()
        return statuses

    def close(self) -> None:
        """End every process at once, without a `bye`. The next game starts fresh ones."""
        for player in self.externals:
            player.close()


@contextmanager
def seated(
    bots: Sequence[BotSpec], setup: Setup, environment: RunEnvironment, external: type[ExternalPlayer] = ExternalPlayer
) -> Iterator[SeatedBots]:
    """Make a player for each bot. Nothing is started until `launch` or a game.

    Whatever still runs at the end is killed without a `bye`.
    """
    with ExitStack() as stack:
        load = MachineLoad()
        monitor = Monitor(enforcing=not environment.debugging)
        core = stack.enter_context(cores.own_core()) if external_among(bots) else None
        players: list[Player] = []
        for bot in bots:
            if isinstance(bot, BuiltinBot):
                players.append(new_strategy(bot.strategy, setup, bot.options))
            elif isinstance(bot, InProcessBot):
                players.append(bot.make_player(setup))
            else:
                assert isinstance(bot, ExternalBot)
                player = external(bot, setup, environment, monitor, load)
                stack.callback(player.close)
                players.append(player)
        yield SeatedBots(players, environment.sandbox_name(external_among(bots)), load, core)
