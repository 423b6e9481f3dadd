"""From a term back to SymPy, in the user's own symbols."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from functools import cmp_to_key
from operator import sub
from typing import Any

import sympy
from sympy.functions.special.beta_functions import betainc_regularized

from thetahat.algebra import functions as f
from thetahat.algebra.budget import MOST_EXPANDED
from thetahat.algebra.logic import UNDEFINED, all_of, any_of, choice, fails, indicator
from thetahat.algebra.terms import (
    E_BASE,
    INFINITY,
    NONNEGATIVE,
    NONZERO,
    NULL,
    ONE,
    POSITIVE,
    TRUE,
    Add,
    App,
    Binder,
    Entry,
    Function,
    Mul,
    Num,
    Ranked,
    Sign,
    Sym,
    Term,
    Truth,
    add,
    is_call,
    linear_parts,
    summands,
)
from thetahat.laws.any_law import FINITE_MEAN, FINITE_MOMENTS
from thetahat.laws.family import Family
from thetahat.syntax import queries, samples
from thetahat.syntax.cases import pinned
from thetahat.syntax.samples import Draw, Element, Sample
from thetahat.theory import shown
from thetahat.theory.names import Names

_CONSTANTS = {
    E_BASE: sympy.E,
    f.PI: sympy.pi,
    f.EULER_GAMMA: sympy.EulerGamma,
    INFINITY: sympy.oo,
    UNDEFINED: sympy.nan,
}
_INERT = (sympy.Symbol, sympy.Add, sympy.Indexed, sympy.Sum, samples.Statistic)
_CANONICAL = cmp_to_key(sympy.Basic.compare)
_RELATIONS = {POSITIVE: sympy.Gt, NONNEGATIVE: sympy.Ge, NULL: sympy.Eq, NONZERO: sympy.Ne}
_FUNCTIONS: dict[Function, Callable[..., Any]] = {
    f.log: sympy.log,
    f.gamma: sympy.gamma,
    f.binomial: sympy.binomial,
    f.zeta: sympy.zeta,
    f.polygamma: sympy.polygamma,
    f.absolute: sympy.Abs,
    f.floor: sympy.floor,
    f.maximum: lambda *values: sympy.Max(*values, evaluate=False),
    f.minimum: lambda *values: sympy.Min(*values, evaluate=False),
    f.erf: sympy.erf,
    f.erfinv: sympy.erfinv,
    f.atan: sympy.atan,
    f.asin: sympy.asin,
    f.sin: sympy.sin,
    f.cos: sympy.cos,
    f.gamma_cdf: lambda shape, x: sympy.lowergamma(shape, x, evaluate=False) / _gamma(shape),
    f.beta_cdf: lambda a, b, x: betainc_regularized(a, b, 0, x),
    all_of: sympy.And,
    any_of: sympy.Or,
    fails: sympy.Not,
    indicator: lambda holds: sympy.Piecewise((1, pinned(holds)), (0, True)),
    choice: lambda holds, then, otherwise: piecewise([(then, holds), (otherwise, sympy.true)]),
    shown.E: queries.E,
    shown.VAR: queries.Var,
    shown.COV: queries.Cov,
    shown.BIAS: queries.Bias,
    shown.MSE: queries.MSE,
    shown.P: queries.P,
    shown.PDF: queries.PDF,
    shown.CDF: queries.CDF,
    shown.PLIM: queries.Plim,
    shown.ESTIMATE: lambda linear, size, query: query,
    shown.DERIVATIVE: sympy.Derivative,
    shown.HARMONIC: sympy.harmonic,
}


def is_slow_to_print(node: sympy.Basic) -> bool:
    """SymPy orders the terms that it prints by evaluating them, which for these can take hours."""
    calls = node.atoms(sympy.Function, sympy.Sum, sympy.Product, sympy.Integral)
    special = (call for call in calls if not isinstance(call, sympy.exp | sympy.log))
    return any(abs(number) > 10_000 for call in special for number in call.atoms(sympy.Rational))


def _gamma(shape: sympy.Expr) -> sympy.Expr:
    return sympy.gamma(shape, evaluate=not (shape.is_Rational and shape > MOST_EXPANDED))


def is_written(term: Term) -> bool:
    """False for a number that is known only through its enclosures."""
    return type(term) is not App or not term.arguments or term.function in _FUNCTIONS


def piecewise(pieces: list[tuple[Any, Any]]) -> sympy.Expr:
    last = pieces[-1][0]
    if isinstance(last, sympy.Piecewise) and pieces[-1][1] is sympy.true:
        pieces = [*pieces[:-1], *last.args]
    return sympy.Piecewise(*((value, pinned(holds)) for value, holds in pieces), evaluate=False)


class ForAll(sympy.logic.boolalg.Boolean):
    """A condition that holds at every index from `low` to `high`."""

    def _sympystr(self, printer: Any) -> str:
        return "{} for {} = {}, ..., {}".format(*map(printer._print, self.args))

    def _latex(self, printer: Any) -> str:
        return r"{} \text{{ for }} {} = {}, \dots, {}".format(*map(printer._print, self.args))


class Writer:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.known: dict[Term, Any] = {}  # a caller may put in how a term is to be written
        self._taken = {owner.name for owner in (*names.symbols, *names.designs, *names.samples)}
        self._depth = 0

    def __call__(self, term: Any) -> Any:
        """A term, or a law of terms. What is already SymPy stays as it is."""
        if isinstance(term, Family):
            return term.map(self)
        if not isinstance(term, Term):
            return term
        found = self.known.get(term)
        if found is None:
            found = self.known[term] = self._write(term)
        return found

    def _write(self, term: Term) -> Any:
        if type(term) is Num:
            return sympy.Rational(int(term.value.p), int(term.value.q))
        if type(term) is Sym:
            found = self.names.originals.get(term)
            return self._new_symbol(term) if found is None else found
        if type(term) is Add:
            return self._sum(term)
        if type(term) is Mul:
            if (mean := self._with_mean(term)) is not None:
                return mean
            return self._product(term)
        if type(term) is Entry:
            return self._entry(term)
        if type(term) is Ranked:
            return self._ranked(term)
        if type(term) is Binder:
            return self._binder(term)
        if type(term) is Sign:
            return self._comparison(term)
        if type(term) is Truth:
            return sympy.true if term is TRUE else sympy.false
        if type(term) is not App:
            return queries.E(self(term.parts[0]))
        if not term.arguments:
            return _CONSTANTS[term]
        if term.function is f.gamma and term.arguments[0].integer:
            return sympy.factorial(self(term.arguments[0] - 1), evaluate=False)
        if term.function in (f.gamma, f.binomial, f.polygamma, shown.HARMONIC) and not term.leaves:
            # The engine has worked out all that are small enough.
            return _FUNCTIONS[term.function](*map(self, term.arguments), evaluate=False)
        if term.function is f.binomial and term.arguments[1].leaves and sub(*term.arguments).leaves:
            return sympy.binomial(*map(self, term.arguments), evaluate=False)
        if term.function is shown.E and is_call(term.arguments[0], indicator):
            return queries.P(self(term.arguments[0].children[0]))
        if term.function not in _FUNCTIONS:
            return sympy.Symbol(f"<{term.function.name}>")
        return _FUNCTIONS[term.function](*map(self, term.arguments))

    def _with_mean(self, term: Mul) -> Any:
        """A sum over a sample that is divided by the sample's size, as its mean."""
        for base, count in term.factors:
            if type(base) is Binder and any(pair == (base.high, -count) for pair in term.factors):
                total = self(base)
                if isinstance(total, samples.SampleSum):
                    return samples.SampleMean(*total.args) ** self(count) * self(
                        term * (base.high / base) ** count
                    )
        return None

    def _sum(self, term: Add) -> Any:
        parts = [self(piece) for piece in summands(term)]
        if not (term.plain and all(self(name) is self.names.originals.get(name) for name in term.symbols)):
            return sympy.Add(*parts)
        # The terms of a plain sum are unlike already, so SymPy would only sort them.
        numbers, rest = [p for p in parts if p.is_Number], [p for p in parts if not p.is_Number]
        return sympy.Add(*numbers, *sorted(rest, key=_CANONICAL), evaluate=False)

    def _product(self, term: Mul) -> Any:
        coefficient, bases = self(Num(term.coefficient)), [self(base) for base, _ in term.factors]
        whole = all(type(count) is Num and count.integer for _, count in term.factors)
        inert = all(isinstance(base, _INERT) for base in bases) and len(set(bases)) == len(bases)
        if not (whole and inert) or (len(bases) == 1 and term.factors[0][1] == ONE):
            return sympy.Mul(coefficient, *(self._power(*pair) for pair in term.factors))
        # SymPy would leave these as they are, but only after many questions about assumptions.
        powers = [
            base if count == ONE else sympy.Pow(base, self(count), evaluate=False)
            for base, (_, count) in zip(bases, term.factors, strict=True)
        ]
        powers.sort(key=_CANONICAL)
        return sympy.Mul(*[coefficient] * (coefficient != 1), *powers, evaluate=False)

    def _power(self, base: Term, exponent: Term) -> Any:
        if exponent == ONE:
            return self(base)
        if type(base) is Num and type(exponent) is Num and exponent.integer:
            return sympy.Pow(self(base), self(exponent), evaluate=False)  # too large to work out
        return sympy.exp(self(exponent)) if base is E_BASE else sympy.Pow(self(base), self(exponent))

    def _new_symbol(self, term: Sym) -> sympy.Symbol:
        hint = term.name.split("#")[0]
        spare = "ijklmrsq" if term.integer else "xtuzwys"
        options = itertools.chain([hint], spare, (f"{spare[0]}{number}" for number in itertools.count(1)))
        name = next(option for option in options if option and option not in self._taken)
        self._taken.add(name)
        return sympy.Symbol(name, integer=True) if term.integer else sympy.Symbol(name, real=True)

    def _entry(self, entry: Entry) -> Any:
        owner, indices = self.names.originals.get(entry.array), [self(index) for index in entry.indices]
        if isinstance(owner, Sample):
            return Draw(owner, *indices)
        if owner is not None:
            return owner[tuple(indices)] if isinstance(owner, sympy.IndexedBase) else owner(*indices)
        name, _, order = entry.array.name.partition(" moment ")
        if order:
            draw = self._first_draw(name, entry.array.number, indices)
            return queries.E(draw if order == "1" else (draw - queries.E(draw)) ** int(order))
        name = name.split("#")[0]
        return (
            sympy.IndexedBase(name, real=True)[tuple(indices)] if indices else sympy.Symbol(name, real=True)
        )

    def _first_draw(self, name: str, number: int, indices: list[Any]) -> Draw:
        sample = next(
            s for s, array in self.names.samples.items() if (array.name, array.number) == (name, number)
        )
        return Draw(sample, *(indices or [sympy.S.One] * len(sample.shape)))

    def _ranked(self, term: Ranked) -> Any:
        sample, rank = self.names.originals.get(term.array), self(term.rank)
        if sample is None:
            return sympy.Function(term.array.name.split("#")[0] + ".order")(rank)
        if rank == 1:
            return sample.min()
        return sample.max() if rank == sympy.Mul(*sample.shape) else samples.OrderStatistic(sample, rank)

    def _binder(self, binder: Binder) -> Any:
        if binder.kind == "sum" and binder.low == binder.high:
            return self(binder.at(binder.low))
        index, body = binder.opened()
        low, high = self(binder.low), self(binder.high)
        for array in body.arrays if binder.kind in ("sum", "product") else ():
            sample, stand_in = self.names.originals.get(array), Sym(f"#element{self._depth}", array.integer)
            if isinstance(sample, Sample) and (low, (high,)) == (1, sample.shape):
                function = body.subs({array[index]: stand_in})
                if not function.has(index) and function.has(stand_in) and not shown.has_query(function):
                    element = self.known[stand_in] = Element(self._depth)
                    self._depth += 1
                    written = self(function)
                    self._depth -= 1
                    return (samples.SampleSum if binder.kind == "sum" else samples.SampleProduct)(
                        sample, element, written
                    )
        variable, inside = self(index), self(body)
        self._taken.discard(variable.name)
        if binder.kind == "all":
            return ForAll(inside, variable, low, high)
        kind = {"sum": sympy.Sum, "product": sympy.Product, "integral": sympy.Integral}[binder.kind]
        # SymPy's constructor would pull a Piecewise out of an inner sum, although it holds that sum's index.
        found = sympy.Expr.__new__(kind, inside, sympy.Tuple(variable, low, high))
        found.is_commutative = True
        return found

    def _comparison(self, condition: Sign) -> Any:
        constant, pairs = linear_parts(condition.term)
        name = pairs[0][0]
        if type(name) is Sym and name.name.startswith(FINITE_MOMENTS):
            sample, number = name.name.removeprefix(FINITE_MOMENTS).rsplit("#", 1)
            finite = pairs[0][1] > 0
            order = abs(int(constant.p)) + (condition.signs == (POSITIVE if finite else NONNEGATIVE))
            moment = queries.E(_absolute_power(self._first_draw(sample, int(number), []), order))
            return (sympy.Lt if finite else sympy.Eq)(moment, sympy.oo, evaluate=False)
        if type(name) is Sym and name.name.startswith(FINITE_MEAN):
            mean = sympy.Symbol(f"E|{name.name.removeprefix(FINITE_MEAN)}|")
            return (sympy.Lt if pairs[0][1] > 0 else sympy.Eq)(mean, sympy.oo, evaluate=False)
        pieces = summands(condition.term)
        above = add(*(piece for piece in pieces if _weight(piece) > 0))
        below = above - condition.term
        if len(pairs) == 1:
            above, below = above / Num(abs(pairs[0][1])), below / Num(abs(pairs[0][1]))
            if constant * pairs[0][1] > 0:
                above, below = (name, -Num(constant / pairs[0][1]))[:: 1 if pairs[0][1] > 0 else -1]
        found = _RELATIONS[condition.signs](self(above), self(below), evaluate=False)
        return found.reversed if not above.leaves or (below.random and not above.random) else found


def _absolute_power(draw: Draw, order: int) -> sympy.Expr:
    return sympy.Abs(draw**order, evaluate=False) if order % 2 else draw**order


def _weight(piece: Term) -> Any:
    constant, pairs = linear_parts(piece)
    return pairs[0][1] if pairs else constant
