name: Format 3, a close cut
players: 2
deals: 10
seed: the seed of release 1.2.0
bots: [random, greedy, tactician, expert]
stages:
  - {name: League}
  - {name: Final, top: 2, deals: 10}
