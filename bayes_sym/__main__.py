"""`python -m bayes_sym`, which is `bayes-sym`."""

import sys

from bayes_sym.surfaces.cli import main

if __name__ == "__main__":
    sys.exit(main())
