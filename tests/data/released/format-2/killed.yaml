players: 2
deals: 12
batch_deals: 2
workers: 1
seed: the seed of release 1.1.0
bots: [expert, greedy]
