"""The correspondence between a claim's SymPy symbols and samples and the engine's."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sympy import Basic, Derivative, Dummy, IndexedBase, Limit, Piecewise, Subs, Symbol
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.function import AppliedUndef

from thetahat.algebra.facts import ArrayFacts
from thetahat.algebra.functions import floor
from thetahat.algebra.logic import eq
from thetahat.algebra.terms import (
    ANY_SIGN,
    INFINITY,
    NEGATIVE,
    NULL,
    POSITIVE,
    ZERO,
    Array,
    Sym,
    Term,
    has_sign,
)
from thetahat.errors import InputError
from thetahat.syntax.cases import Cases
from thetahat.syntax.law import Law
from thetahat.syntax.observed import Observed
from thetahat.syntax.queries import Carried, Prior
from thetahat.syntax.samples import Position, Sample

_PER_SIGN = ((NEGATIVE, "negative"), (NULL, "zero"), (POSITIVE, "positive"))


class Names:
    """Every free symbol, design array and sample in some expressions and in their laws."""

    def __init__(self, nodes: Iterable[Basic | Law]) -> None:
        self.symbols: dict[Symbol, Sym] = {}
        self.designs: dict[Any, Array] = {}  # by IndexedBase, or by undefined function
        self.samples: dict[Sample, Array] = {}  # filled in by the setting, which knows their laws
        self.originals: dict[Sym | Array, Any] = {}
        self.observations: list[Observed] = []
        self.spellings: list[tuple[Term, Basic]] = []  # how the user wrote the statistics in queries
        self._by_name: dict[tuple[bool, str], Any] = {}
        self._found: set[Sample] = set()
        for node in nodes:
            self._scan(node)
        self.in_order = sorted(self._found, key=lambda sample: sample.serial)

    def _scan(self, root: Basic | Law) -> None:
        pending: list[tuple[Any, frozenset[Symbol]]] = [(root, frozenset())]
        seen: set[tuple[int, frozenset[Symbol]]] = set()
        while pending:
            node, bound = pending.pop()
            if (id(node), bound) not in seen:
                seen.add((id(node), bound))
                pending += self._children(node, bound)

    def _children(self, node: Any, bound: frozenset[Symbol]) -> Iterable[tuple[Any, frozenset[Symbol]]]:
        if isinstance(node, Law):
            inner = bound.union([node.arguments["variable"]]) if "variable" in node.arguments else bound
            return [(argument, inner) for argument in node.arguments.values()]
        if isinstance(node, Piecewise | Cases):
            _refuse_if_lifted(node, bound)
        if isinstance(node, Observed) and not bound:
            self.observations.append(node)
        if isinstance(node, Symbol):
            if node not in bound and not isinstance(node, Position):
                self.symbol(node)
        elif isinstance(node, Sample):
            if node not in self._found:
                self._found.add(node)
                return [(part, frozenset()) for part in (node.law, *node.shape)]
        elif isinstance(node, IndexedBase):
            self.design(node)
        elif isinstance(node, Prior):
            return [(part, bound) for pair in node.laws.items() for part in pair]
        elif isinstance(node, ExprWithLimits):
            found = []
            for variable, *ends in reversed(node.limits):
                found += [(end, bound) for end in ends]
                bound = bound.union([variable]) if ends else bound
            return [*found, (node.function, bound)]
        elif isinstance(node, Subs):
            return [(node.expr, bound.union(node.variables)), (node.point, bound)]
        elif isinstance(node, Limit):
            return [(part, bound) for part in node.args[:3]]
        elif isinstance(node, Derivative | Carried) or node._args:
            if isinstance(node, AppliedUndef):
                self.design(node.func)
            return [(child, bound) for child in node._args]
        return ()

    def symbol(self, symbol: Symbol) -> Sym:
        found = self.symbols.get(symbol)
        if found is None:
            name = f"{symbol.name}#d{len(self.symbols)}" if isinstance(symbol, Dummy) else symbol.name
            self._claim_name(name, symbol, indexed=False)
            found = self.symbols[symbol] = Sym(name, bool(_says(symbol, "integer")))
            self.originals[found] = symbol
        return found

    def design(self, base: Any) -> Array:
        found = self.designs.get(base)
        if found is None:
            self._claim_name(base.name, base, indexed=True)
            found = self.designs[base] = Array(base.name, integer=bool(_says(base, "integer")))
            self.originals[found] = base
        return found

    def _claim_name(self, name: str, owner: Any, *, indexed: bool) -> None:
        if self._by_name.setdefault((indexed, name), owner) != owner:
            raise InputError(
                f"two different symbols are named {name}, since their assumptions differ. "
                "Declare it once, and use that one object everywhere"
            )
        if _says(owner, "extended_real") is False or _says(owner, "finite") is False:
            raise InputError(f"{name} must be a real number: declare it with real=True")

    def assumptions(self) -> list[Term]:
        ordered = sorted(self.symbols.items(), key=lambda pair: pair[1].name)
        signs = [has_sign(name, allowed_signs(symbol)) for symbol, name in ordered]
        parities = [(name, _says(symbol, "odd")) for symbol, name in ordered if name.integer]
        return signs + [eq(name, 2 * floor(name / 2) + int(odd)) for name, odd in parities if odd is not None]

    def design_facts(self) -> dict[Array, ArrayFacts]:
        found = {}
        for base, array in self.designs.items():
            signs = allowed_signs(base)
            low, high = -INFINITY if signs & NEGATIVE else ZERO, INFINITY if signs & POSITIVE else ZERO
            found[array] = ArrayFacts(low=low, high=high, strict=not signs & NULL)
        return found


def _refuse_if_lifted(cases: Basic, bound: frozenset[Symbol]) -> None:
    """When SymPy builds an outer sum it lifts a Piecewise out of an inner one, and frees that index."""
    for value, condition in cases.args:
        inner = {variable for part in value.atoms(ExprWithLimits, Subs) for variable in part.variables}
        inner |= {part.args[1] for part in value.atoms(Limit)}
        if freed := sorted((inner & condition.free_symbols) - bound, key=str):
            raise InputError(
                f"SymPy has moved the condition {condition} out of the sum or integral over {freed[0]}, "
                "which changes its meaning. Write it with KroneckerDelta or Heaviside, or use X.sum(f)"
            )


def _says(owner: Any, assumption: str) -> bool | None:
    """What is declared of a symbol, an IndexedBase or an undefined function."""
    if isinstance(owner, Symbol):
        # All that follows was deduced when it was made. Asking for the rest is slow.
        return owner._assumptions.get(assumption)
    return getattr(owner if isinstance(owner, Basic) else owner(0), f"is_{assumption}")


def allowed_signs(owner: Any) -> int:
    return ANY_SIGN - sum(sign for sign, assumption in _PER_SIGN if _says(owner, assumption) is False)
