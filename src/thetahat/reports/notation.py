"""Samples, statistics, queries and laws, as a book prints them."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import count
from typing import Any

from sympy import Basic, Dummy, Expr, Indexed, Rational, S, Symbol, Tuple

from thetahat.reports.formulas import FormulaPrinter, called, fenced
from thetahat.reports.symbols import name_to_latex, with_accent, with_subscript
from thetahat.syntax import queries
from thetahat.syntax.law import Law
from thetahat.syntax.names import Named
from thetahat.syntax.observed import Observed, Values
from thetahat.syntax.queries import Query
from thetahat.syntax.samples import Aggregate, Draw, Sample, Spread, Statistic

MOST_VALUES_SHOWN = 12
_LIKELIHOODS = (queries.Likelihood, queries.LogLikelihood)
_LAW_NAMES = {"Normal": r"\mathcal{N}", "DiscreteUniform": r"\operatorname{Uniform}"}
_SUBSCRIPTED_LAWS = {"ChiSquared": r"\chi^{2}", "StudentT": "t", "FisherF": "F"}


def nodes_in(roots: Iterable[Any], *, behind_names: bool = True) -> Iterator[Basic]:
    """Every part of the expressions and laws, once each, in reading order."""
    pending, seen = list(roots)[::-1], set()
    while pending:
        node = pending.pop()
        if isinstance(node, Law):
            pending += list(node.arguments.values())[::-1]
        elif isinstance(node, Basic) and node not in seen:
            seen.add(node)
            yield node
            if isinstance(node, Sample):
                pending += [*node.shape, node.law]
            elif behind_names or not isinstance(node, Named):
                pending += node.args[::-1]


class Notation(FormulaPrinter):
    """Prints the formulas of one derivation. `context` holds them all, and decides what may go unsaid."""

    def __init__(self, context: Iterable[Any] = (), *, stated: bool = False) -> None:
        """`stated` says that the reader is told the data, and what bias and error are measured from."""
        super().__init__()
        nodes = list(nodes_in(context))
        self.sample_names = {node.name for node in nodes if isinstance(node, Sample) and node.shape}
        self.data_names = {node.name for node in nodes if isinstance(node, Sample)}
        named = (node for node in nodes if isinstance(node, Named) and not isinstance(node.value, Spread))
        self.names = {name_to_latex(node.name) for node in named} | self.data_names
        errors = [node for node in nodes if isinstance(node, queries.Bias | queries.MSE)]
        targets = {node.target for node in errors if not node.carried.changes()} or {e.target for e in errors}
        self.target = targets.pop() if stated and len(targets) == 1 else None
        known = (each for node in nodes if isinstance(node, Query) for each in getattr(node, "known", ()))
        self.designs = {each.label for each in known if not isinstance(each, Symbol)}
        self.data_stated = stated
        self.changed: dict[Basic, Basic] = {}  # by `subs`, in the query around the one being printed
        self.observed: frozenset[Sample] = frozenset()

    def latex(self, node: Any, *alongside: Any) -> str:
        """The formula. Its dummies get letters that are free in it and in those `alongside`."""
        with self.setting(letters=self._letters([*alongside, node])):
            return self._print(node)

    def joined_conditions(self, conditions: Sequence[Basic], alongside: Sequence[Any]) -> list[str]:
        with self.setting(letters=self._letters(alongside)):
            return self.conditions(conditions)

    def unknowns(self, data: Any, known: Tuple) -> str:
        unknown = [each for each in parameters_of(data) if all(each != getattr(k, "label", k) for k in known)]
        latex = self.commas(unknown)
        return fenced(latex) if len(unknown) > 1 else latex or self.commas(data)

    @staticmethod
    def _letters(formulas: Sequence[Any]) -> dict[Dummy, str]:
        symbols = [each for each in nodes_in(formulas) if isinstance(each, Symbol)]
        taken = {each.name for each in symbols if not isinstance(each, Dummy)}
        letters = {}
        for dummy in (each for each in symbols if isinstance(each, Dummy)):
            own = dummy.name.strip("_")
            pool = "ijlrsm" if dummy.is_integer else "xtuyzw"
            letters[dummy] = letter = _free_letter([own] * _is_presentable(own) + list(pool), taken)
            taken.add(letter)
        return letters

    def inline(self, node: Any) -> str:
        """The formula as part of a sentence."""
        with self.setting(slashes=True):
            return f"${self.latex(node)}$"

    def is_loose(self, node: Basic) -> bool:
        return self.is_loose(node.expression) if isinstance(node, Observed) else super().is_loose(node)

    def is_tight(self, node: Basic) -> bool:
        if isinstance(node, Observed):
            return self.is_tight(node.expression)
        open_ended = queries.E | queries.ArgMin | queries.ArgMax | queries.Plim
        return not isinstance(node, open_ended) and super().is_tight(node)

    # Samples and statistics

    def _print_Sample(self, sample: Sample) -> str:
        letter = name_to_latex(sample.name)
        return letter[0].lower() + letter[1:] if sample in self.observed else letter

    def _print_Draw(self, draw: Draw) -> str:
        letter = self._print(draw.sample)
        return with_subscript(letter, self.position(draw.indices)) if draw.indices else letter

    def _print_Element(self, element: Any) -> str:
        return "uwz"[element.depth % 3]

    def running_indices(self, sample: Sample, body: Basic = S.Zero) -> list[Symbol]:
        taken = {each.name for each in nodes_in([body, *sample.shape]) if isinstance(each, Symbol)}
        taken |= {*self.letters.values(), *self.running}
        indices = []
        for _ in sample.shape:
            indices.append(Symbol(_free_letter("ijlrs", taken), integer=True))
            taken.add(indices[-1].name)
        return indices

    def _over_draws(self, sign: str, node: Aggregate) -> str:
        indices = self.running_indices(node.sample, node.body)
        body = node.body.xreplace({node.element: Draw(node.sample, *indices)})
        ranges = [
            (index, S.One, size.subs(self.changed))
            for index, size in zip(indices, node.sample.shape, strict=True)
        ]
        return self.over_ranges(sign, body, ranges)

    def _print_SampleSum(self, node: Aggregate) -> str:
        return self._over_draws(r"\sum", node)

    def _print_SampleProduct(self, node: Aggregate) -> str:
        return self._over_draws(r"\prod", node)

    def _print_SampleMean(self, node: Aggregate) -> str:
        if node.body == node.element:
            letter = self._print(node.sample)
            return with_accent("bar", letter) or rf"\overline{{{letter}}}"
        size = self.small(size_of(node.sample))
        return rf"\frac{{1}}{{{size}}} " + self._over_draws(r"\sum", node)

    def _print_SampleSD(self, node: Spread) -> str:
        letter = "s" if node.sample in self.observed else "S"
        letter = rf"\tilde{{{letter}}}" if node.ddof == 0 else letter
        if len(self.sample_names) > 1 or self.names & {"S", "S^{2}", "S^2", "s"}:
            letter = with_subscript(letter, self._print(node.sample))
        return letter if node.ddof in (0, 1) else with_subscript(letter, f"[{self.small(node.ddof)}]")

    def _print_SampleVariance(self, node: Spread) -> str:
        return self._print_SampleSD(node) + "^{2}"

    def _ranked(self, sample: Sample, rank: Expr) -> str:
        return with_subscript(self._print(sample), f"({self.small(rank)})")

    def _print_SampleMax(self, node: Statistic) -> str:
        return self._ranked(node.sample, size_of(node.sample))

    def _print_SampleMin(self, node: Statistic) -> str:
        return self._ranked(node.sample, S.One)

    def _print_OrderStatistic(self, node: Any) -> str:
        return self._ranked(node.sample, node.rank)

    def _print_SampleMedian(self, node: Statistic) -> str:
        return called(r"\operatorname{med}", self._print(node.sample))

    def _print_Named(self, named: Named) -> str:
        return name_to_latex(named.name) + self._at_data(named.value)

    # Data

    def _at_data(self, node: Basic) -> str:
        """The `(x)` that tells an estimate from its estimator."""
        seen = [each for each in nodes_in([node]) if each in self.observed]
        return f"({self.commas(seen)})" if seen else ""

    def _print_Observed(self, node: Observed) -> str:
        with self.setting(observed=observed_samples(node)):
            latex = self._print(node.expression)
            if self.data_stated:
                return latex
            return self.evaluated_at(self.operand(node.expression), dict(map(tuple, node.data)))

    def data_of(self, node: Observed) -> list[str]:
        with self.setting(observed=observed_samples(node)):
            return [f"{self.small(key)} = {self._datum(value)}" for key, value in node.data]

    def _datum(self, value: Basic) -> str:
        return self._decimal(Fraction(value.p, value.q)) if value.is_Rational else self.small(value)

    def _decimal(self, value: int | Fraction) -> str:
        text = f"{float(value):.15g}"
        return text if "e" not in text and Fraction(text) == value else self.small(Rational(value))

    def _print_Values(self, data: Values) -> str:
        if len(data.values) > MOST_VALUES_SHOWN:
            ends = [*map(self._decimal, data.values[:5]), r"\dots", self._decimal(data.values[-1])]
            return rf"({', '.join(ends)}) \text{{ ({len(data.values)} values)}}"
        shown = list(map(self._decimal, data.values))
        width = data.shape[-1] if data.shape else 1
        rows = (", ".join(shown[start : start + width]) for start in range(0, len(shown), width))
        return f"({'; '.join(rows)})"

    # Queries

    def _print_Query(self, query: Query) -> str:
        kind = type(query).__name__
        if isinstance(query, _LIKELIHOODS):
            return self._likelihood(query)
        estimator = kind in ("MLE", "MoM", "UMVUE", "PosteriorMean", "ArgMin", "ArgMax")
        changes = {old: new for old, new in query.carried.changes().items() if self.changed.get(old) != new}
        observed = self.observed if estimator else frozenset()
        with self.setting(observed=observed, changed=self.changed | changes):
            latex = getattr(self, f"_query_{kind}")(query)
        return self.evaluated_at(latex, changes) if changes else latex

    def _given(self, inside: str, given: Tuple) -> str:
        conditions = self.commas(given)
        bar = r"\;\Big|\;" if fenced(inside + conditions).startswith(r"\left") else r"\mid"
        return f"{inside} {bar} {conditions}" if given else inside

    def _query_E(self, query: Any) -> str:
        return called("E", self._given(self._print(query.statistic), query.given), "[", "]")

    def _query_Var(self, query: Any) -> str:
        return called(r"\operatorname{Var}", self._given(self._print(query.statistic), query.given))

    def _query_Cov(self, query: Any) -> str:
        return called(
            r"\operatorname{Cov}", self._given(self.commas([query.first, query.second]), query.given)
        )

    def _query_P(self, query: Any) -> str:
        return called("P", self._given(self._print(query.event), query.given))

    def _query_Bias(self, query: Any) -> str:
        unsaid = self.target is not None and query.target == self.target.subs(self.changed)
        target = "" if unsaid else f"; {self.small(query.target)}"
        return called(rf"\operatorname{{{type(query).__name__}}}", self._print(query.statistic) + target)

    _query_MSE = _query_Bias

    def _query_PDF(self, query: Any) -> str:
        return called(f"f_{{{self.small(query.statistic)}}}", self._print(query.point))

    def _query_CDF(self, query: Any) -> str:
        return called(f"F_{{{self.small(query.statistic)}}}", self._print(query.point))

    def _which_data(self, data: Tuple) -> str:
        """The data, unless they are random and all there is."""
        plain = {sample.name for sample in data} >= self.data_names and not self.observed
        return "" if plain else self.commas(data)

    def _with_known(self, latex: str, known: Tuple) -> str:
        shown = [each for each in known if isinstance(each, Symbol) and not each.is_integer]
        return rf"{latex} \mid {self.commas(shown)}" if shown else latex

    def _query_MLE(self, query: Any) -> str:
        target = self.small(query.target)
        base, power = query.target.as_base_exp()
        one_letter = isinstance(base, Symbol | Indexed | Named) and power.is_Integer
        hatted = (one_letter and with_accent("hat", target)) or rf"\widehat{{{target}}}"
        method = self._with_known(rf"\mathrm{{{type(query).__name__}}}", query.known)
        data = self._which_data(query.data)
        subscripted = (
            with_subscript(hatted, method) if hatted.startswith(r"\hat") else f"{hatted}_{{{method}}}"
        )
        return subscripted + (f"({data})" if data else "")

    _query_MoM = _query_MLE

    def _about(self, name: str, inside: str, data: Tuple) -> str:
        which = self._which_data(data)
        return called(f"{name}_{{{which}}}" if which else name, inside)

    def _query_CRLB(self, query: Any) -> str:
        return self._about(
            rf"\operatorname{{{type(query).__name__}}}",
            self._with_known(self._print(query.target), query.known),
            query.data,
        )

    _query_UMVUE = _query_CRLB

    def _query_Fisher(self, query: Any) -> str:
        return called(f"I_{{{self.commas(query.data)}}}", self._print(query.parameter))

    def _query_PosteriorMean(self, query: Any) -> str:
        return called("E", self._given(self._print(query.target), query.data), "[", "]")

    def _query_ArgMin(self, query: Any) -> str:
        name = type(query).__name__[3:].lower()
        return (
            rf"\operatorname*{{arg\,{name}}}_{{{self.small(query.variable)}}} {self.operand(query.objective)}"
        )

    _query_ArgMax = _query_ArgMin

    def _query_Plim(self, query: Any) -> str:
        return (
            rf"\operatorname*{{plim}}_{{{self.small(query.size)} \to \infty}} {self.operand(query.statistic)}"
        )

    def _query_AsymptoticVar(self, query: Any) -> str:
        return called(r"\operatorname{AVar}", self._print(query.statistic))

    def _parameters(self, likelihood: Any) -> list[Basic]:
        return [each for each in parameters_of(likelihood.data) if each not in self.designs]

    def _primes(self, node: Any) -> str:
        """The primes of a likelihood's derivative by its only parameter. Empty for anything else."""
        if not node.is_Derivative or not isinstance(node.expr, _LIKELIHOODS) or len(node.variable_count) > 1:
            return ""
        variable, order = node.variable_count[0]
        return "'" * int(order) if order in (1, 2, 3) and self._parameters(node.expr) == [variable] else ""

    def _likelihood(self, query: Any, primes: str = "", at: Any = ()) -> str:
        changes, parameters = query.carried.changes() | dict(at), self._parameters(query)
        inside = ", ".join(self.small(changes.pop(each, each)) for each in parameters)
        data = self._which_data(query.data)
        letter = "L" if isinstance(query, queries.Likelihood) else r"\ell"
        latex = called(letter + primes, "; ".join(filter(None, [inside, data]))) if inside or data else letter
        return self.evaluated_at(latex, changes) if changes else latex

    def _print_Derivative(self, derivative: Any) -> str:
        inner = derivative.expr
        if isinstance(inner, Named) and len(derivative.variable_count) == 1:
            return self.differential(derivative, "d", " " + self._print(inner))
        if not isinstance(inner, _LIKELIHOODS):
            return super()._print_Derivative(derivative)
        if primes := self._primes(derivative):
            return self._likelihood(inner, primes)
        return self.differential(derivative, r"\partial") + r"\," + self._print(inner)

    def _print_Subs(self, node: Any) -> str:
        inner, at = node.expr, zip(node.variables, node.point, strict=True)
        if isinstance(inner, _LIKELIHOODS):
            return self._likelihood(inner, at=at)
        if primes := self._primes(inner):
            return self._likelihood(inner.expr, primes, at)
        return super()._print_Subs(node)

    # Laws

    def _print_Law(self, law: Law) -> str:
        kind, values = type(law).__name__, dict(law.arguments)
        with self.setting(slashes=True):
            if kind in _SUBSCRIPTED_LAWS:
                return f"{_SUBSCRIPTED_LAWS[kind]}_{{{self.commas(list(values.values()))}}}"
            if kind in ("Density", "Mass"):
                formula = self._print(values["formula"])
                return rf"\text{{{kind.lower()} }} {formula} \text{{ for }} {self.support(law)}"
            if kind == "Finite":
                pairs = zip(values["values"], values["probabilities"], strict=True)
                return fenced(
                    r",\ ".join(rf"{self._print(v)} \mapsto {self._print(p)}" for v, p in pairs), r"\{", r"\}"
                )
            name = _LAW_NAMES.get(kind, rf"\operatorname{{{kind}}}")
            if kind == "DiscreteUniform":
                return called(name, self.run(*values.values()), r"\{", r"\}")
            if "sd" in values:
                values["var"] = values.pop("sd") ** 2
            # A normal law's second argument is its variance in every book.
            labelled = set(values) if kind == "AnyLaw" else law.keyword_only - {"var", "sd"}
            parts = [
                rf"\text{{{key} }} " * (key in labelled) + self._print(value) for key, value in values.items()
            ]
            parts += [rf"\text{{counting {word}}}" for word in law.options.values()]
            return called(name, (r",\ " if labelled or law.options else ", ").join(parts))

    def run(self, low: Expr, high: Expr) -> str:
        """The integers from `low` to `high`."""
        if high is S.Infinity:
            return rf"{self.small(low)}, {self.small(low + 1)}, \dots"
        if (high - low) in (0, 1, 2):
            return ", ".join(self.small(low + step) for step in range(high - low + 1))
        return rf"{self.small(low)}, \dots, {self.small(high)}"

    def support(self, law: Law) -> str:
        x, low, high = (law.arguments[key] for key in ("variable", "low", "high"))
        if type(law).__name__ == "Mass":
            return f"{self.small(x)} = {self.run(low, high)}"
        if high is S.Infinity and low is not S.NegativeInfinity:
            return rf"{self.small(x)} \ge {self.small(low)}"
        below, above = ("<" if end.is_infinite else r"\le" for end in (low, high))
        return f"{self.small(low)} {below} {self.small(x)} {above} {self.small(high)}"


def size_of(sample: Sample) -> Expr:
    size = S.One
    for extent in sample.shape:
        size *= extent
    return size


def observed_samples(node: Observed) -> frozenset[Sample]:
    return frozenset(each for each in nodes_in(key for key, _ in node.data) if isinstance(each, Sample))


def parameters_of(data: Sequence[Sample]) -> list[Basic]:
    """What a likelihood is written as a function of: the laws' symbols, and counts only if nothing else."""
    found: list[Basic] = []
    for sample in data:
        free = sample.law.free_symbols
        for node in nodes_in([sample.law]):
            symbol = node.base.label if isinstance(node, Indexed) else node
            if (
                node in free
                and node not in sample.indices
                and isinstance(symbol, Symbol)
                and symbol not in found
            ):
                found.append(symbol)
    return [each for each in found if not each.is_integer] or found


def _is_presentable(name: str) -> bool:
    return name.isalpha() and r"\mathrm" not in name_to_latex(name) and name != "xi"


def _free_letter(wanted: Iterable[str], taken: set[str]) -> str:
    wanted = list(wanted)
    numbered = (f"{wanted[-1]}_{number}" for number in count(1))
    return next((each for each in wanted if each not in taken), None) or next(
        n for n in numbered if n not in taken
    )
