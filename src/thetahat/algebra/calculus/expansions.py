"""Asymptotic expansions at an end of a range, with remainders. Parameters are compared case by case."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import prod

from flint import fmpq

from thetahat.algebra.budget import spend
from thetahat.algebra.calculus.scales import UNIT, Key, Scale, W, growth, scale_of
from thetahat.algebra.calculus.spans import Span, natural, sign_in
from thetahat.algebra.derivative import diff
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import (
    PI,
    absolute,
    asin,
    atan,
    beta,
    beta_cdf,
    cos,
    erf,
    erfinv,
    factorial,
    falling,
    floor,
    gamma,
    gamma_cdf,
    log,
    polygamma,
    rising,
    sin,
)
from thetahat.algebra.logic import ne
from thetahat.algebra.terms import (
    E_BASE,
    HALF,
    NEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    ZERO,
    Add,
    App,
    Mul,
    Num,
    Term,
    as_term,
    exp,
    fresh,
    is_infinite,
    sqrt,
)

ORDERS = (1, 2, 4, 6)


class Coarse(Stuck):
    """The remainder hides what was asked for. More terms may help."""


class _Unsure(Exception):
    pass


@dataclass
class Series:
    """The sum of coefficient * scale, plus something that is O(the sum of `errors`)."""

    terms: dict[Scale, Term] = field(default_factory=dict)
    errors: list[Scale] = field(default_factory=list)

    @property
    def scales(self) -> list[Scale]:
        return [*self.terms, *self.errors]

    def __add__(self, other: Series) -> Series:
        terms = dict(self.terms)
        for scale, weight in other.terms.items():
            terms[scale] = terms[scale] + weight if scale in terms else weight
        return Series(
            {s: weight for s, weight in terms.items() if weight != ZERO}, self.errors + other.errors
        )

    def times(self, weight: Term, scale: Scale = UNIT) -> Series:
        if weight == ZERO:
            return Series()
        return Series(
            {own * scale: value * weight for own, value in self.terms.items()},
            [error * scale for error in self.errors],
        )


def constant(value: Term) -> Series:
    return Series({UNIT: value} if value != ZERO else {})


class Expansion:
    """Terms as x nears one end, in a variable w that tends to infinity, with `order` terms of each series."""

    def __init__(self, span: Span, end: Term, inward: int, order: int) -> None:
        self.span, self.context, self.order = span, span.context, order
        self.oscillates = False
        near = Series({W: as_term(-inward)})
        if not is_infinite(end):
            near = constant(end) + Series({W**-1: as_term(inward)})
        self._memo: dict[Term, Series] = {span.x: near}

    def sign(self, term: Term) -> int:
        return sign_in(term, self.context)

    def _known_sign(self, term: Term) -> int:
        found = self.context.facts.sign(term)
        if found not in (NEGATIVE, NULL, POSITIVE):
            raise _Unsure
        return (found == POSITIVE) - (found == NEGATIVE)

    def _hides(self, error: Scale, scale: Scale) -> bool:
        spend(10)
        try:
            return error == scale or growth(scale / error, self._known_sign) <= 0
        except _Unsure:
            return False

    def _trimmed(self, series: Series) -> Series:
        errors: list[Scale] = []
        for error in series.errors:
            if not any(self._hides(other, error) for other in errors):
                errors = [other for other in errors if not self._hides(error, other)] + [error]
        kept = {s: weight for s, weight in series.terms.items() if not any(self._hides(e, s) for e in errors)}
        return Series(kept, errors)

    def product(self, first: Series, second: Series) -> Series:
        spend(10 * len(first.scales) * len(second.scales))
        total = Series({}, [error * scale for error in first.errors for scale in second.scales])
        for scale, weight in first.terms.items():
            total += second.times(weight, scale)
        return self._trimmed(total)

    def leading(self, series: Series) -> tuple[Scale, Term, Series] | None:
        """The largest scale, its coefficient, which is not 0, and the rest. None if the series is 0."""
        terms = dict(series.terms)
        while terms:
            top, *others = terms
            for scale in others:
                way = growth(scale / top, self.sign)
                if way == 0:
                    terms[top] += terms.pop(scale)
                elif way > 0:
                    top = scale
            weight = self.context.simplify(terms.pop(top))
            if weight != ZERO:
                if any(growth(error / top, self.sign) >= 0 for error in series.errors):
                    break
                if self.context.case(ne(weight, 0)):
                    return top, weight, Series(terms, series.errors)
        if series.errors:
            raise Coarse("cannot tell how fast it grows at an end of the range")
        return None

    def parts(self, series: Series) -> tuple[Series, Term, Series]:
        """What grows, what is constant and what vanishes. A bounded remainder counts as growing."""
        large, small, level = Series(), Series(), ZERO
        for scale, weight in series.terms.items():
            way = growth(scale, self.sign)
            if way:
                (large if way > 0 else small).terms[scale] = weight
            else:
                level = level + weight
        for error in series.errors:
            (small if growth(error, self.sign) < 0 else large).errors.append(error)
        return large, level, small

    def tendency(self, series: Series) -> tuple[int, Term, Series]:
        """1 or -1 if it tends to an infinity. Otherwise 0, the limit, and the difference from it."""
        large, level, small = self.parts(series)
        lead = self.leading(large)
        return (self.sign(lead[1]) if lead else 0), self.context.simplify(level), small

    def of(self, term: Term) -> Series:
        if not term.has(self.span.x):
            return constant(term)
        found = self._memo.get(term)
        if found is None:
            if type(term) is Add:
                pieces = (self.of(piece).times(Num(weight)) for piece, weight in term.terms)
                found = self._trimmed(sum(pieces, constant(Num(term.constant))))
            elif type(term) is Mul:
                fixed, moving = self.span.apart(term)
                found = constant(fixed)
                for base, exponent in moving.factors if type(moving) is Mul else [(moving, ONE)]:
                    found = self.product(found, self._power(base, exponent))
            elif type(term) is App:
                found = self._call(term)
            else:
                raise Stuck("cannot tell how {} behaves at an end of the range", term)
            self._memo[term] = found
        return found

    def _taylor(self, small: Series, coefficient: Callable[[int], Term]) -> Series:
        total, raised = constant(coefficient(0)), constant(ONE)
        for degree in range(1, self.order if small.scales else 0):
            raised = self.product(raised, small)
            total += raised.times(coefficient(degree))
        return self._trimmed(total + Series({}, [scale**self.order for scale in small.scales]))

    def _factored(self, term: Term) -> tuple[Scale, Term, Series]:
        """The term as coefficient * scale * (1 + small)."""
        lead = self.leading(self.of(term))
        if lead is None:
            raise Stuck("{} vanishes near an end of the range", term)
        scale, weight, rest = lead
        return scale, weight, rest.times(1 / weight, scale**-1)

    def _power(self, base: Term, exponent: Term) -> Series:
        if base is E_BASE:
            return self._exponential(self.of(exponent))
        if exponent.has(self.span.x):
            if self.span.facts.knows(base > 0):
                return self._exponential(self.of(exponent * log(base)))
            if not self.span.facts.knows(ne(base, 0)):
                raise Stuck("cannot tell whether {} is 0", base)
            self.oscillates = True
            return Series({}, self._exponential(self.of(exponent * log(absolute(base)))).scales)
        count = natural(exponent, 4)
        if count is not None:
            total = self.of(base)
            for _ in range(count - 1):
                total = self.product(total, self.of(base))
            return total
        if natural(exponent) and not self.of(base).terms:
            return Series({}, [error**exponent for error in self.of(base).errors])
        scale, weight, small = self._factored(base)
        unit = self._taylor(small, lambda k: falling(exponent, k) / factorial(k))
        return unit.times(weight**exponent, scale**exponent)

    def _exponential(self, series: Series) -> Series:
        large, level, small = self.parts(series)
        scale = Scale({key.as_key(): weight for key, weight in large.terms.items()})
        if any(growth(error, self.sign) > 0 for error in large.errors):
            raise Coarse("cannot tell how fast an exponent grows at an end of the range")
        if large.errors:
            return Series({}, [scale])
        return self._taylor(small, lambda k: 1 / factorial(k)).times(exp(level), scale)

    def _logarithm(self, argument: Term) -> Series:
        scale, weight, small = self._factored(argument)
        grown = Series({scale_of(key): own for key, own in scale.weights.items()})
        return grown + self._taylor(small, lambda k: as_term((-1) ** (k + 1)) / k if k else log(weight))

    def _in_powers(self, factor: Term, small: Term, coefficient: Callable[[int], Term]) -> Series:
        return self.product(self.of(factor), self._taylor(self.of(small), coefficient))

    def _call(self, call: App) -> Series:
        function, (*fixed, z) = call.function, call.arguments
        if function is log:
            return self._logarithm(z)
        if function is absolute:
            return self.of(z).times(as_term(self.sign(self._factored(z)[1])))
        known = (erf, atan, asin, erfinv, sin, cos, gamma, polygamma, gamma_cdf, beta_cdf, floor)
        if function in (gamma_cdf, beta_cdf) and any(each.has(self.span.x) for each in fixed):
            self.oscillates = True
            return Series({}, [UNIT])
        if function not in known or any(each.has(self.span.x) for each in fixed):
            raise Stuck("cannot tell how {} behaves at an end of the range", call)
        if function is floor:
            self.oscillates = True
            return self._trimmed(self.of(z) + Series({}, [UNIT]))
        way, level, small = self.tendency(self.of(z))
        found = self._at_infinity(call, way) if way else self._at_edge(call, level)
        if found is not None:
            return found
        t = fresh("t")
        slopes = [function(*fixed, t)]
        for _ in range(1, self.order):
            slopes.append(diff(slopes[-1], t))
        return self._taylor(small, lambda k: slopes[k].subs({t: level}) / factorial(k))

    def _at_edge(self, call: App, level: Term) -> Series | None:
        """The expansion at a finite point where the function is not analytic."""
        function, (*fixed, z) = call.function, call.arguments
        if function in (gamma_cdf, beta_cdf) and not self.context.case(level > 0):
            a = fixed[0]
            if function is gamma_cdf:
                return self._in_powers(z**a / gamma(a), -z, lambda k: 1 / (factorial(k) * (a + k)))
            return self._in_powers(
                z**a / beta(*fixed), z, lambda k: rising(1 - fixed[1], k) / (factorial(k) * (a + k))
            )
        if function is beta_cdf and not self.context.case(level < 1):
            return self.of(1 - beta_cdf(fixed[1], fixed[0], 1 - z))
        if function is asin and not self.context.case(level**2 < 1):
            return self.of(level * (PI / 2 - 2 * asin(sqrt((1 - level * z) / 2))))
        if function is gamma and level == ZERO:
            return self.of(gamma(z + 1) / z)
        if function in (gamma, polygamma, erfinv):
            self.context.require(
                level**2 < 1 if function is erfinv else level > 0,
                "a function has a pole at an end of the range",
            )
        return None

    def _at_infinity(self, call: App, way: int) -> Series:
        function, (*fixed, z) = call.function, call.arguments
        if function in (sin, cos):
            self.oscillates = True
            return Series({}, [UNIT])
        if function is atan:
            return self.of(way * PI / 2 - atan(1 / z))
        if function is erf:
            return constant(as_term(way)) + self._in_powers(
                -exp(-(z**2)) / (z * sqrt(PI)), -1 / (2 * z**2), lambda k: as_term(prod(range(1, 2 * k, 2)))
            )
        if function is gamma_cdf:
            a = fixed[0]
            tail = self._in_powers(-(z ** (a - 1)) * exp(-z) / gamma(a), 1 / z, lambda k: falling(a - 1, k))
            return constant(ONE) + tail
        if way < 0 or function not in (gamma, polygamma):
            raise Stuck("cannot tell how {} behaves at an end of the range", call)
        return self._stirling(z, None if function is gamma else natural(fixed[0]))

    def _stirling(self, z: Term, derivative: int | None) -> Series:
        """Of the gamma function, or with `derivative`, of a polygamma function."""
        near = self.of(z)
        linear = W in near.terms and set(near.terms) <= {W, UNIT} and not near.errors
        if derivative is None and self.order == 1 and linear:
            slope, shift = near.terms[W], near.terms.get(UNIT, ZERO) - HALF
            weights: dict[Key, Term] = {W * scale_of(1): slope, W: slope * (log(slope) - 1), 1: shift}
            scale = Scale({key: weight for key, weight in weights.items() if weight != ZERO})
            return Series({scale: sqrt(2 * PI) * slope**shift}, [scale / W])
        t = fresh("t")
        form = (t - HALF) * log(t) - t + log(2 * PI) / 2
        for k in range(2, 2 * self.order, 2):
            form += Num(fmpq.bernoulli(k)) / (k * (k - 1) * t ** (k - 1))
        count = 0 if derivative is None else derivative + 1
        for _ in range(count):
            form = diff(form, t)
        error = self._factored(z)[0] ** (1 - 2 * self.order - count)
        series = self._trimmed(self.of(self.context.facts.expand(form).subs({t: z})) + Series({}, [error]))
        return self._exponential(series) if derivative is None else series


def expansions(span: Span, end: Term, inward: int) -> Iterator[Expansion]:
    """Ever finer ones, for a caller that goes on after `Coarse`."""
    return (Expansion(span, end, inward, order) for order in ORDERS)
