"""Means of powers of order statistics, through the quantile transform and the Dirichlet integral."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.functions import gamma_ratio, log
from thetahat.algebra.logic import ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    NEGATIVE,
    ONE,
    POSITIVE,
    ZERO,
    Ranked,
    Sym,
    Term,
    add,
    as_term,
    fresh,
    is_call,
    linear_parts,
    mul,
    power,
    powers_of,
    small_integer,
)
from thetahat.laws.model import Model
from thetahat.theory.order.ranks import in_strict_order

DIRICHLET = theorem(
    "dirichlet_integral_of_order_statistics",
    "the quantile transform and the Beta integral",
    """Independent draws with a continuous distribution function F have order statistics whose values under
    F are those of a uniform sample, and the gaps between these have a Dirichlet law. A product of powers of
    sums of gaps, any two sums being nested or disjoint, has as its mean a product of ratios of gamma
    functions. It is finite exactly if, for each sum, the parameters and exponents within it add up to a
    positive number.""",
)
Block = frozenset[int]  # the numbers of some gaps, and so their sum


@dataclass
class _Kernel:
    """weight * the product of block**power * log(block)**count."""

    weight: Term
    powers: dict[Block, Term]
    logs: dict[Block, int]

    def order(self, block: Block) -> Term:
        """The power with which it vanishes when the block does."""
        return add(*(exponent for own, exponent in self.powers.items() if own <= block))

    def sign(self, facts: Facts) -> int:
        return facts.sign(self.weight * (-1) ** sum(self.logs.values()))


def mean_of_powers(
    term: Term,
    members: list[Ranked],
    model: Model,
    quantile: Callable[[Term], Term],
    falling: bool,
    context: Context,
) -> Term | None:
    """By DIRICHLET, which the caller cites. `falling` says that the quantiles are written in 1 - level."""
    ranks, places = in_strict_order((member.rank for member in members), context)
    sizes = [b - a for a, b in zip([ZERO, *ranks], [*ranks, model.size + 1], strict=True)]
    # One gap is left out, being 1 less the others: the one whose side the quantiles are not written from.
    gaps = {place: fresh("d") for place in range(len(sizes)) if place != (0 if falling else len(ranks))}

    def level(place: int) -> Term:
        if falling:
            return 1 - add(*(gap for own, gap in gaps.items() if own > place))
        return add(*(gap for own, gap in gaps.items() if own <= place))

    facts = context.facts.plus(
        *(gap > 0 for gap in gaps.values()), add(*gaps.values()) < 1, varying=gaps.values()
    )
    body = facts.simplify(term.subs({each: quantile(level(places[each.rank])) for each in members}))
    found = [_kernel(body, gaps)]
    if found[0] is None:
        parts = facts.collect(body, lambda part: part.has(*gaps.values()))
        found = [_kernel(weight * monomial, gaps) for monomial, weight in parts.items()]
    kernels = [each for each in found if each]
    if len(kernels) < len(found):
        return None
    for kernel in kernels:
        for block in kernel.powers:
            margin = add(*(sizes[place] for place in block)) + kernel.order(block)
            try:
                context.need(margin > 0, "the tail is too heavy for this mean to be finite", diverges=True)
            except Missing:
                _require_no_cancelling(kernel, kernels, block, context)
                raise
    return add(*(_integral(kernel, sizes) for kernel in kernels))


def _block(base: Term, gaps: dict[int, Sym]) -> tuple[Term, Block] | None:
    """The base as a multiple of a sum of gaps."""
    constant, pairs = linear_parts(base)
    numbers: dict[Term, int] = {gap: place for place, gap in gaps.items()}
    weight = pairs[0][1]
    if any(piece not in numbers or own != weight for piece, own in pairs) or constant not in (0, -weight):
        return None
    block = frozenset(numbers[piece] for piece, _ in pairs)
    return (
        (as_term(weight), block)
        if constant == 0
        else (as_term(constant), frozenset(range(len(gaps) + 1)) - block)
    )


def _kernel(monomial: Term, gaps: dict[int, Sym]) -> _Kernel | None:
    coefficient, factors = powers_of(monomial)
    kernel = _Kernel(as_term(coefficient), {}, {})
    for base, exponent in factors:
        if exponent.has(*gaps.values()):
            return None
        if not base.has(*gaps.values()):
            kernel.weight *= power(base, exponent)
            continue
        found = _block(base.children[0] if is_call(base, log) else base, gaps)
        if found is None:
            return None
        multiple, block = found
        if is_call(base, log):
            count = small_integer(exponent, 12) or 0
            if multiple != ONE or count < 1:
                return None
            kernel.logs[block], exponent = count, ZERO
        elif multiple.parts[0] < 0 and not exponent.integer:
            return None
        kernel.weight *= power(multiple, exponent)
        kernel.powers[block] = kernel.powers.get(block, ZERO) + exponent
    nested = all(a <= b or b <= a or a.isdisjoint(b) for a in kernel.powers for b in kernel.powers)
    return kernel if nested else None


def _require_no_cancelling(kernel: _Kernel, kernels: list[_Kernel], block: Block, context: Context) -> None:
    """One kernel diverges as the block vanishes. The sum does if its leading kernels there cannot cancel."""
    leader = kernel
    for other in kernels:
        if context.knows(other.order(block) < leader.order(block)):
            leader = other
    rivals = [each for each in kernels if not context.knows(each.order(block) > leader.order(block))]
    if len(rivals) == 1:
        context.require(ne(leader.weight, 0), "the term that has no mean may vanish")
    elif {each.sign(context.facts) for each in rivals} not in ({POSITIVE}, {NEGATIVE}):
        raise Stuck("several terms of the statistic have no mean, and they might cancel")


def _integral(kernel: _Kernel, sizes: list[Term]) -> Term:
    # A logarithm is the derivative of a power in its exponent.
    nudges = {block: fresh("s") for block in kernel.logs}
    moved = _Kernel(ONE, {block: own + nudges.get(block, ZERO) for block, own in kernel.powers.items()}, {})
    ratios = [
        gamma_ratio(add(*(sizes[place] for place in block)) + moved.order(block) - own, own)
        for block, own in moved.powers.items()
    ]
    value = mul(*ratios) / gamma_ratio(add(*sizes), add(*moved.powers.values()))
    for block, count in kernel.logs.items():
        for _ in range(count):
            value = diff(value, nudges[block])
    return kernel.weight * value.subs(dict.fromkeys(nudges.values(), 0))
