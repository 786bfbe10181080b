"""`python -m cardenvs` is the `cardenvs` command."""

from cardenvs.cli.commands import main

if __name__ == "__main__":
    main()
