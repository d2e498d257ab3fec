"""Decides when a bot that fails every game is skipped, so that it cannot hold a run up.

A bot that only faults now and then is never skipped: it loses the games in which it faults, and no others.
"""

from sevenup_cli.referee.players import FaultKind

FAULTS_BEFORE_FIRST_GAME = 10
"""A bot that has not finished a game in this batch is skipped after this many faults in a row."""
FAULTS_AFTER_A_GAME = 50
"""The same for a bot that has."""
_MOST_DOUBLINGS = 8


class FaultStreak:
    """Counts one bot's faults in a row. Once there are too many, it sits out 1 game, then 2, 4 and so on up to 256.

    It gets a new try after each pause, and at the start of each batch. One finished game ends the streak.

    Only `timeouts_in_a_row` carries over from earlier batches, because only those faults take long. Whether a bot
    is skipped for other faults thus never depends on the order in which the batches were played.
    """

    def __init__(self, timeouts_in_a_row: int = 0) -> None:
        self.timeouts_in_a_row = timeouts_in_a_row
        self._faults_in_a_row = timeouts_in_a_row
        self._faults_allowed = FAULTS_BEFORE_FIRST_GAME
        self._games_to_skip = 0

    @property
    def skips_next_game(self) -> bool:
        return self._games_to_skip > 0

    def count(self, fault: FaultKind | None) -> None:
        """Count one game, by the bot's fault in it."""
        if fault is None:
            self._faults_in_a_row = self.timeouts_in_a_row = self._games_to_skip = 0
            self._faults_allowed = FAULTS_AFTER_A_GAME
        elif fault == "skipped":
            self._games_to_skip -= 1
        else:
            self._faults_in_a_row += 1
            self.timeouts_in_a_row = self.timeouts_in_a_row + 1 if fault in ("timeout", "startup") else 0
            too_many_by = self._faults_in_a_row - self._faults_allowed
            if too_many_by >= 0:
                self._games_to_skip = 2 ** min(too_many_by, _MOST_DOUBLINGS)
