"""The exceptions that users see."""


class InputError(ValueError):
    """The input has no meaning, or is past a stated limit. The message gives the remedy."""


class CannotDerive(Exception):
    """`derive` reached no closed form. The message names the part that is stuck."""
