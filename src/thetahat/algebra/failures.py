"""The two ways in which a computation ends without a value."""

from collections.abc import Callable
from typing import Any


class Stuck(Exception):
    """No rule applies. This says nothing about the truth.

    Terms after the reason fill its `{}` fields, and reach the user in the user's own names.
    """

    def __str__(self) -> str:
        return self.spelled(repr)

    def spelled(self, spell: Callable[[Any], str]) -> str:
        reason, *terms = self.args
        return str(reason).format(*map(spell, terms)) if terms else str(reason)


class Singular(Stuck):
    """The engine's own substitution met a pole, which says nothing about what the user wrote."""


class TooLarge(Stuck):
    """The work passed a stated limit."""


class OutOfSteps(TooLarge):
    """The allowance is used up, so no other method can be tried either."""


class Missing(Exception):
    """The quantity exists at no point of the present case. `diverges` marks a sum, integral or moment."""

    on_the_right = False  # of a link

    def __init__(self, reason: str, *, diverges: bool = False) -> None:
        super().__init__(reason)
        self.diverges = diverges
