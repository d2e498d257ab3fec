"""Seats another program at the table as a player."""
