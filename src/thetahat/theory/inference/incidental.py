"""Parameters that belong to one row of the data each, such as the means of a one-way layout."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Missing, Stuck, TooLarge
from thetahat.algebra.logic import conjuncts, eq
from thetahat.algebra.optimisation.optimum import Unbounded
from thetahat.algebra.optimisation.profiling import Maximiser, Task, interior, maximise_jointly
from thetahat.algebra.optimisation.regions import ranging
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import ONE, Array, Binder, Entry, Sym, Term, add, fresh, sum_over
from thetahat.theory.inference.likelihood import LogLikelihood
from thetahat.theory.inference.parameters import bounds_on
from thetahat.theory.inference.targets import BY_INDEX, with_values

ROW_BY_ROW = theorem(
    "maximum_row_by_row",
    "each row has its own parameter, so it is maximised on its own, as the first is here",
    "A sum of terms, each with its own free variables, is greatest exactly where each term is.",
)


@dataclass(frozen=True)
class Rows:
    """`found` maximises row `index`, of 1 to `size`, in the `scalars` that stand for the arrays' entries."""

    index: Sym
    size: Term
    scalars: dict[Array, Sym]
    found: Maximiser


def without_rows(
    task: Task, parts: Sequence[LogLikelihood], arrays: Sequence[Array], context: Context
) -> tuple[Task, Rows]:
    """The task in the other parameters, with each row's own at their best."""
    index = fresh("i", integer=True)
    scalars = {array: fresh(array.name.split("#")[0], integer=array.integer) for array in arrays}
    entries = {array[index]: scalar for array, scalar in scalars.items()}
    rows = [_row(part, arrays, index) for part in parts if part.total.has(*arrays)]
    if not rows or not all(context.knows(eq(size, rows[0][1])) for _, size in rows):
        raise _stuck(arrays)
    row, size = add(*(body for body, _ in rows)).subs(entries), rows[0][1]
    own = [each.subs(entries) for entry in entries for each in bounds_on(entry, context)]
    for condition in task.conditions:
        if condition.has(*arrays):
            whole = isinstance(condition, Binder) and (condition.low, condition.high) == (ONE, size)
            if not (whole and isinstance(condition, Binder)):
                raise _stuck(arrays)
            own += conjuncts(condition.at(index).subs(entries))
    if any(each.has(*arrays) for each in (row, *own)) or any(each.has(*task.variables) for each in own):
        raise _stuck(arrays)
    shared = tuple(each for each in task.conditions if not each.has(*arrays))
    held = ranging(task.variables, interior(shared), context).over(index, ONE, size)
    try:
        found = maximise_jointly(Task(row, tuple(scalars.values()), tuple(own), task.goal), held)
    except Missing as error:
        if isinstance(error, Unbounded) or not task.variables:
            raise
        raise Stuck(str(error)) from None
    except TooLarge:
        raise
    except Stuck:
        raise _stuck(arrays) from None
    context.cite(ROW_BY_ROW)
    if not row.has(*task.variables):
        rest = add(*(part.total for part in parts if not part.total.has(*arrays)))
        lemmas = tuple(each for each in task.lemmas if not each.has(*arrays))
        return Task(rest, task.variables, shared, task.goal, lemmas), Rows(index, size, scalars, found)
    if any(stage.optimum.singular is not None for stage in found.stages):
        raise Stuck(
            "a row's own parameter may be on the edge of its space, and other parameters depend on it"
        )
    values = dict(found.values)
    for each in reversed(found.choices):
        values = {name: value.subs({each.symbol: each.point}) for name, value in values.items()}

    fitted = {array: BY_INDEX(index, size, values[scalar]) for array, scalar in scalars.items()}
    lemmas = tuple(with_values(each, fitted) for each in task.lemmas)
    rest_task = replace(task, function=with_values(task.function, fitted), conditions=shared, lemmas=lemmas)
    return rest_task, Rows(index, size, scalars, found)


def _row(part: LogLikelihood, arrays: Sequence[Array], index: Sym) -> tuple[Term, Term]:
    """The log-likelihood of the draws whose parameters have this index, and the number of such rows."""
    used = {each.indices for each in part.body.walk() if isinstance(each, Entry) and each.array in arrays}
    ranges = dict(zip(part.entry.indices, part.model.shape, strict=True))
    if len(used) != 1 or len(place := used.pop()) != 1 or place[0] not in ranges:
        raise _stuck(arrays)
    body, size = part.body.subs({place[0]: index}), ranges.pop(place[0])
    for other, length in ranges.items():
        assert isinstance(other, Sym)
        body = sum_over(other, body, ONE, length)
    return body, size


def _stuck(arrays: Sequence[Array]) -> Stuck:
    names = ", ".join(array.name.split("#")[0] for array in arrays)
    return Stuck(f"no rule estimates every entry of {names} here. If they are known, list them in known=")
