"""A sample whose rows each have a parameter of their own, as the groups of a one-way layout have."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from thetahat.algebra.budget import next_name
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck, TooLarge
from thetahat.algebra.logic import conjuncts
from thetahat.algebra.terms import ONE, Array, Binder, Entry, Ranked, Sym, Term, fresh, sum_over
from thetahat.laws.model import Model, register
from thetahat.theory.inference.parameters import Experiment, bounds_on
from thetahat.theory.inference.targets import BY_INDEX
from thetahat.theory.reader import Reader


@dataclass(frozen=True)
class Row:
    """Row `index`, of 1 to `size`, as an experiment of its own. It is known only in `context`.

    `own` is the candidate for its own parameter, which is `entry` among the whole experiment's candidates.
    """

    experiment: Experiment
    context: Context
    index: Sym
    size: Term
    own: Sym
    entry: Entry
    whole: Array
    axis: int

    @property
    def entries(self) -> dict[Array, Term]:
        """For `Target.in_candidates`."""
        return {self.entry.array: BY_INDEX(self.index, self.size, self.entry)}

    def total(self, term: Term) -> Term:
        return sum_over(self.index, term, ONE, self.size)

    def in_whole(self, statistic: Term) -> Term:
        """A statistic of the row, in the draws of the whole sample."""
        array = self.experiment.models[0].array
        if not statistic.has(array):
            return statistic
        if isinstance(statistic, Entry) and statistic.array == array:
            return self.whole[(*statistic.indices[: self.axis], self.index, *statistic.indices[self.axis :])]
        if isinstance(statistic, Ranked):
            raise Stuck("no rule for the order statistics of one row")
        return statistic.map(self.in_whole)


@contextmanager
def with_advice(found: Experiment) -> Iterator[None]:
    """A failure here most often means that a design was not listed as known."""
    try:
        yield
    except TooLarge:
        raise
    except Stuck as error:
        name = found.arrays[0].name.split("#")[0]
        advice = f"all of {name} is taken as unknown, so list it in known= if it is a design: "
        raise Stuck(advice + error.args[0], *error.args[1:]) from None


def row_of(found: Experiment, read: Reader, context: Context) -> Row:
    """Stuck unless one array of parameters has an entry for each row, and no condition ties them together."""
    (model, *others), array = found.models, found.arrays[0]
    true = next(true for true, candidate in found.candidates.items() if candidate == array)
    refusal = Stuck("its entries are not one parameter for each row")
    used = {p for term in model.law.terms() for p in term.walk() if isinstance(p, Entry) and p.array == array}
    if others or len(found.arrays) > 1 or len(used) != 1 or array.integer or not isinstance(true, Array):
        raise refusal
    (used_entry,) = used
    axis = next((k for k, each in enumerate(model.indices) if used_entry.indices == (each,)), None)
    if axis is None:
        raise refusal
    index, size, own = fresh("i", integer=True), model.shape[axis], fresh(array.name.split("#")[0])
    read.names.originals[own] = read.names.originals[true][1]
    entry = array[index]
    space = [each.subs({entry: own}) for each in bounds_on(entry, context)]
    for condition in found.space:
        if not condition.has(array):
            space.append(condition)
        elif isinstance(condition, Binder) and (condition.low, condition.high) == (ONE, size):
            space += conjuncts(condition.at(index).subs({entry: own}))
        else:
            raise refusal
    if any(each.has(array) or (each.has(own) and each.has(index, *found.symbols)) for each in space):
        raise refusal
    law = model.law.subs({model.indices[axis]: index}).subs({entry: own})
    indices = tuple(each for each in model.indices if each != model.indices[axis])
    row = Model(
        replace(model.array, number=1000 + next_name()),
        law,
        model.shape[:axis] + model.shape[axis + 1 :],
        indices if any(term.has(*indices) for term in law.terms()) else (),
    )
    candidates = {**{a: b for a, b in found.candidates.items() if b != array}, true[index]: own}
    experiment = Experiment(found.samples, (row,), candidates, tuple(dict.fromkeys(space)))
    inner = context.over(index, ONE, size)
    register(replace(row, law=law.map(experiment.at_truth)), inner)
    read.names.originals[row.array] = found.samples[0]
    return Row(experiment, inner, index, size, own, entry, model.array, axis)
