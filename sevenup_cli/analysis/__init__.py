"""What the results say: standings, ratings, the SPRT of `compare`, and the review of moves."""
