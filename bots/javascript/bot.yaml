# How to run this bot. It is named after its folder.
command: node bot.js
variants: [holdup, lineup]
options: {noise: 0}  # The chance of a random move. Try: sevenup compare .@noise=0.2 .
