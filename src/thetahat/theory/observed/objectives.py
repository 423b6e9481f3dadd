"""A smooth function of a few variables that is a sum over the data."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product

from flint import arb, fmpq

from thetahat.algebra.budget import capped
from thetahat.algebra.derivative import diff
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import OutOfSteps, Singular, Stuck
from thetahat.algebra.functions import absolute, atan, binomial, cos, erf, gamma, log, polygamma, sin
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.prover import proves
from thetahat.algebra.terms import (
    E_BASE,
    FALSE,
    NONZERO,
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
    mul,
    power,
    powers_of,
    small_integer,
    summands,
)
from thetahat.theory.observed.data_set import DataSet, sum_of
from thetahat.theory.observed.programs import Program
from thetahat.theory.observed.tables import Table

MOST_ROWS_AS_TERMS, MOST_SIGN_STEPS = 30, 4000
_ANALYTIC = (log, gamma, polygamma, erf, atan, sin, cos)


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
        return [self.map(partial(diff, x=x)) for x in self.variables]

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

    def unkinked(self, where: Sequence[Term]) -> Objective:
        """Less the absolute values whose sign is the same all over the range and the rows."""
        pieces = []
        for body, table in self.pieces:
            if any(is_call(part, absolute) for part in body.walk()):
                body = Facts().plus(*where, *(table.hull if table else ())).rewrite(body)
            pieces.append((body, table))
        return Objective(self.variables, tuple(pieces))

    def at(self, values: Mapping[Sym, Term], variables: Sequence[Sym] = ()) -> Objective:
        return self.map(lambda body: body.subs(values), variables)

    def expanded(self, facts: Facts) -> Objective:
        """What cancels in the normal form does not widen a ball."""
        pieces = [
            (facts.plus(*(table.hull if table else ())).expand(body), table) for body, table in self.pieces
        ]
        return Objective(self.variables, tuple(pieces))

    def zeros_apart(self) -> Objective:
        """With the rows that are 0, where a body often has a pole of its own, as pieces with no table."""
        pieces: list[tuple[Term, Table | None]] = []
        for body, table in self.pieces:
            zeros = table.columns[0].count(0) if table and len(table.names) == 1 else 0
            if table and zeros:
                pieces.append((zeros * body.subs({table.names[0]: 0}), None))
                pieces += [(body, table.without_zeros())] if zeros < table.size else []
            else:
                pieces.append((body, table))
        return Objective(self.variables, tuple(pieces))

    def as_term(self) -> Term | None:
        """One term in the variables, if the sums over the rows can be taken once for all their values."""
        parts = []
        for body, table in self.pieces:
            if table is None:
                parts.append(body)
                continue
            for piece in summands(Facts().expand(body)):
                factors = [power(*pair) for pair in powers_of(piece)[1]]
                own = mul(*(each for each in factors if each.has(*table.names)))
                if own.has(*self.variables):
                    return None
                parts.append(piece / own * sum_of(own, table))
        return add(*parts)

    def is_zero(self) -> bool:
        """Whether it is exactly 0. Its bodies are free of the variables."""
        total = self.spelled_out(300)
        total = self.as_term() if total is None else total
        return total is not None and Facts().is_zero(total)

    def vanishes_at(self, point: Sequence[fmpq]) -> bool:
        values = dict(zip(self.variables, map(Num, point), strict=True))
        try:
            return self.at(values).is_zero()
        except Singular:
            return False

    def by_rows(self, where: Sequence[Term]) -> Iterator[tuple[Term, Facts]]:
        """Each body, with facts that between them cover all its rows."""
        for body, table in self.pieces:
            for cells in product(*_hulls(table)) if table else [()]:
                yield body, Facts().plus(*where, *(each for cell in cells for each in cell))

    def has_sign(self, signs: int, where: Sequence[Term], *, thorough: bool) -> bool:
        """Whether it is shown to have one of the signs: term by term, or else as a whole."""
        if all(is_shown(has_sign(body, signs), facts, thorough) for body, facts in self.by_rows(where)):
            return True
        whole = self.spelled_out(8) if self.tables else None
        return whole is not None and is_shown(has_sign(whole, signs), Facts().plus(*where), thorough)


def is_shown(claim: Term, facts: Facts, thorough: bool = False) -> bool:
    """With few steps, since a search has other ways to try."""
    try:
        with capped(MOST_SIGN_STEPS * (15 if thorough else 1)):
            claim = claim.map(facts.simplify) if isinstance(claim, Sign) else claim
            return proves(claim, facts) if thorough else facts.knows(claim)
    except OutOfSteps:
        raise
    except Stuck:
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
        body, table = _as_rows(piece, data, facts) or (
            data.put_into(_with_gammas(piece, variables), facts),
            None,
        )
        body = facts.substituted(_with_gammas(body, variables))
        body = add(*(each for each in summands(body) if each.has(*variables)))
        if table is not None and _tests_cells(body, table):
            body, table = table.spelled_out(body), None
        unknown = body.leaves - {*variables, *(table.names if table else ())}
        if unknown:
            name = min(x.name for x in unknown).split("#")[0]
            raise Stuck(f"there is no closed form, and the data do not fix {name}")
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


def _with_gammas(term: Term, variables: Sequence[Sym]) -> Term:
    """The logarithm of a law's binomial coefficient, in a form that can be differentiated."""
    if term.plain or not term.leaves:
        return term
    if is_call(term, log) and is_call(term.children[0], binomial) and term.has(*variables):
        top, bottom = term.children[0].children
        return log(gamma(top + 1)) - log(gamma(bottom + 1)) - log(gamma(top - bottom + 1))
    return term.map(lambda part: _with_gammas(part, variables))


def require_analytic(objective: Objective, where: Sequence[Term]) -> None:
    """Functions of the data alone may be of any kind."""
    for body, facts in objective.by_rows(where):
        for part in body.walk():
            for condition in _regularity(part, objective.variables):
                if not (facts.knows(condition) or is_shown(condition, facts, thorough=True)):
                    raise Stuck(
                        "there is no closed form, and the search needs a function with no kink or pole"
                    )


def _regularity(part: Term, variables: Sequence[Sym]) -> Iterator[Term]:
    """What this node needs in order to be analytic, if its arguments are."""
    if not part.has(*variables):
        return
    if isinstance(part, Binder | Sign) or (type(part) is App and part.function not in _ANALYTIC):
        yield FALSE
    elif type(part) is App and part.function in (log, gamma, polygamma):
        yield part.arguments[-1] > 0
    for base, exponent in part.factors if type(part) is Mul else ():
        if base is not E_BASE and (base.has(*variables) or exponent.has(*variables)):
            if type(exponent) is not Num or not exponent.integer:
                yield base > 0
            elif exponent.value < 0:
                yield has_sign(base, NONZERO)
