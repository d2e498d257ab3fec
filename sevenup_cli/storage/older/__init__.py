"""Converts and recognises what earlier releases stored. No other package knows how an older format differs."""
