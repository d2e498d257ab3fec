# How to run this bot. It is named after its folder.
command: python3 bot.py
variants: [holdup, lineup]
# The option noise is the chance of a random move. Try: sevenup compare .@noise=0.2 .
