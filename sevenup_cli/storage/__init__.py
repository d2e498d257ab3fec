"""What sevenup keeps on disk: a run's database, its games, its proof, and the rule for replacing an output."""
