entrant: s2
command: python3 bot.py
Name: Marked
