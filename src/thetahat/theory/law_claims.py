"""The claim that a statistic has a law."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from sympy import Basic

from thetahat import laws
from thetahat.algebra.calculus.spans import attempt
from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.functions import floor
from thetahat.algebra.indexed import is_finite_sum, is_total
from thetahat.algebra.logic import all_of, any_of, choice, eq, indicator, ne
from thetahat.algebra.prover import open_case
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import FALSE, ONE, TRUE, ZERO, Sym, Term, exp, fresh, is_call, is_infinite
from thetahat.laws.affine import Affine
from thetahat.laws.family import Family, moment_from_cumulants
from thetahat.laws.written import ByFormula
from thetahat.syntax.links import Link, Relation
from thetahat.theory.distributions import law_of
from thetahat.theory.distributions.densities import density_function, is_discrete, mass_at
from thetahat.theory.distributions.draws import has_only_variables, law_at, standing_in, variables
from thetahat.theory.distributions.families import named, tidy
from thetahat.theory.distributions.images import CHANGE_OF_VARIABLE, density, finite_table
from thetahat.theory.distributions.statistics import in_few_variables
from thetahat.theory.expectation import averaging, expect
from thetahat.theory.findings import Finding, examines
from thetahat.theory.moment_queries import mean
from thetahat.theory.one_variable import cdf_of, mean_under
from thetahat.theory.pieces import Compute, along, resolved, without_lines
from thetahat.theory.reader import Reader

SAME_LAW = theorem(
    "laws_agree",
    "comparing the two laws",
    """Two laws of one named family agree exactly if their parameters do. A statistic has a law if its
    density, mass or distribution function is that law's almost everywhere on that law's support. It does not
    if a moment or a probability differs.""",
)
SAME_TRANSFORM = theorem(
    "generating_function_determines_law",
    "the two moment generating functions agree",
    "Two laws are the same if their moment generating functions are finite and equal on an open interval.",
)
HIGHEST_MOMENT = 4


@examines(Relation.HAS_LAW)
def _has_law(left: Basic, link: Link, read: Reader, context: Context) -> Finding:
    assert isinstance(link.right, Family)
    term = read(left, averaging(context))
    try:
        claimed = read.need_law(link.right, context)
    except Missing as error:
        error.on_the_right = True
        raise
    inner = averaging(context)
    if isinstance(claimed, laws.AnyLaw):
        return _has_moments(term, claimed, inner)
    found = law_of(term, inner, expect)
    if found is not None and isinstance(found.law, laws.AnyLaw):
        found = None
    context.cite(SAME_LAW)
    plain = found.law if found and (found.shift, found.scale) == (ZERO, ONE) else None
    if found is not None:
        same = _same_parameters(found, tidy(named(Affine(claimed), inner), inner), inner)
        if same is not None:
            return Finding(same, plain, claimed if plain else None)
    discrete = found.law.discrete if found else is_discrete(term, inner) or None
    if discrete is not None and discrete != claimed.discrete:
        return Finding(
            FALSE, plain, claimed if plain else None, "one law is discrete and the other continuous"
        )
    with without_lines(inner):
        return inner.first(
            lambda: _same_table(term, found, claimed, inner),
            lambda: (
                _difference(term, None, claimed, inner, most=2) if found is None and is_total(term) else None
            ),
            lambda: _same_density(term, found, claimed, inner, quick=True),
            lambda: _same_by_monotone_map(term, claimed, inner) if found is None else None,
            lambda: _same_distribution_function(term, claimed, inner) if found is None else None,
            lambda: _same_transform(term, claimed, inner) if found is None and term.height else None,
            lambda: _difference(term, found, claimed, inner),
            lambda: _same_density(term, found, claimed, inner, quick=False),
        )


def _parameters(law: Family) -> tuple[object, list[Term]] | None:
    """The family, and arguments that tell its members apart."""
    if isinstance(law, laws.Normal | laws.LogNormal):
        return type(law), [law["mean" if isinstance(law, laws.Normal) else "mu"], law.var]
    if isinstance(law, laws.Gamma):
        return laws.Gamma, [law.shape, law.rate]
    if isinstance(law, laws.Weibull):
        return laws.Weibull, [law.shape, law.scale]
    if isinstance(law, laws.NegativeBinomial):
        return laws.NegativeBinomial, [law.r, law["p"], law.least]
    if isinstance(law, laws.Bernoulli | laws.Binomial):
        trials = law.arguments.get("trials", ONE)
        return laws.Binomial, [trials, trials * law["p"]]
    if isinstance(law, ByFormula | laws.Finite | laws.Hypergeometric):
        return None
    return type(law), law.terms()


def _same_parameters(found: Affine, claimed: Affine, context: Context) -> Term | None:
    own, theirs = _parameters(found.law), _parameters(claimed.law)
    if own is None or theirs is None or own[0] is not theirs[0]:
        return None
    if not (
        context.facts.is_zero(found.shift - claimed.shift)
        and context.facts.is_zero(found.scale - claimed.scale)
    ):
        return None
    return all_of(*map(eq, own[1], theirs[1]))


def _mass(term: Term, found: Affine | None, point: Term, context: Context) -> Term:
    return mass_at(found, point, context) if found else mean(indicator(eq(term, point)), [], context)


def _same_table(term: Term, found: Affine | None, claimed: Family, context: Context) -> Finding | None:
    rows = finite_table(claimed, context)
    if rows is None:
        return None
    return Finding(
        all_of(*(eq(_mass(term, found, value, context), density(claimed, value)) for value, _ in rows))
    )


def _same_density(
    term: Term, found: Affine | None, claimed: Family, context: Context, *, quick: bool
) -> Finding | None:
    y = fresh("y", integer=claimed.discrete)
    low, high = claimed.support()
    own = None if claimed.discrete else density_function(term, found, y, context, expect)

    def gap(inner: Context) -> Term:
        return (_mass(term, found, y, inner) if own is None else own) - density(claimed, y)

    ranges = [y >= low, y <= high] if claimed.discrete else [y > low, y < high]
    return _if_zero(gap, y, context, *ranges, quick=quick)


def _same_distribution_function(term: Term, claimed: Family, context: Context) -> Finding | None:
    """For a statistic with jumps, whose density no change of variable gives."""
    jumps = any(is_call(part, floor) or is_call(part, choice) for part in term.walk() if part.random)
    if claimed.discrete or not jumps:
        return None
    y, (low, high) = fresh("y"), claimed.support()

    def gap(fixed: Context) -> Term:
        return expect(indicator(term <= y), averaging(fixed)) - cdf_of(claimed, y, fixed)

    return _if_zero(gap, y, context, y > low, y < high)


def _if_zero(gap: Compute, y: Sym, context: Context, *ranges: Term, quick: bool = True) -> Finding:
    """The laws agree, if this difference between them is shown to be 0 along the range."""

    def mismatch(inner: Context) -> Term:
        if open_case(eq(resolved(gap(inner), y, inner.case), 0), inner.facts, quick=quick) is not None:
            raise Stuck("no rule shows that the two laws agree, and none that they differ")
        return ZERO

    along(mismatch, y, context, *ranges)
    return Finding(TRUE)


def _same_by_monotone_map(term: Term, claimed: Family, context: Context) -> Finding | None:
    """The change of variable read forwards, which needs no inverse."""
    with standing_in(context) as stand:
        simple = in_few_variables(term, stand, expect)
    entries = variables(simple)
    if claimed.discrete or len(entries) != 1 or not has_only_variables(simple, context):
        return None
    law, x = law_at(entries[0], context), fresh()
    if law.discrete or isinstance(law, laws.AnyLaw):
        return None
    inner = context.over(x, *law.support())
    body, (low, high) = inner.simplify(simple.subs({entries[0]: x})), claimed.support()
    slope = diff(body, x)
    way = 1 if inner.knows(slope > 0) else -1 if inner.knows(slope < 0) else 0
    if not (way and inner.knows(smoothness(body, x)) and inner.knows(all_of(body >= low, body <= high))):
        return None
    if open_case(eq(density(claimed, body) * way * slope, density(law, x)), inner.facts, quick=True):
        return None
    context.cite(CHANGE_OF_VARIABLE)
    return Finding(TRUE)


def _same_transform(term: Term, claimed: Family, context: Context) -> Finding | None:
    """For a sum of independent terms, whose generating function is the product of theirs."""
    low, s = claimed.support()[0], fresh("s")
    parts = context.facts.collect(term, lambda part: part.random)
    if is_infinite(low) or not all(is_finite_sum(each) for each in parts if each.random):
        return None
    x = fresh(integer=claimed.discrete and not isinstance(claimed, laws.Finite))

    def gap(fixed: Context) -> Term:
        inner = averaging(fixed)
        return expect(exp(-s * term), inner) - mean_under(claimed, x, exp(-s * x), inner)

    context.cite(SAME_TRANSFORM)
    return _if_zero(gap, s, context, s > 0)


def _difference(
    term: Term, found: Affine | None, claimed: Family, context: Context, most: int | None = None
) -> Finding | None:
    """A moment or a value of the distribution function that tells the laws apart."""

    def under(law: Affine, function: Callable[[Term], Term]) -> Term:
        x = fresh(integer=law.law.discrete and not isinstance(law.law, laws.Finite))
        return mean_under(law.law, x, function(law.at(x)), context)

    def both(function: Callable[[Term], Term]) -> list[Term | None]:
        values: list[Term | None] = []
        for law in (found, Affine(claimed)):
            try:
                values.append(
                    context.simplify(under(law, function) if law else expect(function(term), context))
                )
            except Missing:
                values.append(None)
        return values

    for function, name in islice(_tests(claimed), most):
        own, theirs = attempt(context, partial(both, function)) or (None, None)
        if (own is None) != (theirs is None):
            return Finding(FALSE, note=f"only one of the two laws has a finite {name}")
        if own is not None and theirs is not None and context.case(ne(own, theirs)):
            return Finding(FALSE, own, theirs, f"these are the two laws' values of the {name}")
    return None


def _tests(claimed: Family) -> Iterator[tuple[Callable[[Term], Term], str]]:
    for order in range(1, HIGHEST_MOMENT + 1):
        yield partial(_raised, order), "mean" if order == 1 else f"moment of order {order}"
    low, high = claimed.support()
    yield lambda x: indicator(any_of(x < low, x > high)), "probability of being off the claimed support"
    start = ZERO if is_infinite(low) else low
    for step in (ZERO, ONE if is_infinite(high) or is_infinite(low) else (high - low) / 3):
        yield partial(_at_most, start + step), "distribution function at one point"


def _raised(order: int, x: Term) -> Term:
    return x**order


def _at_most(point: Term, x: Term) -> Term:
    return indicator(x <= point)


def _has_moments(term: Term, claimed: laws.AnyLaw, context: Context) -> Finding:
    """AnyLaw asks only that the named moments be finite and have the named values."""
    given = claimed.arguments
    central = {
        int(key.removeprefix("central")): value for key, value in given.items() if key.startswith("central")
    }
    central |= {2: given["var"]} if "var" in given else {}
    for order in range(2, claimed.highest_named + 1):
        if f"cumulant{order}" in given:
            central[order] = moment_from_cumulants(order, lambda k: ZERO if k == 1 else given[f"cumulant{k}"])
    if 2 in central:
        context.need(central[2] > 0, "the claimed variance is not positive")
    if not given:
        return Finding(TRUE)
    try:
        centre = expect(term, context)
        same = [eq(expect((term - centre) ** order, context), value) for order, value in central.items()]
    except Missing as error:
        return Finding(FALSE, note=str(error))
    return Finding(all_of(*same, *(eq(centre, given[key]) for key in ("mean", "cumulant1") if key in given)))
