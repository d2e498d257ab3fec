# Written by 'sevenup import'. Later imports keep your changes.
command: python3 bot.py
