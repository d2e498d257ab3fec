"""Reads the settings of a competition, from a tournament file or from flags. An error points at its line."""
