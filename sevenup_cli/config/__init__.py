"""Turns YAML files and command-line words into frozen settings, with errors that point at the line."""
