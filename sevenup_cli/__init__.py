"""Referee and tournament runner for the two card games called Seven Up.

The public Python names are `sevenup_cli.__version__` and `sevenup_cli.cli.main`. All else is private.
"""

__all__ = ["__version__"]
__version__ = "1.0.0"
