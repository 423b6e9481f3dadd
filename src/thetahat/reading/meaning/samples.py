"""From a model in the symbol table to the laws and samples that the engine takes."""

from typing import Any

from sympy import Basic, Expr, Le, S, oo

from thetahat import laws
from thetahat.reading.formulas.families import ANY, DENSITY, FINITE, INTEGER_ROLES, MASS, Spec
from thetahat.reading.formulas.nodes import Node, name
from thetahat.reading.formulas.spelling import shown_name
from thetahat.reading.meaning.builder import Builder
from thetahat.reading.meaning.joint import jointly
from thetahat.reading.meaning.scope import SIZE, Model
from thetahat.reading.source.tokens import Unreadable
from thetahat.syntax.law import Law
from thetahat.syntax.samples import Draw, Sample

_KEYWORDS = {"var", "sd", "rate", "shape", "minimum", "population", "successes", "draws"}
_ALL_KEYWORDS = {"Exponential", "Gamma", "InverseGamma", "Weibull"}


def law_of(builder: Builder, spec: Spec, option: dict[str, Node]) -> Law:
    family = spec.family
    builder.doubt(spec.doubt, "model ... with each parameter named")
    if family in (DENSITY, MASS):
        point = builder.dummy(option["variable"].label, **{"integer" if family.discrete else "real": True})
        low, high = (builder.number(option[end]) for end in ("low", "high"))
        with builder.binding({option["variable"]: point}):
            return getattr(laws, family.name)(builder.number(option["formula"]), (point, low, high))
    if family is FINITE:
        table = zip(option["values"].args, option["chances"].args, strict=True)
        return laws.Finite({builder.number(value).doit(): builder.number(chance) for value, chance in table})
    values: dict[str, Any] = {}
    for role, node in option.items():
        whole = role in INTEGER_ROLES or family.name == "DiscreteUniform"
        if role[0] != "=":
            values[role] = builder.integer(node) if whole else builder.number(node)
    if family is ANY:
        central = {
            int(role[1:]): values.pop(role) for role in list(values) if role[0] == "m" and role[1:].isdigit()
        }
        return laws.AnyLaw(**values, central=central or None)
    form = next(form.split() for form in family.forms if set(form.split()) == set(option))
    named = [role for role in form if role in _KEYWORDS or (family.name in _ALL_KEYWORDS)]
    keywords = {role: values.pop(role) for role in named}
    if form[-1][0] == "=":
        keywords["counts"] = form[-1][1:]
    return getattr(laws, family.name)(*(values[role] for role in form if role in values), **keywords)


def option_of(builder: Builder, model: Model) -> dict[str, Node]:
    return model.spec.options[builder.conventions.pick(model, len(model.spec.options))]


def sample_of(builder: Builder, model: Model, *, many: bool = False, quietly: bool = False) -> Sample:
    """With `many`, a single variable stands for the population of a sample of size n.

    A sample taken `quietly` only restricts the parameters, so the link does not depend on its model.
    """
    if model in builder.expanding:
        raise Unreadable(f"the law of {shown_name(model.name.label)} depends on itself")
    option = model.spec.options[0] if quietly else option_of(builder, model)
    outer, builder.inside_query = builder.inside_query, 0
    builder.expanding.append(model)

    def law_at(*positions: Expr) -> Law:
        with builder.binding(dict(zip(map(name, model.indices), positions, strict=False)), alone=True):
            return law_of(builder, model.spec, option)

    try:
        with builder.binding({}, alone=True):
            shape = tuple(builder.integer(size) for size in model.shape or (SIZE,) * many)
        varying = any(node.mentions(letter) for node in option.values() for letter in model.indices)
        law = (lambda i: law_at(i)) if len(shape) == 1 else (lambda i, j: law_at(i, j))
        sample = Sample(
            shown_name(model.name.label), law if varying else law_at(), shape, replace=model.replace
        )
    finally:
        builder.expanding.pop()
        builder.inside_query = outer
    if any(part.has(Draw) for part in sample.law.arguments.values()):
        raise Unreadable("a law whose parameter is random is not read")
    key = (model, sample.shape, repr(sample.law), frozenset(sample.law.free_symbols))
    sample = builder.shared.setdefault(key, sample)
    if not quietly:
        builder.samples[sample] = model
        if many and not model.shape and "sampling" not in builder.scope.topics:
            builder.doubt(
                f"no sample of {sample} was introduced", f"model {sample}_1, \\dots, {sample}_n \\sim ..."
            )
        if model.doubt:
            builder.law_doubts[model.doubt] = f"model {model.name.label} \\sim ..."
    return sample


def draw_of(builder: Builder, model: Model, positions: tuple[Expr, ...] = ()) -> Expr:
    if model.is_arbitrary and not (model.shape or positions) and builder.learnt.joint:
        return jointly(builder, model)
    sample = sample_of(builder, model, many=bool(positions))
    if not sample.shape:
        return Draw(sample)
    if not positions:
        positions = (S.One,) * len(sample.shape)  # a typical draw
    if len(positions) != len(sample.shape):
        raise Unreadable(f"{sample} has {len(sample.shape)} indices")
    for position, size in zip(positions, sample.shape, strict=True):
        if position.is_Symbol and not position.is_Dummy and position != size:
            builder.implied[Le(position, size, evaluate=False)] = None
            builder.implied[Le(S.One, position, evaluate=False)] = None
    return sample[positions]


def arbitrary(builder: Builder, letter: Node, *, many: bool) -> Model:
    """The model of a name that is used as a random variable, and of which nothing was said."""
    key = ("arbitrary", letter, many)
    if key not in builder.shared:
        builder.shared[key] = Model(letter, Spec(ANY, ({},)), (SIZE,) * many)
    model, scope = builder.shared[key], builder.scope
    # Beside a model, such a name may well be a statistic of it.
    alone = all(each.is_arbitrary or each.doubt or each.part != scope.part for each in scope.models.values())
    general = letter.label in ("X", "Y", "Z", "W") or (alone and letter.accent in ("\\hat", "\\tilde"))
    plain = general and not many and not scope.definition_of(letter)
    model.doubt = "" if plain else f"the law of {shown_name(letter.label)} is not given"
    model.independent = builder.scope.sentence - builder.scope.independence_said < 4
    return model


def support_of(builder: Builder, spec: Spec, option: dict[str, Node]) -> tuple[Expr, Expr]:
    def end(word: str, beyond: Basic) -> Expr:
        return builder.number(option[word]) if word in option else S(int(word)) if word else beyond

    low, high = spec.family.support
    if "=failures" in option or "=trials" in option:
        low = "0" if "=failures" in option else "r" if "r" in option else "1"
    return end(low, -oo), end(high, oo)
