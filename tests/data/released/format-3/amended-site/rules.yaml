# The rules and limits of a Seven Up run. Try: sevenup validate YOUR_BOT --config rules.yaml
variant: holdup
players: 2
rules:
  scoring: cards
limits:
  move_time: 1s
  startup_time: 10s
  build_time: 120s
  time_bank: 0s
  memory: 512MB
  processes: 64
