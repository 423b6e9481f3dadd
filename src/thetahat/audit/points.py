"""Allowed points: small, varied values that meet the assumptions, the laws' spaces and the hypotheses."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from thetahat.audit.arithmetic import FLOATS, Numbers, precise
from thetahat.audit.marginals import kind_of, marginal_of
from thetahat.audit.models import Model
from thetahat.audit.observations import sizes_fixed_by
from thetahat.audit.run import Budget, Run, Unreliable, Value
from thetahat.audit.scope import (
    Data,
    Scope,
    is_random,
    law_needs,
    model_needs,
    needs,
    needs_of,
    samples_among,
)
from thetahat.audit.witnesses import order_of, witness
from thetahat.checking.results import Claim
from thetahat.syntax import queries as q
from thetahat.syntax.law import Law
from thetahat.syntax.links import Relation
from thetahat.syntax.observed import Observed
from thetahat.syntax.samples import Sample, samples_in

ATTEMPTS = 400
ROWS = 6
# At these points the integers start from their least values, 1 and 0.
BOUNDARY_POINTS = (2, 4)
# The size that each point tries first. Small sizes keep the rules exact.
SIZES = (2, 3, 1, 4, 2, 5, 3, 7)
_SMALL = [Fraction(k, 20) for k in (7, 12, 9, 14, 11, 17, 6)]
_LARGE = [Fraction(k, 20) for k in (26, 35, 48, 29, 54, 43, 65)]
_CHECKED = (
    "positive",
    "negative",
    "zero",
    "nonnegative",
    "nonpositive",
    "nonzero",
    "integer",
    "even",
    "odd",
    "prime",
)


@dataclass(frozen=True)
class Table:
    """The entries of an `IndexedBase`, for any index."""

    entries: tuple[float, ...]

    def __call__(self, *indices: Value) -> Value:
        place = sum(index * 11**axis for axis, index in enumerate(indices))
        return np.array(self.entries)[(place - 1) % len(self.entries)]


@dataclass
class Point:
    number: int
    symbols: dict[sp.Symbol, Fraction]
    tables: dict[sp.IndexedBase, Table]
    # A few data sets, side by side, for the samples that the claim leaves random.
    data: dict[Sample, Data] = field(default_factory=dict)
    # Whether a value only approximates one that the hypotheses or a law demand.
    rounded: bool = False

    def scope(self, run: Run, numbers: Numbers = FLOATS) -> Scope:
        values: dict[Any, Any] = {symbol: numbers.of(value) for symbol, value in self.symbols.items()}
        values |= {sample: Data(data.shape, numbers.of(data.values)) for sample, data in self.data.items()}
        run.rounded |= self.rounded
        return Scope(run, values | self.tables, numbers, rank=int(bool(self.data)))

    def describe(self, row: int | None = None) -> str:
        parts = [f"{symbol} = {_number(value)}" for symbol, value in self.symbols.items()]
        if row is not None:
            parts += [f"{base} = [{_numbers(table.entries[:4])}, ...]" for base, table in self.tables.items()]
            parts += [f"{sample} = [{_numbers(data.values[:, row])}]" for sample, data in self.data.items()]
        return ", ".join(parts)


def _number(value: Fraction) -> str:
    return str(value) if value.denominator == 1 else f"{float(value):.10g}"


def _numbers(values: Any) -> str:
    return ", ".join(f"{value:.6g}" for value in values[:12]) + ", ..." * (len(values) > 12)


def _fits(symbol: sp.Expr, value: Fraction) -> bool:
    number = sp.Rational(value.numerator, value.denominator)
    wanted = symbol.assumptions0
    return all(getattr(number, f"is_{name}") == wanted[name] for name in _CHECKED if name in wanted)


class Space:
    """The allowed points of a claim."""

    def __init__(self, claim: Claim, budget: Budget) -> None:
        link, self.budget, self.hypotheses = claim.link, budget, claim.hypotheses
        self.sides = [claim.left, *([link.right] if isinstance(link.right, sp.Basic) else [])]
        self.of_laws = link.relation in (Relation.HAS_LAW, Relation.IS_SUFFICIENT_FOR)
        self.obstacle = ""
        self.samples = samples_in(*self.sides, *claim.hypotheses, *claim.samples)
        self.random_conditions = [each for each in claim.hypotheses if is_random(each)]
        self.conditions = [each for each in claim.hypotheses if not is_random(each)]
        priors = (node.prior.laws for side in self.sides for node in side.atoms(q.PosteriorMean))
        self.priors = [law for laws in priors for law in laws.values()]
        keys = needs_of([*self.sides, *claim.hypotheses]).union(*map(model_needs, self.samples))
        keys |= law_needs(link.right) if isinstance(link.right, Law) else frozenset()
        keys |= {link.variable} if isinstance(link.variable, sp.Symbol) else frozenset()
        self.symbols = sorted((key for key in keys if isinstance(key, sp.Symbol)), key=sp.default_sort_key)
        self.bases = sorted((key for key in keys if isinstance(key, sp.IndexedBase)), key=str)
        observed = sorted((node for side in self.sides for node in side.atoms(Observed)), key=str)
        self.fixed = {key: value for node in observed for key, value in sizes_fixed_by(node).items()}
        self.sizes = needs_of(size for sample in self.samples for size in sample.shape)
        bounds = (
            value for sample in self.samples for value in (*sample.shape, *sample.law.arguments.values())
        )
        numbers = set().union(*(part.atoms(sp.Rational, sp.Float) for part in (*self.conditions, *bounds)))
        self.landmarks = sorted({Fraction(str(number)) for number in numbers} | {Fraction(0), Fraction(1)})

    def run(self, point: int) -> Run:
        return Run(self.budget, point, hypotheses=self.hypotheses)

    def points(self, count: int) -> Iterator[Point]:
        """Up to `count` distinct points, each with a few data sets if a side is random."""
        seen: list[dict[sp.Symbol, Fraction]] = []
        for number in range(count):
            point = self._found(number, seen)
            if point and (point.symbols not in seen or point.data or self._varies_beyond_symbols):
                seen.append(point.symbols)
                yield point

    @property
    def _varies_beyond_symbols(self) -> bool:
        return bool(self.bases) or any(kind_of(sample.law) == "AnyLaw" for sample in self.samples)

    def _found(self, number: int, seen: list[dict[sp.Symbol, Fraction]]) -> Point | None:
        random = np.random.default_rng([number, len(self.symbols)])
        free = [symbol for symbol in self.symbols if symbol not in self.fixed]
        attempts = ATTEMPTS if seen or not number else ATTEMPTS // 8
        for attempt in range(attempts if free or self.bases or self.random_conditions else 1):
            try:
                point = self._proposed(number, attempt, random)
                values = point.symbols.values()
                # Equal values would hide a formula that swaps two symbols.
                ties = number not in BOUNDARY_POINTS and len(set(values)) < len(values) < 7
                if free and attempt < 40 and (ties or point.symbols in seen):
                    continue
                if self.allows(point.scope(self.run(number))):
                    self._draw(point, random)
                    return point
            except Unreliable as error:
                self.obstacle = str(error)
        return None

    def allows(self, scope: Scope) -> bool:
        if not all(np.all(scope(condition) == 1) for condition in self.conditions):
            return False
        for sample in self.samples:
            Model(sample, scope).refuse_if_not_allowed()
        for law in self.priors:
            marginal_of(law, scope)
        return True

    def _proposed(self, number: int, attempt: int, random: np.random.Generator) -> Point:
        self.budget.spend(20_000)
        symbols = {symbol: self._value(symbol, number, attempt, random) for symbol in self.symbols}
        point = Point(number, symbols, {base: _table(base, attempt, random) for base in self.bases})
        symbols |= {
            key: Fraction(str(value))
            for key, value in self.fixed.items()
            if key in symbols and value.is_number
        }
        for sample in self.samples:
            if kind_of(sample.law) == "AnyLaw" and not sample.indices and attempt % 2 == 0:
                self._take_moments_from_a_law(sample.law, point)
        for condition in self.conditions:
            for equation in sp.And.make_args(condition):
                if isinstance(equation, sp.Eq):
                    self._solve(equation, point, random)
        if not all(_fits(symbol, value) for symbol, value in symbols.items()):
            raise Unreliable("a value breaks its symbol's assumptions")
        return point

    def _value(self, symbol: sp.Symbol, number: int, attempt: int, random: np.random.Generator) -> Fraction:
        def pick(options: Any) -> Any:
            return options[random.integers(len(options))]

        sign = -1 if symbol.is_nonpositive or (not symbol.is_nonnegative and random.random() < 0.35) else 1
        near = attempt > 12 and random.random() < 0.5
        if symbol.is_integer:
            if near:
                return Fraction(int(pick(self.landmarks)) * pick((1, 1, 1, 2)) + pick((-1, 0, 1, 1, 2, 3, 5)))
            size = SIZES[number % len(SIZES)]
            if symbol in self.sizes:
                before = [each for each in self.symbols if each in self.sizes].index(symbol)
                size = SIZES[(number + before) % len(SIZES)]
                return Fraction(size + int(random.integers(1 + attempt // 3 % 12)))
            if number in BOUNDARY_POINTS:
                return Fraction(sign * ((number == 2) + int(random.integers(1 + attempt))))
            if (
                number >= 9
                and not self.samples
                and not any(side.has(sp.Sum, sp.Product, sp.Integral) for side in self.sides)
            ):
                return Fraction(sign * int(random.integers(30, 100) * (1, 1000, 10**10)[number % 3]))
            return Fraction(
                sign
                * int(
                    random.integers(
                        0 if number > 3 and not symbol.is_positive else 1, size + 4 + attempt // 8
                    )
                )
            )
        if near:
            return pick(self.landmarks) + pick(_SMALL) * pick(
                (1, -1, 3, Fraction(1, 8), Fraction(-1, 8))
            ) * pick((1, pick(self.landmarks) or 1))
        scale = 1 if number < 8 else pick((1, Fraction(1, 16), 8))
        return sign * scale * pick(_SMALL if random.random() < 0.45 else _LARGE) * (1 + attempt // 20 % 3)

    def _take_moments_from_a_law(self, law: Law, point: Point) -> None:
        """Random numbers are seldom the higher moments of any law."""
        free = {
            name: value for name, value in law.arguments.items() if order_of(name) > 2 and value.is_Symbol
        }
        if free:
            scope = point.scope(self.run(point.number))
            given = {
                name: None if name in free else float(scope(value)) for name, value in law.arguments.items()
            }
            chosen = witness(given, [point.number, 1])[1]
            point.symbols |= {symbol: Fraction(f"{chosen[name]:.6g}") for name, symbol in free.items()}

    def _solve(self, equation: sp.Eq, point: Point, random: np.random.Generator) -> None:
        """Moves one symbol so that the equation holds, by the secant method."""
        symbols = [symbol for symbol in self.symbols if symbol in needs(equation)]
        bases = [base for base in self.bases if base in needs(equation)]
        if bases:
            self._scale(bases[0], equation, point)
        if bases or not symbols:
            return
        symbol, numbers = symbols[random.integers(len(symbols))], precise(50)
        scope = point.scope(self.run(point.number), numbers)

        def gap(value: Value) -> Value:
            inner = scope.bind({symbol: value})
            return inner(equation.lhs) - inner(equation.rhs)

        old, new = scope(symbol), scope(symbol) + 1
        before, after = gap(old), gap(new)
        for _ in range(30):
            if not abs(after) > 1e-40 or before == after:
                break
            old, new = new, new - after * (new - old) / (after - before)
            before, after = after, gap(new)
        if not abs(after) <= 1e-40:
            raise Unreliable("an equation among the hypotheses has no solution nearby")
        root = Fraction(str(new))
        point.symbols[symbol] = root.limit_denominator(10**12)
        point.rounded |= abs(point.symbols[symbol] - root) > 1e-40

    def _scale(self, base: sp.IndexedBase, equation: sp.Eq, point: Point) -> None:
        """Meets a linear equation, such as weights that sum to 1, by a scale or a shift."""
        entries = np.array(point.tables[base].entries)
        point.rounded = True

        def gap(changed: np.ndarray) -> float:
            point.tables[base] = Table(tuple(changed.tolist()))
            scope = point.scope(self.run(point.number))
            return scope(equation.lhs) - scope(equation.rhs)

        for start, direction in ((0 * entries, entries), (entries, 1 + 0 * entries)):
            found = start + direction * gap(start) / (gap(start) - gap(start + direction))
            signed = np.all(found > 0) if base.is_nonnegative else not base.is_nonpositive
            if abs(gap(found)) < 1e-13 and found.any() and signed and not base.is_integer:
                return
        raise Unreliable(f"no entries were found with {equation}")

    def _draw(self, point: Point, random: np.random.Generator) -> None:
        samples = samples_among(needs_of([*self.sides, *self.random_conditions]))
        if self.of_laws or not samples_among(needs_of(self.sides)):
            return
        scope = point.scope(self.run(point.number))
        models = [Model(sample, scope) for sample in samples]
        size = sum(model.size for model in models)
        rows = max(1, min(ROWS, 200 // size))
        drawn = rows * (min(50, 1 + 20_000 // size) if self.random_conditions else 1)
        data = {model.sample: model.simulated(drawn, random) for model in models}
        inner = scope.bind(data, axes=1)
        holds = np.ones(drawn)
        for condition in self.random_conditions:
            holds = holds * inner(condition)
        kept = np.flatnonzero(holds == 1)[:rows]
        if not len(kept):
            raise Unreliable("no data meet the hypotheses")
        point.data = {sample: Data(each.shape, each.values[:, kept]) for sample, each in data.items()}
        point.rounded |= any(kind_of(sample.law) in ("Finite", "AnyLaw") for sample in samples)


def _table(base: sp.IndexedBase, attempt: int, random: np.random.Generator) -> Table:
    # Few binary digits, so that floats hold them exactly.
    entries: Value = random.integers(4, 32 if attempt % 2 else 96, 127) / 32
    if base.is_integer:
        entries = random.integers(1, 6, 127) * 1.0
    if base.is_nonpositive:
        entries = -entries
    elif not base.is_nonnegative and attempt % 4 == 0:
        entries *= random.choice([1, 1, -1], 127)
    return Table(tuple(entries.tolist()))
