"""`python -m pycompute`."""

import sys

from pycompute._cli import main

if __name__ == "__main__":
    sys.exit(main())
