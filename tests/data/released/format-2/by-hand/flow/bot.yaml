{"entrant": "s3", "command": "python3 bot.py"}
