players: 2
deals: 2
schedule: gauntlet
seed: the seed of release 1.1.0
bots: [tactician, greedy, random, {name: dice, builtin: random}, {name: keen, builtin: greedy}]
stages:
  - {name: League}
  - {name: Final, top: 3}
