"python": "mine.py:Mine"
entrant: "103"
