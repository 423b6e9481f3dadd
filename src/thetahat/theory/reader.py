"""From what the user wrote to a term. Existence is settled here, before anything cancels."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from sympy import Basic, S, Symbol, Tuple

from thetahat.algebra.budget import next_name, spend
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.terms import INFINITY, Array, Sym, Term, fresh
from thetahat.laws.any_law import AnyLaw
from thetahat.laws.family import Family
from thetahat.laws.model import Model, model_of, register
from thetahat.syntax.queries import Query
from thetahat.syntax.replaced import Replaced
from thetahat.syntax.samples import Draw, Sample, Statistic
from thetahat.theory.names import Names
from thetahat.theory.written_laws import conditions_of

Handler = Callable[[Any, "Reader", Context], Term]
H = TypeVar("H", bound=Handler)
_HANDLERS: dict[type, Handler] = {}
_READ_OWN_CHANGES: set[type] = set()


def reads(*kinds: type, own_changes: bool = False) -> Callable[[H], H]:
    """Register how a kind of node becomes a term. With `own_changes`, a query deals with `Reader.changes`."""

    def register_handler(handler: H) -> H:
        _HANDLERS.update(dict.fromkeys(kinds, handler))
        _READ_OWN_CHANGES.update(kinds if own_changes else ())
        return handler

    return register_handler


@dataclass(frozen=True)
class Reader:
    """Call it with a node and a context. `bound` holds the variables of the sums and integrals around."""

    names: Names
    bound: Mapping[Basic, Term] = field(default_factory=dict)
    # Inside a query whose parameters were replaced: each sample's stand-in, and the replacements.
    stand_ins: Mapping[Sample, tuple[Array, dict[Term, Term]]] = field(default_factory=dict)

    def __call__(self, node: Basic, context: Context) -> Term:
        spend(3)
        kind = type(node)
        handler = _HANDLERS.get(kind) or next(
            (_HANDLERS[base] for base in kind.__mro__ if base in _HANDLERS), None
        )
        if kind is Replaced:
            raise Stuck(
                f"subs cannot put {node.args[2]} for {node.args[1]} in {node.args[0]}: "
                "give an equation as a hypothesis instead"
            )
        if handler is None:
            raise Stuck(f"no rule for {kind.__name__}")
        if self.bound and isinstance(node, Statistic) and not isinstance(node, Draw):
            self._refuse_other_size(node.sample)
        if isinstance(node, Query) and kind not in _READ_OWN_CHANGES:
            return self._query(node, handler, context)
        return handler(node, self, context)

    def _refuse_other_size(self, sample: Sample) -> None:
        if sample not in self.stand_ins and any(size.has(*self.bound) for size in sample.shape):
            raise Stuck(f"the size of {sample} can vary only inside a query, such as E(...)")

    def binding(self, values: Mapping[Basic, Term]) -> Reader:
        return replace(self, bound={**self.bound, **values})

    def symbol(self, symbol: Symbol) -> Sym:
        """The engine's symbol, even where the facts fix its value. For the variable of ArgMin, say."""
        found = self.bound.get(symbol, self.names.symbols.get(symbol))
        if found is None:
            return self.names.symbol(symbol)
        if type(found) is not Sym:
            raise Stuck(f"{symbol} has been given a value, so it cannot vary")
        return found

    def array(self, sample: Sample) -> Array:
        return self.stand_ins[sample][0] if sample in self.stand_ins else self.names.samples[sample]

    def model(self, sample: Sample, context: Context) -> Model:
        return model_of(self.array(sample), context)

    def statistics(self, node: Basic, context: Context) -> list[Term]:
        """The parts of a Tuple. A whole sample comes as one draw at fresh indices, which stands for all."""
        if isinstance(node, Tuple):
            return [term for part in node for term in self.statistics(part, context)]
        return [self.model(node, context).any_entry() if isinstance(node, Sample) else self(node, context)]

    def law(self, law: Family, context: Context) -> Family:
        """A law with terms for arguments. It does not check the parameter space: see `need_law`."""
        if "variable" not in law.arguments:
            return law.map(lambda argument: self(argument, context))
        variable = fresh(law.arguments["variable"].name, integer=law.discrete)
        low, high = (self.limit(law.arguments[end], context) for end in ("low", "high"))
        inner = self.binding({law.arguments["variable"]: variable})
        formula = inner(law.arguments["formula"], context.over(variable, low, high))
        return type(law)(formula, (variable, low, high))  # type: ignore[call-arg]

    def need_law(self, law: Family, context: Context) -> Family:
        """A law that a claim names, which does not exist outside its parameter space."""
        found = self.law(law, context)
        if not isinstance(found, AnyLaw):
            for condition in [*found.space(), *conditions_of(found, context)]:
                context.need(condition, f"{law} is outside its parameter space")
        return found

    def limit(self, node: Basic, context: Context) -> Term:
        """Like calling the reader, but the node may be oo or -oo."""
        return (
            INFINITY
            if node is S.Infinity
            else -INFINITY
            if node is S.NegativeInfinity
            else self(node, context)
        )

    def changes(self, query: Query, context: Context) -> dict[Sample, dict[Term, Term]]:
        """For each sample, the parameters that `subs` or an enclosing sum has replaced in this query."""
        found = {}
        for sample, values in query.carried.values().items():
            moved: dict[Term, Term] = {
                self.names.symbols[old]: self(new, context)
                for old, new in values.items()
                if old != new or old in self.bound
            }
            if moved != self.stand_ins.get(sample, (None, {}))[1]:
                found[sample] = moved
        return found

    def _query(self, query: Query, handler: Handler, context: Context) -> Term:
        inner = self.inside(query, context)
        value = handler(query, inner, context)
        if any(
            value.has(new[0]) for sample, new in inner.stand_ins.items() if new != self.stand_ins.get(sample)
        ):
            raise Stuck(f"{type(query).__name__} is a statistic, so its sample cannot be changed by subs")
        return value

    def inside(self, query: Query, context: Context) -> Reader:
        """The reader for a query's arguments. A sample whose parameters it replaces gets a stand-in."""
        changes = self.changes(query, context)
        if not changes:
            return self
        stand_ins = dict(self.stand_ins)
        for sample, moved in changes.items():
            if any(value.random for value in moved.values()):
                raise Stuck(
                    f"a parameter of {sample} was replaced by a statistic: "
                    "replace it in the closed form instead"
                )
            model = context.run.models[self.names.samples[sample]]
            array = replace(model.array, number=1000 + next_name())
            model = replace(model.subs(moved), array=array)
            for condition in [*model.space(), *conditions_of(model.law, context)]:
                context.need(condition, f"the law of {sample} is outside its parameter space")
            register(model, context)
            self.names.originals[array] = sample
            stand_ins[sample] = array, moved
        return replace(self, stand_ins=stand_ins)
