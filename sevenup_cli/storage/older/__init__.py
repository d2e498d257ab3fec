"""Converts and recognises what earlier releases stored. Every migration is here."""
