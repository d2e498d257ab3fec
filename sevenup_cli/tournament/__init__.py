"""Schedules batches, plays them on a pool, and keeps them in a run folder."""
