"""Says what each legal move is worth, judged only by what the seat to move may know."""
