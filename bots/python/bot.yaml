# How to run this bot. It is named after its folder.
command: python3 bot.py
variants: [holdup, lineup]
