"""Changes of variables that turn two independent variables into one, or into two that stay apart.

Each change holds for any statistic. It is kept only if it leaves a simpler one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

from thetahat import laws
from thetahat.algebra.budget import spend
from thetahat.algebra.calculus.spans import attempt
from thetahat.algebra.context import Context
from thetahat.algebra.functions import PI, absolute, cos, log, maximum, minimum, sin
from thetahat.algebra.logic import any_of, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    HALF,
    ONE,
    ZERO,
    Add,
    App,
    Entry,
    Mul,
    Term,
    add,
    as_term,
    exp,
    fresh,
    is_call,
    small_integer,
    sqrt,
)
from thetahat.laws.affine import Affine
from thetahat.theory.distributions.draws import (
    StandIns,
    is_plainly_drawn,
    law_at,
    random_parts,
    told_apart,
    variables,
)
from thetahat.theory.distributions.families import CLOSURE, Additive, additive, shown
from thetahat.theory.distributions.images import image
from thetahat.theory.distributions.normal import LINEAR_FORMS
from thetahat.theory.distributions.quadratic import as_chi_squared

DIFFERENCE = theorem(
    "law_of_exponential_difference",
    "a difference of exponential variables",
    "The difference of two independent exponential variables with mean b is Laplace with scale b.",
)
RATIO = theorem(
    "law_of_ratio",
    "the definition of the law as a ratio",
    """For independent Z and Z′ standard normal, and U and V chi-squared with m and n degrees of freedom:
    Z/√(V/n) is Student's t with n, (U/m)/(V/n) is F with m and n, and Z/Z′ is standard Cauchy.""",
)
GAMMA_SHARE = theorem(
    "gamma_share_independent_of_total",
    "the share of a gamma total is independent of the total",
    """For independent gamma variables U and V with shapes a and b and one rate, U/(U + V) is Beta(a, b),
    and is independent of U + V, which is gamma with shape a + b.""",
)
DIRECTION = theorem(
    "normal_direction_independent_of_length",
    "a normal vector's direction is independent of its length",
    """For Z standard normal and V chi-squared with n degrees of freedom and independent of it, C = Z/√(Z² +
    V) is independent of Z² + V, and (1 + C)/2 is Beta(n/2, n/2).""",
)
LEAST = theorem(
    "law_of_least_exponential",
    "the least of independent exponential variables",
    "The least of independent exponential variables is exponential, and its rate is the sum of theirs.",
)
POLAR = theorem(
    "normal_pair_in_polar_coordinates",
    "a uniform angle and a Rayleigh radius make two independent normal variables (Box–Muller)",
    """The angle of a pair of independent standard normal variables is uniform, and is independent of its
    squared length R, for which exp(−R/2) is uniform.""",
)
Change = Callable[[], Term | None]


def merged(term: Term, stand: StandIns) -> Term | None:
    """A term with the same law and fewer variables, or fewer that are entangled."""
    context = stand.context
    (term,) = told_apart([context.simplify(term)], context)
    free = free_variables(term, context)
    if len(free) < 2:
        return None
    before = _difficulty(term)

    def kept(change: Change) -> Term | None:
        spend(200)
        found = change()
        if found is None:
            return None
        found = context.simplify(found)
        return found if _difficulty(found) < before else None

    for change in _changes(term, free, stand):
        found = attempt(context, partial(kept, change))
        if found is not None:
            return found
    return None


def free_variables(term: Term, context: Context) -> list[Entry]:
    """The named draws that no sum and no order statistic in the term depends on."""
    others = [
        part
        for part in random_parts(term)
        if type(part) is not Entry or any(index.random for index in part.indices)
    ]
    return [
        entry
        for entry in variables(term)
        if is_plainly_drawn(term, entry.array, context) and not any(part.has(entry.array) for part in others)
    ]


def _difficulty(term: Term) -> tuple[int, int]:
    entangled: set[Term] = set()

    def visit(part: Term) -> None:
        if type(part) is Add:
            for piece in part.children:
                visit(piece)
        elif type(part) is Mul:
            for base, count in part.factors:
                if (small_integer(count) or 0) > 0:
                    visit(base)
                elif len(inside := random_parts(base, count)) > 1:
                    entangled.update(inside)
        elif len(inside := random_parts(part)) > 1:
            entangled.update(inside)

    visit(term)
    return len(random_parts(term)), len(entangled)


def _changes(term: Term, free: list[Entry], stand: StandIns) -> Iterator[Change]:
    context = stand.context
    yield partial(as_chi_squared, term, free, stand)
    kinds = {entry: additive(Affine(law_at(entry, context)), context) for entry in free}
    sums = [
        part
        for part in term.walk()
        if type(part) is Add and len(random_parts(part)) > 1 and part.leaves <= term.leaves
    ]
    collected = {part: context.facts.collect(part, lambda each: each.random) for part in reversed(sums)}
    for weights in collected.values():
        for u, v in combinations([entry for entry in free if entry in weights and kinds[entry]], 2):
            yield partial(_sum, term, u, weights[u], v, weights[v], stand)
    for part in term.walk():
        if type(part) is App and part.function in (maximum, minimum) and part.leaves <= term.leaves:
            yield partial(_extreme, term, part, free, stand)

    def absorbing() -> Iterator[Change]:
        for part, weights in collected.items():
            for entry in free:
                own = add(
                    *(each * weight for each, weight in weights.items() if random_parts(each) == [entry])
                )
                if own.random and own != weights.get(entry, ZERO) * entry:
                    yield partial(_absorbed, term, part, own, entry, stand)

    if len(free) > 2:
        yield from absorbing()
    pairs = [
        (u, first, v, second)
        for u, first in kinds.items()
        for v, second in kinds.items()
        if first and second and u != v
    ]
    for u, first, v, second in pairs:
        if first.family is laws.Normal and second.family in (laws.Normal, laws.Gamma):
            yield partial(_studentised, term, u, first, v, second, stand)
    for u, first, v, second in pairs:
        if first.family is second.family is laws.Gamma and free.index(u) < free.index(v):
            yield partial(_gamma_ratio, term, u, first, v, second, stand)
    if len(free) == 2:
        yield from absorbing()
    for entry in free:
        yield partial(_polar, term, entry, free, stand)
    yield partial(_by_logarithms, term, [entry for entry in free if not kinds[entry]], stand)


def _sum(term: Term, u: Entry, a: Term, v: Entry, b: Term, stand: StandIns) -> Term | None:
    """Make a u + b v a variable."""
    context = stand.context
    first, second = (
        additive(Affine(law_at(entry, context), ZERO, weight), context) for entry, weight in ((u, a), (v, b))
    )
    assert first and second
    if first.family is second.family is laws.Normal:
        return _rotated(term, u, a, v, b, stand)
    total, rule = first.plus(second, context), CLOSURE
    opposite = first.family is second.family is laws.Gamma and context.facts.is_zero(
        first.scale + second.scale
    )
    if not (total or (opposite and first.amount == second.amount == ONE)) or not context.case(ne(a, 0)):
        return None
    if total:
        law = total.law(context)
    else:
        law, rule = (
            Affine(laws.Laplace(first.shift + second.shift, context.simplify(absolute(first.scale)))),
            DIFFERENCE,
        )
    context.cite(rule, *shown(law, a * u + b * v), relation="~")
    found = context.simplify(term.subs({u: (stand.like(law, a * u + b * v) - b * v) / a}))
    return None if v in variables(found) else found


def _rotated(term: Term, u: Entry, a: Term, v: Entry, b: Term, stand: StandIns) -> Term | None:
    context = stand.context
    first, second = (additive(Affine(law_at(entry, context)), context) for entry in (u, v))
    assert first and second
    if not context.case(any_of(ne(a, 0), ne(b, 0))):
        return None
    variance = context.simplify(a**2 * first.amount + b**2 * second.amount)
    context.learn(variance > 0)
    x, y, law = u - first.shift, v - second.shift, laws.Normal(ZERO, var=variance)
    along = stand.variable(law, a * x + b * y)
    across = stand.variable(
        laws.Normal(ZERO, var=context.simplify(first.amount * second.amount / variance)),
        (b * second.amount * x - a * first.amount * y) / variance,
    )
    context.cite(LINEAR_FORMS, along, law, relation="~")
    return term.subs(
        {
            u: first.shift + a * first.amount / variance * along + b * across,
            v: second.shift + b * second.amount / variance * along - a * across,
        }
    )


def _extreme(term: Term, part: App, free: list[Entry], stand: StandIns) -> Term | None:
    """An extreme of two normal variables by their difference, the least of exponential ones by its rate."""
    context = stand.context
    if len(part.arguments) > 2 and (found := _as_sample(term, part.arguments, free, stand)) is not None:
        return found
    if len(part.arguments) == 2 and all(
        isinstance(law_at(each, context), laws.Normal) for each in variables(part)
    ):
        first, second = part.arguments
        gap = absolute(first - second) * (1 if part.function is maximum else -1)
        return merged(term.subs({part: (first + second + gap) / 2}), stand)
    rates: dict[Term, Term] = {}
    for argument in part.arguments if part.function is minimum else ():
        entries = variables(argument)
        if len(entries) == 1 and entries[0] in free and not (weight := argument / entries[0]).random:
            kind = additive(Affine(law_at(entries[0], context), ZERO, weight), context)
            if (
                kind
                and (kind.family, kind.amount, kind.shift) == (laws.Gamma, ONE, ZERO)
                and context.knows(kind.scale > 0)
            ):
                rates[argument] = 1 / kind.scale
    if len(variables(*rates)) != len(rates) or len(rates) < 2:
        return None
    law = laws.Exponential(rate=context.simplify(add(*rates.values())))
    least = stand.variable(law, minimum(*rates))
    context.cite(LEAST, least, law, relation="~")
    found = term.subs({part: minimum(least, *(each for each in part.arguments if each not in rates))})
    return None if set(variables(*rates)) & set(variables(found)) else found


def _as_sample(term: Term, values: tuple[Term, ...], free: list[Entry], stand: StandIns) -> Term | None:
    """The extremes of variables that share a law are order statistics."""
    entries = [entry for entry in free if entry in values]
    if len(entries) < len(values):
        return None
    law, *others = (law_at(entry, stand.context) for entry in entries)
    if isinstance(law, laws.AnyLaw) or not all(map(law.is_spelled_as, others)):
        return None
    array = stand.sample(law, (as_term(len(entries)),))
    moved: dict[Term, Term] = {entry: array[place] for place, entry in enumerate(entries, 1)}
    return term.subs(
        {**moved, maximum(*values): array.ranked(len(values)), minimum(*values): array.ranked(1)}
    )


def _polar(term: Term, u: Entry, free: list[Entry], stand: StandIns) -> Term | None:
    """A uniform angle and a radius, in terms of two normal variables."""
    context, law = stand.context, law_at(u, stand.context)
    angles = {
        part.children[0]
        for part in term.walk()
        if (is_call(part, sin) or is_call(part, cos)) and part.has(u.array)
    }
    if not isinstance(law, laws.Uniform) or len(angles) != 1:
        return None
    (angle,) = angles
    line = context.facts.coefficients(angle, u)
    if (
        line is None
        or len(line) != 2
        or line[0].random
        or not small_integer(context.simplify(line[1] * (law["b"] - law["a"]) / (2 * PI)))
    ):
        return None
    x, y = (stand.variable(laws.Normal(ZERO, var=ONE)) for _ in range(2))
    square = x**2 + y**2
    turned = term.subs({cos(angle): x / sqrt(square), sin(angle): y / sqrt(square)})
    for v in free if u not in variables(turned) else ():
        for level in (exp(-square / 2), 1 - exp(-square / 2)) if v != u else ():
            value = law_at(v, context).quantile(level)
            found = None if value is None else context.simplify(turned.subs({v: value}))
            if found is not None and _difficulty(found) < _difficulty(term):
                context.cite(POLAR)
                return found
    return None


def _studentised(
    term: Term, u: Entry, first: Additive, v: Entry, second: Additive, stand: StandIns
) -> Term | None:
    context = stand.context
    law: laws.Cauchy | laws.StudentT
    if second.family is laws.Normal:
        law, unit = laws.Cauchy(ZERO, ONE), (v - second.shift) / sqrt(second.amount)
    else:
        law = laws.StudentT(context.simplify(2 * second.amount))
        unit = sqrt((v - second.shift) / (second.scale * second.amount))
    unit *= sqrt(first.amount)
    ratio = stand.variable(law, (u - first.shift) / unit)
    found = context.simplify(term.subs({u: first.shift + ratio * unit}))
    if second.family is laws.Gamma:
        # The direction and the length of the normal vector that the two make up.
        square, half = (
            (u - first.shift) ** 2 / (2 * first.amount) + (v - second.shift) / second.scale,
            second.amount,
        )
        length = stand.variable(laws.Gamma(shape=context.simplify(half + HALF), rate=ONE), square)
        cosine = stand.like(
            Affine(laws.Beta(half, half), -ONE, 2 * ONE), (u - first.shift) / sqrt(2 * first.amount * square)
        )
        polar = context.simplify(
            term.subs(
                {
                    u: first.shift + sqrt(2 * first.amount * length) * cosine,
                    v: second.shift + second.scale * length * (1 - cosine**2),
                }
            )
        )
        if v in variables(found) or (length not in variables(polar) and _length(polar) < _length(found)):
            context.cite(DIRECTION)
            return polar
    context.cite(RATIO, ratio, law, relation="~")
    return None if v in variables(found) else found


def _gamma_ratio(
    term: Term, u: Entry, first: Additive, v: Entry, second: Additive, stand: StandIns
) -> Term | None:
    """As an F ratio or as a share of the total, whichever leaves the shorter term."""
    context = stand.context
    x, y = (u - first.shift) / first.scale, (v - second.shift) / second.scale
    a, b = first.amount, second.amount
    share = stand.variable(laws.Beta(a, b), x / (x + y))
    total = stand.variable(laws.Gamma(shape=context.simplify(a + b), rate=ONE), x + y)
    law = laws.FisherF(context.simplify(2 * a), context.simplify(2 * b))
    ratio = stand.variable(law, x * b / (y * a))
    by_share = context.simplify(
        term.subs(
            {
                u: first.shift + first.scale * share * total,
                v: second.shift + second.scale * (1 - share) * total,
            }
        )
    )
    if total not in variables(by_share):
        by_ratio = context.simplify(term.subs({u: first.shift + first.scale * ratio * y * a / b}))
        if v not in variables(by_ratio) and _length(by_ratio) <= _length(by_share):
            context.cite(RATIO, ratio, law, relation="~")
            return by_ratio
    context.cite(GAMMA_SHARE, share, laws.Beta(a, b), relation="~")
    return by_share


def _length(term: Term) -> int:
    """How many times a draw is written, with each sum that holds one counted too."""
    if not term.random or type(term) is Entry:
        return int(term.random)
    return sum(map(_length, term.children)) + (type(term) is Add)


def _absorbed(term: Term, part: Term, own: Term, entry: Entry, stand: StandIns) -> Term | None:
    """Make a function of a draw a variable, where the term uses only that and its law is additive."""
    context, x = stand.context, fresh(integer=entry.integer)
    rest = context.facts.expand(part - own)
    if entry in variables(term.subs({part: rest + x})):
        # An even function of a centred normal variable is a function of its square.
        law = law_at(entry, context)
        if not (
            isinstance(law, laws.Normal)
            and law["mean"] == 0
            and context.facts.is_zero(term - term.subs({entry: -entry}))
        ):
            return None
        square = stand.variable(laws.Gamma(shape=HALF, rate=HALF), entry**2 / law.var)
        return merged(term.subs({entry: sqrt(law.var * square)}), stand)
    found = image(law_at(entry, context), x, own.subs({entry: x}), context)
    if found is None or additive(found, context) is None:
        return None
    changed = term.subs({part: rest + stand.like(found, own)})
    return merged(changed, stand)


def _by_logarithms(term: Term, entries: list[Entry], stand: StandIns) -> Term | None:
    """A product of variables whose logarithms can be added."""
    context, x = stand.context, fresh()
    changed: dict[Term, Term] = {}
    for entry in entries:
        law = law_at(entry, context)
        if not law.discrete and context.knows(entry > 0):
            found = attempt(context, partial(image, law, x, log(x), context))
            if found is not None and additive(found, context):
                changed[entry] = exp(stand.like(found, log(entry)))
    if len(changed) < 2:
        return None
    return merged(term.subs(changed), stand)
