"""A law as the user wrote it. The families are declared in `thetahat.laws`."""

from typing import Any

from sympy import Basic

from thetahat.errors import InputError
from thetahat.syntax.values import as_expr


class Law:
    """A family's name (the class) and its arguments, under the keywords that the user chose."""

    arguments: dict[str, Any]
    is_one_law = True  # rather than every law of some kind
    keyword_only: frozenset[str] = frozenset()
    # Plain words that select a convention, such as counts="trials".
    options: dict[str, str]

    def __init__(self, **arguments: Any) -> None:
        name = type(self).__name__
        self.options = {}
        self.arguments = {
            key: as_expr(value, f"{name}'s {key}") for key, value in arguments.items() if value is not None
        }

    def exactly_one_of(self, first: str, second: str) -> None:
        if (first in self.arguments) == (second in self.arguments):
            raise InputError(
                f"{type(self).__name__} takes exactly one of {first}= and {second}=, since textbooks disagree"
            )

    @property
    def free_symbols(self) -> set[Basic]:
        return set().union(*(value.free_symbols for value in self.arguments.values()))

    def __repr__(self) -> str:
        parts = [
            f"{key}={value}" if key in self.keyword_only else str(value)
            for key, value in self.arguments.items()
        ]
        parts += [f'{key}="{word}"' for key, word in self.options.items()]
        return f"{type(self).__name__}({', '.join(parts)})"
