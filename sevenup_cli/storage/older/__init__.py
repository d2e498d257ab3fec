"""Converts what earlier releases stored. Nothing outside this folder knows an older format."""
