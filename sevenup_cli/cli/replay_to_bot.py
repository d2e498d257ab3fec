"""`sevenup replay --bot`: feeds a recorded game to a bot, and prints where it now differs."""

from dataclasses import replace
from pathlib import Path

from sevenup_cli.bots.spec import BotSpec, ExternalBot
from sevenup_cli.cli import console, options
from sevenup_cli.config.settings import Config, Overrides
from sevenup_cli.config.tournament_file import table_from_file
from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.referee.players import BotFault, Player
from sevenup_cli.referee.records import Record, setup_of
from sevenup_cli.referee.referee import second_opinions
from sevenup_cli.runner.debugging import Debugger
from sevenup_cli.runner.launch import environment_for, is_imported
from sevenup_cli.runner.player import SeatedBots, seated
from sevenup_cli.storage.games import conditions_of
from sevenup_cli.submissions.installing import prepare, survey
from sevenup_cli.util.files import scratch_folder
from sevenup_cli.util.text import count, plain

_PACKAGE_LISTS = ("requirements.txt", "package.json")
_NO_SEED = (
    "This file holds no seeds, so the bot gets seed 0. "
    "A run folder gives the real one, and so does a published folder that has its proof.json."
)


def feed(
    path: Path,
    record: Record,
    word: str,
    move: int | None,
    seat: int | None,
    sandbox: str | None,
    fetch: bool,
    file: Path | None,
) -> None:
    """Feed `record`, which was read from `path`, to the bot that `word` names.

    With `move`, the game stops at that move, and the bot's breakpoints are ignored until then. With `fetch`, the
    packages that it lists are downloaded into a copy of it. Only a tournament `file` holds it to limits.
    """
    if move is not None:
        seat = _seat_that_chose(record, move, seat)
    setup = setup_of(record)
    limits, seeds = conditions_of(path, record)
    if file:
        limits = table_from_file(file, setup.variant, record.stage).limits
    defaults = Config(variant=setup.variant, limits=limits)
    config = options.config_of_words([word], Overrides(fetch=fetch), defaults)
    is_strangers = any(map(is_imported, config.external_bots))
    config = replace(config, sandbox=sandbox or ("auto" if is_strangers or file else "off"))
    if config.sandbox == "off":  # Otherwise it may be a stranger's, and must see only its copy, as in a match.
        config = replace(config, bots=tuple(_where_it_lies(bot, fetch) for bot in config.bots))
    with scratch_folder() as scratch:
        environment = replace(environment_for(config, [scratch, path], console.warn), debugging=not file)
        results = prepare(survey(config, environment), config, environment, scratch, [setup])
        results.report(None, console.warn)
        (bot,) = (ready.bot for ready in results.ready.values())
        seat = _seat_for(bot, record, seat)
        seed = seeds[seat] if seeds else 0
        if seeds is None:
            console.note(_NO_SEED)
        hint = ""
        if not fetch and (listed := _package_list(bot)):
            hint = f"It lists packages in {listed}. If one of them is missing, add --fetch."
        debugger = Debugger(scratch)
        debugger.mute(move is not None)
        with seated([bot if file else debugger.attached_to(bot)], setup, environment) as table:
            try:
                _greet(table, debugger, hint)
                console.say(plain(f"Game {record.id}, seat {seat}, where {record.seats[seat]} sat"))
                _compare(record, seat, table.players[0], seed, move, debugger)
            except BotFault as fault:
                if not debugger.user_quit:
                    raise CheckFailed(f"the bot faulted. {_with_hint(fault, hint)}") from None
                console.say("Stopped.")
            else:
                table.dismiss()
            finally:
                for player in table.externals:  # One that can be debugged has written straight to the terminal.
                    if stderr := player.take_log().stderr.rstrip():
                        console.note(stderr)


def _where_it_lies(bot: BotSpec, fetch: bool) -> BotSpec:
    """Let a bot play from its own folder if it needs no build or download. A debugger then shows its real files."""
    if not isinstance(bot, ExternalBot) or bot.build or (fetch and _package_list(bot)):
        return bot
    return replace(bot, owns_folder=False)


def _package_list(bot: BotSpec) -> str | None:
    """Return the name of the file in which a bot lists its packages, if it has one."""
    if not isinstance(bot, ExternalBot):
        return None
    return next((name for name in _PACKAGE_LISTS if (bot.folder / name).is_file()), None)


def _seat_for(bot: BotSpec, record: Record, asked: int | None) -> int:
    """Return the seat that was asked for, or else the one with the bot's name, with or without options."""
    if asked is not None and asked < len(record.seats):
        return asked
    if asked is None:
        if bot.name in record.seats:
            return record.seats.index(bot.name)
        bare = [name.partition("@")[0] for name in record.seats]
        if bare.count(name := bot.name.partition("@")[0]) == 1:
            return bare.index(name)
    seats = ", ".join(f"{number} ({plain(name)})" for number, name in enumerate(record.seats))
    raise InputError(f"give --seat one of this game's seats: {seats}.")


def _seat_that_chose(record: Record, move: int, asked: int | None) -> int:
    """Return the seat that was asked for this move.

    Raises `InputError` if none was, or if it is not the `asked` one.
    """
    seats = {decision.number: decision.seat for decision in record.decisions()}
    for fault in record.faults:
        if fault.kind not in ("startup", "skipped"):
            seats.setdefault(fault.turn + 1, fault.seat)
    moves = sorted(number for number, seat in seats.items() if asked in (None, seat))
    if move not in moves:
        who = "any bot" if asked is None else f"seat {asked}"
        listed = ", ".join(map(str, moves)) or "none"
        raise InputError(f"--move: move {move} was not a choice of {who}. Those that were: {listed}.")
    return seats[move]


def _greet(table: SeatedBots, debugger: Debugger, hint: str) -> None:
    for player in table.externals:
        try:
            player.handshake()
        except BotFault as fault:
            if debugger.user_quit:
                raise
            raise InputError(f"{player.bot.name} cannot play. {_with_hint(fault, hint)}") from None


def _compare(record: Record, seat: int, player: Player, seed: int, move: int | None, debugger: Debugger) -> None:
    """Show each difference, or one `move`. The decisions before that are fed too, so that the bot is as it was."""

    def mute_other_moves(number: int) -> None:
        debugger.mute(move is not None and number != move)

    asked = differences = 0
    for choice in second_opinions(record, seat, player, seed, mute_other_moves):
        asked += 1
        differences += choice.chosen != choice.recorded
        if choice.move_number == move or (move is None and choice.chosen != choice.recorded):
            then = f"played {choice.recorded}" if choice.recorded else "forfeited"
            console.say(
                f"Move {choice.move_number}: {then}, now plays {choice.chosen} (legal: {' '.join(choice.legal)})"
            )
        if choice.move_number == move:
            return
    if move is None:
        console.say(f"It chose differently at {differences} of {count(asked, 'decision')}.")
    else:
        console.say(f"The seat forfeited before it was asked for move {move}.")


def _with_hint(fault: BotFault, hint_on_crash: str) -> str:
    if fault.kind == "crash":
        fault.advice = f"{fault.advice} {hint_on_crash}".strip()
    return fault.in_full()
