"""Starts a bot's process, talks to it through its pipes, and ends it with all its children."""
