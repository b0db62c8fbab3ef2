"""The command line."""

import gc
import sys
from typing import NoReturn


def main() -> NoReturn:
    # Importing makes many objects and little garbage, and what is left at the exit needs no collecting.
    gc.set_threshold(200_000)
    from valetkey.cli.app import dispatch

    status = dispatch(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
