"""A smooth function of a few variables that is a sum over the data, and the box that they range over."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from flint import arb, fmpq

from thetahat.algebra.derivative import diff
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Singular, Stuck
from thetahat.algebra.functions import atan, binomial, cos, erf, gamma, log, polygamma, sin
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import conjuncts
from thetahat.algebra.prover import proves
from thetahat.algebra.terms import (
    E_BASE,
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    App,
    Binder,
    Mul,
    Num,
    Sign,
    Sym,
    Term,
    add,
    has_sign,
    is_call,
    linear_parts,
    powers_of,
    small_integer,
    summands,
)
from thetahat.theory.observed.data_set import DataSet
from thetahat.theory.observed.tables import Program, Table

MOST_ROWS_AS_TERMS = 30
_ANALYTIC = (log, gamma, polygamma, erf, atan, sin, cos)


@dataclass(frozen=True)
class Span:
    """An interval. An end that is None is infinite, and those in `closed` belong to it."""

    low: fmpq | None = None
    high: fmpq | None = None
    closed: tuple[fmpq, ...] = ()

    def inside(self, x: Term) -> list[Term]:
        ends = ((self.low, 1), (self.high, -1))
        return [way * (x - Num(end)) > 0 for end, way in ends if end is not None]

    def surrounds(self, ball: arb | fmpq) -> bool:
        return (self.low is None or ball > self.low) and (self.high is None or ball < self.high)


def box_of(conditions: Iterable[Term], variables: Sequence[Sym], facts: Facts) -> tuple[Span, ...]:
    """The conditions as an interval for each variable. Those of another shape must hold all over the box."""
    bounds: dict[tuple[Term, bool], list[tuple[fmpq, bool]]] = {}
    others = []
    for condition in (part for each in conditions for part in conjuncts(each)):
        if isinstance(condition, Sign) and condition.signs in (POSITIVE, NONNEGATIVE):
            constant, pairs = linear_parts(facts.expand(condition.term))
            if len(pairs) == 1 and pairs[0][0] in variables:
                x, weight = pairs[0]
                bounds.setdefault((x, weight > 0), []).append(
                    (constant / abs(weight), condition.signs != POSITIVE)
                )
                continue
        others.append(condition)
    spans = []
    for x in variables:
        low, high = (min(bounds.get((x, side), [(None, False)])) for side in (True, False))  # type: ignore[type-var]
        ends = [(None if low[0] is None else -low[0], low[1]), high]
        spans.append(Span(ends[0][0], ends[1][0], tuple(end for end, closed in ends if closed)))
        if low[0] is not None and high[0] is not None and not -low[0] < high[0]:
            raise Stuck("{} has no interval to range over", x)
    within = facts.plus(
        *(each for x, span in zip(variables, spans, strict=True) for each in _ranging(x, span))
    )
    for condition in others:
        if not (within.knows(condition) or proves(condition, within)):
            raise Stuck("no search covers a parameter space with the condition {}", condition)
    return tuple(spans)


def _ranging(x: Sym, span: Span) -> list[Term]:
    ends = ((span.low, 1), (span.high, -1))
    return [
        has_sign(way * (x - Num(end)), NONNEGATIVE if end in span.closed else POSITIVE)
        for end, way in ends
        if end is not None
    ]


@dataclass(frozen=True)
class Objective:
    """The sum of each body over its table's rows. A body with no table counts once."""

    variables: tuple[Sym, ...]
    pieces: tuple[tuple[Term, Table | None], ...]

    def map(self, change: Callable[[Term], Term], variables: Sequence[Sym] = ()) -> Objective:
        pieces = tuple((change(body), table) for body, table in self.pieces)
        return Objective(tuple(variables) or self.variables, pieces)

    @cached_property
    def slopes(self) -> list[Objective]:
        return [self.map(lambda body, x=x: diff(body, x)) for x in self.variables]  # type: ignore[misc]

    @cached_property
    def _totals(self) -> list[Callable[..., arb]]:
        return [
            Program(body, self.variables) if table is None else table.total(body, self.variables)
            for body, table in self.pieces
        ]

    def __call__(self, *point: arb | fmpq) -> arb:
        balls = list(map(arb, point))
        return sum((total(*balls) for total in self._totals), arb(0))

    @property
    def tables(self) -> list[Table]:
        return [table for _, table in self.pieces if table is not None]

    def spelled_out(self, most: int = MOST_ROWS_AS_TERMS) -> Term | None:
        if not all(table.has_at_most(most) for table in self.tables):
            return None
        return add(*(body if table is None else table.spelled_out(body) for body, table in self.pieces))

    def vanishes_at(self, point: Sequence[fmpq]) -> bool:
        values = dict(zip(self.variables, map(Num, point), strict=True))
        try:
            total = self.map(lambda body: body.subs(values)).spelled_out(300)
            return total is not None and Facts().is_zero(total)
        except Singular:
            return False

    def by_rows(self, where: Sequence[Term]) -> Iterator[tuple[Term, Facts]]:
        """Each body, with facts that between them cover all its rows."""
        for body, table in self.pieces:
            for cells in product(*_hulls(table)) if table else [()]:
                yield body, Facts().plus(*where, *(each for cell in cells for each in cell))

    def has_sign(self, signs: int, where: Sequence[Term], *, thorough: bool = True) -> bool:
        """Whether it is shown to have one of the signs: term by term, or else as a whole."""

        def shown(term: Term, facts: Facts, slowly: bool) -> bool:
            claim = has_sign(facts.simplify(term), signs)
            return proves(claim, facts) if slowly else facts.knows(claim)

        for slowly in (False, True)[: 1 + thorough]:
            if all(shown(body, facts, slowly) for body, facts in self.by_rows(where)):
                return True
            whole = self.spelled_out(8) if self.tables else None
            if whole is not None and shown(whole, Facts().plus(*where), slowly):
                return True
        return False


def _hulls(table: Table) -> Iterator[list[list[Term]]]:
    for name, (least, greatest) in zip(table.names, table.ends, strict=True):
        ranges = [(least, greatest)]
        if len(table.names) == 1 and least < 0 < greatest and 0 not in table.ordered:
            place = next(place for place, value in enumerate(table.ordered) if value > 0)
            below, above = (fmpq(value, table.commons[0]) for value in table.ordered[place - 1 : place + 1])
            ranges = [(least, below), (above, greatest)]
        yield [[name >= Num(low), name <= Num(high)] for low, high in ranges]


def objective_of(term: Term, variables: Sequence[Sym], data: DataSet, facts: Facts) -> Objective:
    """Up to terms that are free of the variables. Stuck unless the data fix all else."""
    bodies: dict[Table | None, Term] = {}
    for piece in summands(term):
        if not piece.has(*variables):
            continue
        body, table = _as_rows(piece, data, facts) or (data.put_into(_with_gammas(piece), facts), None)
        body = facts.substituted(_with_gammas(body))
        body = add(*(each for each in summands(body) if each.has(*variables)))
        if table is not None and _tests_cells(body, table):
            body, table = table.spelled_out(body), None
        unknown = body.leaves - {*variables, *(table.names if table else ())}
        if unknown:
            raise Stuck(
                f"there is no closed form, and the data do not fix {min(x.name for x in unknown).split('#')[0]}"
            )
        bodies[table] = bodies.get(table, ZERO) + body
    first = next((table for table in bodies if table is not None), None)
    if first is not None and None in bodies:
        bodies[first] += bodies.pop(None) / first.size
    return Objective(tuple(variables), tuple((body, table) for table, body in bodies.items()))


def _tests_cells(body: Term, table: Table) -> bool:
    return any(isinstance(part, Sign) for part in body.walk()) and table.has_at_most(300)


def _as_rows(piece: Term, data: DataSet, facts: Facts) -> tuple[Term, Table] | None:
    for base, exponent in powers_of(piece)[1]:
        if isinstance(base, Binder) and is_finite_sum(base) and exponent == 1 and base.has(*data.columns):
            first, last = (small_integer(facts.substituted(end)) for end in (base.low, base.high))
            rows = None if first is None or last is None else data.tabulated(base, first, last)
            if rows is not None and not (piece / base).has(*data.columns):
                return rows[0] * (piece / base), rows[1]
    return None


def _with_gammas(term: Term) -> Term:
    """The logarithm of a law's binomial coefficient, in a form that can be differentiated."""
    if term.plain or not term.leaves:
        return term
    if is_call(term, log) and is_call(term.children[0], binomial):
        top, bottom = term.children[0].children
        return log(gamma(top + 1)) - log(gamma(bottom + 1)) - log(gamma(top - bottom + 1))
    return term.map(_with_gammas)


def require_analytic(objective: Objective, where: Sequence[Term]) -> None:
    """Given that it exists there. Functions of the data alone may be of any kind."""
    variables = objective.variables
    for body, facts in objective.by_rows(where):
        for part in body.walk():
            if not part.has(*variables):
                continue
            bases = [
                base
                for base, exponent in (part.factors if type(part) is Mul else ())
                if base is not E_BASE
                and (base.has(*variables) or exponent.has(*variables))
                and not (type(exponent) is Num and exponent.integer)
            ]
            if type(part) is App and part.function in (gamma, polygamma):
                bases.append(part.arguments[-1])
            rough = isinstance(part, Binder | Sign) or (type(part) is App and part.function not in _ANALYTIC)
            if rough or not all(facts.knows(base > 0) or proves(base > 0, facts) for base in bases):
                raise Stuck("there is no closed form, and the search needs a function with no kink or jump")
