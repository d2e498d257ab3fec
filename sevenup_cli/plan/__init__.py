"""The plan of a run, the tables and games that follow from it, and how it may change.

`model.py` has the types. `planner.py` leads from a stored plan to the next, by way of `wanted.py`, `diff.py`,
`policy.py` and `apply.py`. docs/contributing/planning.md explains them. Nothing here runs a bot or writes a file.
"""
