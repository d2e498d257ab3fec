"""Chooses the sandbox for this machine: bubblewrap where it works, and otherwise Landlock."""

import os
import shutil

from sevenup_cli.runner.sandbox.interface import Sandbox
from sevenup_cli.runner.sandbox.none import NO_SANDBOX
from sevenup_cli.util.system import system
from sevenup_cli.util.values import choice


def sandboxes() -> dict[str, Sandbox]:
    """Return the sandboxes that this system can have, by name, with the best first."""
    if not system.HAS_PROC:
        return {}
    from sevenup_cli.runner.sandbox.bubblewrap import Bubblewrap
    from sevenup_cli.runner.sandbox.landlock import Landlock

    return {sandbox.name: sandbox for sandbox in (Bubblewrap(), Landlock())}


def best_sandbox() -> Sandbox:
    """Return the first sandbox that works here, or `NO_SANDBOX`."""
    working = (sandbox for sandbox in _allowed() if not sandbox.unavailable_reason())
    return next(working, NO_SANDBOX)


def why_no_sandbox() -> str:
    """Say why no sandbox can be used here. The text is empty if one can."""
    if best_sandbox() is not NO_SANDBOX:
        return ""
    return ", and ".join(sandbox.unavailable_reason() for sandbox in _allowed()) or "it needs Linux"


def fallback_warning() -> str:
    """Say that Landlock is used although bubblewrap is installed, and why. The text is empty if that is not so."""
    reason = sandboxes()["bubblewrap"].unavailable_reason() if shutil.which("bwrap") else ""
    return f"Landlock contains the bots, since {reason}." if reason else ""


def _allowed() -> list[Sandbox]:
    known = sandboxes()
    wanted = os.environ.get("SEVENUP_SANDBOX")
    if wanted and known:
        return [known[choice(wanted, tuple(known), "SEVENUP_SANDBOX")]]
    return list(known.values())
