name: Sampled
players: 3
deals: 2
max_tables: 5
seed: the seed of release 1.1.0
bots:
  - {name: ann, builtin: tactician}
  - {name: cat, builtin: tactician}
  - {name: eve, builtin: greedy}
  - {name: fay, builtin: random}
  - {name: gus, builtin: greedy}
