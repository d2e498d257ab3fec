# Mine.

command: python3 bot.py
options: {name: kept}
entrant: "102"
