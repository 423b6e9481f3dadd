"""The law of a statistic: a known law, shifted and scaled."""

from __future__ import annotations

from dataclasses import dataclass

from thetahat.algebra.terms import ONE, ZERO, Operand, Term
from thetahat.laws.family import Family
from thetahat.laws.written import Finite


@dataclass(frozen=True)
class Affine:
    """The law of shift + scale * Z, where Z follows `law`, a named or written law with terms for arguments.

    Whoever builds one promises that `law` is inside its parameter space. The scale may be negative or 0.
    """

    law: Family
    shift: Term = ZERO
    scale: Term = ONE

    @classmethod
    def constant(cls, value: Term) -> Affine:
        return cls(Finite({ZERO: ONE}), value)

    def at(self, z: Term) -> Term:
        """The statistic's value where Z is z."""
        return self.shift + self.scale * z

    def standardised(self, point: Term) -> Term:
        """The inverse of `at`, for a scale that is not 0."""
        return (point - self.shift) / self.scale

    def moved(self, shift: Operand = 0, scale: Operand = 1) -> Affine:
        """The law of shift + scale * the statistic."""
        return Affine(self.law, self.shift * scale + shift, self.scale * scale)
