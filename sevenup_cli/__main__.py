"""`python -m sevenup_cli`."""

from sevenup_cli.cli import main

if __name__ == "__main__":
    main()
