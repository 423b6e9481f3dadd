"""When the statistics of a factorisation are complete."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.elimination import determinant
from thetahat.algebra.failures import Stuck
from thetahat.algebra.logic import all_of, ne
from thetahat.algebra.optimisation.intervals import interval_of
from thetahat.algebra.questions import continuity
from thetahat.algebra.rules import Rule, theorem
from thetahat.algebra.terms import (
    NONNEGATIVE,
    NONZERO,
    ONE,
    POSITIVE,
    Binder,
    Sign,
    Sym,
    Term,
    as_term,
    fresh,
)
from thetahat.laws.discrete import Hypergeometric
from thetahat.laws.written import Finite
from thetahat.theory.optimality.factorisation import Copy, Factorisation
from thetahat.theory.optimality.rows import Row

FULL_RANK = theorem(
    "complete_of_exponential_family",
    "in an exponential family of full rank, {} is complete and sufficient",
    """If the likelihood is h(x) exp(η(θ)·T(x) − A(θ)) and the values of η contain an open set, T is
    complete and sufficient.""",
)
TRUNCATION = theorem(
    "complete_of_truncation_family",
    "the support ends at the parameter and may shrink freely, so {} is complete and sufficient",
    """Let the likelihood be h(x) c(θ, φ) exp(η(φ)·T(x)) where Mⱼ(x) ≤ θⱼ for each j (or ≥), and 0
    elsewhere. If the space holds every θ′ between M and θ, and for each θ the values of η contain an open
    set, then (M, T) is complete and sufficient. If the space stops short at c, M is the greater (or lesser)
    of the extreme and c.""",
)
DEFECTIVES = theorem(
    "complete_of_hypergeometric",
    "the count {} is complete and sufficient, since each of its values is the greatest possible for some lot",
    """One hypergeometric count is complete for the number of successes, if that may be anything from 1 to
    the size of the population. The mean of a function of it is a polynomial in that number, and determines
    the function.""",
)
BY_ROWS = theorem(
    "complete_of_rows",
    "each row's own statistic and the totals of the shared ones are complete and sufficient",
    """Let independent rows follow one exponential family, in which one natural parameter moves with the
    row's own parameter and the others depend on shared parameters alone. If both kinds fill open sets, the
    whole is of full rank.""",
)


def complete_count(copy: Copy) -> Term | None:
    """The one hypergeometric draw, if `DEFECTIVES` applies."""
    (model, *others), names = copy.experiment.models, copy.experiment.symbols
    law, outer = model.law, copy.context.parent
    if others or model.size != ONE or not isinstance(law, Hypergeometric) or names != [law["successes"]]:
        return None
    assert outer is not None
    lots = outer.facts.plus(names[0] >= 1, names[0] <= law["population"])
    if copy.is_unknown(law["population"]) or copy.is_unknown(law["draws"]):
        return None
    return model.array[(ONE,) * len(model.shape)] if lots.knows(all_of(*copy.experiment.space)) else None


def cut_off(found: Factorisation, copy: Copy) -> Factorisation:
    """If the support cannot shrink past some point, the data say no more by being short of it."""
    if len(found.edges) != 1 or found.naturals or len(copy.experiment.symbols) != 1:
        return found
    (edge,), context = found.edges, copy.context
    assert context.parent is not None
    interval, others = interval_of(copy.experiment.space, edge.parameter, context.parent)
    ends, facts = interval.ends(-edge.side), context.facts.plus(*_spread_out(copy))
    if others or len(ends) != 1 or facts.knows(edge.side * (edge.statistic - ends[0].value) >= 0):
        return found
    return replace(found, edges=(replace(edge, stop=ends[0].value),))


def establish_completeness(found: Factorisation, copy: Copy) -> Rule:
    """The theorem by which `found.statistics` are complete. Stuck if there is none."""
    if found.tangled or found.conditions:
        raise Stuck("no complete sufficient statistic was found: it is no exponential or truncation family")
    ends = [edge.parameter for edge in found.edges]
    if len(set(ends)) < len(ends) or any(weight.has(*ends) for weight, _ in found.naturals):
        raise Stuck("one parameter plays two parts, so the sufficient statistic may not be complete")
    if found.naturals:
        free = [each for each in copy.experiment.symbols if each not in ends and not each.integer]
        require_open_image([weight for weight, _ in found.naturals], free, copy)
    if found.edges:
        _require_shrinking(found, copy)
    return TRUNCATION if found.edges else FULL_RANK


def complete_by_rows(found: Factorisation, row: Row, copy: Copy) -> tuple[Term, list[Term]]:
    """A row's own statistic, and those that count only through their totals over the rows."""
    own = [pair for pair in found.naturals if pair[0].has(row.own)]
    shared = [pair for pair in found.naturals if pair not in own]
    if (
        found.edges
        or len(own) != 1
        or any(term.has(row.index) for term in row.experiment.models[0].law.terms())
    ):
        raise Stuck("no complete sufficient statistic was found for the rows together")
    establish_completeness(found, copy)
    require_open_image([own[0][0]], [row.own], copy)
    if shared:
        free = [x for x in copy.experiment.symbols if x != row.own and not x.integer]
        require_open_image([weight for weight, _ in shared], free, copy)
    return own[0][1], [statistic for _, statistic in shared]


def require_open_image(naturals: Sequence[Term], free: Sequence[Sym], copy: Copy) -> None:
    """Near every point of the space, the free parameters sweep out an open set of natural ones."""
    context = copy.context
    _require_interior(free, copy)
    if all(context.knows(smoothness(each, x)) for each in naturals for x in free):
        for chosen in combinations(free, len(naturals)):
            minor = context.simplify(determinant([[diff(each, x) for x in chosen] for each in naturals]))
            if context.knows(ne(minor, 0)) or _is_nonzero_fraction(minor, free, copy):
                return
    raise Stuck(
        "the natural parameters may fill no open set, so the sufficient statistic may not be complete"
    )


def _is_nonzero_fraction(term: Term, free: Sequence[Sym], copy: Copy) -> bool:
    if not term.plain:
        return False
    weights = copy.context.facts.collect(term, lambda part: part.has(*free)).values()
    return any(copy.context.knows(ne(weight, 0)) for weight in weights)


def _require_interior(free: Sequence[Sym], copy: Copy) -> None:
    """The space is an open set cut by a box that has width, so each point is a limit of interior ones."""
    context, weak = copy.context, []
    assert context.parent is not None
    for condition in copy.experiment.space:
        inner = condition
        while isinstance(inner, Binder) and inner.kind == "all":
            inner = inner.body
        if not condition.has(*free):
            continue
        if isinstance(inner, Sign) and inner.signs in (POSITIVE, NONZERO):
            if inner.term.plain or inner is not condition or context.knows(continuity(inner.term, *free)):
                continue
        elif isinstance(condition, Sign) and condition.signs == NONNEGATIVE:
            weak.append(condition)
            continue
        raise Stuck("under {} the parameter space may have no interior", condition)
    # A strict inequality that holds throughout cuts nothing off.
    outer = context.parent.facts.plus(*(each for each in copy.experiment.space if each not in weak))
    weak = [each for each in weak if not outer.knows(each)]
    if any(sum(each.has(x) for x in copy.experiment.symbols) > 1 for each in weak):
        if not _has_inner_point(copy):
            raise Stuck("the parameter space may have no interior")
        return
    for x in free:
        interval, others = interval_of([each for each in weak if each.has(x)], x, context.parent)
        widths = [high.value > low.value for low in interval.lows for high in interval.highs]
        if others:
            raise Stuck("under {} the parameter space may have no interior", others[0])
        context.parent.require(all_of(*widths), "the parameter space is a single point")


def _has_inner_point(copy: Copy) -> bool:
    """One is enough for a convex space, and for tables, where every outcome is possible at such a point."""
    from_space, names = copy.experiment.space, copy.experiment.symbols
    if not all(isinstance(each, Sign) and each.signs != NONZERO for each in from_space):
        return False
    terms = [each.children[0] for each in from_space]
    if any(x.integer for x in names) or not all(term.plain for term in terms):
        return False
    tables = all(isinstance(model.law, Finite) for model in copy.experiment.models)
    if not tables and any(copy.is_unknown(diff(term, x)) for term in terms for x in names):
        return False
    guesses = (
        {x: as_term(k) / (len(names) ** 2 + 2) for k, x in enumerate(order, 1)}
        for order in (names, names[::-1])
    )
    return any(all(copy.context.knows(term.subs(point) > 0) for term in terms) for point in guesses)


def _require_shrinking(found: Factorisation, copy: Copy) -> None:
    facts, between, moved = copy.context.facts, [], {}
    for edge in found.edges:
        x = moved[edge.parameter] = fresh(integer=edge.parameter.integer)
        if x.integer and not facts.is_integer(edge.sufficient):
            raise Stuck("the support grows in jumps, so {} is not shown to be complete", edge.statistic)
        smooth = all(facts.arrays[array].continuous for array in edge.statistic.arrays if array.random)
        gap = edge.side * (x - edge.sufficient)
        between += [gap > 0 if smooth else gap >= 0, edge.side * (edge.parameter - x) >= 0]
    inner = Context(facts.plus(*_spread_out(copy), *between, varying=moved.values()), copy.context.run)
    for condition in copy.experiment.space:
        if condition.has(*moved) and not inner.proves(condition.subs(moved)):
            raise Stuck(
                "since {}, the support cannot shrink freely, and {} is not shown to be complete",
                condition,
                found.edges[0].statistic,
            )


def _spread_out(copy: Copy) -> list[Term]:
    """Distinct integers take room."""
    found = []
    for model in copy.experiment.models:
        if not model.replace:
            least, greatest = model.array.ranked(1), model.array.ranked(model.size)
            low, high = model.law.support()
            found += [greatest - least >= model.size - 1, least >= low, greatest <= high]
    return found
