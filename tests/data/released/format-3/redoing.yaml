players: 2
deals: 2
batch_deals: 1
seed: the seed of release 1.2.0
bots: [random, greedy, tactician]
