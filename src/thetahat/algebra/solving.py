"""Equations and inequalities in one unknown: where a term is zero, and its sign between those points.

The term is factored, and each factor is solved as a linear or quadratic polynomial in the unknown or in one
invertible function of it. Where the coefficients' signs matter, the case splits.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from math import gcd

from thetahat.algebra.context import Context
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Singular, Stuck
from thetahat.algebra.functions import PI, absolute, atan, cos, erf, erfinv, log, maximum, polygamma, sin
from thetahat.algebra.logic import all_of
from thetahat.algebra.questions import holds, sign_in_case
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    INFINITY,
    NEGATIVE,
    NONZERO,
    NULL,
    ONE,
    POSITIVE,
    ZERO,
    App,
    Mul,
    Num,
    Sym,
    Term,
    add,
    as_term,
    exp,
    fresh,
    has_sign,
    is_call,
    is_infinite,
    mul,
    power,
    powers_of,
    rational,
    small_integer,
    sqrt,
)

SOLVING = theorem(
    "roots_by_factoring",
    "solving the equation",
    """A product is zero only where a factor is. A linear or quadratic factor has the roots of its formula,
    and changes sign at each simple one. A strictly monotone function takes no value twice.""",
)


class NoClosedForm(Stuck):
    """The roots may exist, but no rule writes them down."""


class Line:
    """Where an unknown runs: `conditions` hold of it, and imply that it is between `low` and `high`.

    The context's own facts must not mention the unknown.
    """

    def __init__(
        self,
        x: Sym,
        context: Context,
        conditions: Iterable[Term] = (),
        low: Term = -INFINITY,
        high: Term = INFINITY,
    ) -> None:
        self.x, self.context, self.conditions, self.low, self.high = x, context, tuple(conditions), low, high
        self._cached: tuple[Facts, Facts] | None = None

    @property
    def facts(self) -> Facts:
        outer = self.context.facts
        if self._cached is None or self._cached[0] is not outer:
            self._cached = outer, outer.plus(*self.conditions, varying=() if self.x.integer else (self.x,))
        return self._cached[1]


@dataclass(frozen=True)
class Chart:
    """Off `zeros` and `poles`, a term has the sign of `way` times the product of x - r over `crossings`.

    The points may coincide, and may be off the line. `way` is 0 for a term that is zero throughout.
    """

    way: int
    crossings: tuple[Term, ...] = ()
    zeros: tuple[Term, ...] = ()
    poles: tuple[Term, ...] = ()

    def __mul__(self, other: Chart) -> Chart:
        if not (self.way and other.way):
            return Chart(0)
        return Chart(
            self.way * other.way,
            self.crossings + other.crossings,
            self.zeros + other.zeros,
            self.poles + other.poles,
        )

    def raised(self, count: Num) -> Chart:
        odd = count.integer and int(count) % 2 == 1
        zeros, poles = (self.zeros, self.poles) if count.value > 0 else ((), self.zeros + self.poles)
        return Chart(self.way, self.crossings, zeros, poles) if odd else Chart(self.way**2, (), zeros, poles)


def solve(term: Term, x: Sym, context: Context, conditions: Iterable[Term] = ()) -> list[Term] | None:
    """Every real x at which the term is zero and the conditions hold. None if every such x is a solution.

    The term must exist wherever the conditions hold, and the context's facts must not mention x. Each root is
    checked by substitution. Two of them may be equal at some points of the case.
    """
    line = Line(x, context, conditions)
    found = chart(term, line, exact=True)
    if not found.way:
        return None
    roots = []
    for root in dict.fromkeys(found.zeros):
        try:
            allowed = all(holds(condition.subs({x: root}), context) for condition in line.conditions)
        except Singular:
            raise Stuck("a condition cannot be read at the root {}", root) from None
        if allowed:
            value = term.subs({x: root})
            if not (context.facts.is_zero(value) or context.proves(all_of(value >= 0, value <= 0))):
                raise Stuck("substitution does not confirm the root {}", root)
            roots.append(root)
    context.cite(SOLVING)
    return roots


def chart(term: Term, line: Line, *, exact: bool = False) -> Chart:
    """The sign of a term all along a line on which it exists."""
    return _Charting(line, exact).of(term)


class _Charting:
    """Unless `exact`, a root that may be missing is moved off the line, so that the case need not split."""

    def __init__(self, line: Line, exact: bool) -> None:
        self.line, self.x, self.context, self.exact = line, line.x, line.context, exact

    def of(self, term: Term) -> Chart:
        coefficient, factors = powers_of(self.line.facts.simplify(term))
        found = Chart((coefficient > 0) - (coefficient < 0))
        for base, count in sorted(factors, key=lambda pair: pair[0].has(self.x)):
            if not found.way:
                break
            if type(count) is Num and base.has(self.x):
                found *= self._factor(base).raised(count)
            elif not (base.has(self.x) or count.has(self.x)):
                found *= Chart(sign_in_case(power(base, count), self.context))
            elif not self.line.facts.knows(base > 0):
                if not self.line.facts.knows(count > 0) or not self.line.facts.knows(base >= 0):
                    raise self._stuck(term)
                found *= self.of(base).raised(rational(1, 2))
        return found

    def _stuck(self, term: Term) -> Stuck:
        return NoClosedForm("no rule solves {} = 0 for {}", term, self.x)

    def _factor(self, factor: Term) -> Chart:
        facts = self.line.facts
        kernels, parts = _as_polynomial(factor, self.x, facts)
        # A search for a sign that is not there is slow, so these two shapes go without it.
        if len(kernels) > 1 and all(is_call(kernel, log) for kernel in kernels):
            with suppress(NoClosedForm), self.context.tentatively():
                return self._logarithms(factor, kernels)
        if len(kernels) > 1 and len(factor.leaves) > 1 and any(is_call(each, polygamma) for each in kernels):
            raise self._stuck(factor)
        plainly_linear = kernels == [self.x] and len(parts) == 2 and factor != self.x
        if not (plainly_linear and self.context.facts.sign(parts[1]) in (POSITIVE, NEGATIVE)):
            signs = facts.sign(factor)
            if signs in (POSITIVE, NEGATIVE):
                return Chart(1 if signs == POSITIVE else -1)
        if len(kernels) == 1 and parts:
            return self._polynomial(parts, kernels[0], factor)
        if len(kernels) > 1 and (found := self._two_terms(factor)) is not None:
            return found
        if len(kernels) == 2 and self.x in kernels:
            return self._with_root(factor, kernels[kernels[0] == self.x])
        raise self._stuck(factor)

    def _two_terms(self, factor: Term) -> Chart | None:
        """a u + b v is linear in u/v, if v is positive and that is one power."""
        parts = list(self.line.facts.collect(factor, lambda part: part.has(self.x)).items())
        if len(parts) != 2:
            return None
        for (u, a), (v, b) in (parts, parts[::-1]):
            if len(powers_of(u / v)[1]) == 1 and self.line.facts.evident(v) == POSITIVE:
                return self._polynomial([b, a], u / v, factor)
        return None

    def _polynomial(self, parts: list[Term], kernel: Term, whole: Term) -> Chart:
        step = gcd(*(degree for degree, part in enumerate(parts) if part != ZERO))
        if step > 1:
            parts, kernel = parts[::step], kernel**step
        if len(parts) > 3:
            raise self._stuck(whole)
        while not (way := sign_in_case(parts[-1], self.context)) and len(parts) > 1:
            parts = parts[:-1]
        if len(parts) == 1:
            return Chart(way)
        roots = (
            [self.context.simplify(-parts[0] / parts[1])]
            if len(parts) == 2
            else self._quadratic(parts, way, kernel)
        )
        found = Chart(way)
        for root in roots:
            found *= Chart(-1) if root is INFINITY else self._above(kernel, root)
        return found

    def _quadratic(self, parts: list[Term], way: int, kernel: Term) -> list[Term]:
        """The roots. One that is below the line is left out, and one above it is INFINITY."""
        context, line = self.context, self.line
        c, b, a = (way * part for part in parts)
        gap = b**2 - 4 * a * c

        def at(point: Term) -> Term:
            return (a * point + b) * point + c

        def root(side: int) -> Term:
            context.learn(gap >= 0)
            return context.simplify((side * sqrt(gap) - b) / (2 * a))

        ends = [end for end in (line.low, line.high) if kernel == self.x and not is_infinite(end)]
        # A point where the quadratic is not positive is between its roots.
        for anchor in dict.fromkeys([ZERO, *ends]):
            for side in (1, -1):
                if line.facts.knows(side * (kernel - anchor) > 0) and context.knows(at(anchor) <= 0):
                    found = root(side)
                    beyond = side * (found - anchor)
                    context.learn(beyond > 0 if context.knows(at(anchor) < 0) else beyond >= 0)
                    for end in ends:
                        if context.knows(side * (end - anchor) > 0) and context.knows(at(end) >= 0):
                            short = side * (end - found)
                            context.learn(short > 0 if context.knows(at(end) > 0) else short >= 0)
                    return [found] if side > 0 else [found, INFINITY]
        if not holds(gap >= 0, context):
            return []
        return [root(-1), root(1)]

    def _above(self, kernel: Term, level: Term) -> Chart:
        """The chart of kernel - level."""
        context = self.context
        if kernel == self.x:
            return Chart(1, (level,), (level,))
        if type(kernel) is Mul and len(kernel.factors) == 1:
            base, exponent = kernel.factors[0]
            if not exponent.has(self.x):
                return self._power_above(base, exponent, level)
            if not base.has(self.x) and context.knows(base > 0):
                return self.of(exponent * log(base) - log(level)) if holds(level > 0, context) else Chart(1)
        if type(kernel) is App and len(kernel.arguments) == 1:
            function, inner = kernel.function, kernel.arguments[0]
            if function is log:
                return self.of(inner - exp(level))
            if function is absolute:
                if not holds(level >= 0, context):
                    return Chart(1)
                return self.of(inner - level) * self.of(inner + level)
            if function in (erf, atan):
                bound = ONE if function is erf else PI / 2
                if not holds(level < bound, context):
                    return Chart(-1)
                if not holds(level > -bound, context):
                    return Chart(1)
                return self.of(inner - (erfinv(level) if function is erf else sin(level) / cos(level)))
        raise self._stuck(kernel - level)

    def _power_above(self, base: Term, exponent: Term, level: Term) -> Chart:
        context, facts, count = self.context, self.line.facts, small_integer(exponent)
        way = sign_in_case(exponent, context)
        if not way:
            return self.of(1 - level)
        if facts.knows(base > 0):
            if way > 0 and not self.exact and context.facts.sign(level) & NONZERO == NONZERO:
                return self.of(base - power(maximum(level, 0), 1 / exponent))
            if (self.exact or way < 0 or not context.knows(level >= 0)) and not holds(level > 0, context):
                return Chart(1)
            root = power(level, 1 / exponent)
            for end in (self.line.low, self.line.high) if base == self.x and not self.exact else ():
                if not is_infinite(end) and context.knows(end > 0):
                    context.learn(
                        has_sign(root - end, context.facts.sign(way * (level - power(end, exponent))))
                    )
            return Chart(way) * self.of(base - root)
        if way > 0 and count is not None and count % 2:
            side = 1 if holds(level >= 0, context) else -1
            return self.of(base - side * power(side * level, 1 / exponent))
        if way < 0 or (count is None and exponent.integer and not facts.knows(base >= 0)):
            raise self._stuck(power(base, exponent) - level)
        if not holds(level >= 0, context):
            return Chart(1)
        root = power(level, 1 / exponent)
        return self.of(base - root) * (Chart(1) if count is None else self.of(base + root))

    def _logarithms(self, factor: Term, kernels: list[Term]) -> Chart:
        """c (k log u + m log v + ...) + d has the sign of c (u**k v**m ... - exp(-d/c))."""
        parts = self.line.facts.collect(factor, lambda part: part.has(self.x))
        rest = parts.pop(ONE, ZERO)
        if set(parts) != set(kernels):
            raise self._stuck(factor)
        unit = parts[kernels[0]]
        ratios = [self.context.simplify(parts[kernel] / unit) for kernel in kernels]
        if not all(type(ratio) is Num and ratio.value.height_bits() < 4 for ratio in ratios):
            raise self._stuck(factor)
        way = sign_in_case(unit, self.context)
        if not way:
            return Chart(sign_in_case(rest, self.context))
        common = mul(*(as_term(int(ratio.parts[0].q)) for ratio in ratios))
        powers = [power(k.children[0], common * ratio) for k, ratio in zip(kernels, ratios, strict=True)]
        return Chart(way) * self.of(mul(*powers) - exp(-common * rest / unit))

    def _with_root(self, factor: Term, kernel: Term) -> Chart:
        """A polynomial in x and a root of x is one in that root."""
        base, exponent = powers_of(kernel)[1][0]
        degree = small_integer(1 / exponent, 12) if type(exponent) is Num else None
        if base != self.x or degree is None:
            raise self._stuck(factor)
        u = fresh("u")
        kernels, parts = _as_polynomial(
            factor.subs({self.x: u**degree}), u, self.context.facts.plus(u >= 0, varying=(u,))
        )
        if kernels != [u] or not parts:
            raise self._stuck(factor)
        return self._polynomial(parts, kernel, factor)


def _as_polynomial(term: Term, x: Sym, facts: Facts) -> tuple[list[Term], list[Term]]:
    """The generators that hold x and, if just one does, a positive multiple's coefficients in it."""
    term = facts.prepared(term)
    ring = facts.ring(term)
    top, bottom = ring.fraction(term)
    places = [
        place
        for place, generator in enumerate(ring.generators)
        if generator.has(x) and max(top.degrees()[place], bottom.degrees()[place]) > 0
    ]
    kernels = [ring.generators[place] for place in places]
    if len(places) != 1 or top.degrees()[places[0]] > 60:
        return kernels, []
    if not bottom.is_constant() and facts.sign(ring.term(bottom)) & (NULL | NEGATIVE):
        return kernels, []
    groups: list[list[Term]] = [[] for _ in range(top.degrees()[places[0]] + 1)]
    for degrees, weight in top.terms():
        own = [0 if place == places[0] else degree for place, degree in enumerate(degrees)]
        groups[degrees[places[0]]].append(Num(weight) * ring.monomial(own))
    return kernels, [add(*group) for group in groups]
