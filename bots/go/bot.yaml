# How to run this bot. It is named after its folder.
build: go build bot.go  # This writes the program bot.
command: ./bot
variants: [holdup, lineup]
options: {noise: 0}  # The chance of a random move. Try: sevenup compare .@noise=0.2 .
