"""Expansions of statistics. A sum of n draws is n * mean + sqrt(n) * W, where W is bounded in probability."""

from __future__ import annotations

from dataclasses import dataclass

from thetahat.algebra.asymptotics.expansion import Expansion
from thetahat.algebra.asymptotics.series import FADING, UNIT, Series
from thetahat.algebra.calculus import closed
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.failures import Stuck
from thetahat.algebra.indexed import is_finite_sum, is_total
from thetahat.algebra.logic import all_of, indicator, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    HALF,
    ONE,
    ZERO,
    Add,
    Array,
    Binder,
    Entry,
    Ranked,
    Sym,
    Term,
    fresh,
    is_call,
    is_infinite,
    sqrt,
)
from thetahat.laws.any_law import AnyLaw
from thetahat.laws.discrete import Binomial, NegativeBinomial, Poisson
from thetahat.laws.family import Family
from thetahat.laws.location_scale import Cauchy, Normal
from thetahat.laws.model import Model, model_of
from thetahat.laws.positive import Gamma
from thetahat.laws.written import ByFormula, Finite
from thetahat.theory import shown
from thetahat.theory.bounds import certain_mean
from thetahat.theory.expectation import averaging, expect
from thetahat.theory.moments.draws import draws_in
from thetahat.theory.one_variable import mean_under, quantile_of

LARGE_NUMBERS = theorem(
    "mean_of_iid_tends_to_expectation",
    "the law of large numbers",
    """The average of a function of independent draws from one law tends in probability to its mean, if that is finite.
    If its variance is finite too, the error times √n is asymptotically normal, jointly for several functions.""",
)
CHEBYSHEV = theorem(
    "statistic_is_within_sd_of_mean",
    "Chebyshev's inequality",
    "A statistic differs from its mean by a quantity of the order of its standard deviation, in probability.",
)
QUANTILE = theorem(
    "sample_quantile_tends_to_quantile",
    "a sample quantile tends to the population's",
    """If k = qn + O(1) with 0 < q < 1, and the density is positive and continuous at the q-quantile ξ, the k-th order
    statistic is ξ + (q − Fₙ(ξ))/f(ξ) + o(1/√n) in probability (Bahadur–Ghosh).""",
)
EXTREME = theorem(
    "extreme_tends_to_end_of_support",
    "an extreme tends to the end of the support",
    """An order statistic at a fixed distance from an end tends in probability to that end of the support. For a
    continuous law, n times the chance beyond it has a gamma limit law.""",
)


@dataclass(frozen=True)
class Noise:
    """What is known of the limit law of a symbol that is bounded in probability."""

    # It is asymptotically normal: the centred sum of `function` of `x` over draws of `array`, over √count.
    array: Array | None = None
    x: Sym | None = None
    function: Term = ZERO
    law: Family | None = None
    # Its limit law is continuous.
    spread: bool = False


class StatisticExpansion(Expansion):
    """`inner` is where n is large, and is used for means. With `normal`, every variance must be finite."""

    def __init__(
        self, n: Sym, context: Context, length: int, inner: Context, *, normal: bool = False
    ) -> None:
        super().__init__(n, context, length)
        self.inner, self.normal = averaging(inner), normal
        self.noise: dict[Sym, Noise] = {}

    def moves(self, term: Term) -> bool:
        if self.n in term.leaves:
            return True
        models = [model_of(array, self.inner) for array in term.arrays if array.random]
        if any(self.n in each.leaves for model in models for each in model.law.terms()):
            return True
        return any(
            type(draw) is Ranked and model_of(draw.array, self.inner).size.has(self.n)
            for draw in draws_in(term)
        )

    def _noise(self, noise: Noise) -> Sym:
        name = fresh("W")
        self.noise[name] = noise
        self.do.noise.add(name)
        return name

    def expand(self, term: Term) -> Series:
        if not term.random:
            closed_form = self.inner.simplify(closed(term, self.inner)) if type(term) is Binder else term
            return super().expand(term) if closed_form == term else self(closed_form)
        if is_call(term, shown.ESTIMATE):
            linear, size = term.children[:2]
            if not self._grows(size):
                return self._refuse(term)
            return self.do.add(self(linear), self.do.times(self(1 / sqrt(size)), Series((), FADING)))
        if type(term) is Ranked:
            return self._order_statistic(term, model_of(term.array, self.inner))
        if type(term) is Entry and term.array.random:
            return self._draw(term, model_of(term.array, self.inner))
        if isinstance(term, Binder) and (function := self._function_of_iid(term)):
            return self._sum(term, *function)
        # Terms whose laws differ may cancel, so such a polynomial is taken whole.
        if type(term) is Binder or (type(term) is Add and self._is_uneven_polynomial(term)):
            return self._by_variance(term)
        return super().expand(term)

    def _is_uneven_polynomial(self, term: Term) -> bool:
        sums = [
            part
            for part in term.walk()
            if isinstance(part, Binder) and part.random and part.leaves <= term.leaves
        ]
        return is_total(term) and any(self._function_of_iid(total) is None for total in sums)

    def _function_of_iid(self, total: Binder) -> tuple[Model, Sym, Term] | None:
        draws = draws_in(total)
        if not is_finite_sum(total) or len(draws) != 1 or draws[0] != draws[0].array[total.variable]:
            return None
        model, x = model_of(draws[0].array, self.inner), fresh(integer=draws[0].integer)
        function = total.body.subs({draws[0]: x})
        steady = model.is_iid and not any(
            each.has(self.n) for each in (function, total.low, *model.law.terms())
        )
        return (
            (model, x, function)
            if steady and not function.has(total.variable) and total.high.has(self.n)
            else None
        )

    def _sum(self, total: Binder, model: Model, x: Sym, function: Term) -> Series:
        count, law, do = total.high - total.low + 1, model.law, self.do
        if not self._grows(count):
            return self._refuse(total)
        if isinstance(law, Cauchy) and function == x:
            return self(count * (law["location"] + law["scale"] * self._noise(Noise(spread=True))))
        each = function.subs({x: model.array[total.low]})
        with sufficient("the law of large numbers needs a finite mean"):
            mean = self.inner.simplify(mean_under(law, x, function, self.inner))
            if self.normal:
                mean_under(law, x, function**2, self.inner)
        self.context.cite(LARGE_NUMBERS, shown.PLIM(total / count, self.n), mean)
        if self.normal or certain_mean(each**2, self.inner) is not None:
            whole = self.limit(count / model.size) == ONE
            return self(
                count * mean
                + sqrt(count) * self._noise(Noise(model.array, x, function, law) if whole else Noise())
            )
        return do.times(self(count), Series(do.constant(mean).terms, FADING))

    def _by_variance(self, term: Term, noise: Noise | None = None) -> Series:
        with sufficient("Chebyshev's inequality needs a finite variance"):
            mean = self.inner.simplify(expect(term, self.inner))
            variance = self.inner.simplify(expect(term**2, self.inner) - mean**2)
        self.context.cite(CHEBYSHEV)
        laws = [model_of(array, self.inner).law for array in term.arrays if array.random]
        if noise is None and all(isinstance(law, Normal) for law in laws) and _is_linear(term):
            noise = _standard_normal(draws_in(term)[0].array)
        if noise is None:
            size = self.do.size(self(variance))
            return self.do.add(self(mean), Series((), size and size.to_the(HALF)))
        return self(mean + sqrt(variance) * self._noise(noise))

    def _draw(self, draw: Entry, model: Model) -> Series:
        law = model.law_of(draw)
        if (
            any(index.has(self.n) for index in draw.indices)
            and model.is_iid
            and not any(t.has(self.n) for t in law.terms())
        ):
            return self(self._noise(Noise()))
        if law.discrete and not isinstance(law, Finite):
            for end in law.support():
                mass = None if is_infinite(end) or end.has(self.n) else law.density(end)
                if mass is not None and self.limit(self.inner.simplify(mass)) == ONE:
                    return self(end)
        return self._by_variance(
            draw, _standard_normal(draw.array) if not model.shape and self._is_long_sum(law) else None
        )

    def _is_long_sum(self, law: Family) -> bool:
        """Whether the law is that of a sum of ever more draws from one law, up to scale."""
        if isinstance(law, Poisson | Gamma):
            return self._grows(law["mean"] if isinstance(law, Poisson) else law.shape)
        if isinstance(law, Binomial | NegativeBinomial):
            return not law["p"].has(self.n) and self._grows(
                law["trials"] if isinstance(law, Binomial) else law.r
            )
        return isinstance(law, Normal)

    def _order_statistic(self, term: Ranked, model: Model) -> Series:
        law, size, rank = model.law, model.size, term.rank
        steady = model.is_iid and not any(each.has(self.n) for each in law.terms())
        if not steady or isinstance(law, AnyLaw) or not self._grows(size):
            return self._by_variance(term)
        x = fresh(integer=law.discrete)
        low, high = law.support()
        if isinstance(law, ByFormula) and not self.inner.facts.over(x, low, high).knows(law.density(x) > 0):
            return self._refuse(term)
        if isinstance(law, Finite) and not all(self.context.knows(chance > 0) for _, chance in law.table):
            return self._refuse(term)
        for end, distance, top in ((low, rank, False), (high, size + 1 - rank, True)):
            if not self.inner.simplify(distance).has(self.n):
                return self._extreme_value(term, model, end, top)
        share = self.limit(rank / size)
        excess = self.do.size(self(rank - share * size))
        if (
            law.discrete
            or (excess and self.do.compare(excess, UNIT) > 0)
            or not self.context.case(all_of(share > 0, share < 1))
        ):
            return self._refuse(term)
        point = self.inner.simplify(quantile_of(law, share, self.inner))
        density = law.density(x)
        assert density is not None
        # A kink in the density does no harm, but a jump would.
        if isinstance(law, ByFormula) and not self.context.knows(smoothness(density, x).subs({x: point})):
            return self._refuse(term)
        self.context.cite(QUANTILE, shown.PLIM(term, self.n), point)
        influence = (share - indicator(x <= point)) / self.inner.simplify(density.subs({x: point}))
        step = self(1 / sqrt(size))
        noise = self._noise(Noise(model.array, x, influence, law))
        return self.do.add(self(point), self.do.times(step, Series(((UNIT, noise),), FADING)))

    def _extreme_value(self, term: Ranked, model: Model, end: Term, top: bool) -> Series:
        self.context.cite(EXTREME, *(() if is_infinite(end) else (shown.PLIM(term, self.n), end)))
        if model.law.discrete:
            return self._refuse(term) if is_infinite(end) else self(end)
        gap, level = self._noise(Noise(spread=True)), fresh("u")
        self.context.learn(gap > 0)
        try:
            with self.inner.tentatively():
                inside = self.inner.over(level, ZERO, ONE)
                value = quantile_of(model.law, level, inside).subs(
                    {level: 1 - gap / model.size if top else gap / model.size}
                )
                return self(value)
        except Stuck:
            if is_infinite(end):
                raise
        return Series(self.do.constant(end).terms, FADING)

    def limit_variance(self, value: Term) -> Term:
        """The variance of the normal limit of a linear combination of noise."""
        influences: dict[Array, tuple[Noise, Term]] = {}
        for monomial, weight in self.context.facts.collect(value, self.do.is_noisy).items():
            noise = self.noise.get(monomial)  # type: ignore[call-overload]
            if monomial != ONE:
                if noise is None or noise.array is None:
                    raise Stuck("no rule shows that the limit law is normal")
                first, total = influences.get(noise.array, (noise, ZERO))
                if first is not noise and (first.spread or noise.spread):
                    raise Stuck("no rule gives the covariance of two of these statistics")
                influences[noise.array] = first, total + weight * noise.function.subs({noise.x: first.x})
        variance: Term = ZERO
        for noise, total in influences.values():
            assert noise.law is not None and noise.x is not None
            with sufficient("the central limit theorem needs a finite variance"):
                first_moment, second = (mean_under(noise.law, noise.x, total**k, self.inner) for k in (1, 2))
            variance += second - first_moment**2
        return self.context.simplify(variance)

    def stays_random(self, value: Term) -> bool:
        """Whether a function of noise is shown to have a limit law that is not one point."""
        names = [name for name in value.symbols if name in self.noise]
        if len(names) == 1 and self.noise[names[0]].spread and not value.random:
            moving = ne(self.context.simplify(diff(value, names[0])), 0)
            return self.context.knows(moving) or (not moving.has(names[0]) and self.context.case(moving))
        return self.context.case(self.limit_variance(value) > 0)


def _standard_normal(array: Array) -> Noise:
    x = fresh()
    return Noise(array, x, x, Normal(ZERO, var=ONE), spread=True)


def _is_linear(term: Term) -> bool:
    return type(term) is Binder and len(draws_in(term)) == 1 and not (term.body / draws_in(term)[0]).random
