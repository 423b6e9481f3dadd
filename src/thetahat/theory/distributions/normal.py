"""Linear and quadratic forms of a normal sample, in terms of independent normal and chi-squared variables."""

from __future__ import annotations

from thetahat import laws
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import log
from thetahat.algebra.indexed import Range, flatten, is_finite_sum
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    ZERO,
    Array,
    Binder,
    Entry,
    Member,
    Sym,
    Term,
    add,
    exp,
    fresh,
    mul,
    sum_over,
)
from thetahat.laws.affine import Affine
from thetahat.laws.model import Model, model_of
from thetahat.theory.distributions.blocks import separated, totals
from thetahat.theory.distributions.draws import (
    StandIns,
    is_plainly_drawn,
    members,
    parts_from,
    samples_in,
    told_apart,
    variables,
    with_members,
)
from thetahat.theory.distributions.families import Additive, additive
from thetahat.theory.moments.types import Expect
from thetahat.theory.pieces import without_lines
from thetahat.theory.statistics import sum_of_squares

LINEAR_FORMS = theorem(
    "normal_linear_forms",
    "a linear combination of independent normal variables is normal",
    """Linear forms in independent normal variables are jointly normal, and uncorrelated ones are
    independent.""",
)
RESIDUAL_SQUARES = theorem(
    "normal_residual_squares",
    "Cochran's theorem: it is independent of the linear part",
    """Of n independent standard normal variables, take r orthonormal linear forms. The sum of the squares
    of the variables, less that of the forms, is chi-squared with n − r degrees of freedom, and independent
    of the forms.""",
)


def mean_and_variance(model: Model, context: Context) -> tuple[Term, Term] | None:
    """Of a draw at the model's own indices, if it is normal."""
    found = additive(Affine(model.law), context)
    return (found.shift, found.amount) if found and found.family is laws.Normal else None


def law_of_linear_form(term: Term, context: Context, recurse: Expect) -> Affine | None:
    """For any weights and any number of indices."""
    models = [model_of(array, context) for array in samples_in(term)]
    if not all(
        mean_and_variance(model, context) and is_plainly_drawn(term, model.array, context) for model in models
    ):
        return None
    for monomial in context.facts.collect(term, lambda part: part.random):
        ranges, factors = flatten(monomial)
        drawn = [factor for factor in factors if factor.random]
        if any((span.low + span.high).random for span in ranges) or drawn != variables(*drawn)[:1]:
            return None
    with without_lines(context):
        mean = context.simplify(recurse(term, context))
        variance = recurse((term - mean) ** 2, context)
    context.cite(LINEAR_FORMS)
    return Additive(laws.Normal, variance, mean).law(context)


def by_mean_and_spread(term: Term, array: Array, stand: StandIns) -> Term | None:
    """The commonest case, which needs no search for orthogonal forms: an iid sample's total and squares."""
    context = stand.context
    model = model_of(array, context)
    law, size = model.law, model.size
    if not (model.is_iid and isinstance(law, laws.Normal)):
        return None
    draw, spread = model.any_entry(), sum_of_squares(model)
    total, squares = model.sum(draw, draw), model.sum(draw, draw**2)
    parts = set(parts_from(term, array))
    if not parts <= {total, squares, spread} or (parts != {total} and not context.knows(size >= 2)):
        return None
    moved: dict[Term, Term] = {}
    if parts != {total}:
        moved[spread] = law.var * _chi_squared(size - 1, spread / law.var, stand)
    if parts == {spread}:
        return term.subs(moved)
    error = stand.variable(laws.Normal(ZERO, var=size * law.var), total - size * law["mean"])
    moved[total] = size * law["mean"] + error
    moved[squares] = moved.get(spread, ZERO) + moved[total] ** 2 / size
    term = context.simplify(term.subs(moved))
    line = total / size, laws.Normal(law["mean"], var=context.simplify(law.var / size))
    context.cite(LINEAR_FORMS, *(line if error in variables(term) else ()), relation="~")
    return term


def centred(terms: list[Term], array: Array, stand: StandIns) -> tuple[list[Term], Array] | None:
    """In terms of the errors of a normal sample, or of the logarithms of a log-normal one."""
    context = stand.context
    model = model_of(array, context)
    law = model.law
    moments = (law["mu"], law.var) if isinstance(law, laws.LogNormal) else mean_and_variance(model, context)
    if moments is None:
        return None
    forth, back = (exp, log) if isinstance(law, laws.LogNormal) else (add, add)

    def mean(indices: tuple[Term, ...]) -> Term:
        return moments[0].subs(dict(zip(model.indices, indices, strict=False)))

    errors = stand.sample(
        laws.Normal(ZERO, var=moments[1]), model.shape, model.indices, lambda *at: back(array[at]) - mean(at)
    )
    moved = (
        with_members(term, array, lambda draw: forth(mean(draw.indices) + errors[draw.indices]))
        for term in terms
    )
    return [context.simplify(term) for term in moved], errors


def in_independent_parts(
    terms: list[Term], errors: Array, stand: StandIns, source: Model | None = None
) -> list[Term]:
    """With the same joint law, and no sum over the centred normal sample. Stuck unless the forms allow it.

    `source` is the iid normal sample that these are the errors of, for the steps.
    """
    before = {array for array in samples_in(*terms) if array != errors}
    if len(model_of(errors, stand.context).shape) == 2:
        terms = by_margins(terms, errors, stand)
    else:
        terms = separated(terms, errors, stand, named_apart=False)
    for array in samples_in(*terms):
        if array not in before and totals(terms, array):
            terms = _orthogonal(terms, array, stand, source if array == errors else None)
    return terms


def _variance(entry: Entry, context: Context) -> Term:
    law = model_of(entry.array, context).law_of(entry)
    assert isinstance(law, laws.Normal)
    return law.var


def _orthogonal(terms: list[Term], errors: Array, stand: StandIns, source: Model | None) -> list[Term]:
    """Gram–Schmidt on the linear forms. What it leaves of the sum of squares is chi-squared."""
    context = stand.context
    terms = told_apart(terms, context)
    model, index = model_of(errors, context), fresh("i", integer=True)
    size, draw = model.size, errors[index]
    inner, variance = context.facts.over(index, ONE, size), _variance(draw, context)
    weights: dict[Term, Term] = {}
    squares: dict[Term, Term] = {}
    for total in totals(terms, errors):
        body = total.at(index)
        if not is_finite_sum(total) or total.low != ONE or not context.facts.is_zero(total.high - size):
            raise Stuck("{} is no sum over the whole sample", total)
        if not (body / draw).random:
            weights[total] = body / draw
        elif not (unit := inner.simplify(body * variance / draw**2)).random and not unit.has(index):
            squares[total] = unit
        else:
            raise Stuck("{} is neither a linear form nor a sum of standardised squares", total)

    def covariance(first: Term, second: Term) -> Term:
        if isinstance(second, Entry):
            if isinstance(first, Entry):
                return _variance(first, context) if first == second else ZERO
            return (weights[first] * variance).subs({index: second.indices[0]})
        return sum_over(index, weights[first] * weights[second] * variance, ONE, size)

    forms = [
        *sorted(weights, key=lambda total: len(weights[total].leaves)),
        *(e for e in variables(*terms) if e.array == errors),
    ]
    # Each new variable, with its variance, and the form that brought it in with that form's coordinates.
    basis: list[tuple[Term, Term, Term, list[Term]]] = []
    moved: dict[Term, Term] = {}
    for form in forms:
        own: list[Term] = []
        for _, spread, other, theirs in basis:
            shared = add(*(a * b * row[1] for a, b, row in zip(own, theirs, basis, strict=False)))
            own.append(context.simplify((covariance(other, form) - shared) / spread))
        moved[form] = add(*(a * row[0] for a, row in zip(own, basis, strict=True)))
        left = context.simplify(
            covariance(form, form) - add(*(a**2 * row[1] for a, row in zip(own, basis, strict=True)))
        )
        if context.case(left > 0):
            new = stand.variable(laws.Normal(ZERO, var=left), form - moved[form])
            basis.append((new, left, form, own))
            moved[form] += new
    if squares:
        explained = add(*(new**2 / spread for new, spread, _, _ in basis))
        origin = sum_over(index, draw**2 / variance, ONE, size) - explained
        if [weights.get(row[2]) for row in basis] == [ONE] and not variance.has(index):
            origin = sum_over(index, (draw - basis[0][2] / size) ** 2, ONE, size) / variance
            if source:
                origin = sum_of_squares(source) / variance
        whole = explained + _chi_squared(size - len(basis), origin, stand)
        moved |= {square: unit * whole for square, unit in squares.items()}
    terms = [context.simplify(term.subs(moved)) for term in terms]
    for new, spread, form, _ in basis:
        if source and weights.get(form) == ONE:
            line = (
                source.sum(entry := source.any_entry(), entry) / size,
                laws.Normal(source.law["mean"], var=context.simplify(variance / size)),
            )
        else:
            line = new, laws.Normal(ZERO, var=spread)
        context.cite(LINEAR_FORMS, *(line if new in variables(*terms) else ()), relation="~")
    return terms


def _chi_squared(df: Term, origin: Term, stand: StandIns) -> Term:
    df = stand.context.simplify(df)
    if not stand.context.case(df > 0):
        return ZERO
    new = stand.variable(laws.ChiSquared(df), origin)
    stand.context.cite(RESIDUAL_SQUARES, new, laws.ChiSquared(df), relation="~")
    return new


def by_margins(terms: list[Term], errors: Array, stand: StandIns) -> list[Term]:
    """A table's row totals, its centred column totals and its residual sum of squares are independent."""
    context = stand.context
    model = model_of(errors, context)
    if model.indices or any(entry.array == errors for entry in variables(*terms)):
        raise Stuck("no rule for single cells of a table, or for unequal variances in it")
    (height, width), cell = model.shape, model.any_entry()
    i, j = cell.indices
    assert isinstance(i, Sym) and isinstance(j, Sym)
    variance = _variance(cell, context)
    rows = stand.sample(
        laws.Normal(ZERO, var=width * variance),
        (height,),
        origin=lambda a: sum_over(j, errors[a, j], ONE, width),
    )
    columns = stand.sample(
        laws.Normal(ZERO, var=height * variance),
        (width,),
        origin=lambda b: sum_over(i, errors[i, b], ONE, height),
    )
    squares = fresh()

    def column(place: Term) -> Term:
        return (
            columns[place] + (sum_over(i, rows[i], ONE, height) - sum_over(j, columns[j], ONE, width)) / width
        )

    def in_margins(total: Binder) -> Term:
        ranges, factors = flatten(total)
        whole: dict[Term, Range] = {span.index: span for span in ranges if span.low == ONE}

        def runs(draw: Member, axis: int, rest: list[Term]) -> bool:
            span = whole.get(draw.indices[axis])
            if span is None or not context.facts.is_zero(span.high - model.shape[axis]):
                return False
            ends = [end for other in ranges for end in (other.low, other.high)]
            return not any(each.has(span.index) for each in [*rest, *ends, draw.indices[1 - axis]])

        for place, factor in enumerate(factors):
            if factor.has(errors):
                draw, rest = members(factor, errors)[0], factors[:place] + factors[place + 1 :]
                axes = [axis for axis in (1, 0) if runs(draw, axis, rest)]
                if factor == draw and axes:
                    axes = axes[:1]
                    factors[place] = rows[draw.indices[0]] if axes == [1] else column(draw.indices[1])
                elif factor == draw**2 and len(axes) == 2:
                    factors[place] = squares
                else:
                    raise Stuck("{} is not made of a table's margins and its sum of squares", total)
                ranges = [span for span in ranges if all(span.index != draw.indices[axis] for axis in axes)]
        found = mul(*factors)
        for span in reversed(ranges):
            found = sum_over(span.index, found, span.low, span.high)
        return found

    moved = {total: in_margins(total) for total in totals(terms, errors)}
    terms = [term.subs(moved) for term in terms]
    if any(term.has(squares) for term in terms):
        explained, df = sum_over(i, rows[i] ** 2, ONE, height) / width, height * (width - 1)
        if any(term.has(columns) for term in terms):
            spread = (
                sum_over(j, columns[j] ** 2, ONE, width) - sum_over(j, columns[j], ONE, width) ** 2 / width
            )
            explained, df = explained + spread / height, df - (width - 1)
        residual = _chi_squared(df, (model.sum(cell, cell**2) - explained) / variance, stand)
        terms = [term.subs({squares: explained + variance * residual}) for term in terms]
    return [context.simplify(term) for term in terms]
