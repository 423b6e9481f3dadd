"""Expectations, probabilities, estimators and the likelihood of the model."""

import sympy
from sympy import Expr, Le, Rational, S

from thetahat.reading.formulas.families import Spec
from thetahat.reading.formulas.nodes import Node, make, name, replaced, squared
from thetahat.reading.formulas.spelling import shown_name
from thetahat.reading.meaning.builder import Again, Builder, negative, over, plus, power, root_of, times
from thetahat.reading.meaning.joint import SOURCE
from thetahat.reading.meaning.samples import law_of, option_of, sample_of, support_of
from thetahat.reading.source.tokens import Unreadable
from thetahat.syntax import queries
from thetahat.syntax.law import Law
from thetahat.syntax.samples import Draw, Sample, SampleMax, SampleMedian, SampleMin, Statistic, samples_in


@Builder.handles("op")
def _operator(builder: Builder, node: Node) -> Expr:
    scope, operator = builder.scope, node.text
    # A capital stands for the parameter as a random variable.
    capitals = {
        name("\\" + each.text[1:].capitalize()): each for each in scope.priors if each.text[0] == "\\"
    }
    node = replaced(node, capitals.get) if capitals else node
    subscript = "".join(node.sub)
    known = scope.parameters() | {"\\theta"} | {model.name.label for model in scope.models.values()}
    own = len(scope.models) == 1 and scope.sample_of(node.sub[0]) if node.sub else None
    builder.doubt(f"{operator} may be under another law" * bool(own and node.sub[1:]), "claim")
    if subscript and not own and not set(subscript.replace("^2", "").split(",")) <= known:
        raise Unreadable(f"{operator} under {shown_name(subscript)} is not read")
    items = [each for each in node.args if each.kind != "given"]
    given = [each for part in node.args if part.kind == "given" for each in part.args]
    if builder.inside_query and any(each in scope.priors for each in given):
        raise Unreadable("a moment of a conditional moment under a prior is not read")
    given = [
        each for each in given if not (each.root and each.root.label in scope.parameters() | {"\\theta"})
    ]
    if operator in ("E", "Var") and given and any(each in scope.priors for each in items[0].names()):
        if any(map(scope.holds_data, items[0].names())):
            raise Unreadable("a predictive moment is not read")
        mean = _posterior_mean(builder, items[0])
        if operator == "E":
            return mean
        return plus(_posterior_mean(builder, squared(items[0])), negative(power(mean, S(2))))
    drawn = [each for each in items[0].names() if each in scope.priors]
    if (
        operator in ("E", "Var")
        and drawn
        and node.args == (items[0],)
        and not (subscript or scope.holds_data(items[0]) or items[0].has("op"))
    ):
        return _prior_moment(builder, operator, items[0], drawn)
    if scope.priors and not subscript and node.args[-1].kind != "given":
        builder.doubt("a parameter has a prior, so it is not clear what is held fixed", "claim")
    if operator == "P":
        return _probability(builder, items, given)
    if len(items) != (2 if operator in ("Cov", "Corr") else 1) and not (
        operator in ("Bias", "MSE") and len(items) == 2
    ):
        raise Unreadable(f"{operator} has the wrong number of arguments")
    parts, conditions = built_as_random(builder, items), built_as_random(builder, given)
    if not all(isinstance(part, Expr) for part in parts):
        raise Unreadable(f"{operator} of an event is not read")
    note_dependence(
        builder,
        [*parts, *conditions],
        measured=operator in ("Cov", "Corr"),
        linear=operator == "E" and not given,
    )
    if conditions and builder.learnt.joint:
        raise Unreadable("a conditional moment needs the joint law, which is not given")
    if not samples_in(*parts):
        builder.doubt(f"nothing inside {operator} is known to be random", "model ...")
        if any(not each.is_Dummy for part in parts for each in part.free_symbols) and operator != "E":
            raise Unreadable(f"nothing inside {operator} is known to be random")
    return _moment(builder, operator, parts, conditions or None, items[0])


def built_as_random(builder: Builder, nodes: list[Node]) -> list[Expr]:
    builder.inside_query += 1
    try:
        return [builder.build(node) for node in nodes]
    finally:
        builder.inside_query -= 1


def _moment(builder: Builder, operator: str, parts: list[Expr], given: list[Expr] | None, node: Node) -> Expr:
    first = parts[0]
    if operator in ("E", "Var", "Cov"):
        return getattr(queries, operator)(*parts, given=given)
    if operator == "SD":
        builder.spreads = True
        return root_of(queries.Var(first, given=given))
    if given:
        raise Unreadable(f"a conditional {operator} is not read")
    if operator == "Corr":
        return over(queries.Cov(*parts), times(*(root_of(queries.Var(part)) for part in parts)))
    if operator == "Skew":
        third = queries.E(power(plus(first, negative(queries.E(first))), S(3)))
        return over(third, power(queries.Var(first), Rational(3, 2)))
    target = parts[1] if len(parts) > 1 else _target(builder, node)
    value = queries.Bias(first, target) if operator == "Bias" else queries.MSE(first, target)
    return root_of(value) if operator == "RMSE" else value


def _target(builder: Builder, estimator: Node) -> Expr:
    """What an estimator is meant to estimate: the letter under its hat, or what the prose named."""
    scope = builder.scope
    root = estimator.root
    if root and root.accent in ("\\hat", "\\tilde"):
        plain = root._replace(text=root.letter)
        plain = plain if plain.label in scope.parameters() else name(root.letter)
        if plain.label in scope.parameters() or not scope.targets:
            if plain.label not in scope.parameters():
                builder.doubt("it is not said what is estimated", "let the target be written out")
            return builder.number(plain if root == estimator else squared(plain))
    candidates = list(scope.targets[::-1])
    if not candidates:
        models = list(scope.models.values())
        sizes = {node for model in models for node in model.spec.options[0].values() if node.label == "n"}
        letters = [each for model in models for each in model.parameters() if each not in sizes]
        candidates = [squared(each) if each.letter == "\\sigma" else each for each in letters]
        if len(candidates) != 1 or (scope.models and "estimation" not in scope.topics):
            builder.doubt("it is not said what is estimated", "claim")
        candidates += [Node("op", "E", (model.name,)) for model in models[:1]]
    candidates = list(dict.fromkeys(candidates or [name("\\theta")]))[:3]
    return builder.number(candidates[builder.choices.pick("target", len(candidates))])


def note_dependence(builder: Builder, parts: list[Expr], *, measured: bool, linear: bool = False) -> None:
    """The engine takes separate samples as independent, and a document may not have said so."""
    models = [builder.samples[each] for each in samples_in(*parts) if each in builder.samples]
    unsaid = [model for model in dict.fromkeys(models) if not model.independent]
    # "iid" speaks of one sample's draws, and not of what is declared beside it.
    beside = "independence between" not in builder.scope.topics and any(model.shape for model in models)
    apart = len(set(models)) > 1 and (bool(unsaid) or beside)
    if apart and all(model.is_arbitrary and not model.shape for model in models) and not builder.learnt.joint:
        builder.learnt.joint = True
        raise Again
    if len({model.name.label for model in models}) < len(models):
        raise Unreadable("a variable and a sample of it are used together")
    if builder.learnt.joint and models and any(each.name.startswith(SOURCE) for each in samples_in(*parts)):
        apart, unsaid = True, []
    within = any(
        model.shape and (model.is_arbitrary or "dependence" in builder.scope.topics) for model in unsaid
    )
    if not (apart or within):
        return
    names = ", ".join(shown_name(model.name.label) for model in dict.fromkeys(models))
    if (
        measured
        or "dependence" in builder.scope.topics
        or (apart and unsaid and all(m.is_arbitrary for m in unsaid))
    ):
        raise Unreadable(f"the joint law of {names} is not given")
    terms = [term for part in parts for term in sympy.Add.make_args(part)]
    if not (linear and all(len(samples_in(term)) < 2 for term in terms) and not within):
        builder.doubt(
            f"it is not said that {names if apart else 'the draws'} are independent", "model ... \\iid ..."
        )
    what = "independent" if apart else "independent and identically distributed"
    builder.provisos[f"{names} {what}" if apart else f"the {names}_i {what}"] = "model ... \\iid ..."


def _probability(builder: Builder, items: list[Node], given: list[Node]) -> Expr:
    if any(each.kind not in ("rel", "and", "or") for each in items):
        raise Unreadable("an event is named, but not written out")
    event = items[0] if len(items) == 1 else make("and", *items)
    builder.inside_query += 1
    try:
        # In P(X = x) the lower-case letter is a number, whatever else it may be.
        points = {each: builder.symbol(each) for each in _points(builder, event)}
        with builder.binding(points):
            parts = [builder.condition(event), *map(builder.build, given)]
    finally:
        builder.inside_query -= 1
    if not samples_in(parts[0]):
        raise Unreadable("nothing in the event is known to be random")
    note_dependence(builder, parts, measured=False)
    for part in (each for each in parts if each.is_Relational):
        for statistic, point in (part.args, part.args[::-1]):
            keep_in_support(builder, statistic, point)
    return queries.P(parts[0], given=parts[1:] or None)


def _points(builder: Builder, event: Node) -> list[Node]:
    if not any(each.letter.isupper() for each in event.names()):
        return []
    scope = builder.scope
    plain = (each for each in event.names() if each.label in ("x", "y", "z", "u", "\\epsilon"))
    return [
        each
        for each in plain
        if not (
            each in builder.bound or each in scope.facts or scope.definition_of(each) or scope.model_of(each)
        )
    ]


def keep_in_support(builder: Builder, statistic: Expr, point: Expr) -> None:
    """A formula for a density or a distribution function is meant on the support."""
    sample = next(iter(samples_in(statistic)), None)
    if sample not in builder.samples or samples_in(point) or not point.free_symbols:
        return
    model = builder.samples[sample]
    if model.is_arbitrary or point.is_Dummy:
        return
    if not point.is_Symbol or point in sample.parameters:
        builder.doubt(
            "the range of the argument is not given" * (point not in sample.parameters), "assume ..."
        )
        return
    if model.spec.family.discrete:
        builder.learn(builder.learnt.integers, next(k for k, v in builder.symbols.items() if v == point))
    if model.indices and sample.indices:
        return
    low, high = support_of(builder, model.spec, option_of(builder, model))
    if not isinstance(statistic, Draw | SampleMax | SampleMin | SampleMedian):
        low, high = (low if low == 0 and isinstance(statistic, Statistic) else S.NegativeInfinity), S.Infinity
    relation = Le if model.spec.family.discrete else sympy.Lt
    for below, above in ((low, point), (point, high)):
        if not (below.is_infinite or above.is_infinite):
            builder.implied[relation(below, above, evaluate=False)] = None


def _prior_moment(builder: Builder, operator: str, body: Node, parameters: list[Node]) -> Expr:
    draws = {}
    for each in parameters:
        law = law_by_any_convention(builder, builder.scope.priors[each])
        draws[each] = Draw(
            builder.shared.setdefault(
                (each, repr(law), *law.free_symbols), Sample(shown_name(each.label), law, ())
            )
        )
    builder.doubt("it may be about the posterior" * ("posterior" in builder.scope.topics), "claim")
    with builder.binding(draws):
        return getattr(queries, operator)(builder.number(body))


def _posterior_mean(builder: Builder, target: Node) -> Expr:
    priors = {
        builder.symbol(each): law_by_any_convention(builder, spec)
        for each, spec in builder.scope.priors.items()
    }
    return queries.PosteriorMean(builder.number(target), data_of(builder), prior=priors)


def law_by_any_convention(builder: Builder, spec: Spec) -> Law:
    return law_of(builder, spec, spec.options[builder.choices.pick(spec.family.name, len(spec.options))])


def data_of(builder: Builder) -> list[Sample]:
    models = [model for model in builder.scope.models.values() if not model.is_arbitrary]
    models = [model for model in models if model.shape] or models
    if not models or any(model.name.text in ("\\epsilon", "e", "u") for model in models):
        raise Unreadable("no model for the data is in force")
    if len(models) > 1:
        builder.doubt("it is not clear which samples are the data", "claim")
    return [sample_of(builder, model) for model in models]


@Builder.handles("estimator")
def _estimator(builder: Builder, node: Node) -> Expr:
    """The MLE, or the like, of `args[0]`. The other arguments are the parameters that are known."""
    data, target = data_of(builder), builder.number(node.args[0])
    known = [builder.number(each) for each in node.args[1:]]
    parameters = {each for sample in data for each in sample.law.free_symbols}
    known += [each for each in sorted(parameters, key=str) if each.is_integer and not target.has(each)]
    known = [each for each in dict.fromkeys(known) if each in parameters and each.is_Symbol]
    return getattr(queries, node.text)(target, data, known=known + list(builder.bases.values()))


@Builder.handles("model function")
def _model_function(builder: Builder, node: Node) -> Expr:
    """The likelihood, its logarithm or the information, at the model's own parameters."""
    data = data_of(builder)
    if node.text != "Fisher":
        return getattr(queries, node.text)(data)
    root = node.args[0].root
    parameter = builder.number(root) if root else S.One
    if not parameter.is_Symbol or not any(parameter in sample.parameters for sample in data):
        raise Unreadable("the information is not about a parameter of the model")
    value = queries.Fisher(parameter, data)
    if root != node.args[0]:
        value = over(value, times(S(4), power(parameter, S(2))))
    if (len(data[0].shape) == 1 and node.sub != ("n",)) and (
        node.sub == ("1",) or not builder.conventions.pick((builder.samples[data[0]], "information"))
    ):
        value = over(value, data[0].shape[0])
    return value
