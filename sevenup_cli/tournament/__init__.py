"""Opens runs and plays them.

`opening.py` turns a config into a `Run`. A `Competition` hands out that run's batches, and the one loop in `loop.py`
has workers play them. `runs.run_competition` does all of that in one call.
"""
