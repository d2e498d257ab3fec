# Built-in bots and an external program at holdup. It needs nothing but Python.
name: Holdup league
variant: holdup
deals: 100
bots:
  - random
  - greedy
  - tactician
  - expert
  - ../bots/python
