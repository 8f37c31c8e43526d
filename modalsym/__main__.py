"""`python -m modalsym`."""

import sys

from modalsym.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
