"""SymPy's own expressions, as a book prints them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

from sympy import (
    Add,
    Basic,
    Dummy,
    Expr,
    Integer,
    Mul,
    Pow,
    Rational,
    S,
    Symbol,
    denom,
    exp,
    factorial,
    floor,
    log,
)
from sympy.core.relational import Relational
from sympy.printing.latex import LatexPrinter

from thetahat.reports.ordering import is_negative, is_operator, is_statistical, ordered_factors, ordered_terms
from thetahat.reports.regrouping import (
    common_number,
    factors_of,
    with_powers_gathered,
    with_roots_gathered,
    with_shares_gathered,
)
from thetahat.reports.symbols import name_to_latex, with_subscript
from thetahat.syntax.queries import Query

_TALL = re.compile(r"\\(frac|sum|prod|int|binom|begin|left)(?![a-z])")
_SIGNS = {"==": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge"}
_FUNCTIONS = {"gamma": r"\Gamma", "beta": "B", "loggamma": r"\log\Gamma", "Max": r"\max", "Min": r"\min"}
_FUNCTIONS |= {name: "\\" + name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
_FUNCTIONS |= {"atan": r"\arctan", "asin": r"\arcsin", "acos": r"\arccos", "uppergamma": r"\Gamma"}
_FUNCTIONS |= {"lowergamma": r"\gamma", "zeta": r"\zeta", "digamma": r"\psi", "trigamma": r"\psi'"}


def fenced(latex: str, opening: str = "(", closing: str = ")") -> str:
    if _TALL.search(latex):
        return rf"\left{opening}{latex}\right{closing}"
    return f"{opening}{latex}{closing}"


def called(name: str, arguments: str, opening: str = "(", closing: str = ")") -> str:
    inside = fenced(arguments, opening, closing)
    return name + r"\!" * inside.startswith(r"\left") + inside


class FormulaPrinter(LatexPrinter):
    printmethod = "_book_latex"  # our nodes' own `_latex` leads back here

    def __init__(self) -> None:
        super().__init__()
        self.slashes = False  # in an exponent or a fraction, a/b reads better than a second storey
        self.letters: dict[Dummy, str] = {}
        self.running: frozenset[str] = frozenset()  # the indices of the sums around

    @contextmanager
    def setting(self, **values: Any) -> Iterator[None]:
        before = {name: getattr(self, name) for name in values}
        self.__dict__.update(values)
        try:
            yield
        finally:
            self.__dict__.update(before)

    def small(self, node: Basic) -> str:
        with self.setting(slashes=True):
            return self._print(node)

    def commas(self, nodes: Sequence[Basic]) -> str:
        return ", ".join(map(self._print, nodes))

    # Atoms

    def _print_Basic(self, node: Basic) -> str:
        # π, ∞ and the like print themselves.
        return node._latex(self) if hasattr(node, "_latex") else super()._print_Basic(node)

    def _print_Symbol(self, symbol: Symbol, style: str = "") -> str:
        return name_to_latex(self.letters.get(symbol, symbol.name))

    _print_Dummy = _print_Symbol

    def _print_Indexed(self, entry: Any) -> str:
        return with_subscript(self._print(entry.base.label), self.position(entry.indices))

    def position(self, indices: Sequence[Basic]) -> str:
        parts = [self.small(index) for index in indices]
        return ("" if all(len(part) == 1 for part in parts) else ",").join(parts)

    def _print_Float(self, number: Any) -> str:
        digits, _, power = (repr(float(number)) if number._prec <= 53 else str(number)).partition("e")
        digits = digits.removesuffix(".0")
        return rf"{digits} \times 10^{{{int(power)}}}" if power else digits

    def _print_Rational(self, number: Rational) -> str:
        return str(number.p) if number.q == 1 else self._product([number])

    # Arithmetic

    def _print_Add(self, total: Add, order: Any = None) -> str:
        if common_number(total) != 1:
            return self._product(factors_of(total))
        latex = ""
        for term in with_shares_gathered(ordered_terms(total.args)):
            factors = factors_of(term)
            unsigned = term.is_Mul or is_negative(term)
            text = self._unsigned_product(factors) if unsigned else self._print(term)
            if term.is_Add or (not unsigned and text.startswith("-")):
                text = fenced(text)
            sign = "-" if unsigned and sum(map(is_negative, factors)) % 2 else "+"
            latex += f" {sign} {text}" if latex else sign.strip("+") + text
        return latex

    def _print_Mul(self, product: Mul) -> str:
        return self._product(factors_of(product))

    def _product(self, factors: list[Expr]) -> str:
        return "-" * (sum(map(is_negative, factors)) % 2) + self._unsigned_product(factors)

    def _unsigned_product(self, factors: list[Expr]) -> str:
        above, below = [], []
        for factor in factors:
            if factor.is_Rational:
                above += [Integer(abs(factor.p))] * (abs(factor.p) != 1)
                below += [Integer(factor.q)] * (factor.q != 1)
            elif factor.is_Number:
                above.append(abs(factor))
            elif factor.is_Pow and (is_negative(factor.exp) or _falls(factor)):
                below.append(
                    factor.base if factor.exp == -1 else Pow(factor.base, -factor.exp, evaluate=False)
                )
            else:
                above.append(factor)
        above, below = (
            ordered_factors(with_powers_gathered(side)) for side in with_roots_gathered(above, below)
        )
        # In x · n x^(n-1)/θ^n, the first x is what a density is weighted by.
        bases = [factor.as_base_exp()[0] for factor in above]
        weight = next(
            (f for f, b in zip(above, bases, strict=True) if b.is_Symbol and bases.count(b) > 1), None
        )
        if weight is not None:
            above.remove(weight)
            return rf"{self._print(weight)} \cdot {self._quotient(above, below)}"
        return self._quotient(above, below)

    def _quotient(self, above: list[Expr], below: list[Expr]) -> str:
        if not below:
            return self._side_by_side(above)
        slashes = self.slashes and not any(map(is_operator, above))
        beside = [] if slashes else self._kept_beside(above, below)
        with self.setting(slashes=True):
            top = [factor for factor in above if factor not in beside]
            upper, lower = (self._print(s[0]) if len(s) == 1 else self._side_by_side(s) for s in (top, below))
        if slashes:
            upper = self._side_by_side(top, closed=True)
            return f"{upper}/{fenced(lower) if len(below) > 1 else self._side_by_side(below, closed=True)}"
        fraction = rf"\frac{{{upper}}}{{{lower}}}"
        return self._joined([fraction, self._side_by_side(beside)]) if beside else fraction

    @staticmethod
    def _kept_beside(above: list[Expr], below: list[Expr]) -> list[Expr]:
        """The factors that follow the fraction, as in (1/n) Σ and ((n + 1)/n) M."""
        if any(map(is_operator, below)):
            return []
        beside = [f for f in above if is_operator(f) or (isinstance(f, exp) and not denom(f.args[0]).is_Atom)]
        if not any(is_statistical(factor) or factor.has(log) for factor in below):
            late = [factor for factor in above if is_statistical(factor) or isinstance(factor, log)]
            if len(late) < len(above) or any(isinstance(f, Query) and is_operator(f.args[0]) for f in late):
                beside = [factor for factor in above if factor in late or factor in beside]
        return beside

    def _side_by_side(self, factors: list[Expr], closed: bool = False) -> str:
        parts = []
        for place, factor in enumerate(factors, 1):
            followed = closed or place < len(factors)
            text = self._print(factor)
            if self.is_loose(factor) or (followed and is_operator(factor)):
                text = fenced(text)
            elif followed and isinstance(factor, log):
                text = called(r"\log", self._print(factor.args[0]))
            parts.append(text)
        return self._joined(parts) or "1"

    @staticmethod
    def _joined(parts: list[str]) -> str:
        latex = ""
        for before, part in pairwise(["", *parts]):
            if latex and re.match(r"[\d.]|\\frac", part):
                latex += r" \cdot "
            elif (
                (latex and "!" in (latex[-1], part[-1]))
                or (latex and re.match(r"[EPLI][\[(\\]|\\(mathrm|text)", part))
                or before.startswith((r"\mathrm", r"\text", r"\sqrt"))
            ):
                latex += r"\,"
            elif latex:
                latex += " "
            latex += part
        return latex

    def is_loose(self, node: Basic) -> bool:
        """Whether the node needs brackets as a factor."""
        return node.is_Add or isinstance(node, Relational) or type(node).__name__ == "Mod"

    def is_tight(self, node: Basic) -> bool:
        """Whether an exponent or a factorial sign can follow the node without brackets."""
        if node.is_Number:
            return bool(node.is_nonnegative and (node.is_Integer or node.is_Float))
        loose = node.is_Mul or node.is_Pow or self.is_loose(node) or is_operator(node)
        return not loose and not isinstance(node, log | exp | factorial)

    def _base(self, node: Basic) -> str:
        text = self._print(node)
        outermost = text
        while (inner := re.sub(r"\{[^{}]*\}|\([^()]*\)", "", outermost)) != outermost:
            outermost = inner
        return text if self.is_tight(node) and not re.search(r"[\^']|[-+/]", outermost) else fenced(text)

    def _print_Pow(self, power: Pow) -> str:
        if is_negative(power.exp) and (power.exp.is_Number or power.base.is_Add):
            return self._product([power])
        if power.exp == S.Half:
            return rf"\sqrt{{{self._print(power.base)}}}"
        squared = power.base.is_Symbol and re.fullmatch(r"(.*)\^\{2\}", self._print(power.base))
        if squared and power.exp.is_Integer:  # a variance that is one symbol
            return f"{squared[1]}^{{{2 * power.exp}}}"
        return f"{self._base(power.base)}^{{{self.small(power.exp)}}}"

    def _print_UnevaluatedExpr(self, node: Any) -> str:
        inner = node.args[0]
        return self._print(inner) if inner.is_Atom and not is_negative(inner) else fenced(self._print(inner))

    # Functions

    def _print_Function(self, call: Any, exp: Any = None) -> str:
        name = type(call).__name__
        head = _FUNCTIONS.get(name) or name_to_latex(name).replace(r"\mathrm", r"\operatorname", 1)
        return called(head, self.commas(call.args))

    _print_gamma = _print_beta = _print_Max = _print_Min = _print_Function
    _print_uppergamma = _print_lowergamma = _print_zeta = _print_Function

    def _print_polygamma(self, call: Any) -> str:
        order = call.args[0]
        primes = "'" * int(order) if order in (0, 1, 2) else f"^{{({self.small(order)})}}"
        return called(r"\psi" + primes, self._print(call.args[1]))

    def _print_harmonic(self, call: Any, exp: Any = None) -> str:
        order = "".join(f"^{{({self.small(each)})}}" for each in call.args[1:] if each != 1)
        return f"H_{{{self.small(call.args[0])}}}{order}"

    def _print_log(self, call: Any, exp: Any = None) -> str:
        inside = call.args[0]
        bare = (
            self.is_tight(inside)
            or (isinstance(inside, factorial) and self.is_tight(inside.args[0]))
            or (inside.is_Pow and inside.base.is_Symbol and inside.exp.is_Integer and inside.exp > 0)
        )
        return rf"\log {self._print(inside)}" if bare else called(r"\log", self._print(inside))

    def _print_ExpBase(self, call: Any, exp: Any = None) -> str:
        power = self.small(call.args[0])
        if _TALL.search(power) or ("/" in power and "(" in power) or len(power) > 40:
            return called(r"\exp", self._print(call.args[0]))
        return f"e^{{{power}}}"

    def _print_factorial(self, call: Any, exp: Any = None) -> str:
        return self._base(call.args[0]) + "!"

    def _print_binomial(self, call: Any, exp: Any = None) -> str:
        return rf"\binom{{{self.small(call.args[0])}}}{{{self.small(call.args[1])}}}"

    def _print_Abs(self, call: Any, exp: Any = None) -> str:
        inside = call.args[0]
        for factor in Mul.make_args(inside):
            random = list(filter(is_statistical, factor.args))
            if factor.is_Add and random and all(map(is_negative, random)):
                inside = inside.xreplace({factor: -factor})  # SymPy picks the sign by its own order
        return fenced(self._print(inside), r"\lvert ", r"\rvert ").strip()

    def _print_floor(self, call: Any, exp: Any = None) -> str:
        return fenced(self.small(call.args[0]), r"\lfloor ", r"\rfloor ").strip()

    def _print_ceiling(self, call: Any, exp: Any = None) -> str:
        return fenced(self.small(call.args[0]), r"\lceil ", r"\rceil ").strip()

    def _print_Piecewise(self, cases: Any) -> str:
        if (
            len(cases.args) == 2
            and [piece.expr for piece in cases.args] == [1, 0]
            and cases.args[1].cond == S.true
        ):
            return called(r"\mathbf{1}", self.small(cases.args[0].cond), r"\{", r"\}")
        rows = [
            f"{self.small(value)} & "
            + (r"\text{otherwise}" if when == S.true else rf"\text{{if }} {self.small(when)}")
            for value, when in cases.args
        ]
        return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"

    _print_Cases = _print_Piecewise

    # Operators

    def operand(self, body: Expr) -> str:
        text = self._print(body)
        several = self.is_loose(body) and not (body.is_Add and common_number(body) != 1)
        return fenced(text) if several or text.startswith("-") else text

    def over_ranges(self, sign: str, body: Expr, ranges: Sequence[Sequence[Basic]]) -> str:
        """`ranges` has the outermost first."""
        signs = (
            f"{sign}_{{{self.small(i)}={self.small(low)}}}^{{{self.small(high)}}}" for i, low, high in ranges
        )
        with self.setting(running=self.running | {str(index) for index, _, _ in ranges}):
            return f"{' '.join(signs)} {self.operand(body)}"

    def _print_Sum(self, total: Any) -> str:
        return self.over_ranges(r"\sum", total.function, total.limits[::-1])

    def _print_Product(self, product: Any) -> str:
        return self.over_ranges(r"\prod", product.function, product.limits[::-1])

    def _print_Integral(self, integral: Any) -> str:
        signs = [
            r"\int"
            + "".join(f"{place}{{{self.small(end)}}}" for place, end in zip("_^", limit[1:], strict=False))
            for limit in integral.limits[::-1]
        ]
        differentials = "".join(rf"\,d{self._print(limit[0])}" for limit in integral.limits)
        return f"{' '.join(signs)} {self.operand(integral.function)}{differentials}"

    def _print_Limit(self, limit: Any) -> str:
        body, variable, point, side = limit.args
        approach = f"^{{{side}}}" if point.is_finite and len(str(side)) == 1 else ""
        return rf"\lim_{{{self.small(variable)} \to {self.small(point)}{approach}}} {self.operand(body)}"

    def differential(self, derivative: Any, letter: str, of: str = "") -> str:
        def power(count: Expr) -> str:
            return "" if count == 1 else f"^{{{self.small(count)}}}"

        below = r"\,".join(
            f"{letter} {self._base(v)}{power(count)}" for v, count in derivative.variable_count
        )
        return rf"\frac{{{letter}{power(derivative.derivative_count)}{of}}}{{{below}}}"

    def _print_Derivative(self, derivative: Any) -> str:
        letter = r"\partial" if len(derivative.variable_count) > 1 else "d"
        inner = self.operand(derivative.expr)
        slashed = self.slashes and denom(derivative.expr) != 1
        return f"{self.differential(derivative, letter)} {fenced(inner) if slashed else inner}"

    def _print_Subs(self, node: Any) -> str:
        return self.evaluated_at(self._print(node.expr), dict(zip(node.variables, node.point, strict=True)))

    def evaluated_at(self, latex: str, point: dict[Basic, Basic]) -> str:
        place = r",\, ".join(f"{self.small(name)} = {self.small(value)}" for name, value in point.items())
        if _TALL.search(latex):
            return rf"\left.{latex}\right|_{{{place}}}"
        return rf"{latex}\big|_{{{place}}}"

    # Conditions

    def _print_Relational(self, relation: Relational) -> str:
        for whole, half in (relation.args, relation.args[::-1]) if relation.rel_op in ("==", "!=") else ():
            if isinstance(whole, floor) and whole.args == (half,) and (2 * half).is_integer:
                parity = "even" if relation.rel_op == "==" else "odd"
                return rf"{self._print(2 * half)} \text{{ {parity}}}"
        if hasattr(relation, "gts") and is_statistical(relation.rhs) and not is_statistical(relation.lhs):
            relation = relation.reversed  # SymPy turns events round
        return f"{self._print(relation.lhs)} {_SIGNS[relation.rel_op]} {self._print(relation.rhs)}"

    def conditions(self, conditions: Sequence[Basic]) -> list[str]:
        """Each condition, with two bounds on one quantity joined as in 0 < x < θ."""
        rest, found = list(conditions), []
        while rest:
            first = rest.pop(0)
            pairs = ((a, b) for other in rest for a, b in ((first, other), (other, first)))
            low, high = next(((a, b) for a, b in pairs if _meet(a, b)), (None, None))
            if low is None or high is None:
                found.append(
                    fenced(self._print(first))
                    if first.func.__name__ == "Or" and len(conditions) > 1
                    else self._print(first)
                )
                continue
            rest.remove(high if low is first else low)
            below, above = (_SIGNS[each.rel_op.replace(">", "<")] for each in (low, high))
            found.append(
                f"{self._print(low.lts)} {below} {self._print(low.gts)} {above} {self._print(high.gts)}"
            )
        return found

    def _print_And(self, both: Any) -> str:
        return r" \text{ and } ".join(self.conditions(sorted(both.args, key=str)))

    def _print_Or(self, either: Any) -> str:
        parts = ((self._print(part), part.func.__name__ == "And") for part in sorted(either.args, key=str))
        return r" \text{ or } ".join(fenced(text) if nested else text for text, nested in parts)

    def _print_Not(self, negation: Any) -> str:
        return r"\text{not }" + fenced(self._print(negation.args[0]))

    def _print_Tuple(self, items: Any) -> str:
        return fenced(self.commas(items))


def _falls(power: Pow) -> bool:
    """Whether it is like 2^((1 - n)/2), which a book puts below the line."""
    moving = [term for term in Add.make_args(power.exp) if not term.is_Number]
    return power.base.is_Integer and bool(moving) and all(map(is_negative, moving))


def _meet(low: Basic, high: Basic) -> bool:
    return hasattr(low, "gts") and hasattr(high, "gts") and low.gts == high.lts and not low.gts.is_number
