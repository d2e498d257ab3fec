command: python3 bot.py
"entrant": s4
