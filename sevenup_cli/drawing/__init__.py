"""Draws a game as styled text, for a terminal or a web page. It reads no key and plays no move."""
