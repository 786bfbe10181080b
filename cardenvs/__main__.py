"""`python -m cardenvs` is the `cardenvs` command."""

from cardenvs.train.cli import main

if __name__ == "__main__":
    main()
