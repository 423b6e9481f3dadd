"""How draws and statistics are read."""

from __future__ import annotations

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import floor
from thetahat.algebra.logic import all_of, ne
from thetahat.algebra.terms import Term, sqrt
from thetahat.laws.family import is_whole
from thetahat.laws.model import Model
from thetahat.syntax import samples
from thetahat.theory.elementary import about
from thetahat.theory.reader import Reader, reads


def _position(index: Term, size: Term, node: samples.Statistic, context: Context) -> Term:
    if not context.facts.is_integer(index):
        context.need(is_whole(index), about("{} is at no whole position", node))
    context.need(all_of(index >= 1, index <= size), about("{} is beyond the sample", node))
    return index


@reads(samples.Draw)
def _draw(node: samples.Draw, read: Reader, context: Context) -> Term:
    if node in read.bound:
        return read.bound[node]
    model = read.model(node.sample, context)
    pairs = zip(node.indices, model.shape, strict=True)
    entry = model.array[tuple(_position(read(index, context), size, node, context) for index, size in pairs)]
    context.facts = context.facts.at(*entry.indices)
    return entry


@reads(samples.Aggregate)
def _aggregate(node: samples.Aggregate, read: Reader, context: Context) -> Term:
    model = read.model(node.sample, context)
    entry = model.any_entry()
    body: Term = entry
    if node.body != node.element:
        body = read.binding({node.element: entry})(node.body, model.inside(entry, context))
    if isinstance(node, samples.SampleProduct):
        return model.product(entry, body)
    return model.sum(entry, body) / (model.size if isinstance(node, samples.SampleMean) else 1)


def sum_of_squares(model: Model) -> Term:
    """About the mean."""
    entry, other = model.any_entry(), model.any_entry()
    return model.sum(entry, (entry - model.sum(other, other) / model.size) ** 2)


@reads(samples.Spread)
def _spread(node: samples.Spread, read: Reader, context: Context) -> Term:
    model = read.model(node.sample, context)
    divisor = model.size - read(node.ddof, context)
    context.need(ne(divisor, 0), about("the divisor of {} is 0", node))
    if isinstance(node, samples.SampleVariance):
        return sum_of_squares(model) / divisor
    context.need(divisor > 0, about("the divisor of {} is negative", node))
    return sqrt(sum_of_squares(model) / divisor)


@reads(samples.SampleMax, samples.SampleMin, samples.OrderStatistic, samples.SampleMedian)
def _order_statistic(node: samples.Statistic, read: Reader, context: Context) -> Term:
    model = read.model(node.sample, context)
    if not model.shape:
        raise Stuck("a single variable has no order statistics")
    ranked, size = model.array.ranked, model.size
    if isinstance(node, samples.OrderStatistic):
        return ranked(_position(read(node.rank, context), size, node, context))
    if isinstance(node, samples.SampleMedian):
        return (ranked(floor((size + 1) / 2)) + ranked(floor(size / 2) + 1)) / 2
    return ranked(size if isinstance(node, samples.SampleMax) else 1)
