# How to run this bot. It is named after its folder.
build: cc -O2 -o bot bot.c
command: ./bot
variants: [holdup, lineup]
options: {noise: 0}  # The chance of a random move. Try: sevenup compare .@noise=0.2 .
