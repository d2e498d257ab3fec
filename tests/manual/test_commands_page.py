"""The page of commands is their own help. `make docs` runs this file, which writes the page."""

from pathlib import Path

import click

from sevenup_cli.cli.root import COMMANDS, sevenup

PAGE = Path(__file__).parents[2] / "docs/reference/commands.md"


def page_text():
    parts = ["# Commands", "`make docs` writes this page from each command's `-h`."]
    root = click.Context(sevenup, info_name="sevenup", terminal_width=100, **sevenup.context_settings)
    for name in COMMANDS:
        command = sevenup.get_command(root, name)
        parts += [f"## {name}", f"```text\n{command.get_help(click.Context(command, root, name))}\n```"]
    return "\n\n".join(parts) + "\n"


def test_the_page_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8").split() == page_text().split(), "run 'make docs'"


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8")
