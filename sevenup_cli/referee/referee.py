"""The one referee: it asks the players for moves, applies them, and turns faults into forfeits."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sevenup_cli.games.deals import Deal
from sevenup_cli.games.game import Game, View
from sevenup_cli.referee.players import BotFault, Player, RandomPlayer
from sevenup_cli.referee.records import Fault, Record, outcome_after_forfeits, positions


def referee(
    game: Game,
    players: Sequence[Player],
    seeds: Sequence[int],
    names: list[str],
    game_id: str = "",
    deal_id: str = "",
    watch: Callable[[Game], None] | None = None,
) -> Record:
    """Play a fresh game to its end, and return its record. `players`, `seeds` and `names` are by seat.

    A player that raises `BotFault` forfeits, and a stand-in finishes its game. A player with only one legal move
    is not asked. `watch` is shown the game before every move, forced or not.
    """
    seated = list(players)
    faults: list[Fault] = []

    def forfeit(seat: int, fault: BotFault) -> None:
        fault.game = game_id
        faults.append(Fault(seat, fault.kind, len(game.moves), fault.detail))
        game.announce_forfeit(seat)
        seated[seat] = RandomPlayer()
        seated[seat].start(View(game, seat), seeds[seat])

    for seat, player in enumerate(players):
        try:
            player.start(View(game, seat), seeds[seat])
        except BotFault as fault:
            forfeit(seat, fault)
    apply = game.apply
    while legal := game.legal:
        if watch:
            watch(game)
        if len(legal) == 1:
            apply(legal[0])
            continue
        try:
            apply(seated[game.seat].move(legal))
        except BotFault as fault:
            forfeit(game.seat, fault)
    outcome = outcome_after_forfeits(game, faults)
    for player in seated:
        player.end(outcome)
    return Record(
        id=game_id,
        deal=deal_id,
        variant=game.name,
        rules=game.rules.to_dict(),
        seats=names,
        deck=list(game.deck),
        reshuffles=list(map(list, game.reshuffles)),
        moves=game.moves,
        places=list(outcome.places),
        ending=outcome.ending,
        faults=faults,
        points=None if outcome.points is None else list(outcome.points),
    )


def referee_rotation(
    deal: Deal, rotation: int, players: Sequence[Player], names: Sequence[str], game_id: str = "", deal_id: str = ""
) -> Record:
    """Play a deal in one rotation of the seats. `players` and `names` are by bot, and the deal seats them."""
    seating = deal.seating(rotation)
    players_by_seat = [players[bot] for bot in seating]
    names_by_seat = [names[bot] for bot in seating]
    return referee(deal.new_game(), players_by_seat, deal.seeds(rotation), names_by_seat, game_id, deal_id)


class SecondOpinion(NamedTuple):
    """One decision, as it was recorded and as the bot now makes it. `recorded` is `None` where the seat forfeited."""

    move_number: int
    legal: tuple[str, ...]
    recorded: str | None
    chosen: str


def second_opinions(
    record: Record, seat: int, player: Player, seed: int, before_asking: Callable[[int], None]
) -> Iterator[SecondOpinion]:
    """Ask the player at each of the seat's decisions. Raises its `BotFault`, if it makes one.

    The game keeps to the record whatever the player answers, and stops where the seat forfeited.
    `before_asking` is told the number of each move that is about to be asked for.
    """
    forfeit_turn = next((fault.turn for fault in record.faults if fault.seat == seat), None)
    for turn, game in enumerate(positions(record, asked=seat)):
        if turn == 0:
            player.start(View(game, seat), seed)
        if not game.legal:
            player.end(outcome_after_forfeits(game, record.faults))
        elif game.seat == seat and len(game.legal) > 1:
            recorded = None if turn == forfeit_turn else record.moves[turn]
            before_asking(turn + 1)
            yield SecondOpinion(turn + 1, game.legal, recorded, player.move(game.legal))
        if turn == forfeit_turn:
            return
