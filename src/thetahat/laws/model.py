"""A sample as the engine holds it."""

from __future__ import annotations

from dataclasses import dataclass, replace

from thetahat.algebra.budget import next_name
from thetahat.algebra.context import Context
from thetahat.algebra.facts import ArrayFacts
from thetahat.algebra.logic import all_of, for_all
from thetahat.algebra.terms import ONE, Array, Entry, Num, Sym, Term, fresh, mul, product_over, sum_over
from thetahat.laws.any_law import AnyLaw
from thetahat.laws.family import Family
from thetahat.laws.written import Finite, Mass


@dataclass(frozen=True)
class Model:
    array: Array
    law: Family  # may hold `indices`
    shape: tuple[Term, ...]  # empty for one variable
    indices: tuple[Sym, ...] = ()  # empty if all draws share one law
    replace: bool = True

    @property
    def size(self) -> Term:
        return mul(*self.shape)

    @property
    def is_iid(self) -> bool:
        return self.replace and not self.indices

    def law_of(self, entry: Entry) -> Family:
        return self.law.subs(dict(zip(self.indices, entry.indices, strict=False)))

    def any_entry(self) -> Entry:
        """A draw at fresh indices, for `sum`, `product` and `inside`."""
        return self.array[tuple(fresh(letter, integer=True) for letter in "ijkl"[: len(self.shape)])]

    def sum(self, entry: Entry, body: Term) -> Term:
        for index, size in reversed(self.ranges(entry)):
            body = sum_over(index, body, ONE, size)
        return body

    def product(self, entry: Entry, body: Term) -> Term:
        for index, size in reversed(self.ranges(entry)):
            body = product_over(index, body, ONE, size)
        return body

    def inside(self, entry: Entry, context: Context) -> Context:
        for index, size in self.ranges(entry):
            context = context.over(index, ONE, size)
        return context

    def ranges(self, entry: Entry) -> list[tuple[Sym, Term]]:
        """The indices of a draw from `any_entry`, each with its upper limit."""
        return list(
            zip([index for index in entry.indices if isinstance(index, Sym)], self.shape, strict=True)
        )

    def space(self) -> list[Term]:
        """What the model implies of its symbols."""
        found = [size >= 1 for size in self.shape]
        for condition in self.law.space():
            for index, size in reversed(list(zip(self.indices, self.shape, strict=False))):
                condition = for_all(index, condition, ONE, size) if condition.has(index) else condition
            found.append(all_of(condition))
        if not self.replace:
            low, high = self.law.support()
            found.append(self.size <= high - low + 1)
        return found

    def array_facts(self) -> ArrayFacts:
        smooth = not (self.law.discrete or isinstance(self.law, AnyLaw))
        low, high = self.law.support()
        values = self._few_values(low, high)
        return ArrayFacts(self.shape, low, high, smooth, smooth, not self.replace, self.indices, values)

    def _few_values(self, low: Term, high: Term) -> tuple[Term, ...]:
        values: list[Term] = []
        if isinstance(self.law, Finite):
            values = [value for value, _ in self.law.table]
        elif (
            isinstance(self.law, Mass)
            and type(low) is Num
            and type(high) is Num
            and int(high) - int(low) < 12
        ):
            values = [low + step for step in range(int(high) - int(low) + 1)]
        numbers = all(type(value) is Num for value in values)
        return tuple(dict.fromkeys(values)) if numbers and len(values) <= 12 else ()

    def subs(self, mapping: dict[Term, Term]) -> Model:
        return replace(
            self, law=self.law.subs(mapping), shape=tuple(size.subs(mapping) for size in self.shape)
        )


def model_of(array: Array, context: Context) -> Model:
    """The model behind an array, with the symbols that this case has fixed replaced by their values."""
    model: Model = context.run.models[array]
    values = context.facts.digest.values
    return model.subs(values) if values else model


def takes_integers(law: Family) -> bool:
    return all(value.integer for value, _ in law.table) if isinstance(law, Finite) else law.discrete


def declare(law: Family, context: Context, shape: tuple[Term, ...] = (), name: str = "Z") -> Array:
    """New iid draws, independent of all others. `array[()]` is the one variable if there is no shape."""
    array = Array(f"{name}#{next_name()}", 0, takes_integers(law), random=True)
    register(Model(array, law, shape), context)
    return array


def register(model: Model, context: Context) -> None:
    context.run.models[model.array] = model
    context.facts = context.facts.plus(arrays={model.array: model.array_facts()})
