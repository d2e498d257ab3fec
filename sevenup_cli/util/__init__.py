"""Helpers that know nothing of the games: safe text, files, YAML, typed values, and the pool of processes."""
