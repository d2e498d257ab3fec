"""Says what each legal move is worth, judged only by what the seat to move may know.

`evaluation.evaluator_for` gives the `Evaluator` of a variant. `holdup/` and `lineup/` hold those, with the networks and
searches that the built-in bots `expert` and `master` play by.
"""
