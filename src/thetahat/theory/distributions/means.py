"""Expectations through the laws of statistics."""

from __future__ import annotations

from collections.abc import Iterator

from thetahat import laws
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.failures import Missing
from thetahat.algebra.logic import ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import MINUS_ONE, ZERO, Array, Term, fresh, power, powers_of, small_integer
from thetahat.laws.affine import Affine
from thetahat.laws.model import model_of
from thetahat.theory import shown
from thetahat.theory.distributions.draws import random_parts, samples_in, standing_in, with_members
from thetahat.theory.distributions.families import additive
from thetahat.theory.distributions.scales import folded_extreme
from thetahat.theory.distributions.statistics import in_few_variables
from thetahat.theory.moments.types import Expect
from thetahat.theory.pieces import without_lines
from thetahat.theory.statistics import sum_of_squares

SCALE_FREE = theorem(
    "scale_free_independent_of_size",
    "a scale-free statistic is independent of the scale (Basu's theorem)",
    """Let R be the sum of independent gamma variables with one rate; or an iid normal sample's sum of squares
    about the true mean; or that about its own mean, for statistics that no common shift changes. A statistic
    that no rescaling of the sample about that centre changes is independent of R.""",
)


def expect(term: Term, context: Context, recurse: Expect) -> Term | None:
    """The mean of a term with the same law and fewer variables, if there is one."""

    with standing_in(context) as stand:
        simple = in_few_variables(term, stand, recurse)
        return None if simple == term else recurse(simple, context)


def of_normal_spread(term: Term, context: Context, recurse: Expect) -> Term | None:
    """For a function of a normal sample's variance, the chi-squared law is the shortest way."""
    arrays = samples_in(term) if term.height else []
    model = model_of(arrays[0], context) if len(arrays) == 1 else None
    if model is None or not (model.is_iid and isinstance(model.law, laws.Normal)):
        return None
    parts, draw = set(random_parts(term)), model.any_entry()
    total, squares = model.sum(draw, draw), model.sum(draw, draw**2)
    if parts == {total, squares}:
        if context.simplify(term.subs({squares: fresh() + total**2 / model.size})).random:
            return None
    elif parts != {sum_of_squares(model)}:
        return None
    return expect(term, context, recurse) if context.knows(model.size >= 2) else None


def of_folded_extreme(term: Term, context: Context, recurse: Expect) -> Term | None:
    """The greatest magnitude is one order statistic of another sample, which is shorter than two of this."""
    return None if folded_extreme(term) is None else expect(term, context, recurse)


def by_scale(term: Term, context: Context, recurse: Expect) -> Term | None:
    """E[f R**p] for f homogeneous of degree d in R is E[f] E[R**(d + p)] / E[R**d]."""
    arrays = samples_in(term)
    if len(arrays) != 1 or not term.height:
        return None
    term = context.simplify(term)
    for base, count in powers_of(term)[1]:
        if not base.random or count.random or (small_integer(count) or 0) > 0:
            continue
        rest = term / power(base, count)
        if count.integer and context.knows(base < 0):
            base, rest = -base, rest * MINUS_ONE**count
        for radius, centre, order in radii(arrays[0], context) if rest.random else ():
            if context.simplify(base / radius).random or not context.knows(base > 0):
                continue
            degree = _degree(rest, arrays[0], fresh() if centre is None else centre, context)
            if degree is None:
                continue
            with sufficient("the numerator"), without_lines(context):
                ratio = recurse(rest, context) / recurse(power(base, degree / order), context)
            whole, left = power(base, degree / order), power(base, degree / order + count)
            context.cite(
                SCALE_FREE,
                shown.E(term),
                shown.E(rest) / shown.E(whole) * (shown.E(left) if left.random else left),
            )
            try:
                with without_lines(context):
                    return ratio * recurse(left, context)
            except Missing:
                context.require(ne(rest, 0), "the statistic may vanish")
                raise
    return None


def radii(array: Array, context: Context) -> Iterator[tuple[Term, Term | None, int]]:
    """Each measure of size, with the centre of rescaling and its own degree. None is the sample mean."""
    model = model_of(array, context)
    known = model.is_iid or isinstance(model.law, laws.Gamma)
    kind, draw = additive(Affine(model.law), context) if known else None, model.any_entry()
    if kind is None or kind.scale.has(*model.indices):
        return
    if kind.family is laws.Gamma and context.knows(kind.scale > 0):
        yield model.sum(draw, draw - kind.shift), kind.shift, 1
    elif kind.family is laws.Normal:
        yield model.sum(draw, (draw - kind.shift) ** 2), kind.shift, 2
        yield model.sum(draw, draw**2) - model.sum(draw, draw) ** 2 / model.size, None, 2


def _degree(term: Term, array: Array, centre: Term, context: Context) -> Term | None:
    """The d for which stretching the sample about the centre by c multiplies the term by c**d."""
    c = fresh("c")
    stretched = with_members(term, array, lambda draw: centre + c * (draw - centre))
    coefficient, factors = powers_of(context.facts.plus(c > 0, varying=[c]).simplify(stretched / term))
    if coefficient != 1 or any(base != c or count.random or count.has(c) for base, count in factors):
        return None
    return factors[0][1] if factors else ZERO
