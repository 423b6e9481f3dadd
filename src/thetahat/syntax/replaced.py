"""A substitution that could not be made."""

from typing import Any

from sympy import Basic, Expr


class Replaced(Expr):
    """A query or a statistic, what was to be replaced in it, and by what. A claim about one is undecided."""

    is_extended_real = is_commutative = True
    is_number = False

    def _sympystr(self, printer: Any) -> str:
        return "{}.subs({}, {})".format(*map(printer._print, self.args))


def resized(part: Basic, size: Basic) -> Basic:
    """With the statistics that refused a new size let through, as a query does, since it carries the size."""
    refused = (each for each in part.atoms(Replaced) if each.args[1] == size)
    return part.xreplace({each: each.args[0] for each in refused if not hasattr(each.args[0], "carried")})
