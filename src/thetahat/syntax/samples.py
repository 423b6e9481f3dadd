"""Samples, their draws and their statistics.

A draw is opaque: its law is not among its arguments, so `subs` and `diff` hold the data fixed.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, NoReturn

from sympy import Atom, AtomicExpr, Basic, Expr, Indexed, Integer, S, Symbol

from thetahat.errors import InputError
from thetahat.syntax.cases import pinned
from thetahat.syntax.law import Law
from thetahat.syntax.replaced import Replaced
from thetahat.syntax.values import as_expr

_serials = itertools.count()
_nesting: ContextVar[int] = ContextVar("nesting", default=0)


class Sample(Atom):
    """Draws from a law: `Sample("X", law, n)`, or `Sample("X", lambda i: law, n)` if they differ."""

    name: str
    serial: int
    law: Law
    shape: tuple[Expr, ...]  # empty for a `Variable`
    indices: tuple[Symbol, ...]  # stand for a draw's position in `law`; empty if all draws share it
    replace: bool
    parameters: tuple[Symbol, ...]  # the plain symbols of the law and the size
    _iterable = False

    def __new__(cls, name: str, law: Law | Callable[..., Law], size: Any, *, replace: bool = True) -> Sample:
        if not isinstance(name, str) or not name:
            raise InputError('a sample or variable needs a name first, as in Sample("X", law, n)')
        self = Atom.__new__(cls)
        self.name, self.serial, self.replace = name, next(_serials), replace
        sizes = size if isinstance(size, tuple | list) else (size,)
        self.shape = tuple(_as_size(each, name) for each in sizes)
        self.law, self.indices = _law_at_position(law, name, len(self.shape))
        if not replace and (
            self.indices or len(self.shape) != 1 or type(self.law).__name__ != "DiscreteUniform"
        ):
            raise InputError(
                f"{name}: replace=False draws from DiscreteUniform(1, N). "
                f"For other values, write y[{name}[i]]"
            )
        symbols = self.law.free_symbols.union(*(each.free_symbols for each in self.shape))
        labels = {each.base.label for each in symbols if isinstance(each, Indexed)}
        plain = (each for each in symbols - labels - set(self.indices) if isinstance(each, Symbol))
        self.parameters = tuple(sorted(plain, key=lambda symbol: symbol.name))
        return self

    def _hashable_content(self) -> tuple[str, int]:
        return self.name, self.serial

    def __copy__(self) -> Sample:
        return self

    def __deepcopy__(self, memo: object) -> Sample:
        return self

    def _sympystr(self, printer: Any) -> str:
        return self.name

    @property
    def remedy_as_number(self) -> str:
        return f". {self.name} is a whole sample: write {self.name}[1], {self.name}.mean() or the like"

    def _refuse_arithmetic(self, *_: object) -> NoReturn:
        raise InputError(f"a sample is not a number{self.remedy_as_number}")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __pow__ = __neg__ = _refuse_arithmetic
    __truediv__ = __rtruediv__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse_arithmetic

    def __iter__(self) -> Iterator[Expr]:
        raise TypeError(
            f"a sample cannot be looped over: write {self.name}.sum(f) or Sum({self.name}[i], ...)"
        )

    def __getitem__(self, position: Any) -> Draw:
        indices = position if isinstance(position, tuple) else (position,)
        if len(indices) != len(self.shape):
            wanted = ", ".join("ijkl"[: len(self.shape)])
            raise InputError(f"a draw of {self.name} is written {self.name}[{wanted}]")
        return Draw(self, *(_as_position(each, self.name) for each in indices))

    def sum(self, function: Callable[[Expr], Any] | None = None) -> Expr:
        return SampleSum(self, *self._applied(function))

    def mean(self, function: Callable[[Expr], Any] | None = None) -> Expr:
        return SampleMean(self, *self._applied(function))

    def prod(self, function: Callable[[Expr], Any] | None = None) -> Expr:
        return SampleProduct(self, *self._applied(function))

    def var(self, *, ddof: Any = None) -> Expr:
        return SampleVariance(self, self._as_ddof(ddof))

    def sd(self, *, ddof: Any = None) -> Expr:
        return SampleSD(self, self._as_ddof(ddof))

    def max(self) -> Expr:
        return SampleMax(self)

    def min(self) -> Expr:
        return SampleMin(self)

    def median(self) -> Expr:
        return SampleMedian(self)

    def order(self, rank: Any) -> Expr:
        return OrderStatistic(self, _as_position(rank, self.name))

    def _as_ddof(self, ddof: Any) -> Expr:
        if ddof is None:
            raise InputError(f"{self.name}.var and .sd need ddof=1 (divisor n - 1) or ddof=0 (divisor n)")
        return as_expr(ddof, "ddof")

    def _applied(self, function: Callable[[Expr], Any] | None) -> tuple[Element, Expr]:
        if function is None:
            return Element(0), Element(0)
        if not callable(function) or (isinstance(function, Expr) and not function.is_Function):
            raise InputError(f"{self.name}.sum, .mean and .prod take a function, such as lambda x: x**2")
        depth = _nesting.get()
        token = _nesting.set(depth + 1)
        try:
            return Element(depth), as_expr(function(Element(depth)), "the function's value")
        finally:
            _nesting.reset(token)


def _as_size(size: Any, name: str) -> Expr:
    found = as_expr(size, f"the size of {name}")
    if found.is_number and not (found.is_Integer and found > 0):
        raise InputError(f"the size of {name} must be a positive integer, not {found}")
    if found.is_Symbol and not found.is_integer:
        raise InputError(
            f'the size of {name} must be an integer: write Symbol("{found}", integer=True, positive=True)'
        )
    return found


def _as_position(index: Any, name: str) -> Expr:
    found = as_expr(index, f"a position in {name}")
    if found.is_number and not (found.is_Integer and found > 0):
        raise InputError(f"positions in {name} are 1, 2, 3 and so on, not {found}")
    return found


def _law_at_position(law: Any, name: str, rank: int) -> tuple[Law, tuple[Symbol, ...]]:
    indices: tuple[Symbol, ...] = ()
    if callable(law) and not isinstance(law, type):
        indices = tuple(Position(letter, integer=True, positive=True) for letter in "ijkl"[:rank])
        try:
            law = law(*indices)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:
                raise  # it came from inside the function
            raise InputError(f"the law of {name} must take one index for each of its {rank} sizes") from None
    if not isinstance(law, Law):
        raise InputError(f"{name} needs a law, such as Normal(mu, var=v), not {law!r:.60}")
    return law, indices if law.free_symbols.intersection(indices) or not law.is_one_law else ()


class Position(Symbol):
    """An index inside a sample's law. Its own class keeps it apart from a user's `i`."""


class Element(AtomicExpr):
    """The argument of the function in `X.sum(f)`. `depth` tells nested functions apart."""

    is_real = is_commutative = True
    is_number = False
    depth: int

    def __new__(cls, depth: int) -> Element:
        self = AtomicExpr.__new__(cls)
        self.depth = depth
        return self

    def _hashable_content(self) -> tuple[int]:
        return (self.depth,)

    @property
    def name(self) -> str:
        return "uwz"[self.depth % 3]

    def _sympystr(self, printer: Any) -> str:
        return self.name


class Statistic(Expr):
    """A function of one sample, which is its first argument."""

    is_real = is_commutative = True
    is_number = False
    method = ""

    @property
    def sample(self) -> Sample:
        return self.args[0]

    def _eval_subs(self, old: Basic, new: Basic) -> Expr | None:
        if (
            isinstance(self, Draw)
            or old not in self.sample.parameters
            or not any(size.has(old) for size in self.sample.shape)
        ):
            return None
        inside = self.func(self.sample, *(part._subs(old, new) for part in self.args[1:]))
        return Replaced(inside, old, new)

    def _eval_derivative(self, symbol: Symbol) -> Expr | None:
        return None if any(part.has(symbol) for part in self.args[1:]) else S.Zero

    def _sympystr(self, printer: Any) -> str:
        return f"{self.sample.name}.{self.method}({', '.join(map(printer._print, self.args[1:]))})"


class Draw(Statistic):
    """`X[i]`, or a `Variable`, which has no index."""

    _diff_wrt = True

    @property
    def indices(self) -> tuple[Expr, ...]:
        return self.args[1:]

    def _eval_derivative(self, symbol: Symbol) -> Expr:
        return S.One if symbol == self else S.Zero

    def _sympystr(self, printer: Any) -> str:
        position = ", ".join(map(printer._print, self.indices))
        return f"{self.sample.name}[{position}]" if position else self.sample.name


def Variable(name: str, law: Law) -> Draw:
    """One random variable."""
    return Draw(Sample(name, law, ()))


class Aggregate(Statistic):
    """A sum, mean or product of `body` as `element` runs over all the draws."""

    def __new__(cls, sample: Sample, element: Element, body: Expr) -> Aggregate:
        return Expr.__new__(cls, sample, element, pinned(body))

    @property
    def element(self) -> Element:
        return self.args[1]

    @property
    def body(self) -> Expr:
        return self.args[2]

    def _sympystr(self, printer: Any) -> str:
        function = f"lambda {printer._print(self.element)}: {printer._print(self.body)}"
        if self.body == self.element:
            function = ""
        elif self.body.is_Function and self.body.args == (self.element,):
            function = type(self.body).__name__
        return f"{self.sample.name}.{self.method}({function})"


class SampleSum(Aggregate):
    method = "sum"


class SampleMean(Aggregate):
    method = "mean"


class SampleProduct(Aggregate):
    method = "prod"


class Spread(Statistic):
    @property
    def ddof(self) -> Integer:
        return self.args[1]

    def _sympystr(self, printer: Any) -> str:
        return f"{self.sample.name}.{self.method}(ddof={printer._print(self.ddof)})"


class SampleVariance(Spread):
    method = "var"


class SampleSD(Spread):
    method = "sd"


class SampleMax(Statistic):
    method = "max"


class SampleMin(Statistic):
    method = "min"


class SampleMedian(Statistic):
    method = "median"


class OrderStatistic(Statistic):
    method = "order"

    @property
    def rank(self) -> Expr:
        return self.args[1]


def samples_in(*nodes: Basic) -> list[Sample]:
    """Every sample that the expressions mention, in the order of declaration."""
    found: set[Sample] = set()
    seen: set[int] = set()
    pending = list(nodes)
    while pending:
        node = pending.pop()
        if isinstance(node, Sample):
            found.add(node)
        elif id(node) not in seen:
            seen.add(id(node))
            pending += node._args
    return sorted(found, key=lambda sample: sample.serial)
