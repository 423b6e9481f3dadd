"""How an expression uses a sample, which decides the cheapest rule that can average it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import sympy as sp

from thetahat.audit.expressions import KINKS, ORDER_STATISTICS, flat_place, ranks_of
from thetahat.audit.scope import Scope, is_event, needs
from thetahat.syntax import queries as q
from thetahat.syntax import samples as s
from thetahat.syntax.names import Named

ESTIMATORS = (q.MLE, q.MoM, q.PosteriorMean, q.ArgMin, q.ArgMax)


@dataclass
class Usage:
    shape: tuple[int, ...]
    # Flat positions and ranks, from 0, that are picked out one by one.
    places: set[int] = field(default_factory=set)
    ranks: set[int] = field(default_factory=set)
    whole: bool = False
    symmetric: bool = True
    ordered: bool = False
    kinked: bool = False
    # Whether each row costs a search or an integral of its own.
    costly: bool = False
    # As a polynomial in one draw. None if it is no polynomial.
    degree: int | None = None

    @property
    def key(self) -> tuple[object, ...]:
        picked = tuple(sorted(self.places)), tuple(sorted(self.ranks))
        return (
            self.shape,
            picked,
            self.whole,
            self.symmetric,
            self.ordered,
            self.kinked,
            self.costly,
            self.degree,
        )


def usage_of(sample: s.Sample, shape: tuple[int, ...], nodes: Iterable[sp.Basic], scope: Scope) -> Usage:
    usage = Usage(shape)
    seen = set()

    def is_fixed(parts: Iterable[sp.Basic], bound: frozenset[sp.Basic]) -> bool:
        keys = frozenset().union(*map(needs, parts))
        random = any(isinstance(key, s.Sample | s.Element) for key in keys)
        return not random and keys.isdisjoint(bound) and scope.extent(keys) == ()

    def walk(node: sp.Basic, bound: frozenset[sp.Basic], plain: frozenset[sp.Basic]) -> None:
        """`plain` holds the bound indices that run over the whole sample and only pick its draws."""
        if (node, bound, plain) in seen:
            return
        seen.add((node, bound, plain))
        parts = node.args
        if sample not in needs(node) and not any(isinstance(key, s.Element) for key in needs(node)):
            return
        if isinstance(node, s.Draw) and node.sample == sample:
            if is_fixed(node.indices, bound):
                place, exists = flat_place([scope(index) for index in node.indices], shape)
                usage.places.add(round(place) if exists else 0)
                usage.symmetric = False
            else:
                usage.whole = True
                usage.symmetric &= len(shape) == 1 and node.indices[0] in plain
            parts = node.indices
        elif isinstance(node, ORDER_STATISTICS) and node.sample == sample:
            usage.ordered, size, parts = True, int(np.prod(shape)), node.args[1:]
            if is_fixed(parts, bound):
                usage.ranks |= {round(r) - 1 if 1 <= r <= size else 0 for r in ranks_of(node, size, scope)}
            else:
                usage.whole = True
        elif node == sample:
            usage.whole = True
        elif isinstance(node, q.Query):
            usage.ordered |= isinstance(node, q.MLE)
            usage.costly |= isinstance(node, ESTIMATORS)
            parts = (
                [part for part in node.given if not is_event(part)] if "given" in node.fields else parts[:-1]
            )
            usage.symmetric &= "given" not in node.fields or sample not in parts
            bound |= {node.variable} if isinstance(node, q.ArgMin | q.ArgMax) else set()
        elif isinstance(node, sp.Sum | sp.Product | sp.Integral):
            usage.costly |= isinstance(node, sp.Integral)
            indices = {limit[0] for limit in node.limits}
            bound, plain = bound | indices, plain - indices | _plain_indices(node, sample)
        usage.kinked |= isinstance(node, KINKS)
        for part in parts:
            walk(part, bound, plain)

    for node in nodes:
        walk(node, frozenset(), frozenset())
    usage.whole |= bool(usage.places and usage.ranks)
    usage.symmetric &= not sample.indices
    return usage


def _plain_indices(node: sp.Sum, sample: s.Sample) -> set[sp.Basic]:
    def only_picks(part: sp.Basic, index: sp.Basic) -> bool:
        if index not in needs(part) or (isinstance(part, s.Draw) and part.args == (sample, index)):
            return True
        return bool(part.args) and all(only_picks(each, index) for each in part.args)

    return {
        index
        for place, (index, *ends) in enumerate(node.limits)
        if tuple(ends) == (1, *sample.shape)
        and all(only_picks(part, index) for part in (node.function, *node.limits[:place]))
    }


def degree_in(sample: s.Sample, node: sp.Basic, elements: frozenset = frozenset()) -> float:
    """A bound on the degree in any one draw, or infinity."""
    if node in elements:
        return 1
    if needs(node).isdisjoint(elements | {sample}):
        return 0

    def degree(part: sp.Basic) -> float:
        return degree_in(sample, part, elements)

    if isinstance(node, s.Draw):
        return 1 if not any(map(degree, node.indices)) else np.inf
    if isinstance(node, s.SampleVariance):
        return 2
    if isinstance(node, s.SampleSum | s.SampleMean):
        inner = elements | {node.element} if node.sample == sample else elements - {node.element}
        return degree_in(sample, node.body, inner)
    if isinstance(node, Named):
        return degree(node.value)
    if isinstance(node, sp.Sum) and not any(map(degree, node.limits)):
        return degree(node.function)
    if isinstance(node, sp.Add | sp.Mul):
        return (max if node.is_Add else sum)(map(degree, node.args))
    if node.is_Pow and node.exp.is_Integer and node.exp > 0:
        return degree(node.base) * int(node.exp)
    return np.inf
