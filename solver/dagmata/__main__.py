"""``python -m dagmata``."""

from dagmata.cli.app import main

if __name__ == "__main__":
    main()
