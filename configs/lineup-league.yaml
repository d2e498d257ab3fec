# Built-in bots and external programs at lineup. The JavaScript bot needs Node; without it, add --skip-broken.
name: Lineup league
variant: lineup
players: 3
deals: 100
bots:
  - random
  - greedy
  - expert
  - ../bots/python
  - ../bots/javascript
