"""From what an entrant handed in to a bot that is ready to play: import, fetch, copy and build."""
