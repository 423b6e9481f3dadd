"""Inverting a function of one variable, on each stretch where it is strictly monotone."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from flint import fmpq

from thetahat.algebra.budget import spend
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import PI, absolute, asin, atan, cos, erf, erfinv, log, maximum, minimum, sin
from thetahat.algebra.logic import ne
from thetahat.algebra.terms import (
    E_BASE,
    HALF,
    INFINITY,
    ONE,
    ZERO,
    Add,
    App,
    Mul,
    Num,
    Sign,
    Sym,
    Term,
    add,
    exp,
    fresh,
    is_call,
    is_infinite,
    mul,
    power,
    powers_of,
    small_integer,
    summands,
)

Map = Callable[[Term], Term]
MOST_LAYERS = 12


@dataclass(frozen=True)
class Branch:
    """On one stretch the function takes each value between `low` and `high` once, at `inverse(value)`."""

    low: Term
    high: Term
    inverse: Map
    rising: bool = True

    def then(self, at_low: Term, at_high: Term, inverse: Map, rising: bool = True) -> Branch:
        """Followed by a strictly monotone map, which has these limits at the ends."""
        low, high = (at_low, at_high) if rising else (at_high, at_low)
        return Branch(low, high, lambda y: self.inverse(inverse(y)), self.rising == rising)

    def negated(self) -> Branch:
        return self.then(-self.low, -self.high, lambda y: -y, rising=False)


def branches(body: Term, x: Sym, low: Term, high: Term, context: Context) -> list[Branch]:
    """Together they cover the range but for finitely many points. Stuck if the function is flat somewhere."""
    return _Inverter(x, context).on(body, low, high, MOST_LAYERS)


class _Inverter:
    def __init__(self, x: Sym, context: Context) -> None:
        self.x, self.context = x, context

    def on(self, body: Term, low: Term, high: Term, fuel: int) -> list[Branch]:
        spend(50)
        x, context = self.x, self.context
        if body == x:
            return [Branch(low, high, lambda y: y)]
        if fuel and body.has(x):
            found = self._peeled(body, lambda inner: self.on(inner, low, high, fuel - 1))
            if found is not None:
                return found
            facts = context.facts.over(x, low, high)
            simple = facts.simplify(body)
            if simple == x:
                return self.on(x, low, high, fuel)
            if simple != body and (
                found := self._peeled(simple, lambda part: self.on(part, low, high, fuel - 1))
            ):
                return found
            for kink in self._kinks(simple):
                if context.case(kink > low) and context.case(kink < high):
                    ranges = (low, kink), (kink, high)
                    return [each for ends in ranges for each in self.on(simple, *ends, fuel - 1)]
            for spelling in self._spellings(simple, low, high):
                return self.on(spelling, low, high, fuel - 1)
        raise Stuck("no rule inverts this function of a draw")

    def _peeled(self, body: Term, invert: Callable[[Term], list[Branch]]) -> list[Branch] | None:
        """If the outermost operation has just one argument that varies."""
        x = self.x
        if type(body) is Add:
            moving = [part for part in summands(body) if part.has(x)]
            return self._affine(invert(moving[0]), body - moving[0], ONE) if len(moving) == 1 else None
        if type(body) is Mul:
            pairs = [pair for pair in body.factors if pair[0].has(x) or pair[1].has(x)]
            if len(pairs) != 1:
                return None
            base, exponent = pairs[0]
            if power(base, exponent) != body:
                return self._affine(invert(power(base, exponent)), ZERO, body / power(base, exponent))
            if not exponent.has(x):
                return [each for branch in invert(base) for each in self._power(branch, exponent)]
            if base.has(x) or not self.context.knows(base > 0):
                return None
            inner = self._affine(invert(exponent), ZERO, ONE if base is E_BASE else log(base))
            return [self._through(branch, exp, log, ZERO, INFINITY) for branch in inner]
        if type(body) is not App or len(body.arguments) != 1:
            return None
        if body.function in (sin, cos):
            angle = body.arguments[0] + (PI / 2 if body.function is cos else ZERO)
            return [part for branch in invert(angle) for part in self._sine(branch)]
        inner = invert(body.arguments[0]) if body.function in (absolute, log, atan, erf) else []
        if body.function is absolute:
            return [part for branch in inner for part, _ in self._magnitudes(branch)]
        if body.function is log:
            return [self._logarithm(branch) for branch in inner]
        if body.function is atan:
            return [self._through(each, atan, lambda y: sin(y) / cos(y), -PI / 2, PI / 2) for each in inner]
        return [self._through(each, erf, erfinv, -ONE, ONE) for each in inner] or None

    def _through(self, branch: Branch, function: Map, inverse: Map, least: Term, most: Term) -> Branch:
        low = least if is_infinite(branch.low) else self.context.simplify(function(branch.low))
        high = most if is_infinite(branch.high) else self.context.simplify(function(branch.high))
        return branch.then(low, high, inverse)

    def _sine(self, branch: Branch) -> Iterator[Branch]:
        """One branch between each two turning points."""
        ends = [
            self.context.simplify(end / PI + HALF)
            for end in (branch.low, branch.high)
            if not is_infinite(end)
        ]
        turns = [end.value for end in ends if isinstance(end, Num)]
        if len(turns) < 2 or turns[1] - turns[0] > MOST_LAYERS:
            raise Stuck("no rule inverts a sine along this range")
        for count in range(int(turns[0].floor()), int(turns[1].ceil())):
            low, high = (
                PI * (Num(end) - HALF) for end in (max(turns[0], fmpq(count)), min(turns[1], fmpq(count + 1)))
            )
            yield Branch(low, high, branch.inverse, branch.rising).then(
                sin(low), sin(high), partial(_arcsine, count), count % 2 == 0
            )

    def _logarithm(self, branch: Branch) -> Branch:
        low = branch.low if self.context.case(branch.low > 0) else -INFINITY
        return self._through(
            Branch(low, branch.high, branch.inverse, branch.rising), log, exp, -INFINITY, INFINITY
        )

    def _affine(self, inner: list[Branch], shift: Term, scale: Term) -> list[Branch]:
        if not self.context.case(ne(scale, 0)):
            raise Stuck("the statistic may be constant")
        if not self.context.case(scale > 0):
            inner, scale = [branch.negated() for branch in inner], -scale
        return [
            self._through(
                branch, lambda u: shift + scale * u, lambda y: (y - shift) / scale, -INFINITY, INFINITY
            )
            for branch in inner
        ]

    def _magnitudes(self, branch: Branch) -> list[tuple[Branch, bool]]:
        """The branches of the absolute value, each with whether it came from negative values."""
        if self.context.case(branch.low >= 0):
            return [(branch, False)]
        if self.context.case(branch.high <= 0):
            return [(branch.negated(), True)]
        below, above = (
            Branch(*ends, branch.inverse, branch.rising) for ends in ((branch.low, ZERO), (ZERO, branch.high))
        )
        return [(below.negated(), True), (above, False)]

    def _power(self, branch: Branch, exponent: Term) -> Iterator[Branch]:
        context = self.context
        if not context.case(ne(exponent, 0)):
            raise Stuck("the statistic may be constant")
        rising = context.case(exponent > 0)
        for part, negative in self._magnitudes(branch):
            at_zero, at_infinity = (ZERO, INFINITY) if rising else (INFINITY, ZERO)
            first = context.simplify(power(part.low, exponent)) if context.case(part.low > 0) else at_zero
            last = at_infinity if is_infinite(part.high) else context.simplify(power(part.high, exponent))
            raised = part.then(first, last, lambda y: power(y, 1 / exponent), rising)
            count = small_integer(exponent)
            if negative and count is None:
                raise Stuck("the sign of a power of a negative number is not known")
            yield raised.negated() if negative and (count or 0) % 2 else raised

    def _kinks(self, body: Term) -> Iterator[Term]:
        """Points where the formula may change, or a factor its sign."""
        for part in body.walk():
            edges: list[Term] = []
            if type(part) is Sign or is_call(part, absolute):
                edges = [part.children[0]]
            elif is_call(part, maximum) or is_call(part, minimum):
                edges = [part.children[0] - part.children[1]]
            elif part is body and any(not count.integer for _, count in powers_of(body)[1]):
                edges = [base for base, _ in powers_of(body)[1]]
            for edge in edges:
                line = self.context.facts.coefficients(edge, self.x)
                if line and len(line) == 2 and self.context.case(ne(line[1], 0)):
                    yield self.context.simplify(-line[0] / line[1])

    def _spellings(self, body: Term, low: Term, high: Term) -> Iterator[Term]:
        """Forms of the function that come closer to holding the variable once."""
        x, facts = self.x, self.context.facts.over(self.x, low, high)
        parts = facts.collect(body, lambda part: part.has(x))
        moving = {monomial: weight for monomial, weight in parts.items() if monomial.has(x)}
        if len(moving) > 1 and all(is_call(monomial, log) for monomial in moving):
            unit = next(iter(moving.values()))
            product = mul(
                *(power(each.children[0], facts.simplify(weight / unit)) for each, weight in moving.items())
            )
            yield parts.get(ONE, ZERO) + unit * log(product)
        ring = facts.ring(body)
        inside = [generator for generator in ring.generators if generator.has(x)]
        if len(inside) == 1:
            yield from self._rational(body, inside[0], low, high)
        pairs = [pair for pair in powers_of(body)[1] if pair[0].has(x)]
        signs = [
            1 if facts.knows(base > 0) else -1 if facts.knows(base < 0) and count.integer else 0
            for base, count in pairs
        ]
        if len(pairs) > 1 and all(signs) and not any(count.has(x) for _, count in pairs):
            ratios = [facts.simplify(count / pairs[0][1]) for _, count in pairs]
            if all(type(ratio) is Num for ratio in ratios):
                common = fmpq(0)
                for ratio in ratios:
                    common = common.gcd(ratio.parts[0])
                root = pairs[0][1] * Num(common)
                inner = mul(
                    *(
                        power(way * base, ratio / Num(common))
                        for (base, _), way, ratio in zip(pairs, signs, ratios, strict=True)
                    )
                )
                rest = facts.simplify(body / power(inner, root))
                if root != ONE and not rest.has(x):
                    for spelling in self._spellings(facts.simplify(inner), low, high):
                        yield rest * power(spelling, root)

    def _rational(self, body: Term, generator: Term, low: Term, high: Term) -> Iterator[Term]:
        """A ratio of two linear functions, or a quadratic, in a power of the generator."""
        facts, u = self.context.facts.over(self.x, low, high), fresh("u")
        ring = facts.ring(body)
        place = ring.generators.index(generator)
        sides = []
        for poly in ring.fraction(body):
            rows: dict[int, Term] = {}
            for degrees, weight in poly.terms():
                rest = ring.monomial([0 if k == place else degree for k, degree in enumerate(degrees)])
                rows[int(degrees[place])] = rows.get(int(degrees[place]), ZERO) + rest * Num(weight)
            sides.append(rows)
        step = min(degree for rows in sides for degree in rows if degree)
        if any(degree % step for rows in sides for degree in rows):
            return
        top, bottom = ([rows.get(k, ZERO) for k in range(0, max(rows) + 1, step)] for rows in sides)
        if len(bottom) == 2 and len(top) <= 2 and self.context.case(ne(bottom[1], 0)):
            limit = add(*top[1:]) / bottom[1]
            form = limit + facts.simplify(top[0] - limit * bottom[0]) / (bottom[0] + bottom[1] * u)
        elif len(bottom) == 1 and len(top) == 3 and self.context.case(ne(top[2], 0)):
            centre = facts.simplify(top[1] / (2 * top[2]))
            form = top[2] / bottom[0] * (u + centre) ** 2 + facts.simplify(
                (top[0] - top[2] * centre**2) / bottom[0]
            )
        else:
            return
        yield form.subs({u: generator**step})


def _arcsine(half_turns: int, y: Term) -> Term:
    return half_turns * PI + asin(y) * (-1 if half_turns % 2 else 1)
