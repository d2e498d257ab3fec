"""No sandbox: the bot has all the rights of the user who runs the referee."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack

from sevenup_cli.runner.sandbox.interface import Confinement, Sandbox, SandboxPolicy


class NoSandbox(Sandbox):
    name = "none"

    def unavailable_reason(self) -> str:
        return ""

    def still_works(self) -> bool:
        return True

    def prepare(
        self, argv: Sequence[str], env: Mapping[str, str], policy: SandboxPolicy, stack: ExitStack
    ) -> Confinement:
        return Confinement(argv, {**env, **policy.env})


NO_SANDBOX = NoSandbox()
