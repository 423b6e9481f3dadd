"""The shape of a statistic, as its author wrote it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from sympy import Add, Basic, Expr, Mul, S, Sum, Symbol, factor, preorder_traversal

from thetahat.checking.exhibits import is_random
from thetahat.syntax.names import Named
from thetahat.syntax.queries import Query, unnamed
from thetahat.syntax.samples import Aggregate, Draw, Sample, SampleProduct, Statistic, samples_in


def outermost(node: Basic, wanted: Callable[[Basic], bool]) -> list[Basic]:
    """The wanted parts that lie in no other, in a fixed order."""

    def found(part: Basic) -> Iterator[Basic]:
        if wanted(part):
            yield part
        else:
            for child in part.args:
                yield from found(child)

    return list(dict.fromkeys(found(node)))


def spelled_out(node: Basic) -> Basic:
    """Without the names of statistics."""
    names = outermost(node, lambda part: isinstance(part, Named) and is_random(part))
    return node.xreplace({name: spelled_out(name.value) for name in names if isinstance(name, Named)})


def statistics_in(node: Basic) -> list[Basic]:
    return outermost(node, lambda part: isinstance(part, Statistic | Sum) and is_random(part))


def linear_parts(statistic: Basic) -> tuple[Expr, dict[Expr, Expr]]:
    """The constant, and the weight of each random part."""
    constant, weights = S.Zero, dict[Expr, Expr]()
    pending = [(S.One, unnamed(statistic))]
    while pending:
        weight, node = pending.pop(0)
        random = [each for each in Mul.make_args(node) if is_random(each)]
        weight *= Mul(*(each for each in Mul.make_args(node) if each not in random))
        part = Mul(*random)
        if isinstance(part, Add):
            pending += [(weight, term) for term in part.as_ordered_terms()]
        elif random:
            weights[part] = weights.get(part, S.Zero) + weight
        else:
            constant += weight
    return constant, {part: _factored(weight) for part, weight in weights.items()}


def _factored(weight: Expr) -> Expr:
    return weight if weight.has(Sum, Named) or not weight.is_rational_function() else factor(weight)


def is_linear_in_sums(statistic: Basic) -> bool:
    return all(
        isinstance(part, Aggregate) and not isinstance(part, SampleProduct) and not statistics_in(part.body)
        for part in map(unnamed, linear_parts(statistic)[1])
    )


def only_draw(statistic: Basic) -> Draw | None:
    found = statistics_in(statistic)
    alone = len(found) == 1 and not statistic.has(Query)
    return found[0] if alone and isinstance(found[0], Draw) else None


def is_iid(sample: Sample) -> bool:
    return sample.replace and not sample.indices


def first_draw(sample: Sample) -> Draw:
    return sample[(1,) * len(sample.shape)]


def are_independent(first: Basic, second: Basic) -> bool:
    one, other = only_draw(first), only_draw(second)
    if one is not None and other is not None and one.sample == other.sample:
        apart = any((a - b).is_nonzero for a, b in zip(one.indices, other.indices, strict=True))
        return one.sample.replace and apart
    return set(samples_in(first)).isdisjoint(samples_in(second))


def new_symbol(letters: str, *taken_in: Basic, **assumptions: bool) -> Symbol:
    parts = [part for node in taken_in for part in preorder_traversal(node)]
    taken = {part.name for part in parts if isinstance(part, Symbol | Sample | Named)}
    names = [*letters, *(f"{letters[0]}{number}" for number in range(len(taken) + 1))]
    return Symbol(next(name for name in names if name not in taken), **assumptions)


def as_sum(total: Aggregate, *taken_in: Basic) -> Sum:
    """The sum over the draws, with an index for each of the sample's sizes."""
    indices: list[Symbol] = []
    for _ in total.sample.shape:
        used = (*taken_in, *indices, *total.sample.parameters)
        indices.append(new_symbol("ijlrs", *used, integer=True, positive=True))
    limits = [(index, 1, size) for index, size in zip(indices, total.sample.shape, strict=True)]
    return Sum(total.body.xreplace({total.element: total.sample[tuple(indices)]}), *reversed(limits))
