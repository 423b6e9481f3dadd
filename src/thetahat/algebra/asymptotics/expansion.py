"""The expansion of a term, its limit, and the truth of a condition for all large n."""

from __future__ import annotations

from collections.abc import Callable
from math import factorial
from typing import TypeVar

from flint import fmpq

from thetahat.algebra.asymptotics.series import UNIT, Arithmetic, Scale, Series, TooCoarse
from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import (
    PI,
    absolute,
    atan,
    beta_cdf,
    binomial,
    cos,
    erf,
    erfinv,
    floor,
    gamma,
    gamma_cdf,
    log,
    maximum,
    minimum,
    normal_cdf,
    polygamma,
    sin,
)
from thetahat.algebra.logic import all_of, any_of, choice, indicator
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    E_BASE,
    HALF,
    INFINITY,
    MINUS_ONE,
    NEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    TRUE,
    ZERO,
    Add,
    App,
    Mul,
    Num,
    Opaque,
    Sign,
    Sym,
    Term,
    Truth,
    as_term,
    fresh,
    is_call,
    small_integer,
    sqrt,
)

T = TypeVar("T")
E = TypeVar("E", bound="Expansion")
LENGTHS = (2, 4, 7, 11)
EXPANSION = theorem(
    "limit_by_expansion",
    "expanding for large values",
    """Sums, products, powers and smooth functions of asymptotic expansions have the expansions that
    Taylor's theorem gives, and gamma functions those of Stirling's series, each with the order of its
    remainder. A limit is read off only where the remainder tends to 0, and a leading coefficient is used
    only where it is not 0.""",
)


class Expansion:
    """`context` decides conditions on the other symbols. It must hold no facts that need n to be small."""

    def __init__(self, n: Sym, context: Context, length: int) -> None:
        self.n, self.context = n, context
        self.do = Arithmetic(n, context, length, self.eventual_sign)
        self._memo: dict[Term, Series] = {n: Series(((Scale(power=ONE), ONE),))}

    def moves(self, term: Term) -> bool:
        return self.n in term.leaves

    def __call__(self, term: Term) -> Series:
        if not self.moves(term):
            return self.do.constant(term)
        if term not in self._memo:
            self._memo[term] = self.expand(term)
        return self._memo[term]

    def expand(self, term: Term) -> Series:
        do = self.do
        if type(term) is Add:
            return do.add(
                do.constant(Num(term.constant)),
                *(do.scaled(self(part), Num(weight)) for part, weight in term.terms),
            )
        if type(term) is Mul:
            return self._product(term)
        if type(term) is App:
            return self._call(term)
        if type(term) is Opaque:
            return self._between_bounds(term)
        raise Stuck("no rule gives the behaviour of {} for large {}", term, self.n)

    def eventual_sign(self, term: Term) -> int:
        series = self.do.trimmed(self(self.context.simplify(term)))
        return self.do.sign(series.terms[0][1]) if series.terms else NULL

    def eventually(self, condition: Term) -> bool:
        if type(condition) is Truth:
            return condition is TRUE
        if type(condition) is Sign:
            if condition.signs in (NULL, NEGATIVE | POSITIVE):
                return bool(self.do.trimmed(self(self.context.simplify(condition.term))).terms) == (
                    condition.signs != NULL
                )
            return bool(self.eventual_sign(condition.term) & condition.signs)
        if is_call(condition, all_of) or is_call(condition, any_of):
            return (all if is_call(condition, all_of) else any)(map(self.eventually, condition.children))
        raise Stuck("cannot tell whether {} for large {}", condition, self.n)

    def limit(self, term: Term) -> Term:
        """The limit, which may be infinite, and may hold noise."""
        series = self(term)
        large, constant, small = self.do.parts(series)
        large = self.do.trimmed(large)
        if large.terms:
            return INFINITY if self.do.sign(large.terms[0][1]) == POSITIVE else -INFINITY
        if not self.do.vanishes(small):
            raise TooCoarse("no rule gives the limit of {}", term)
        return self.context.simplify(constant)

    def _product(self, term: Mul) -> Series:
        do, found = self.do, self.do.constant(Num(term.coefficient))
        # Exponents and log-gammas are added up first, so that their large parts cancel exactly.
        exponent_parts = []
        for base, exponent in term.factors:
            if is_call(base, gamma) and self.moves(base) and self._grows(base.children[0]):
                exponent_parts.append(do.times(self(exponent), self._log_gamma(base.children[0])))
            elif not self.moves(exponent):
                found = do.times(found, do.power(self(base), exponent) if exponent != ONE else self(base))
            elif base is E_BASE:
                exponent_parts.append(self(exponent))
            elif (sign := self.eventual_sign(base)) == NULL:
                return Series() if self.eventual_sign(exponent) == POSITIVE else self._refuse(term)
            else:
                exponent_parts.append(
                    do.times(self(exponent), do.log(self(base if sign == POSITIVE else -base), self))
                )
                found = found if sign == POSITIVE else do.times(found, Series((), UNIT))
        return do.times(found, do.exp(do.add(*exponent_parts))) if exponent_parts else found

    def _refuse(self, term: Term) -> Series:
        raise Stuck("no rule gives the behaviour of {} for large {}", term, self.n)

    def _grows(self, term: Term) -> bool:
        return self.limit(term) is INFINITY

    def _log_gamma(self, z: Term, derivative: int = 0) -> Series:
        """Stirling's series, or a derivative of it. The first term left out bounds the remainder."""
        x, count = fresh(), self.do.length // 2 + 1
        head = (x - HALF) * log(x) - x + log(2 * PI) / 2
        for k in range(1, count + 1):
            head += Num(fmpq.bernoulli(2 * k) / (2 * k * (2 * k - 1))) * x ** (1 - 2 * k)
        for _ in range(derivative):
            head = diff(head, x)
        error = self.do.factored(self(z))[0].to_the(as_term(-1 - 2 * count - derivative))
        return self.do.add(self(head.subs({x: z})), Series((), error))

    def _call(self, call: App) -> Series:
        function, arguments, do = call.function, call.arguments, self.do
        x = arguments[-1]
        if function is indicator:
            return do.constant(ONE if self.eventually(x) else ZERO)
        if function is choice:
            return self(arguments[1 if self.eventually(arguments[0]) else 2])
        if function is absolute:
            return self._magnitude(self(x))
        if function in (maximum, minimum):
            return self._extreme(call)
        if function is floor:
            return do.add(self(x), Series((), UNIT))
        if function is log:
            return (
                self._log_gamma(x.children[0])
                if is_call(x, gamma) and self._grows(x.children[0])
                else do.log(self(x), self)
            )
        if function is binomial:
            top = arguments[0]
            if self.eventually(all_of(x > -1, top - x > -1, top > -1)):
                return self(gamma(top + 1) / (gamma(x + 1) * gamma(top - x + 1)))
        if function in (gamma_cdf, beta_cdf) and any(map(self.moves, arguments[:-1])):
            return self._concentrating(call)
        if any(map(self.moves, arguments[:-1])):
            return self._refuse(call)
        end = self.limit(x)
        if function is erfinv and end in (ONE, MINUS_ONE):
            # The error is about log(depth)/sqrt(depth).
            depth = -log(1 - end * x)
            return do.add(self(end * sqrt(depth)), Series((), do.size(self(1 / sqrt(sqrt(depth))))))
        return (
            self._at_infinity(call, end is INFINITY)
            if end in (INFINITY, -INFINITY)
            else self._near(call, end)
        )

    def _magnitude(self, series: Series) -> Series:
        do = self.do
        for place, (scale, lead) in enumerate(series.terms):
            rest = Series(series.terms[place + 1 :], series.error)
            if do.is_noisy(lead):
                return Series(((scale, absolute(lead)),), do.size(rest))
            if (sign := do.sign(self.context.simplify(lead))) != NULL:
                whole = Series(series.terms[place:], series.error)
                return whole if sign == POSITIVE else do.scaled(whole, MINUS_ONE)
        return Series((), series.error)

    def _extreme(self, call: App) -> Series:
        first, rest = call.arguments[0], call.function(*call.arguments[1:])
        gap = self(first - rest)
        if not gap.terms or self.do.is_noisy(gap.terms[0][1]):
            # max(a, b) is (a + b + |a - b|)/2.
            excess = self.do.scaled(self._magnitude(gap), HALF if call.function is maximum else -HALF)
            return self.do.add(self(first), self.do.scaled(gap, -HALF), excess)
        return self(
            first if (self.eventual_sign(first - rest) == POSITIVE) == (call.function is maximum) else rest
        )

    def _near(self, call: App, centre: Term) -> Series:
        x = fresh()
        function = call.function(*call.arguments[:-1], x)
        inside = (
            centre > 0 if call.function in (gamma, polygamma) else smoothness(function, x).subs({x: centre})
        )
        if call.function.name in ("erfinv", "zeta") or not self.do.holds(inside):
            if call.function is gamma and centre == ZERO:
                return self(gamma(call.arguments[0] + 1) / call.arguments[0])
            if call.function.name != "erfinv" or not self.do.holds(centre**2 < 1):
                return self._refuse(call)
        slopes = [function]
        for _ in range(self.do.length):
            slopes.append(diff(slopes[-1], x))
        step = self.do.add(self(call.arguments[-1]), self.do.constant(-centre))
        step = self.do.parts(step)[2]
        return self.do.taylor(lambda order: slopes[order].subs({x: centre}) / factorial(order), step)

    def _at_infinity(self, call: App, upward: bool) -> Series:
        function, x, do = call.function, call.arguments[-1], self.do
        way = ONE if upward else MINUS_ONE
        if function in (sin, cos):
            return Series((), UNIT)
        if function is atan:
            return self(way * PI / 2 - atan(1 / x))
        if function is erf:
            return do.add(do.constant(way), Series((), do.size(self(E_BASE ** (-(x**2))))))
        if function is gamma_cdf and upward:
            return do.add(do.constant(ONE), Series((), do.size(self(E_BASE ** (-x / 2)))))
        if function is gamma and upward:
            return do.exp(self._log_gamma(x))
        if function is polygamma and upward and (order := small_integer(call.arguments[0])) is not None:
            return self._log_gamma(x, order + 1)
        return self._refuse(call)

    def _concentrating(self, call: App) -> Series:
        """A gamma or beta distribution function whose shape moves: by Chebyshev, or by Berry–Esseen."""
        a, x = call.arguments[0], call.arguments[-1]
        mean, variance = a, a
        if call.function is beta_cdf:
            total = a + call.arguments[1]
            mean, variance = a / total, a * (total - a) / (total**2 * (total + 1))
        z = self.context.simplify((x - mean) / sqrt(variance))
        end = self.limit(z)
        if end in (INFINITY, -INFINITY):
            return self.do.add(
                self.do.constant(ONE if end is INFINITY else ZERO), Series((), self.do.size(self(z**-2)))
            )
        if not all(map(self._grows, call.arguments[:-1])):
            return self._refuse(call)
        errors = [Series((), self.do.size(self(1 / sqrt(shape)))) for shape in call.arguments[:-1]]
        return self.do.add(self(normal_cdf(z)), *errors)

    def _between_bounds(self, mean: Opaque) -> Series:
        """A squeeze, by the pair of bounds that are closest in the end."""
        found: Series | None = None
        for low, above in mean.bounds:
            for high, below in mean.bounds:
                if not above & NEGATIVE and not below & POSITIVE:
                    size = self.do.size(self(self.context.simplify(high - low)))
                    if (
                        found is None
                        or size is None
                        or (found.error and self.do.compare(size, found.error) < 0)
                    ):
                        found = self.do.add(self(low), Series((), size))
        return found or self._refuse(mean)


def refined(make: Callable[[int], E], ask: Callable[[E], T]) -> T:
    """The answer from the shortest expansion that gives one."""
    for length in LENGTHS[:-1]:
        try:
            return ask(make(length))
        except TooCoarse:
            continue
    return ask(make(LENGTHS[-1]))
