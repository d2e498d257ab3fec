# One table of eight with two decks, played on until a single loser holds cards.
name: Two decks for eight
variant: holdup
players: 8
rules: {decks: 2, finish: last}
deals: 100
batch_deals: 50
bots:
  - {name: random-1, builtin: random}
  - {name: random-2, builtin: random}
  - {name: greedy-1, builtin: greedy}
  - {name: greedy-2, builtin: greedy}
  - {name: tactician-1, builtin: tactician}
  - {name: tactician-2, builtin: tactician}
  - expert
  - ../bots/python
