"""Expansions of statistics. A sum of n draws is n * mean + sqrt(n) * W, where W is bounded in probability."""

from __future__ import annotations

from thetahat.algebra.asymptotics.expansion import Expansion
from thetahat.algebra.asymptotics.series import FADING, UNIT, Series
from thetahat.algebra.calculus import closed
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.derivative import diff
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import absolute, maximum, minimum
from thetahat.algebra.indexed import is_finite_sum, is_total
from thetahat.algebra.logic import all_of, indicator, ne
from thetahat.algebra.questions import is_continuous_at
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    HALF,
    ONE,
    ZERO,
    Add,
    Binder,
    Entry,
    Ranked,
    Sym,
    Term,
    fresh,
    is_call,
    is_infinite,
    sqrt,
    sum_over,
)
from thetahat.laws import Beta, FisherF, StudentT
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
from thetahat.theory.limits.noise import Centred, Lone, Noise, Noises, Summand
from thetahat.theory.limits.sums import (
    Deviations,
    deviations_in,
    is_steady,
    is_weighted_by_power,
    projection,
    summand_of,
    under_one_sum,
)
from thetahat.theory.moments.draws import draws_in
from thetahat.theory.one_variable import quantile_of
from thetahat.theory.optimality.lines import quietly

LARGE_NUMBERS = theorem(
    "mean_of_iid_tends_to_expectation",
    "the law of large numbers",
    """The average of a function of independent draws from one law tends in probability to its mean, if that
    is finite. If its variance is finite too, the error times √n is asymptotically normal, jointly for
    several functions. The same holds of a function of a few neighbouring draws (Hoeffding–Robbins).""",
)
LINDEBERG = theorem(
    "sum_is_asymptotically_normal",
    "the central limit theorem for terms whose laws differ",
    """Sums of terms that are independent once they are a few places apart, centred and scaled by the root
    of their total variance, are jointly asymptotically normal under Lindeberg's condition. It holds if the
    total of the fourth central moments is small beside the square of that variance, or if the terms are a
    power of the index times variables of one law with a finite variance.""",
)
PAIRS = theorem(
    "sum_over_pairs_is_near_projection",
    "the projection of a sum over pairs",
    """A sum over pairs of independent draws, of a function with a finite variance, differs from its
    projection on sums of single draws by a quantity of the order of the number of draws (Hoeffding,
    Hájek).""",
)
DEVIATIONS = theorem(
    "deviations_about_estimate",
    "the estimated centre may be replaced by its limit",
    """If T tends to θ in probability, the average of |X − T| is that of |X − θ| plus O(T − θ). For a
    continuous law that difference is (2F(θ) − 1)(T − θ) + o(T − θ).""",
)
TRIMMING = theorem(
    "trimmed_sum_is_near_winsorised",
    "a trimmed sum behaves as the sum of the draws clipped at the two quantiles",
    """Leave out the j least and the k greatest draws, where each of j and k is fixed or a fixed share of n,
    to within O(1). Under the hypotheses for the sample quantiles, the sum of the rest is that of all the
    draws clipped at those quantiles, less j and k times the quantiles, plus o(√n) (Stigler). An end with a
    fixed number needs a finite variance.""",
)
CHEBYSHEV = theorem(
    "statistic_is_within_sd_of_mean",
    "Chebyshev's inequality",
    "A statistic differs from its mean by a quantity of the order of its standard deviation, in probability.",
)
QUANTILE = theorem(
    "sample_quantile_tends_to_quantile",
    "a sample quantile tends to the population's",
    """If k = qn + O(1) with 0 < q < 1, and the density is positive and continuous at the q-quantile ξ, the
    k-th order statistic is ξ + (q − Fₙ(ξ))/f(ξ) + o(1/√n) in probability (Bahadur–Ghosh).""",
)
EXTREME = theorem(
    "extreme_tends_to_end_of_support",
    "an extreme tends to the end of the support",
    """An order statistic at a fixed distance from an end tends in probability to that end of the support.
    For a continuous law, n times the chance beyond it has a gamma limit law.""",
)


class StatisticExpansion(Expansion):
    """`inner` is where n is large, and is used for means. With `normal`, every variance must be finite."""

    def __init__(
        self, n: Sym, context: Context, length: int, inner: Context, *, normal: bool = False
    ) -> None:
        super().__init__(n, context, length)
        self.inner, self.normal = averaging(inner), normal
        self.noise = Noises(self, self.inner)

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
        if isinstance(term, Binder):
            return self._sum(term)
        # Terms whose laws differ may cancel, so such a polynomial is taken whole.
        if type(term) is Add and self._is_uneven_polynomial(term):
            if not self.normal:
                return self._by_variance(term)
            whole = under_one_sum(term, self.n, self.inner)
            if whole is not None and whole != term:
                return super().expand(whole) if type(whole) is Add else self(whole)
        return super().expand(term)

    def _is_uneven_polynomial(self, term: Term) -> bool:
        if not is_total(term):
            return False
        sums = (p for p in term.walk() if isinstance(p, Binder) and p.random and p.leaves <= term.leaves)
        return any(
            (found := summand_of(total, self.n, self.inner)) is None or not found.steady for total in sums
        )

    def _sum(self, total: Binder) -> Series:
        summand = summand_of(total, self.n, self.inner)
        if summand is not None and summand.steady:
            return self._of_one_law(total, summand) if self._grows(summand.count) else self._refuse(total)
        if (deviations := deviations_in(total, self.n, self.inner)) is not None:
            return self._about_estimate(total, deviations)
        return self.inner.first(
            lambda: self._by_lindeberg(summand) if summand and self.normal else None,
            lambda: None if summand else self._of_pairs(total),
            lambda: self._trimmed(total),
            lambda: self._by_variance(total),
        )

    def _of_one_law(self, total: Binder, summand: Summand) -> Series:
        count, body, inner = summand.count, summand.body, self.inner
        if isinstance(body, Entry) and isinstance(law := model_of(body.array, inner).law, Cauchy):
            noise = self._noise(Lone(Cauchy(ZERO, ONE), body.array))
            return self(count * (law["location"] + law["scale"] * noise))
        mean = summand.mean(body, inner, "the law of large numbers needs a finite mean")
        self.context.cite(LARGE_NUMBERS, shown.PLIM(total / count, self.n), mean)
        if self.normal:
            summand.mean(body**2, inner, "the central limit theorem needs a finite variance")
        elif certain_mean(body.subs({summand.index: summand.low}) ** 2, inner) is None:
            return self.do.times(self(count), Series(self.do.constant(mean).terms, FADING))
        return self(count * mean + sqrt(count) * self._noise(Centred(summand, sqrt(count))))

    def _by_lindeberg(self, summand: Summand) -> Series | None:
        inner, why = self.inner, "the central limit theorem needs finite moments"
        mean = summand.mean(summand.body, inner, why)

        def moment(order: int) -> Term:
            return summand.total(summand.mean((summand.body - mean) ** order, inner, why), inner)

        if not self._grows(summand.count):
            return None
        variance = moment(2)
        if not is_weighted_by_power(summand, self.n, inner) and self.limit(moment(4) / variance**2) != ZERO:
            return None
        self.context.cite(LINDEBERG)
        return self(
            summand.total(mean, inner) + sqrt(variance) * self._noise(Centred(summand, sqrt(variance)))
        )

    def _trimmed(self, total: Binder) -> Series | None:
        if not (
            isinstance(total.body, Ranked) and total.body.rank == total.variable and is_finite_sum(total)
        ):
            return None
        model = model_of(total.body.array, self.inner)
        size, index = model.size, fresh("i", integer=True)
        if not (is_steady(model, self.n) and len(model.shape) == 1 and self._grows(size)):
            return None
        clipped, left_out = model.array[index] * ONE, ZERO
        for rank, count, clip in (
            (total.low, total.low - 1, maximum),
            (total.high, size - total.high, minimum),
        ):
            if self.inner.simplify(count).has(self.n):
                point = self.limit(model.array.ranked(rank))
                if self.limit(count / size) in (ZERO, ONE) or is_infinite(point) or self.do.is_noisy(point):
                    return None
                clipped, left_out = clip(clipped, point), left_out + count * point
        with sufficient("a trimmed sum needs a finite variance"), quietly(self.inner):
            expect(clipped.subs({index: 1}) ** 2, self.inner)
        self.context.cite(TRIMMING)
        error = self.do.times(self(sqrt(size)), Series((), FADING))
        return self.do.add(self(sum_over(index, clipped, ONE, size)), self(-left_out), error)

    def _of_pairs(self, total: Binder) -> Series | None:
        found = projection(total, self.n, self.inner)
        if found is None:
            return None
        self.context.cite(PAIRS)
        return self.do.add(self(found[0]), Series((), self.do.size(self(found[1]))))

    def _about_estimate(self, total: Binder, found: Deviations) -> Series:
        do, centre, count = self.do, self.limit(found.centre), total.high - total.low + 1
        if is_infinite(centre) or do.is_noisy(centre) or not self._grows(count):
            return self._refuse(total)
        error, change = self(found.centre - centre), Series((), UNIT)
        if self.inner.facts.arrays[found.draw.array].continuous:
            with quietly(self.inner):
                below = expect(indicator(found.draw.array[1] <= centre), self.inner)
            change = Series(do.constant(self.inner.simplify(2 * below - 1)).terms, FADING)
        self.context.cite(DEVIATIONS)
        about_limit = sum_over(found.index, absolute(found.draw - centre), total.low, total.high)
        moved = do.times(self(count), do.times(change, error))
        return do.times(self(found.factor), do.add(self(about_limit), moved))

    def _by_variance(self, term: Term, noise: Noise = None) -> Series:
        with sufficient("Chebyshev's inequality needs a finite variance"):
            mean = self.inner.simplify(expect(term, self.inner))
            variance = self.inner.simplify(expect(term**2, self.inner) - mean**2)
        self.context.cite(CHEBYSHEV)
        laws = [model_of(array, self.inner).law for array in term.arrays if array.random]
        if noise is None and all(isinstance(law, Normal) for law in laws) and _is_linear(term):
            noise = Lone(Normal(ZERO, var=ONE), draws_in(term)[0].array)
        if noise is None:
            size = self.do.size(self(variance))
            return self.do.add(self(mean), Series((), size and size.to_the(HALF)))
        return self(mean + sqrt(variance) * self._noise(noise))

    def _draw(self, draw: Entry, model: Model) -> Series:
        law = model.law_of(draw)
        if any(index.has(self.n) for index in draw.indices) and is_steady(model, self.n):
            return self(self._noise(None))
        if law.discrete and not isinstance(law, Finite):
            for end in law.support():
                mass = None if is_infinite(end) or end.has(self.n) else law.density(end)
                if mass is not None and self.limit(self.inner.simplify(mass)) == ONE:
                    return self(end)
        long = not model.shape and self._is_long_sum(law)
        return self._by_variance(draw, Lone(Normal(ZERO, var=ONE), draw.array) if long else None)

    def _is_long_sum(self, law: Family) -> bool:
        """Whether it is that of a sum of ever more draws from one law, or of a ratio of two, up to scale."""
        if isinstance(law, Poisson | Gamma):
            return self._grows(law["mean"] if isinstance(law, Poisson) else law.shape)
        if isinstance(law, Binomial | NegativeBinomial):
            return not law["p"].has(self.n) and self._grows(
                law["trials"] if isinstance(law, Binomial) else law.r
            )
        if isinstance(law, Beta | StudentT | FisherF):
            return all(map(self._grows, law.terms()))
        return isinstance(law, Normal)

    def _order_statistic(self, term: Ranked, model: Model) -> Series:
        law, size, rank = model.law, model.size, term.rank
        if not is_steady(model, self.n) or isinstance(law, AnyLaw) or not self._grows(size):
            return self._by_variance(term)
        x = fresh(integer=law.discrete)
        (low, high), density = law.support(), ONE if isinstance(law, Finite) else law.density(x)
        assert density is not None
        if isinstance(law, ByFormula) and not self.inner.facts.over(x, low, high).knows(density > 0):
            return self._refuse(term)
        if isinstance(law, Finite) and not all(self.context.knows(chance > 0) for _, chance in law.table):
            return self._refuse(term)
        for end, distance, top in ((low, rank, False), (high, size + 1 - rank, True)):
            if not self.inner.simplify(distance).has(self.n):
                return self._extreme_value(term, model, end, top, self.inner.simplify(distance))
        share = self.limit(rank / size)
        excess = self.do.size(self(rank - share * size))
        if (
            law.discrete
            or (excess and self.do.compare(excess, UNIT) > 0)
            or not self.context.case(all_of(share > 0, share < 1))
        ):
            return self._refuse(term)
        point = self.inner.simplify(quantile_of(law, share, self.inner))
        # A kink in the density does no harm, but a jump would.
        if isinstance(law, ByFormula) and not is_continuous_at(density, {x: point}, self.context.facts):
            return self._refuse(term)
        self.context.cite(QUANTILE, shown.PLIM(term, self.n), point)
        index, height = fresh("i", integer=True), self.inner.simplify(density.subs({x: point}))
        influence = (share - indicator(model.array[index] <= point)) / height
        summand = Summand(index, influence, ONE, size, frozenset([(model.array, 0)]), steady=True)
        step = self(1 / sqrt(size))
        noise = self._noise(Centred(summand, sqrt(size)) if len(model.shape) == 1 else None)
        return self.do.add(self(point), self.do.times(step, Series(((UNIT, noise),), FADING)))

    def _extreme_value(self, term: Ranked, model: Model, end: Term, top: bool, distance: Term) -> Series:
        self.context.cite(EXTREME, *(() if is_infinite(end) else (shown.PLIM(term, self.n), end)))
        if model.law.discrete:
            return self._refuse(term) if is_infinite(end) else self(end)
        level = fresh("u")
        gap = self._noise(Lone(Gamma(shape=distance, rate=ONE), model.array, 1 if top else -1))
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

    def stays_random(self, value: Term) -> bool:
        """Whether a function of noise is shown to have a limit law that is not one point."""
        names = [name for name in value.symbols if name in self.noise]
        if len(names) == 1 and isinstance(self.noise[names[0]], Lone) and not value.random:
            moving = ne(self.context.simplify(diff(value, names[0])), 0)
            return self.context.knows(moving) or (not moving.has(names[0]) and self.context.case(moving))
        if self.noise.is_normal(value):
            return self.context.case(self.noise.variance(value) > 0)
        # It has no atom if it is almost never any one number.
        context = averaging(self.context)
        limit = value.subs(self.noise.in_the_limit(names, context))
        return not value.random and context.proves(ne(limit, fresh()))


def _is_linear(term: Term) -> bool:
    return type(term) is Binder and len(draws_in(term)) == 1 and not (term.body / draws_in(term)[0]).random
