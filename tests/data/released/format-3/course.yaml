name: Course
players: 2
deals: 1
sandbox: "off"
limits: {move_time: 30s}
seed: the seed of release 1.2.0
bots: [greedy, entries/*]
