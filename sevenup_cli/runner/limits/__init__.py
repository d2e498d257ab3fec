"""Measures what a bot uses, and holds it to its limits on time, memory, disk and processes."""
