"""Variables of no named law that may depend on each other in any way."""

from sympy import Eq, Expr, Function, S

from thetahat.laws import AnyLaw
from thetahat.reading.formulas.nodes import Node
from thetahat.reading.formulas.spelling import shown_name
from thetahat.reading.meaning.builder import Builder, negative, over, plus, power, root_of, times
from thetahat.reading.meaning.scope import Model
from thetahat.syntax import queries
from thetahat.syntax.samples import Draw, Sample

SOURCE = "omega"
_MOMENTS = {"mean": "E", "var": "Var"}


def jointly(builder: Builder, model: Model) -> Expr:
    """To prove with, all are functions of one variable. To refute with, they get one particular joint law."""
    builder.doubt(model.doubt)
    if not builder.setting.witness:
        builder.joined[model] = None
        return Function(shown_name(model.name.label), real=True)(_source(builder, ""))
    for (first, second), (operator, value) in builder.scope.covariances.items():
        if model in (first, second) and all("var" in each.spec.options[0] for each in (first, second)):
            return _regressed(builder, model, first, second, operator, value)
    builder.doubt("the joint law is not given" * bool(model.spec.options[0]), "model ... independent")
    related = any(model in pair for pair in builder.scope.covariances)
    builder.doubt("the variances are not given" * related, "model ...")
    return plus(_source(builder, ""), _source(builder, shown_name(model.name.label)))


def _source(builder: Builder, label: str, **moments: Expr) -> Expr:
    key = (SOURCE, label, *moments.items())
    return Draw(builder.shared.setdefault(key, Sample(SOURCE + label, AnyLaw(**moments), ())))


def _regressed(
    builder: Builder, model: Model, first: Model, second: Model, operator: str, value: Node
) -> Expr:
    """A pair with the declared moments: the second is a multiple of the first, plus noise."""
    one, other = (builder.number(each.spec.options[0]["var"]) for each in (first, second))
    given = builder.number(value)
    covariance = given if operator == "Cov" else times(given, root_of(one), root_of(other))
    shared = _source(builder, "", mean=S.Zero, var=one)
    mean = builder.number(model.spec.options[0]["mean"]) if "mean" in model.spec.options[0] else S.One
    if model is first:
        return plus(mean, shared)
    rest = plus(other, negative(over(power(covariance, S(2)), one)))
    return plus(mean, times(over(covariance, one), shared), _source(builder, "rest", mean=S.Zero, var=rest))


def declared_moments(builder: Builder) -> list[Eq]:
    """What the document has said of the variables that a link holds, as hypotheses."""
    models, found = list(builder.joined), []
    for model in models:
        for role, value in model.spec.options[0].items():
            if role in _MOMENTS:
                found.append(
                    (getattr(queries, _MOMENTS[role])(jointly(builder, model)), builder.number(value))
                )
    for pair, (operator, value) in builder.scope.covariances.items():
        if all(each in models for each in pair):
            parts = [jointly(builder, each) for each in pair]
            spreads = [
                builder.number(each.spec.options[0].get("var", Node("op", "Var", (each.name,))))
                for each in pair
            ]
            scale = [root_of(each) for each in spreads] if operator == "Corr" else []
            found.append((queries.Cov(*parts), times(builder.number(value), *scale)))
    return [Eq(moment, value, evaluate=False) for moment, value in found]
