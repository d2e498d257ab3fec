"""What the results say: standings, ratings and the sequential test."""
