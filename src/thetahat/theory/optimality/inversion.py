"""The function of a statistic that has a given mean, for the laws that complete statistics follow.

Each is read off a transform: a Laplace transform for the gamma law, a power series for the counting laws, and
the heat equation for the normal. The proposal is checked afterwards, by computing its mean.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.functions import binomial, erf, factorial, falling, gamma, log, maximum, polygamma
from thetahat.algebra.logic import all_of, choice, eq, indicator, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    E_BASE,
    ONE,
    ZERO,
    Sym,
    Term,
    add,
    exp,
    is_call,
    powers_of,
    small_integer,
    sqrt,
)

NO_INVERSE = theorem(
    "no_unbiased_estimator",
    "no statistic has this mean",
    """On an interval of parameters, the mean of a statistic is a polynomial in p of degree at most N for N
    Bernoulli trials; a power series in the mean for a Poisson count; and ρᵃ times the Laplace transform of a
    function for a gamma law of shape a and rate ρ, which rules out ρʳ exp(sρ) if r ≥ a or s > 0. No other
    function has an unbiased estimator.""",
)


@dataclass
class Problem:
    """To find a function of `z` whose mean is `goal`, a function of the parameter `x`.

    If `exact`, no other statistic can help, so there is no unbiased estimator unless this has a solution.
    Each method adds to `finite` what is enough for its answer to have a variance.
    """

    goal: Term
    x: Sym
    z: Term
    context: Context
    exact: bool
    finite: list[Term] = field(default_factory=list)

    def terms(self) -> dict[Term, Term]:
        return self.context.facts.collect(self.goal, lambda part: part.has(self.x))

    def impossible(self, reason: str, weight: Term = ONE) -> Exception:
        if not self.exact or not self.context.case(ne(weight, 0)):
            return Stuck("no unbiased estimator of {} was found", self.goal)
        self.context.cite(NO_INVERSE)
        return Missing(f"no estimator is unbiased, since {reason}")

    def exponents(self, monomial: Term, *bases: Term) -> list[Term]:
        """Those of the bases, and then the s in exp(s x), for a product of such factors alone."""
        found = dict.fromkeys([*bases, E_BASE], ZERO)
        coefficient, factors = powers_of(monomial)
        for base, count in factors:
            if base is not E_BASE and not base.has(self.x) and self.context.knows(base > 0):
                base, count = E_BASE, count * log(base)
            count = self.context.simplify(count / self.x) if base is E_BASE else count
            if base not in found or count.has(self.x) or coefficient != 1:
                raise Stuck("no unbiased estimator of {} was found", monomial)
            found[base] += count
        return list(found.values())


def of_gamma(problem: Problem, shape: Term) -> Term:
    """z has this shape, and the rate x."""
    x, z, context, pieces = problem.x, problem.z, problem.context, []
    terms = problem.terms()
    for monomial, weight in terms.items():
        if monomial == log(x):
            pieces.append(weight * (polygamma(0, shape) - log(z)))
            continue
        order, slope = problem.exponents(monomial, x)
        if not context.case(all_of(shape > order, slope <= 0)):
            if len(terms) - (ONE in terms) > 1:
                raise Stuck("no unbiased estimator of {} was found", monomial)
            raise problem.impossible("the target grows too fast with the rate for so small a sample", weight)
        weight *= gamma(shape) / gamma(shape - order)
        if context.case(eq(slope, 0)):
            pieces.append(weight * z**-order)
            problem.finite.append(shape > 2 * order)
            continue
        count = shape - order - 1
        problem.finite.append(2 * count > -1)
        if context.case(count > 0):
            pieces.append(weight * z**-order * maximum(0, 1 + slope / z) ** count)
        else:
            pieces.append(weight * z**-order * choice(z + slope > 0, (1 + slope / z) ** count, 0))
    return add(*pieces)


def _falling(z: Term, count: Term) -> Term:
    small = small_integer(count, 40)
    return falling(z, small) if small is not None else binomial(z, count) * gamma(count + 1)


def _is_natural(count: Term, context: Context) -> bool:
    if count.leaves and not context.facts.is_integer(count):
        raise Stuck("cannot tell whether {} is an integer", count)
    return context.facts.is_integer(count) and context.case(count >= 0)


def of_poisson(problem: Problem) -> Term:
    """z has the mean x."""
    z, context, pieces = problem.z, problem.context, []
    terms = problem.terms()
    for monomial, weight in terms.items():
        singular = monomial == log(problem.x)
        order, slope = (ZERO, ZERO) if singular else problem.exponents(monomial, problem.x)
        if singular or not _is_natural(order, context):
            if len(terms) - (ONE in terms) > 1:
                raise Stuck("no unbiased estimator of {} was found", monomial)
            raise problem.impossible("the target is no power series in the mean", weight)
        if slope == ZERO:
            pieces.append(weight * _falling(z, order))
        elif context.case(context.facts.rewrite(ne(slope, -1))):
            pieces.append(weight * _falling(z, order) * (1 + slope) ** (z - order))
        else:
            pieces.append(weight * factorial(order) * indicator(eq(z, order)))
    return add(*pieces)


def of_binomial(problem: Problem, trials: Term) -> Term:
    """z counts the successes, which have the chance x."""
    x, z, context = problem.x, problem.z, problem.context
    weights = context.facts.coefficients(problem.goal, x)
    if weights is not None:
        while len(weights) > 1 and not context.case(trials >= len(weights) - 1):
            if context.case(ne(weights.pop(), 0)):
                raise problem.impossible("the target's degree is above the number of trials")
        return add(*(weight * falling(z, k) / falling(trials, k) for k, weight in enumerate(weights)))
    if _is_no_polynomial(problem.goal, x, context):
        raise problem.impossible("the mean of any statistic is a polynomial, and the target is not")
    pieces = []
    for weight, wins, losses in _bernstein_terms(problem):
        if not (_is_natural(wins, context) and _is_natural(losses, context)):
            raise Stuck("no unbiased estimator of {} was found", problem.goal)
        if not context.case(trials >= wins + losses):
            if len(_bernstein_terms(problem)) > 1:
                raise Stuck("no unbiased estimator of {} was found", problem.goal)
            raise problem.impossible("the target's degree is above the number of trials", weight)
        ways = _falling(z, wins) * _falling(trials - z, losses)
        pieces.append(weight * ways / _falling(trials, wins + losses))
    return add(*pieces)


def _is_no_polynomial(goal: Term, x: Sym, context: Context) -> bool:
    """It has a derivative that is a fraction with a pole, or a logarithmic one that no polynomial has."""
    slope = context.simplify(diff(goal, x))
    if slope.plain and slope.leaves == {x}:
        return context.facts.coefficients(slope, x) is None
    for function in (goal, slope):
        growth = context.simplify(x * diff(function, x) / function)
        if growth.plain and growth.leaves <= {x} and (weights := context.facts.coefficients(growth, x)):
            return context.knows(ne(function, 0)) and (len(weights) > 1 or not weights[0].integer)
    return False


def _bernstein_terms(problem: Problem) -> list[tuple[Term, Term, Term]]:
    """The goal as a sum of weight * x**wins * (1 - x)**losses."""
    x, context = problem.x, problem.context

    def split(term: Term) -> tuple[Term, Term, Term] | None:
        growth = context.simplify(diff(term, x) / term * x * (1 - x))
        line = context.facts.coefficients(growth, x)
        if line is None or len(line) > 2:
            return None
        wins, losses = line[0], context.simplify(-add(*line))
        weight = context.simplify(term / (x**wins * (1 - x) ** losses))
        return None if weight.has(x) else (weight, wins, losses)

    if (whole := split(problem.goal)) is not None:
        return [whole]
    found = [split(weight * monomial) for monomial, weight in problem.terms().items()]
    if None in found:
        raise Stuck("no unbiased estimator of {} was found", problem.goal)
    return [each for each in found if each is not None]


def of_negative_binomial(problem: Problem, r: Term) -> Term:
    """z counts the failures before the r-th success, which has the chance x."""
    z, context, pieces = problem.z, problem.context, []
    for weight, wins, losses in _bernstein_terms(problem):
        count = small_integer(losses, 40)
        if not _is_natural(losses, context) or not context.case(r >= wins):
            raise Stuck("no unbiased estimator of {} was found", problem.goal)
        if not context.case(r > wins):
            pieces.append(
                weight * indicator(eq(z, losses)) * gamma(r) * factorial(losses) / gamma(losses + r)
            )
            continue
        ratio = gamma(r) / gamma(r - wins) * gamma(z + r - wins - losses) / gamma(z + r)
        if count is not None and context.case(r > wins + losses):
            pieces.append(weight * falling(z, count) * ratio)
        else:
            pieces.append(weight * choice(z >= losses, factorial(z) / factorial(z - losses) * ratio, 0))
    return add(*pieces)


def of_normal(problem: Problem, variance: Term) -> Term:
    """z has the mean x and this variance."""
    x, context, pieces = problem.x, problem.context, []
    for monomial, weight in problem.terms().items():
        line = context.facts.coefficients(monomial.children[0], x) if is_call(monomial, erf) else None
        if line is not None and len(line) == 2:
            room = 1 - 2 * line[1] ** 2 * variance
            if context.case(room > 0):
                pieces.append(weight * erf(monomial.children[0] / sqrt(room)))
            else:
                context.require(eq(room, 0), "the sample is too small for this probability")
                pieces.append(weight * (2 * indicator(monomial.children[0] > 0) - 1))
            continue
        if (bell := _of_bell(monomial, x, variance, context)) is not None:
            pieces.append(weight * bell)
            continue
        order, slope = problem.exponents(monomial, x)
        count = small_integer(order, 40)
        if count is None or count < 0:
            raise Stuck("no unbiased estimator of {} was found", monomial)
        tilted = _hermite(count, x - slope * variance, variance)
        pieces.append(weight * tilted * exp(slope * x - slope**2 * variance / 2))
    return add(*pieces).subs({x: problem.z})


def _of_bell(monomial: Term, x: Sym, variance: Term, context: Context) -> Term | None:
    """For exp(b x - a x**2) with a > 0, as in a normal density: a narrower bell, which the noise widens."""
    line = context.facts.coefficients(log(monomial), x)
    if line is None or len(line) != 3 or not context.knows(line[2] < 0):
        return None
    level, b, a = line[0], line[1], -line[2]
    room = 1 - 2 * a * variance
    context.require(room > 0, "the sample is too small for this density")
    return exp(level + (b * x - a * x**2 - b**2 * variance / 2) / room) / sqrt(room)


def _hermite(order: int, z: Term, variance: Term) -> Term:
    before, found = ZERO, ONE
    for k in range(order):
        before, found = found, z * found - k * variance * before
    return found
