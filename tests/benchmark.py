"""Prints sevenup's speed and size as ratios to baselines measured in the same run.

See docs/contributing/performance.md.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.gains import EARLIER_COMMIT, Gains
from benchmarks.interfaces import Interfaces
from benchmarks.measuring import Unavailable
from benchmarks.targets import Targets
from tabulate import tabulate

GROUPS = (Targets, Gains, Interfaces)
GROUP_OF_PART = {part: group for group in GROUPS for part in group.PARTS}


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1_000_000, help="the largest run; the others scale with it")
    parser.add_argument("--deals", type=int, default=1000, help="for the parts that are held to one core")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=GROUP_OF_PART, default=GROUP_OF_PART)
    parser.add_argument(
        "--command", default=Path(sys.executable).with_name("sevenup"), help="another sevenup, to compare versions"
    )
    parser.add_argument("--commit", default=EARLIER_COMMIT, help="the commit that gains are measured against")
    parser.add_argument("--cpu-time", action="store_true", help="on one core, count processor time: for a busy machine")
    return parser.parse_args()


def main():
    asked = arguments()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])  # For `python3`.
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        groups = {group: group(asked, Path(folder)) for group in GROUPS}
        for part in asked.only:
            try:
                for figure in getattr(groups[GROUP_OF_PART[part]], part)():
                    rows.append(figure.row())
            except Unavailable as reason:
                print(f"skipped: {part}, because {reason}", file=sys.stderr)
            else:
                print(f"measured: {part}", file=sys.stderr)
    print(tabulate(rows, ("Measure", "sevenup", "Baseline", "Figure", "Target"), "github", disable_numparse=True))


if __name__ == "__main__":
    main()
