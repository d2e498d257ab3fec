"""Checks a published folder: its seed, each of its games, its cuts and its standings. Start at `folder.py`."""
