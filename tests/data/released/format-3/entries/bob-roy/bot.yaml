# Mine.
name: Champion
command: python3 bot.py
options: {name: kept}
