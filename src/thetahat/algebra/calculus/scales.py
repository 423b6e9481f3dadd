"""Orders of growth as w tends to infinity, such as w**a log(w) exp(-b w**2), and how they compare."""

from __future__ import annotations

from collections.abc import Callable
from functools import cmp_to_key

from thetahat.algebra.budget import spend
from thetahat.algebra.terms import ONE, ZERO, Operand, Term, as_term

SignOf = Callable[[Term], int]


class Scale:
    """The exponential of a sum of weight * key. A key is a growing scale, or k for the k-fold log of w."""

    __slots__ = ("hash", "weights")

    def __init__(self, weights: dict[Key, Term]) -> None:
        spend(2 + 2 * len(weights))
        self.weights = weights
        self.hash = hash(frozenset(weights.items()))

    def __hash__(self) -> int:
        return self.hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scale) and self.weights == other.weights

    def __mul__(self, other: Scale) -> Scale:
        if not (self.weights and other.weights):
            return self if self.weights else other
        weights = dict(self.weights)
        for key, weight in other.weights.items():
            weights[key] = weights[key] + weight if key in weights else weight
        return Scale({key: weight for key, weight in weights.items() if weight != ZERO})

    def __pow__(self, exponent: Operand) -> Scale:
        if exponent == 1:
            return self
        return Scale({key: weight * exponent for key, weight in self.weights.items() if exponent != 0})

    def __truediv__(self, other: Scale) -> Scale:
        return self * other**-1

    @property
    def deepest_log(self) -> int:
        return max((key if isinstance(key, int) else key.deepest_log for key in self.weights), default=0)

    def as_key(self) -> Key:
        if len(self.weights) == 1:
            ((key, weight),) = self.weights.items()
            if isinstance(key, int) and key > 1 and weight == ONE:
                return key - 1
        return self

    def __repr__(self) -> str:
        return f"Scale({self.weights})"


Key = Scale | int
UNIT, W = Scale({}), Scale({1: ONE})


def scale_of(key: Key) -> Scale:
    return Scale({key + 1: ONE}) if isinstance(key, int) else key


def growth(scale: Scale, sign: SignOf) -> int:
    """1 if the scale tends to infinity, -1 if it tends to 0, and 0 if it is 1."""
    return next((way for _, weight in ranked(scale, sign) if (way := sign(weight))), 0)


def ranked(scale: Scale, sign: SignOf) -> list[tuple[Key, Term]]:
    """The keys and their weights, fastest first. Keys that are equal in this case become one."""
    if len(scale.weights) < 2:
        return list(scale.weights.items())

    def compare(first: Key, second: Key) -> int:
        if isinstance(first, int) and isinstance(second, int):
            return second - first
        return growth(scale_of(first) / scale_of(second), sign)

    found: list[tuple[Key, Term]] = []
    for key in sorted(scale.weights, key=cmp_to_key(compare), reverse=True):
        if found and compare(found[-1][0], key) == 0:
            found[-1] = found[-1][0], found[-1][1] + scale.weights[key]
        else:
            found.append((key, scale.weights[key]))
    return found


def borderline(scale: Scale) -> Scale:
    """The scale times w log(w) log(log(w))..., which tends to 0 exactly if the scale has an integral."""
    return scale * Scale({level: as_term(1) for level in range(1, max(scale.deepest_log, 1) + 1)})
