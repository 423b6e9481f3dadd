"""Queries: SymPy expressions that stay unevaluated, so that they print as mathematics and nest.

A query's last argument carries the parameters of its samples. So it depends on them as SymPy sees
it, and `E(X.max()).subs(n, 10)` is the mean for ten draws.
"""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from typing import Any, ClassVar, Self

from sympy import Atom, Basic, Derivative, Expr, Indexed, IndexedBase, Symbol, Tuple
from sympy.core.function import AppliedUndef

from thetahat.errors import InputError
from thetahat.syntax.cases import pinned
from thetahat.syntax.law import Law
from thetahat.syntax.names import Named
from thetahat.syntax.replaced import Replaced, resized
from thetahat.syntax.samples import Draw, Sample, samples_in
from thetahat.syntax.values import as_basic, as_condition, as_expr


class Carried(Basic):
    """One `Tuple(sample, *values)` for each sample, with the values of `sample.parameters`."""

    def values(self) -> dict[Sample, dict[Symbol, Expr]]:
        return {row[0]: dict(zip(row[0].parameters, row[1:], strict=True)) for row in self.args}

    def changes(self) -> dict[Symbol, Expr]:
        """The parameters that `subs` has replaced."""
        return {old: new for row in self.values().values() for old, new in row.items() if old != new}


class Query(Expr):
    # Not known to be finite, so that E(T) < oo stays a hypothesis.
    is_extended_real = is_commutative = True
    is_number = False
    fields: ClassVar[tuple[str, ...]] = ()
    keywords: ClassVar[frozenset[str]] = frozenset({"given", "known"})
    binds = ""  # the field that holds a bound variable

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        if arguments and isinstance(arguments[-1], Carried):
            return Expr.__new__(cls, *map(pinned, arguments[:-1]), arguments[-1])
        try:
            parts = cls.read(*arguments, **keywords)
        except TypeError as error:
            raise InputError(str(error).replace(cls.read.__qualname__, cls.__name__)) from None
        rows = (Tuple(sample, *sample.parameters, sympify=False) for sample in samples_in(*parts))
        return Expr.__new__(cls, *map(pinned, parts), Carried(*rows))

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for place, field in enumerate(cls.__dict__.get("fields", ())):
            setattr(cls, field, _argument(place))

    @classmethod
    def read(cls, *arguments: Any, **keywords: Any) -> tuple[Basic, ...]:
        """The values of `fields`, from what the user passed."""
        raise NotImplementedError

    @property
    def carried(self) -> Carried:
        return self.args[-1]

    def _eval_subs(self, old: Basic, new: Basic) -> Expr | None:
        if self.binds:
            variable = getattr(self, self.binds)
            if old == variable:
                return self
            if new.has(variable) and self.has(old):
                return Replaced(self, old, new)
        if isinstance(old, Symbol) or old.is_number:
            return self.func(*(resized(part._subs(old, new), old) for part in self.args))
        # Only plain symbols are carried, so a law would keep anything else as it was.
        part = old.base if isinstance(old, Indexed) else old.func if isinstance(old, AppliedUndef) else old
        laws = (sample.law for sample in self.carried.values())
        stays = any(argument.has(part) for law in laws for argument in law.arguments.values())
        return Replaced(self, old, new) if stays else None

    def diff(self, *symbols: Any, **_: Any) -> Expr:
        return Derivative(self, *symbols, evaluate=False)

    def _eval_derivative(self, symbol: Symbol) -> Expr:
        return self.diff(symbol)

    def _sympystr(self, printer: Any) -> str:
        parts = []
        for field, part in zip(self.fields, self.args, strict=False):
            if part == Tuple():
                continue
            listed = isinstance(part, Tuple)
            text = ", ".join(map(printer._print, part)) if listed else printer._print(part)
            text = f"[{text}]" if listed and (len(part) > 1 or field == "known") else text
            parts.append(f"{field}={text}" if field in self.keywords else text)
        changes = "".join(
            f".subs({old}, {printer._print(new)})" for old, new in self.carried.changes().items()
        )
        return f"{type(self).__name__}({', '.join(parts)}){changes}"


def _argument(place: int) -> property:
    return property(lambda query: query.args[place])


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | Tuple) else [value]


def as_given(given: Any) -> Tuple:
    """The statistics, samples or events conditioned on."""
    return Tuple(*(as_basic(part, "given=") for part in _listed(given)), sympify=False)


def as_data(data: Any) -> Tuple:
    """The samples observed."""
    found = []
    for part in _listed(data):
        part = part.sample if isinstance(part, Draw) and not part.indices else part
        if not isinstance(part, Sample):
            raise InputError(f"the data must be a sample, a variable or a list of them, not {part}")
        if part in found:
            raise InputError(f"{part} is listed twice as data: list it once")
        found.append(part)
    if not found:
        raise InputError("the data must be a sample, a variable or a list of them, and the list is empty")
    return Tuple(*found, sympify=False)


def as_known(known: Any) -> Tuple:
    parts = sorted(known, key=str) if isinstance(known, set | frozenset) else _listed(known)
    for part in parts:
        if not isinstance(part, Symbol | IndexedBase):
            raise InputError(f"known= lists symbols and IndexedBase objects, not {part}")
    return Tuple(*parts, sympify=False)


def as_symbol(symbol: Any, role: str) -> Expr:
    if not isinstance(symbol, Symbol | Indexed):
        raise InputError(f"{role} must be a symbol, not {symbol}")
    return symbol


class _Moment(Query):
    fields = ("statistic", "given")

    @classmethod
    def read(cls, statistic: Any, *, given: Any = None) -> tuple[Basic, ...]:
        return as_expr(statistic, f"the argument of {cls.__name__}"), as_given(given)


class E(_Moment):
    """The expectation of a statistic."""


class Var(_Moment):
    """The variance of a statistic."""


class Cov(Query):
    """The covariance of two statistics."""

    fields = ("first", "second", "given")

    @classmethod
    def read(cls, first: Any, second: Any, *, given: Any = None) -> tuple[Basic, ...]:
        return as_expr(first, "an argument of Cov"), as_expr(second, "an argument of Cov"), as_given(given)


class P(Query):
    """The probability of an event."""

    fields = ("event", "given")

    @classmethod
    def read(cls, event: Any, *, given: Any = None) -> tuple[Basic, ...]:
        return as_condition(event, "the event in P"), as_given(given)


class _Error(Query):
    fields = ("statistic", "target")

    @classmethod
    def read(cls, statistic: Any, target: Any) -> tuple[Basic, ...]:
        return as_expr(statistic, f"the estimator in {cls.__name__}"), as_expr(target, "the target")


class Bias(_Error):
    """E(statistic) - target."""


class MSE(_Error):
    """E((statistic - target)**2)."""


class _LawAtPoint(Query):
    fields = ("statistic", "point")

    @classmethod
    def read(cls, statistic: Any, point: Any) -> tuple[Basic, ...]:
        return as_expr(statistic, f"the statistic in {cls.__name__}"), as_expr(point, "the point")


class PDF(_LawAtPoint):
    """The density, or the mass, of a statistic at a point."""


class CDF(_LawAtPoint):
    """P(statistic <= point)."""


class _OfData(Query):
    fields = ("data",)

    @classmethod
    def read(cls, data: Any) -> tuple[Basic, ...]:
        return (as_data(data),)


class Likelihood(_OfData):
    """The joint density or mass of the data, with its constants."""


class LogLikelihood(_OfData):
    """The logarithm of the likelihood."""


class _Estimation(Query):
    fields = ("target", "data", "known")

    @classmethod
    def read(cls, target: Any, data: Any, *, known: Any = None) -> tuple[Basic, ...]:
        return as_expr(target, f"the target of {cls.__name__}"), as_data(data), as_known(known)


class MLE(_Estimation):
    """The target at the global maximum of the likelihood."""


class MoM(_Estimation):
    """The target by the method of moments."""


class CRLB(_Estimation):
    """The Cramér–Rao bound on the variance of an unbiased estimator of the target."""


class UMVUE(_Estimation):
    """The unbiased estimator of the target that has the least variance."""


class Fisher(Query):
    """The information in all of the data about one parameter."""

    fields = ("parameter", "data")

    @classmethod
    def read(cls, parameter: Any, data: Any) -> tuple[Basic, ...]:
        return as_symbol(parameter, "the parameter in Fisher"), as_data(data)


class _Optimiser(Query):
    fields = ("objective", "variable")
    binds = "variable"

    @classmethod
    def read(cls, objective: Any, variable: Any) -> tuple[Basic, ...]:
        return as_expr(objective, "the objective"), as_symbol(variable, f"the variable of {cls.__name__}")


class ArgMin(_Optimiser):
    """The one point where the objective is least."""


class ArgMax(_Optimiser):
    """The one point where the objective is greatest."""


class _LargeSample(Query):
    fields = ("statistic", "size")
    binds = "size"

    @classmethod
    def read(cls, statistic: Any, size: Any) -> tuple[Basic, ...]:
        return as_expr(statistic, f"the argument of {cls.__name__}"), as_symbol(size, "the size that grows")


class Plim(_LargeSample):
    """The limit in probability."""


class AsymptoticVar(_LargeSample):
    """The variance of the normal limit of sqrt(n) * (T - Plim(T, n))."""


class Prior(Atom):
    """Independent priors: `laws` maps a parameter to its law."""

    laws: dict[Symbol, Law]

    def __new__(cls, laws: Mapping[Symbol, Law]) -> Prior:
        if (
            not isinstance(laws, Mapping)
            or not laws
            or not all(isinstance(law, Law) for law in laws.values())
        ):
            raise InputError("prior= maps each parameter to its law, as in prior={p: Beta(a, b)}")
        self = Atom.__new__(cls)
        self.laws = {as_symbol(parameter, "a key of prior="): law for parameter, law in laws.items()}
        return self

    def _eval_subs(self, old: Basic, new: Basic) -> Prior:
        if old in self.laws:
            return self
        laws = {parameter: copy(law) for parameter, law in self.laws.items()}
        for law in laws.values():
            if old != law.arguments.get("variable"):
                law.arguments = {key: value._subs(old, new) for key, value in law.arguments.items()}
        return Prior(laws)

    def _hashable_content(self) -> tuple[Any, ...]:
        rows = (Tuple(parameter, *law.arguments.values()) for parameter, law in self.laws.items())
        return (str(self.laws), *rows)

    def _sympystr(self, printer: Any) -> str:
        return str(self.laws)


class PosteriorMean(Query):
    """The mean of the target given the data. `hyperparameters` keeps the priors' symbols in view."""

    fields = ("target", "data", "prior", "hyperparameters")
    keywords = frozenset({"prior"})

    @classmethod
    def read(cls, target: Any, data: Any, *, prior: Any) -> tuple[Basic, ...]:
        priors = Prior(prior)
        return as_expr(target, "the target"), as_data(data), priors, Tuple(*hyperparameters_of(priors))

    def _sympystr(self, printer: Any) -> str:
        data = self.data[0] if len(self.data) == 1 else list(self.data)
        return f"PosteriorMean({printer._print(self.target)}, {data}, prior={self.prior})"


def hyperparameters_of(prior: Prior) -> list[Symbol]:
    symbols = set().union(*(law.free_symbols for law in prior.laws.values()))
    return sorted((each for each in symbols if isinstance(each, Symbol)), key=str)


def unnamed(node: Basic) -> Basic:
    """The expression behind a name from `d.let`."""
    while isinstance(node, Named):
        node = node.value
    return node
