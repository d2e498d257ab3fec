"""Seats another program at the table as a player. Start at `player.py`.

`process/` starts and ends the program, `limits/` measures it, and `sandbox/` contains it.
"""
