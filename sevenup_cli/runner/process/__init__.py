"""Starts a bot's program, talks to it, pauses it, and ends it with all that it has started.

`interface.py` says how. `posix.py` and `windows.py` implement that, and `choice.py` picks one of them.
"""
