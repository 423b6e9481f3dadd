"""The sentences that state a model, the ranges of its symbols, and its notation."""

import re
from collections.abc import Sequence

from sympy import Basic, Dummy, Indexed, S, Symbol

from thetahat.reports.notation import Notation, size_of
from thetahat.reports.prose import listing
from thetahat.syntax import samples
from thetahat.syntax.law import Law
from thetahat.syntax.queries import MLE, UMVUE, MoM, Prior
from thetahat.syntax.samples import Draw, Sample

_SIGNS = (
    ("positive", ">"),
    ("nonnegative", r"\ge"),
    ("negative", "<"),
    ("nonpositive", r"\le"),
    ("nonzero", r"\ne"),
)
_GLOSSARY = {
    "known": "A parameter after a bar is known.",
    "AsymptoticVar": "AVar is the variance of the normal limit, scaled by the sample size.",
    "harmonic": r"Harmonic numbers are $H_m = \sum_{j=1}^m 1/j$ and $H_m^{(r)} = \sum_{j=1}^m 1/j^r$.",
    "polygamma": r"The digamma function is $\psi$.",
    "Phi": r"The standard normal distribution function is $\Phi$.",
}
_ORDINALS = {
    1: "first",
    2: "second",
    3: "third",
    4: "fourth",
    5: "fifth",
    6: "sixth",
    7: "seventh",
    8: "eighth",
}


def sample_sentence(sample: Sample, notation: Notation) -> str:
    law = law_phrase(sample.law, notation)
    named = law.startswith("$")
    if not sample.shape:
        name = notation.latex(sample)
        return rf"${name} \sim {law[1:]}." if named else f"${name}$ has {law}."
    if sample.indices or len(sample.shape) > 1:
        indices = sample.indices or notation.running_indices(sample)
        draw = notation.latex(Draw(sample, *indices))
        runs = [f"${i} = {notation.run(S.One, size)}$" for i, size in zip(indices, sample.shape, strict=True)]
        each = rf"${draw} \sim {law[1:]}" if named else f"${draw}$ has {law},"
        return f"{each} independently, for {listing(runs)}."
    if sample.shape == (1,):
        return f"${_draws(sample, notation)}$ is one draw from {law}."
    if not sample.replace:
        population = notation.run(*sample.law.arguments.values())
        return rf"${_draws(sample, notation)}$ are drawn without replacement from $\{{{population}\}}$."
    return f"${_draws(sample, notation)}$ are independent draws from {law}."


def _draws(sample: Sample, notation: Notation) -> str:
    size = sample.shape[0]
    places = range(1, size + 1) if size in (1, 2, 3) else (1, None, size)
    return ", ".join(notation.latex(sample[place]) if place else r"\dots" for place in places)


def law_phrase(law: Law, notation: Notation) -> str:
    kind, values = type(law).__name__, law.arguments
    if kind == "AnyLaw":
        moments = [f"{_moment_name(key)} {notation.inline(value)}" for key, value in values.items()]
        return f"any law with {listing(moments)}" if moments else "any law"
    if kind in ("Density", "Mass"):
        name = "density" if kind == "Density" else "mass function"
        formula = f"f({notation.latex(values['variable'])}) = {notation.inline(values['formula'])[1:-1]}"
        return f"the {name} ${formula}$ for ${notation.support(law)}$"
    if kind == "Finite":
        pairs = zip(values["values"], values["probabilities"], strict=True)
        chances = [f"{notation.inline(value)} with probability {notation.inline(p)}" for value, p in pairs]
        return f"the law that gives {listing(chances)}"
    return notation.inline(law)


def _moment_name(key: str) -> str:
    numbered = re.fullmatch(r"(central|cumulant)(\d+)", key)
    if not numbered:
        return {"var": "variance"}.get(key, key)
    order = _ORDINALS.get(int(numbered[2]), f"order-{numbered[2]}")
    return f"{order} {'central moment' if numbered[1] == 'central' else 'cumulant'}"


def ranges_sentence(symbols: Sequence[Symbol], chances: Sequence[Basic], notation: Notation) -> str:
    """What the symbols were declared to be. A symbol is real unless this says more."""
    bounded: dict[str, list[str]] = {}
    counts: dict[str, list[str]] = {}
    for symbol in symbols:
        fact, sign = next(((f, s) for f, s in _SIGNS if getattr(symbol, f"is_{f}")), ("", ""))
        if symbol.is_integer:
            counts.setdefault(f"{fact} integer".strip(), []).append(notation.inline(symbol))
        elif symbol in chances:
            bounded.setdefault("$0 < {} < 1$", []).append(notation.latex(symbol))
        elif sign:
            bounded.setdefault(f"${{}} {sign} 0$", []).append(notation.latex(symbol))
    bounds = [form.format(", ".join(names)) for form, names in bounded.items()]
    clauses = [listing(bounds)] if bounds else []
    for kind, names in counts.items():
        article = "an" if kind[0] == "i" else "a"
        clauses.append(f"{listing(names)} " + (f"are {kind}s" if names[1:] else f"is {article} {kind}"))
    joint = ", and " if any(" and " in clause for clause in clauses) else " and "
    return f"Here {joint.join(clauses)}." if clauses else ""


def declared_symbols(formulas: Sequence[Basic | Law]) -> list[Symbol]:
    free = set().union(*(each.free_symbols for each in formulas))
    labels = {each.base.label for each in free if isinstance(each, Indexed)}
    plain = (each for each in free - labels if isinstance(each, Symbol))
    return sorted(
        (s for s in plain if not isinstance(s, Dummy | samples.Position)), key=lambda s: s.name.lower()
    )


def spelled_statistic(node: Basic, notation: Notation) -> str:
    """The definition of a statistic that has a short sign, or else the formula itself."""
    if isinstance(node, samples.SampleVariance):
        X = node.sample
        return notation.latex(X.sum(lambda x: (x - X.mean()) ** 2) / (size_of(X) - node.ddof))
    if isinstance(node, samples.SampleSD):
        return rf"\sqrt{{{spelled_statistic(node.sample.var(ddof=node.ddof), notation)}}}"
    if isinstance(node, samples.SampleMean) and node.body == node.element:
        return notation.latex(node.sample.sum() / size_of(node.sample))
    if isinstance(node, samples.SampleMax | samples.SampleMin) and len(node.sample.shape) == 1:
        return rf"\{node.method}({_draws(node.sample, notation)})"
    return notation.latex(node)


def notation_sentences(nodes: Sequence[Basic], notation: Notation) -> list[str]:
    """The meaning of each sign among `nodes` on which books differ."""
    spreads = sorted(
        (node for node in nodes if isinstance(node, samples.Spread)), key=lambda s: s.sample.serial
    )
    variances = [node.sample.var(ddof=node.ddof) for node in spreads]
    signs = [f"${notation.latex(each)} = {spelled_statistic(each, notation)}$" for each in variances]
    ranked = samples.SampleMax | samples.SampleMin | samples.OrderStatistic
    for sample in (node.sample for node in nodes if isinstance(node, ranked)):
        low, high = notation.latex(sample.min()), notation.latex(sample.max())
        signs.append(rf"${low} \le \dots \le {high}$ for the ordered sample")
    sentences = [f"Write {listing(list(dict.fromkeys(signs)))}."] if signs else []
    counts = (each for node in nodes if isinstance(node, MLE | MoM | UMVUE) for each in node.known)
    if known := list(
        dict.fromkeys(
            notation.inline(each) for each in counts if each.is_integer or not isinstance(each, Symbol)
        )
    ):
        sentences.append(f"Treat {listing(known)} as known.")
    return sentences


def glossary_sentences(nodes: Sequence[Basic]) -> list[str]:
    """The meaning of the signs that not every reader will know."""
    kinds = [type(node).__name__ for node in nodes]
    if any(
        isinstance(each, Symbol) and not each.is_integer for n in nodes for each in getattr(n, "known", ())
    ):
        kinds.append("known")
    return [words for kind, words in _GLOSSARY.items() if kind in kinds]


def prior_sentence(prior: Prior, notation: Notation) -> str:
    laws = [f"{notation.inline(name)} has {law_phrase(law, notation)}" for name, law in prior.laws.items()]
    laws = [text.replace("$ has $", r" \sim ") for text in laws]
    return f"A priori, {listing(laws)}{', independently' * (len(laws) > 1)}."
