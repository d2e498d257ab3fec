name: Format 3, amended
players: 2
deals: 3
rules: {scoring: cards}
seed: the seed of release 1.2.0
bots: [random, greedy, tactician, {name: late, builtin: greedy}]
