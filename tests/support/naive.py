"""A slow and literal reading of docs/concepts/rules.md, which shares no code with the real games."""

RANKS = "A23456789TJQK"


def rank(card):
    return RANKS.index(card[0]) + 1


def in_order(cards):
    return sorted(cards, key=lambda card: (card[1], rank(card)))


def places(merits):
    return [1 + sum(other > merit for other in merits) for merit in merits]


class NaiveHoldup:
    def __init__(self, game):
        self.rules, self.players = game.rules.to_dict(), game.players
        self.hands = [list(game.deck[seat :: self.players]) for seat in range(self.players)]
        self.seat = 0
        if self.rules["opening"] != "any":
            self.seat = min(seat for seat, hand in enumerate(self.hands) if self.rules["opening"] in hand)
        self.points = None
        self.laid, self.rows, self.out, self.events, self.result = [], [], [], [], None

    def fits(self, card):
        if rank(card) == 7:
            return True
        toward_seven = RANKS[rank(card) if rank(card) < 7 else rank(card) - 2] + card[1]
        return self.laid.count(toward_seven) > self.laid.count(card)

    def legal(self):
        if not self.laid and self.rules["opening"] != "any":
            return [self.rules["opening"]]
        return in_order(filter(self.fits, set(self.hands[self.seat]))) or ["pass"]

    def apply(self, move):
        if move == "pass":
            self.events.append({"type": "pass", "seat": self.seat})
        else:
            self.events.append({"type": "play", "seat": self.seat, "card": move})
            self.lay(move)
        if not self.hands[self.seat]:
            self.out.append(self.seat)
        if self.out and self.rules.get("scoring") in ("cards", "pips"):
            by_pips = self.rules["scoring"] == "pips"
            self.points = tuple(sum(rank(card) if by_pips else 1 for card in hand) for hand in self.hands)
            self.result = "win", [1 + sum(other < own for other in self.points) for own in self.points]
            return
        if len(self.out) == (1 if self.rules["finish"] == "first" else self.players - 1):
            order = [self.out.index(seat) if seat in self.out else len(self.out) for seat in range(self.players)]
            self.result = "win", [position + 1 for position in order]
            return
        self.seat = (self.seat + 1) % self.players
        while self.seat in self.out:
            self.seat = (self.seat + 1) % self.players

    def lay(self, card):
        self.hands[self.seat].remove(card)
        self.laid.append(card)
        if rank(card) == 7:
            self.rows.append({"suit": card[1], "low": 7, "high": 7})
        else:
            end, before = ("low", rank(card) + 1) if rank(card) < 7 else ("high", rank(card) - 1)
            next(row for row in self.rows if row["suit"] == card[1] and row[end] == before)[end] = rank(card)

    def state(self, seat):
        return {
            "seat": seat,
            "hand": in_order(self.hands[seat]),
            "rows": sorted(self.rows, key=lambda row: row["suit"]),
            "hand_sizes": [len(hand) for hand in self.hands],
        }

    def seen_by(self, seat):
        return {*self.laid, *self.hands[seat]}

    def cards_in(self, states):
        rows = states[0]["rows"]
        laid = [rank + row["suit"] for row in rows for rank in RANKS[row["low"] - 1 : row["high"]]]
        return laid + [card for state in states for card in state["hand"]]

    def longest(self):
        return 52 * self.rules["decks"] * self.players


class NaiveLineup:
    points = None

    def __init__(self, game):
        self.rules, self.players, self.game = game.rules.to_dict(), game.players, game
        self.slots = [{} for _ in range(self.players)]
        for index, card in enumerate(game.deck[: 7 * self.players]):
            self.slots[index % self.players][index // self.players + 1] = card
        self.stock = list(game.deck[7 * self.players :])
        self.lineups = [{} for _ in range(self.players)]
        self.discard, self.events, self.result = [], [], None
        self.seat = self.turns = self.reshuffled = 0

    def legal(self):
        return [name for name, pile in (("stock", self.stock), ("discard", self.discard)) if pile]

    def apply(self, move):
        card = self.stock.pop(0) if move == "stock" else self.discard.pop()
        self.take(card, {"type": "draw", "from": move})
        self.flip(rank(card))
        self.turns += 1
        sizes = [len(lineup) for lineup in self.lineups]
        if 7 in sizes:
            self.result = "win", [1 if size == 7 else 2 for size in sizes]
        elif not any(self.useful(card, seat) for card in self.stock + self.discard for seat in range(self.players)):
            self.result = "stalemate", places(sizes)
        elif self.turns == self.rules["max_turns"]:
            self.result = "turn_limit", places(sizes)
        elif not self.stock:
            self.stock = list(self.game.reshuffles[self.reshuffled])
            assert sorted(self.stock) == sorted(self.discard[:-1])
            self.discard = self.discard[-1:]
            self.reshuffled += 1
            self.events.append({"type": "reshuffle"})
        self.seat = (self.seat + 1) % self.players

    def take(self, card, event):
        placed = rank(card) <= 7 and rank(card) not in self.lineups[self.seat]
        if placed:
            self.lineups[self.seat][rank(card)] = card
        else:
            self.discard.append(card)
        self.events.append({**event, "seat": self.seat, "card": card, "placed": placed})

    def flip(self, slot):
        if slot in self.slots[self.seat] and len(self.lineups[self.seat]) < 7:
            card = self.slots[self.seat].pop(slot)
            self.take(card, {"type": "flip", "slot": slot})
            if self.rules["chain"]:
                self.flip(rank(card))

    def useful(self, card, seat):
        return rank(card) <= 7 and (rank(card) not in self.lineups[seat] or rank(card) in self.slots[seat])

    def state(self, seat):
        return {
            "seat": seat,
            "lineups": [sorted(lineup) for lineup in self.lineups],
            "face_down": [sorted(slots) for slots in self.slots],
            "discard": self.discard,
            "stock_size": len(self.stock),
        }

    def seen_by(self, seat):
        return {event["card"] for event in self.events if "card" in event}

    def cards_in(self, states):
        """The states give ranks, slots and a count; the cards behind them are looked up here."""
        state = states[0]
        placed = [self.lineups[seat][rank] for seat, ranks in enumerate(state["lineups"]) for rank in ranks]
        hidden = [self.slots[seat][slot] for seat, slots in enumerate(state["face_down"]) for slot in slots]
        return placed + hidden + state["discard"] + [self.stock[index] for index in range(state["stock_size"])]

    def longest(self):
        return self.rules["max_turns"]


NAIVE = {"holdup": NaiveHoldup, "lineup": NaiveLineup}
