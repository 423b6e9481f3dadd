"""Enclosures of what an integral or a series holds beyond a point, at given values of the parameters.

The function is expanded as w grows, with a symbol in the place of each remainder. Each such symbol has a ball
that holds it for every w from `start` on, so the expansion is an identity there.
"""

from __future__ import annotations

from flint import arb

from thetahat.algebra.budget import spend
from thetahat.algebra.calculus.expansions import Series, constant
from thetahat.algebra.calculus.scales import UNIT, Key, Scale, W, growth, ranked, scale_of
from thetahat.algebra.calculus.spans import natural
from thetahat.algebra.enclosures import Imprecise, Point, evaluate, signs_of
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import (
    PI,
    absolute,
    atan,
    beta,
    beta_cdf,
    cos,
    erf,
    factorial,
    gamma,
    gamma_cdf,
    log,
    polygamma,
    sin,
)
from thetahat.algebra.terms import (
    E_BASE,
    HALF,
    MINUS_ONE,
    NEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    ZERO,
    Add,
    App,
    Mul,
    Num,
    Sym,
    Term,
    as_term,
    exp,
    fresh,
    sqrt,
)

LEAST_START = 16  # so that three logarithms of w are positive
_WAYS = {POSITIVE: 1, NULL: 0, NEGATIVE: -1}


class Tail:
    def __init__(self, w: Sym, start: int, point: Point) -> None:
        self.w, self.start, self.point = w, arb(start), dict(point)
        self._memo: dict[Term, Series] = {w: Series({W: ONE})}

    def total(self, body: Term) -> arb:
        """The integral from `start` on, or if w is an integer, the sum."""
        return sum((self._ball(c) * self._mass(scale) for scale, c in self._of(body).terms.items()), arb(0))

    def _mass(self, scale: Scale) -> arb:
        pairs = [(key, weight) for key, weight in ranked(scale, self._sign) if self._sign(weight)]
        keys, weights = [key for key, _ in pairs], [self._ball(weight) for _, weight in pairs]
        if keys == [1] and weights[0] < -1:
            first = self.start ** weights[0]
            area = first * self.start / (-weights[0] - 1)
        elif keys == [1, 2] and weights[0] == -1 and weights[1] < -1:
            first = self.start.log() ** weights[1] / self.start
            area = self.start.log() ** (weights[1] + 1) / (-weights[1] - 1)
        else:
            power = (pairs[0][1] - 1) / 2 if keys[:1] == [1] else as_term(-2)
            if not self._ball(power) < -1:
                raise Imprecise("the tail falls too slowly to enclose")
            return self._range(scale / W**power) * self._mass(W**power)
        return area.union(area + first) if self.w.integer else area

    def _ball(self, term: Term) -> arb:
        return arb(evaluate(term, self.point))

    def _sign(self, term: Term) -> int:
        found = _WAYS.get(signs_of(evaluate(term, self.point)))
        if found is None:
            raise Imprecise("two rates of growth are too close to compare")
        return found

    def _within(self, low: arb | int, high: arb | int) -> Sym:
        symbol = fresh("r")
        self.point[symbol] = arb(low).union(arb(high))
        return symbol

    def _least(self, key: Key) -> arb:
        if not isinstance(key, int):
            return 1 / self._range(key**-1).upper()
        if key > 3:
            raise Stuck("too many logarithms to enclose")
        return self.start.log() if key == 1 else self._least(key - 1).log()

    def _range(self, scale: Scale) -> arb:
        """All the values from `start` on of a scale that does not grow."""
        spend(30)
        pairs = [(key, weight) for key, weight in ranked(scale, self._sign) if self._sign(weight)]
        if not pairs:
            return arb(1)
        (top, weight), *rest = pairs
        least, rate = self._least(top), self._ball(weight)
        for key, own in rest:
            if isinstance(top, int) and isinstance(key, int):
                self._least(key)
                share = (least.log() / least if least > 3 else arb(1) / 2).union(0)
            else:
                share = self._range(scale_of(key) / scale_of(top))
            rate += self._ball(own) * share
        if not rate < 0:
            raise Imprecise("the tail has not begun to fall")
        return (least * rate.upper()).max(-(10**6)).exp().union(0)

    def _hull(self, series: Series) -> arb:
        return sum((self._ball(c) * self._range(scale) for scale, c in series.terms.items()), arb(0))

    def _product(self, first: Series, second: Series) -> Series:
        spend(10 * len(first.terms) * len(second.terms))
        return sum((second.times(weight, scale) for scale, weight in first.terms.items()), Series())

    def _parts(self, series: Series) -> tuple[Series, Term, Series]:
        """What grows, what is constant and what vanishes."""
        sides: dict[int, dict[Scale, Term]] = {-1: {}, 0: {}, 1: {}}
        for scale, weight in series.terms.items():
            if not self._ball(weight).is_zero():
                sides[growth(scale, self._sign)][scale] = weight
        return Series(sides[1]), sum(sides[0].values(), ZERO), Series(sides[-1])

    def _relative(self, term: Term) -> tuple[Scale, Series]:
        """The term's largest scale, and the term divided by it."""
        terms = {scale: c for scale, c in self._of(term).terms.items() if not self._ball(c).is_zero()}
        top = next(iter(terms), UNIT)
        for scale in terms:
            top = scale if growth(scale / top, self._sign) > 0 else top
        return top, Series(terms).times(ONE, top**-1)

    def _factored(self, term: Term) -> tuple[Scale, Term, Series, arb]:
        """The term as weight * scale * (1 + small), and a positive ball for 1 + any part of small."""
        top, relative = self._relative(term)
        _, weight, small = self._parts(relative)
        if self._sign(weight) == 0:
            raise Stuck("cannot enclose a tail in which the leading terms cancel")
        small = small.times(1 / weight)
        near = 1 + self._hull(small).union(0)
        if not near > 0:
            raise Imprecise("the leading term does not yet lead")
        return top, weight, small, near

    def _near(self, value: Term, small: Series, slope: arb) -> Series:
        """The mean value theorem."""
        return constant(value) + small.times(self._within(slope, slope))

    def _of(self, term: Term) -> Series:
        if not term.has(self.w):
            return constant(term)
        found = self._memo.get(term)
        if found is None:
            if type(term) is Add:
                found = sum(
                    (self._of(each).times(Num(c)) for each, c in term.terms), constant(Num(term.constant))
                )
            elif type(term) is Mul:
                found = constant(Num(term.coefficient))
                for base, exponent in term.factors:
                    found = self._product(found, self._power(base, exponent))
            elif type(term) is App:
                found = self._call(term)
            else:
                raise Stuck("no enclosure for the tail of {}", term)
            self._memo[term] = found
        return found

    def _power(self, base: Term, exponent: Term) -> Series:
        if exponent.has(self.w):
            if base.has(self.w) and self._sign(self._factored(base)[1]) < 0:
                raise Stuck("no enclosure for the tail of {}", base**exponent)
            if not base.has(self.w) and self._sign(base) < 0:
                return self._power(-base, exponent).times(self._within(-1, 1))
            large, level, small = self._parts(self._of(exponent if base is E_BASE else exponent * log(base)))
            scale = Scale({key.as_key(): weight for key, weight in large.terms.items()})
            return self._near(ONE, small, self._hull(small).union(0).exp()).times(exp(level), scale)
        if not base.has(self.w):
            return constant(base**exponent)
        if count := natural(exponent, 4):
            return (
                self._of(base)
                if count == 1
                else self._product(self._of(base), self._power(base, exponent - 1))
            )
        scale, relative = self._relative(base)
        if natural(exponent) and (ball := self._hull(relative)).contains(0):
            reach = ball.abs_upper() ** natural(exponent)
            return Series({scale**exponent: self._within(-reach, reach)})
        scale, weight, small, near = self._factored(base)
        slope = self._ball(exponent) * near ** self._ball(exponent - 1)
        return self._near(ONE, small, slope).times(weight**exponent, scale**exponent)

    def _call(self, call: App) -> Series:
        function, (*fixed, z) = call.function, call.arguments
        if function is log:
            scale, weight, small, near = self._factored(z)
            grown = Series({scale_of(key): own for key, own in scale.weights.items()})
            return grown + self._near(log(weight), small, 1 / near)
        if function is absolute:
            return self._of(z).times(as_term(self._sign(self._factored(z)[1])))
        known = (erf, atan, sin, cos, gamma, polygamma, gamma_cdf, beta_cdf)
        if function in (gamma_cdf, beta_cdf) and any(each.has(self.w) for each in fixed):
            return constant(self._within(0, 1))
        if function not in known or any(each.has(self.w) for each in fixed):
            raise Stuck("no enclosure for the tail of {}", call)
        large, level, small = self._parts(self._of(z))
        if large.terms:
            return self._of(self._far(call))
        reach = self._hull(small).union(0)
        if function in (gamma_cdf, beta_cdf) and self._sign(level) == 0:
            a, near = fixed[0], self._within(reach, reach)
            rest = (
                exp(-near) / gamma(a)
                if function is gamma_cdf
                else (1 - near) ** (fixed[1] - 1) / beta(*fixed)
            )
            return self._of(z**a * rest / a)
        if function is beta_cdf and self._sign(level - 1) == 0:
            return self._of(1 - beta_cdf(fixed[1], fixed[0], 1 - z))
        slope = function.slope(len(fixed), *fixed, level + self._within(reach, reach))
        assert slope is not None
        return self._near(function(*fixed, level), small, self._ball(slope))

    def _far(self, call: App) -> Term:
        """An identity for a large argument, whose remainder has a classical bound."""
        function, (*fixed, z) = call.function, call.arguments
        if function in (sin, cos):
            return self._within(-1, 1)
        way, part = self._sign(self._factored(z)[1]), self._within(0, 1)
        if function is erf:
            return way - (1 - part / (2 * z**2)) * exp(-(z**2)) / (z * sqrt(PI))
        if function is atan:
            return way * PI / 2 - part / z
        if way > 0 and function is gamma:
            return sqrt(2 * PI) * exp((z - HALF) * log(z) - z + part / (12 * z))
        if way > 0 and function is polygamma:
            m = fixed[0]
            lead = -log(z) if m == ZERO else factorial(m - 1) / z**m
            return MINUS_ONE ** (m + 1) * (lead + part * factorial(m) / z ** (m + 1))
        if way > 0 and function is gamma_cdf:
            if not self._hull(self._of((fixed[0] - 1) / z)) < arb(1) / 2:
                raise Imprecise("the tail has not begun to fall")
            return 1 - 2 * part * z ** (fixed[0] - 1) * exp(-z) / gamma(fixed[0])
        raise Stuck("no enclosure for the tail of {}", call)
