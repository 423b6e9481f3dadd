"""Cochran's theorem for a few normal variables, such as the means of groups of unequal sizes."""

from __future__ import annotations

from itertools import combinations_with_replacement

from thetahat import laws
from thetahat.algebra.context import Context
from thetahat.algebra.logic import ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import ZERO, Add, Entry, Sym, Term, add, fresh, powers_of, small_integer
from thetahat.theory.distributions.draws import StandIns, law_at

MOST_VARIABLES = 8
IDEMPOTENT = theorem(
    "idempotent_form_is_chi_squared",
    "Cochran's theorem",
    """Let Z be normal with mean 0 and covariance V. If A is symmetric and AVA = cA with c ≠ 0, then ZᵀAZ/c is
    chi-squared with trace(AV)/c degrees of freedom.""",
)
Form = dict[Term, Term]  # the weight of each product of two variables


def as_chi_squared(term: Term, free: list[Entry], stand: StandIns) -> Term | None:
    """If three or more normal variables enter only through one quadratic form."""
    context = stand.context
    normal = {entry: law for entry in free if isinstance(law := law_at(entry, context), laws.Normal)}
    if not 2 < len(normal) <= MOST_VARIABLES:
        return None
    errors = {fresh("z"): law for law in normal.values()}
    term = context.simplify(
        term.subs({entry: law["mean"] + z for entry, (z, law) in zip(normal, errors.items(), strict=True)})
    )
    forms = {
        part: {
            each: w
            for each, w in context.facts.collect(part, lambda g: g.random or g.has(*errors)).items()
            if each.has(*errors)
        }
        for part in term.walk()
        if type(part) is Add and part.has(*errors) and part.leaves <= term.leaves
    }
    form = next((each for each in forms.values() if _is_quadratic(each, errors)), None)
    found = None if form is None else _cochran(form, {z: law.var for z, law in errors.items()}, context)
    if form is None or found is None:
        return None
    whole, (unit, df) = add(*(each * weight for each, weight in form.items())), found
    back: dict[Term, Term] = {
        z: entry - law["mean"] for z, (entry, law) in zip(errors, normal.items(), strict=True)
    }
    new = stand.variable(laws.ChiSquared(df), whole.subs(back) / unit)
    first = next((each for each, weight in form.items() if context.knows(ne(weight, 0))), None)
    if first is None:
        return None
    term = context.simplify(
        term.subs(
            {
                part: part + own.get(first, ZERO) / form[first] * (unit * new - whole)
                for part, own in forms.items()
                if _is_quadratic(own, errors)
            }
        )
    )
    context.cite(IDEMPOTENT, new, laws.ChiSquared(df), relation="~")
    return None if term.has(*errors) else term


def _is_quadratic(form: Form, errors: dict[Sym, laws.Normal]) -> bool:
    rows = [powers_of(each)[1] for each in form]
    return bool(rows) and all(
        all(base in errors for base, _ in row)
        and sorted(small_integer(count) or 0 for _, count in row) in ([2], [1, 1])
        for row in rows
    )


def _cochran(form: Form, variances: dict[Sym, Term], context: Context) -> tuple[Term, Term] | None:
    """c and the degrees of freedom."""

    def entry(a: Sym, b: Sym) -> Term:
        return form.get(a * b, ZERO) / (1 if a == b else 2)

    def squared(a: Sym, b: Sym) -> Term:
        return add(*(entry(a, z) * variance * entry(z, b) for z, variance in variances.items()))

    pivot = next((z for z in variances if context.knows(ne(entry(z, z), 0))), None)
    if pivot is None:
        return None
    unit = context.simplify(squared(pivot, pivot) / entry(pivot, pivot))
    if not all(
        context.facts.is_zero(squared(a, b) - unit * entry(a, b))
        for a, b in combinations_with_replacement(variances, 2)
    ):
        return None
    return unit, context.simplify(add(*(entry(z, z) * variance for z, variance in variances.items())) / unit)
