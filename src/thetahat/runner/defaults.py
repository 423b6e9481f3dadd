"""What the command and the pytest plugin assume. Cheap to import, since every pytest run does."""

import os

FOLDER = "derivations"
SECONDS = 10.0
GIGABYTES = 2.0


def default_folder() -> str:
    """Where `new` writes and `check` looks: the folder of derivations, also from inside it."""
    is_inside = os.path.basename(os.getcwd()) == FOLDER and not os.path.exists(FOLDER)
    return os.curdir if is_inside else FOLDER


def positive_number(text: str) -> float:
    """Read a budget from the command line or a configuration file."""
    from argparse import ArgumentTypeError
    from contextlib import suppress

    with suppress(ValueError):
        if 0 < float(text) <= 1e6:
            return float(text)
    raise ArgumentTypeError(f"{text!r} is not a number above 0 and at most 1000000")
