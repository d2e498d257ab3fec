"""Trains and measures `master`. It is for developers: it needs numba, and is not in the wheel."""
