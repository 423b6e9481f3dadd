"""Arithmetic on sums of coefficient * exp(growth) * n**power * log(n)**logs, plus an error of known order."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cmp_to_key
from typing import NamedTuple

from thetahat.algebra.budget import spend
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import factorial, falling, log
from thetahat.algebra.logic import ne
from thetahat.algebra.terms import NEGATIVE, NULL, ONE, POSITIVE, ZERO, Num, Sym, Term, add, as_term, exp


class TooCoarse(Stuck):
    """The terms kept have cancelled. More of them may help."""


class Scale(NamedTuple):
    """`growth` outgrows log(n), or is 0. `fading` counts a factor that tends to 0 slower than 1/log(n)."""

    growth: Term = ZERO
    power: Term = ZERO
    logs: Term = ZERO
    fading: Term = ZERO

    def times(self, other: Scale) -> Scale:
        return Scale(
            *(a if b is ZERO else b if a is ZERO else a + b for a, b in zip(self, other, strict=True))
        )

    def to_the(self, exponent: Term) -> Scale:
        return Scale(*(part * exponent for part in self))


UNIT, FADING = Scale(), Scale(fading=ONE)


@dataclass(frozen=True)
class Series:
    terms: tuple[tuple[Scale, Term], ...] = ()  # the largest scale first
    error: Scale | None = None  # None if it is exact for all large n


class Arithmetic:
    """Keeps `length` terms. A coefficient may hold `noise`: symbols that are bounded in probability."""

    def __init__(self, n: Sym, context: Context, length: int, sign_of_growth: Callable[[Term], int]) -> None:
        self.n, self.context, self.length, self._sign_of_growth = n, context, length, sign_of_growth
        self.noise: set[Sym] = set()

    def is_noisy(self, coefficient: Term) -> bool:
        return coefficient.random or coefficient.has(*self.noise)

    def holds(self, condition: Term) -> bool:
        """A condition on coefficients."""
        if not self.is_noisy(condition):
            return self.context.case(condition)
        if self.context.knows(condition):
            return True
        raise Stuck("the leading term of an expansion is random, and no rule settles whether {}", condition)

    def sign(self, coefficient: Term) -> int:
        known = self.context.facts.sign(coefficient)
        if known in (NEGATIVE, NULL, POSITIVE):
            return known
        return POSITIVE if self.holds(coefficient > 0) else NEGATIVE if self.holds(coefficient < 0) else NULL

    def compare(self, first: Scale, second: Scale) -> int:
        for place, (a, b) in enumerate(zip(first, second, strict=True)):
            if a != b:
                if type(a) is Num and type(b) is Num:
                    sign = POSITIVE if a.value > b.value else NEGATIVE
                else:
                    sign = self._sign_of_growth(a - b) if place == 0 else self.sign(a - b)
                if sign != NULL:
                    return (1 if sign == POSITIVE else -1) * (-1 if place == 3 else 1)
        return 0

    def series(self, terms: Iterable[tuple[Scale, Term]], *errors: Scale | None) -> Series:
        key = cmp_to_key(self.compare)
        error = max((each for each in errors if each is not None), key=key, default=None)
        groups: list[tuple[Scale, list[Term]]] = []
        for scale, coefficient in sorted(terms, key=lambda pair: key(pair[0]), reverse=True):
            spend(5)
            if error is not None and self.compare(scale, error) <= 0:
                break
            if not groups or self.compare(groups[-1][0], scale):
                groups.append((scale, []))
            groups[-1][1].append(coefficient)
        kept: list[tuple[Scale, Term]] = []
        for scale, parts in groups:
            coefficient = parts[0] if len(parts) == 1 else self.context.simplify(add(*parts))
            if coefficient != ZERO:
                if len(kept) == self.length:
                    return Series(tuple(kept), scale)
                kept.append((scale, coefficient))
        return Series(tuple(kept), error)

    def constant(self, value: Term) -> Series:
        return Series(((UNIT, value),) if value != ZERO else ())

    def add(self, *parts: Series) -> Series:
        return self.series([pair for part in parts for pair in part.terms], *(part.error for part in parts))

    def times(self, first: Series, second: Series) -> Series:
        errors = [
            one.error.times(size)
            for one, other in ((first, second), (second, first))
            if one.error is not None and (size := self.size(other)) is not None
        ]
        return self.series([(a.times(b), x * y) for a, x in first.terms for b, y in second.terms], *errors)

    def scaled(self, series: Series, coefficient: Term, scale: Scale = UNIT) -> Series:
        terms = tuple((own.times(scale), value * coefficient) for own, value in series.terms)
        return Series(terms, series.error and series.error.times(scale)) if coefficient != ZERO else Series()

    def size(self, series: Series) -> Scale | None:
        """An order that the series does not exceed. None if it is exactly 0."""
        return series.terms[0][0] if series.terms else series.error

    def trimmed(self, series: Series) -> Series:
        """With a leading coefficient that is not 0 in this case."""
        for place, (scale, coefficient) in enumerate(series.terms):
            coefficient = self.context.simplify(coefficient)
            if coefficient != ZERO and self.holds(ne(coefficient, 0)):
                return Series(((scale, coefficient), *series.terms[place + 1 :]), series.error)
        if series.error is not None:
            raise TooCoarse("the leading terms of an expansion cancel")
        return Series()

    def factored(self, series: Series) -> tuple[Scale, Term, Series]:
        """The series as coefficient * scale * (1 + rest), where the rest tends to 0."""
        series = self.trimmed(series)
        if not series.terms:
            raise Stuck("a quantity under a power or a logarithm is 0 for all large {}", self.n)
        scale, coefficient = series.terms[0]
        return (
            scale,
            coefficient,
            self.scaled(Series(series.terms[1:], series.error), 1 / coefficient, scale.to_the(-ONE)),
        )

    def parts(self, series: Series) -> tuple[Series, Term, Series]:
        """What grows, the constant, and what tends to 0 together with the error."""
        ways = [self.compare(scale, UNIT) for scale, _ in series.terms]
        large, constant, small = (
            tuple(pair for pair, own in zip(series.terms, ways, strict=True) if own == way)
            for way in (1, 0, -1)
        )
        return Series(large), constant[0][1] if constant else ZERO, Series(small, series.error)

    def vanishes(self, series: Series) -> bool:
        size = self.size(series)
        return size is None or self.compare(size, UNIT) < 0

    def taylor(self, coefficient: Callable[[int], Term], small: Series) -> Series:
        """A function that is analytic at 0, or has this asymptotic series there."""
        if not self.vanishes(small):
            raise TooCoarse("the leading terms of an expansion cancel")
        total, power = self.constant(coefficient(0)), self.constant(ONE)
        size = self.size(small)
        if size is None:
            return total
        for order in range(1, self.length + 1):
            power = self.times(power, small)
            total = self.add(total, self.scaled(power, coefficient(order)))
        return self.series(total.terms, total.error, size.to_the(as_term(self.length + 1)))

    def power(self, series: Series, exponent: Term) -> Series:
        if type(exponent) is Num and exponent.integer and 0 < exponent.value <= 12:
            found = series
            for _ in range(int(exponent) - 1):
                found = self.times(found, series)
            return found
        if type(exponent) is Num and exponent.value > 0 and self._may_vanish(series):
            size = self.size(series)
            return Series((), size and size.to_the(exponent))
        scale, coefficient, rest = self.factored(series)
        if not exponent.integer and not self.holds(coefficient > 0):
            raise Stuck("a root of a quantity that is negative for large {}", self.n)
        binomial = self.taylor(lambda order: falling(exponent, order) / factorial(order), rest)
        return self.scaled(binomial, coefficient**exponent, scale.to_the(exponent))

    def _may_vanish(self, series: Series) -> bool:
        if not series.terms:
            return True
        lead = series.terms[0][1]
        return self.is_noisy(lead) and not self.context.knows(ne(lead, 0))

    def term_of(self, scale: Scale) -> Term:
        return exp(scale.growth) * self.n**scale.power * log(self.n) ** scale.logs

    def exp(self, series: Series) -> Series:
        large, constant, small = self.parts(series)
        noisy = any(self.is_noisy(coefficient) for _, coefficient in large.terms)
        if noisy or not self.vanishes(small):
            scale, lead, _ = self.factored(series)
            if self.is_noisy(lead) or self.compare(scale, UNIT) <= 0 or self.sign(lead) != NEGATIVE:
                raise TooCoarse("an exponent is not known closely enough")
            return Series((), self.exp(Series(((scale, lead / 2),))).terms[0][0])
        growth, power = ZERO, ZERO
        for scale, coefficient in large.terms:
            way = self.compare(scale, Scale(logs=ONE))
            if way < 0:
                raise Stuck("an exponent grows more slowly than a logarithm")
            growth, power = (
                (growth + coefficient * self.term_of(scale), power) if way else (growth, coefficient)
            )
        return self.scaled(
            self.taylor(lambda order: 1 / factorial(order), small), exp(constant), Scale(growth, power)
        )

    def log(self, series: Series, expand: Callable[[Term], Series]) -> Series:
        scale, coefficient, rest = self.factored(series)
        if scale.logs != ZERO or not self.holds(coefficient > 0):
            raise Stuck("no rule expands this logarithm for large {}", self.n)
        return self.add(
            expand(scale.growth),
            self.series([(Scale(logs=ONE), scale.power), (UNIT, log(coefficient))]),
            self.taylor(lambda order: as_term((-1) ** (order + 1)) / order if order else ZERO, rest),
        )
