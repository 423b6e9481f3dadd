"""An expression at observed data."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, Self

from sympy import Atom, Basic, Expr, IndexedBase, Symbol, Tuple

from thetahat.syntax.cases import pinned
from thetahat.syntax.samples import Sample, samples_in


class Values(Atom):
    """One sample's observations, exactly `numbers` over their least `common` denominator.

    The last index runs fastest, and `shape` is their extent.
    """

    numbers: tuple[int, ...]
    common: int
    shape: tuple[int, ...]

    def __new__(cls, numbers: tuple[int, ...], common: int, shape: tuple[int, ...]) -> Values:
        self = Atom.__new__(cls)
        self.numbers, self.common, self.shape = numbers, common, shape
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.numbers, self.common, self.shape

    @property
    def values(self) -> tuple[Fraction, ...]:
        return tuple(Fraction(number, self.common) for number in self.numbers)

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.shape, self.common, self.numbers

    def _sympystr(self, printer: Any) -> str:
        shown = [f"{number / self.common:.12g}" for number in self.numbers[:12]]
        return f"[{', '.join(shown)}{', ...' * (len(self.numbers) > 12)}]"


class Observed(Expr):
    """`expression` where each `Tuple(key, value)` in `data` holds.

    A key is a `Sample` or an `IndexedBase`, whose value is `Values`; or it is a variable, a statistic
    or a symbol, whose value is a number.
    """

    is_real = is_commutative = True
    is_number = False

    def __new__(cls, expression: Expr, data: Tuple) -> Self:
        made: Self = Expr.__new__(cls, pinned(expression), data)
        return made

    @property
    def expression(self) -> Expr:
        return self.args[0]

    @property
    def data(self) -> Tuple:
        return self.args[1]

    @property
    def fixed(self) -> list[Symbol]:
        """The symbols whose values the data give: sizes, and keys that are not random."""
        keys = [key for key, _ in self.data if not isinstance(key, IndexedBase)]
        parts = [size for key in keys if isinstance(key, Sample) for size in key.shape]
        parts += [key for key in keys if not samples_in(key)]
        return sorted(
            {each for part in parts for each in part.free_symbols if isinstance(each, Symbol)}, key=str
        )

    def _eval_subs(self, old: Basic, new: Basic) -> Self | None:
        return self if old in self.fixed else None

    def _sympystr(self, printer: Any) -> str:
        pairs = ", ".join(f"{printer._print(key)}: {printer._print(value)}" for key, value in self.data)
        return f"estimate({printer._print(self.expression)}, {{{pairs}}})"
