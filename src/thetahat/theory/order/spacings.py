"""Linear combinations of order statistics as combinations of the gaps between them, and their moments.

The gaps of an exponential sample are independent. Those of a uniform sample, with or without replacement,
are independent ones given their total, which only changes what each power of their mean stands for.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product, zip_longest
from math import comb, prod

from flint import fmpz

from thetahat.algebra.budget import spend
from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.functions import falling, harmonic, rising
from thetahat.algebra.indexed import is_finite_sum, power_sum
from thetahat.algebra.rules import Rule, theorem
from thetahat.algebra.terms import (
    ONE,
    ZERO,
    Add,
    Binder,
    Mul,
    Ranked,
    Sym,
    Term,
    add,
    as_term,
    fresh,
    mul,
    powers_of,
    small_integer,
    summands,
)
from thetahat.laws.model import Model
from thetahat.theory.order.ranks import in_order, members_of
from thetahat.theory.order.shapes import shape_of

MOST_DEGREE = 16
UNIFORM_SPACINGS = theorem(
    "uniform_spacings",
    "the spacings of a uniform sample",
    """The n + 1 gaps into which n independent uniform draws cut their interval, as fractions of it, have the
    Dirichlet law with all parameters 1.""",
)
RENYI = theorem(
    "exponential_spacings",
    "Rényi's representation",
    """For n independent exponential draws, the normalised spacings (n − j + 1)(X₍ⱼ₎ − X₍ⱼ₋₁₎) are
    independent, and each has the law of one draw. X₍₀₎ is the lower end of the support.""",
)
SERIAL_GAPS = theorem(
    "gaps_without_replacement",
    "the gaps between the numbers drawn",
    """If k of N consecutive integers are drawn without replacement, all ways to share the N − k others among
    the k + 1 gaps are equally likely.""",
)
# The number of a gap, and the mean of an independent gap, plain or marked. None is ever part of a result.
PLACE, MEAN_GAP, MARKED_GAP = Sym("j#gap", integer=True), Sym("t#gap"), Sym("t#marked")
# For each (edge, weight): the gaps up to that edge count with that weight, a polynomial in PLACE.
Weights = list[tuple[Term, Term]]


@dataclass(frozen=True)
class Gaps:
    """X₍ₖ₎ = origin + scale * (the sum of the first k gaps)."""

    rule: Rule
    model: Model
    origin: Term
    scale: Term

    def normalised(self, weight: Term) -> Term:
        """The weight on the gap once it is scaled to have the same law as the others."""
        return weight / (self.model.size - PLACE + 1) if self.rule is RENYI else weight

    def cumulant(self, order: int) -> Term:
        if self.rule is not SERIAL_GAPS:
            return prod(range(1, order)) * MEAN_GAP**order
        found = 1 + MEAN_GAP
        for _ in range(order - 1):
            found = MEAN_GAP * (1 + MEAN_GAP) * diff(found, MEAN_GAP)
        return found

    def moment(self, count: Term, degree: int) -> Term:
        """Of the total of `count` uniform gaps, with or without replacement."""
        size, (low, high) = self.model.size, self.model.law.support()
        if self.rule is UNIFORM_SPACINGS:
            return rising(count, degree) / rising(size + 1, degree)
        ways = ((k, (-1) ** (degree - k) * int(fmpz.stirling_s2(degree, k))) for k in range(degree + 1))
        return add(
            *(
                way * rising(count, k) * rising(high - low + 2, k) / rising(size + 1, k)
                for k, way in ways
                if way
            )
        )

    def meaning(self, degree: int) -> Term:
        """What MEAN_GAP**degree stands for."""
        if self.rule is RENYI:
            return ONE
        size, (low, high) = self.model.size, self.model.law.support()
        left = falling(high - low + 1 - size, degree) if self.rule is SERIAL_GAPS else ONE
        return left / rising(size + 1, degree)


def gaps_of(model: Model, context: Context) -> Gaps | None:
    if model.indices or len(model.shape) != 1:
        return None
    if not model.replace:
        return Gaps(SERIAL_GAPS, model, model.law.support()[0] - 1, ONE)
    shape = shape_of(model.law, context)
    if shape is None or not (shape.is_uniform or shape.is_exponential):
        return None
    return Gaps(UNIFORM_SPACINGS if shape.is_uniform else RENYI, model, shape.origin, shape.scale)


def weights_of(atom: Term, model: Model, context: Context) -> Weights | None:
    """For an order statistic, the sample's total, or a sum of order statistics with polynomial weights."""
    if type(atom) is Ranked:
        return None if atom.rank.random else [(atom.rank, ONE)]
    if not (isinstance(atom, Binder) and is_finite_sum(atom)) or atom.low.random or atom.high.random:
        return None
    index, body = atom.opened()
    members = members_of(body, model.array)
    if len(members) != 1 or (weight := body / members[0]).random:
        return None
    low, high, position = atom.low, atom.high, members[0].indices[0]
    if type(members[0]) is not Ranked:
        whole = position == index and low == ONE and context.facts.is_zero(high - model.size)
        if not whole or weight.has(index):
            return None
    if not (shift := position - index).has(index):
        low, high, weight = low + shift, high + shift, weight.subs({index: index - shift})
    elif not (mirror := position + index).has(index):
        low, high, weight = mirror - high, mirror - low, weight.subs({index: mirror - index})
    else:
        return None
    parts = context.facts.coefficients(weight, index)
    # An empty sum may name ranks that are not there.
    if parts is None or not context.case(low >= 1) or not context.case(high <= model.size):
        return None

    def up_to(edge: Term) -> Term:
        return add(*(part * power_sum(degree, PLACE, edge) for degree, part in enumerate(parts)))

    return [(high, up_to(high))] + ([] if low == ONE else [(low - 1, -up_to(low - 1))])


def segments(forms: list[Weights], context: Context) -> Iterator[tuple[Term, Term, list[Term]]]:
    """Runs of gaps, from after one edge up to the next, with each form's weight there. A run may be empty."""
    edges = in_order((edge for form in forms for edge, _ in form), context)
    for place, (start, end) in enumerate(pairwise([ZERO, *edges])):
        yield start, end, [add(*(w for edge, w in form if edge in edges[place:])) for form in forms]


def origin_weight(form: Weights) -> Term:
    """How often the origin counts, which is how often the first gap does."""
    return add(*(weight.subs({PLACE: 1}) for _, weight in form))


def mean_of_polynomial(term: Term, gaps: Gaps, context: Context) -> Term | None:
    """The mean of a polynomial in linear combinations of order statistics. It always exists."""
    members = members_of(term, gaps.model.array)
    if len(members) == 1 and type(members[0]) is Ranked and not term.height:
        parts = _coefficients(term, members[0], gaps) if gaps.rule is not RENYI else None
        if parts is not None:
            return add(
                *(part * gaps.moment(members[0].rank, k) for k, part in enumerate(parts) if part != ZERO)
            )
    total = mean_in_markers(term, gaps, context, [])
    powers = None if total is None else context.facts.coefficients(total, MEAN_GAP)
    if powers is None:
        return None
    return add(*(weight * gaps.meaning(degree) for degree, weight in enumerate(powers)))


def _coefficients(term: Term, member: Ranked, gaps: Gaps) -> list[Term] | None:
    """Those of the powers of the gaps' total. The commonest questions are spared a normal form."""
    if term == member:
        return None if member.rank.random else [gaps.origin, gaps.scale]
    if not term.random:
        return [term]
    if type(term) is Add:
        rows = [row for part in summands(term) if (row := _coefficients(part, member, gaps))]
        if len(rows) < len(summands(term)):
            return None
        return [add(*column) for column in zip_longest(*rows, fillvalue=ZERO)]
    if type(term) is not Mul:
        return None
    found = [as_term(term.coefficient)]
    for base, exponent in term.factors:
        if not (base.random or exponent.random):
            found = [each * base**exponent for each in found]
            continue
        row, count = _coefficients(base, member, gaps), small_integer(exponent, 4) or 0
        if row is None or count < 1 or len(found) + count * (len(row) - 1) > 5:
            return None
        for _ in range(count):
            shifted = [[*[ZERO] * k, *(own * each for each in found)] for k, own in enumerate(row)]
            found = [add(*column) for column in zip_longest(*shifted, fillvalue=ZERO)]
    return found


def mean_in_markers(term: Term, gaps: Gaps, context: Context, marked: Weights) -> Term | None:
    """The mean if the gaps were independent, with mean MARKED_GAP where `marked` has weight, or MEAN_GAP."""
    parts = context.facts.collect(term, lambda part: part.random)
    forms: dict[Term, Weights] = {}
    for monomial in parts:
        counts = [small_integer(count) or 0 for _, count in powers_of(monomial)[1]]
        if min(counts, default=1) < 1 or sum(counts) > MOST_DEGREE:
            return None
        for atom, _ in powers_of(monomial)[1]:
            if atom not in forms:
                if (form := weights_of(atom, gaps.model, context)) is None:
                    return None
                forms[atom] = form
    moments = _Moments(gaps, list(forms.values()), marked, context)
    return add(
        *(
            weight
            * moments.moment(tuple(small_integer(dict(powers_of(each)[1]).get(a, ZERO)) or 0 for a in forms))
            for each, weight in parts.items()
        )
    )


class _Moments:
    """Joint moments of linear forms in independent gaps, from their joint cumulants."""

    def __init__(self, gaps: Gaps, forms: list[Weights], marked: Weights, context: Context) -> None:
        self.gaps, self.forms, self.facts = gaps, forms, context.facts
        self.runs = list(segments([marked, *forms], context))
        self._moments: dict[tuple[int, ...], Term] = {(0,) * len(forms): ONE}
        self._cumulants: dict[tuple[int, ...], Term] = {}

    def moment(self, counts: tuple[int, ...]) -> Term:
        if counts not in self._moments:
            first = next(place for place, count in enumerate(counts) if count)
            rest = [count - (place == first) for place, count in enumerate(counts)]
            terms = []
            for taken in product(*(range(count + 1) for count in rest)):
                spend(20)
                joined = tuple(count + (place == first) for place, count in enumerate(taken))
                left = tuple(a - b for a, b in zip(rest, taken, strict=True))
                terms.append(prod(map(comb, rest, taken)) * self._cumulant(joined) * self.moment(left))
            self._moments[counts] = add(*terms)
        return self._moments[counts]

    def _cumulant(self, counts: tuple[int, ...]) -> Term:
        if counts not in self._cumulants:
            order, gaps = sum(counts), self.gaps
            found: Term = ZERO
            for start, end, (mark, *weights) in self.runs:
                weight = mul(*(own**count for own, count in zip(weights, counts, strict=True)))
                each = gaps.cumulant(order).subs({} if mark == ZERO else {MEAN_GAP: MARKED_GAP})
                found += self._run_total(weight, order, start, end) * gaps.scale**order * each
            if order == 1:
                found += gaps.origin * origin_weight(self.forms[counts.index(1)])
            self._cumulants[counts] = found
        return self._cumulants[counts]

    def _run_total(self, weight: Term, order: int, start: Term, end: Term) -> Term:
        if self.gaps.rule is not RENYI and not weight.has(PLACE):
            return weight * (end - start)
        # Counted from the top, the weight is a polynomial over a power.
        size, left = self.gaps.model.size, fresh("m", integer=True)
        parts = self.facts.coefficients(weight.subs({PLACE: size + 1 - left}), left)
        assert parts is not None
        low, high = size - end + 1, size - start
        return add(
            *(
                part * (power_sum(k, low, high) if k >= 0 else harmonic(high, -k) - harmonic(low - 1, -k))
                for k, part in enumerate(parts, -order if self.gaps.rule is RENYI else 0)
                if part != ZERO
            )
        )
