"""Calls: of the author's own functions, of special functions, of densities and of likelihoods."""

import sympy
from sympy import Derivative, Expr, Function, S, Subs

from thetahat.reading.formulas.families import Spec, family_named, spec_of
from thetahat.reading.formulas.nodes import Node, make, name
from thetahat.reading.formulas.spelling import shown_name
from thetahat.reading.meaning.builder import Builder, over, plus, power, times
from thetahat.reading.meaning.names import expanded, main_model
from thetahat.reading.meaning.queries import (
    built_as_random,
    keep_in_support,
    law_by_any_convention,
    note_dependence,
)
from thetahat.reading.meaning.scope import Definition, Model, function_key
from thetahat.reading.source.tokens import Unreadable
from thetahat.syntax import queries
from thetahat.syntax.samples import Draw, Sample, samples_in

LOG_LIKELIHOODS = {"\\ell", "l", "@LL", "@loglik", "\\ell_n", "l_n"}
LOG_LIKELIHOOD = Node("model function", "LogLikelihood")
LIKELIHOODS = {"L", "L_n", "@lik"}
INFORMATIONS = {"I", "I_n", "I_1", "i", "I_X", "J"}


@Builder.handles("call")
def _call(builder: Builder, node: Node) -> Expr:
    function, *arguments = node.args
    order, definition = int(node.text or 0), builder.scope.functions.get(function_key(node))
    builder.seen.add(function.label)
    if (definition and definition not in builder.expanding and not definition.density_of) and (
        (value := _applied(builder, definition, node)) is not None
    ):
        return value
    if not arguments:
        raise Unreadable(f"the definition of {shown_name(function.label)} was not read")
    estimator = (
        len(arguments) == 1 and arguments[0].root and builder.scope.holds_data(arguments[0]) and not order
    )
    if function.label in ("B", "b") and estimator and not definition:
        return builder.number(Node("op", "Bias", tuple(arguments)))
    if function.label == "R" and not definition and "squared loss" in builder.scope.topics:
        rules = [each for each in arguments if builder.scope.holds_data(each)]
        if len(rules) == 1 and len(arguments) <= 2 and not order:
            return builder.number(
                Node("op", "MSE", (*rules, *(each for each in arguments if each not in rules)))
            )
    if order == 1 and function.text == "F" and (variable := variable_of(builder, node)) and definition:
        return builder.number(Node("call", "", (name("f", variable.text), *arguments), node.sub))
    if not definition or definition.density_of:
        for meaning in (_special, _of_a_law, _of_a_variable, _of_the_model):
            if (not order or meaning is _of_the_model) and (value := meaning(builder, node)) is not None:
                return value
    builder.doubt(
        f"the function {shown_name(function.label)} is not defined", f"let {function.label}(x) = ..."
    )
    values = [_argument(builder, each) for each in arguments]
    opaque = Function(shown_name(function_key(node)), real=True)
    if order and len(values) != 1:
        raise Unreadable("it is not clear which variable the prime refers to")
    point = builder.dummy("t", real=True)
    return Subs(Derivative(opaque(point), (point, order)), point, values[0]) if order else opaque(*values)


def _argument(builder: Builder, node: Node) -> Expr:
    return builder.symbol(node) if node.text.startswith("@vector") else builder.number(node)


def _applied(builder: Builder, definition: Definition, node: Node) -> Expr | None:
    function, *arguments = node.args
    parameters, order = definition.parameters, int(node.text or 0)
    if len(arguments) > len(parameters) and node.sub[len(parameters) - 1] != ",":
        arguments = arguments[: len(parameters)]  # the data, named after a bar
    if len(arguments) > len(parameters):
        return None
    changed = {p: builder.number(a) for p, a in zip(parameters, arguments, strict=False) if p != a}
    first, point = parameters[0], None
    if order:
        point = builder.dummy(first.label or "v", **{"real" if first.kind == "name" else "positive": True})
        at = changed[first] if first in changed else builder.number(first)
        point = at if at.is_Symbol and first not in changed else point
        changed[first] = point
    with builder.binding(changed):
        value = expanded(builder, definition, function)
    if value is None:
        return None
    own = {
        builder.symbols.get((p.root or p).label)
        for p, new in changed.items()
        if new != builder.symbols.get(p.label)
    }
    if any(
        own & set(sample.parameters) for query in value.atoms(queries.Query) for sample in samples_in(query)
    ):
        raise Unreadable("a function of the model's own parameter is taken at another point")
    if not order:
        return value
    slope = Derivative(value, (point, order), evaluate=False)
    return slope if point == at else Subs(slope, point, at)


def _special(builder: Builder, node: Node) -> Expr | None:
    function, arguments = node.args[0].label, node.args[1:]
    if function in ("B", "@Beta") and node.sub == (",",):
        return sympy.beta(*map(builder.number, arguments), evaluate=False)
    if function not in ("\\Gamma", "\\Phi", "\\phi", "\\varphi", "\\psi", "\\psi_1") or len(arguments) != 1:
        return None
    value = builder.number(arguments[0])
    if function == "\\Gamma":
        return sympy.gamma(value, evaluate=False)
    if function == "\\Phi":
        return times(S.Half, plus(S.One, sympy.erf(over(value, sympy.sqrt(2)), evaluate=False)))
    if "digamma" in builder.scope.topics and function.startswith("\\psi"):
        return sympy.polygamma(int(function != "\\psi"), value, evaluate=False)
    if "normal density" not in builder.scope.topics or function.startswith("\\psi"):
        return None
    return over(sympy.exp(times(-S.Half, power(value, S(2))), evaluate=False), sympy.sqrt(2 * sympy.pi))


def _of_a_law(builder: Builder, node: Node) -> Expr | None:
    """A law used as its density: `N(x; \\mu, \\sigma^2)`."""
    word = node.args[0].label
    family = family_named(word) if word[0] == "@" or word in ("N", "U") else None
    if not family or node.sub[:1] not in ((";",), ("\\mid",)):
        return None
    spec = spec_of(family, list(node.args[2:]), {})
    if spec is None:
        return None
    law = law_by_any_convention(builder, spec)
    sample = builder.shared.setdefault(
        (family.name, *law.arguments.items(), str(law.options)), Sample(family.name, law, ())
    )
    if any(each.is_Dummy for each in law.free_symbols) or samples_in(*law.arguments.values()):
        raise Unreadable("a law whose parameter varies inside the formula is not read")
    builder.samples[sample] = Model(
        node.args[0],
        Spec(family, (spec.options[builder.choices.pick(family.name, len(spec.options))],)),
        independent=True,
    )
    point = builder.number(node.args[1])
    keep_in_support(builder, Draw(sample), point)
    return queries.PDF(Draw(sample), point)


def variable_of(builder: Builder, call: Node) -> Node | None:
    """The variable whose density, distribution or generating function a call such as `f_X(x)` is."""
    scope, function = builder.scope, call.args[0]
    if (definition := scope.functions.get(function_key(call))) and definition.density_of:
        return definition.density_of
    if function.text not in ("f", "F", "p", "M", "G") or (function.text in "MG" and not function.sub):
        return None
    if function.sub and "".join(function.sub) not in scope.parameters():
        subject = name(function.sub[0], *function.sub[2:])
        if function.sub[0] == "\\bar" and len(function.sub) == 2:
            subject = name(" ".join(function.sub))
        known = scope.model_of(subject) or scope.definition_of(subject) or scope.sample_of(subject.letter)
        return subject if known and subject.letter.isupper() else None
    model, point = main_model(builder), call.args[1]
    if not model or point.kind != "name" or point.text.lower() != model.name.text.lower():
        return None
    own = all(each.root and each.root.label in scope.parameters() for each in call.args[2:])
    return model.name if own and not model.is_arbitrary else None


def _of_a_variable(builder: Builder, node: Node) -> Expr | None:
    subject, function = variable_of(builder, node), node.args[0]
    own = all(each.root and each.root.label in builder.scope.parameters() for each in node.args[2:])
    if subject is None or not own or any(each.root in builder.bound for each in node.args[2:]):
        return None
    statistic, point = built_as_random(builder, [subject])[0], builder.number(node.args[1])
    samples = samples_in(statistic)
    if not samples or any(
        builder.samples[each].is_arbitrary and function.text in "fp"
        for each in samples
        if each in builder.samples
    ):
        return None
    if any(each.indices for each in samples):
        return None
    note_dependence(builder, [statistic], measured=False)
    if not function.sub and function.label not in builder.scope.functions and not _is_parametrised(node):
        builder.doubt(
            f"{function.label} is taken to belong to {subject.label}", f"let {function.label}(x) = ..."
        )
    if function.text in "MG":
        builder.doubt("G is taken as the generating function" * (function.text == "G"), "claim")
        return queries.E(
            sympy.exp(times(point, statistic), evaluate=False)
            if function.text == "M"
            else power(point, statistic)
        )
    keep_in_support(builder, statistic, point)
    return (queries.CDF if function.text == "F" else queries.PDF)(statistic, point)


def _is_parametrised(call: Node) -> bool:
    """`f(X_i; \\theta)` can only be the density of one draw. `f(x; \\theta)` may be that of the sample."""
    point = call.args[1]
    return call.args[0].text == "f" and len(call.args) > 2 and bool(point.sub or point.text.isupper())


def model_function(builder: Builder, call: Node) -> Node | None:
    """What a call of `\\ell`, `L` or `I` is in the model, if its arguments are the parameters."""
    label, parameters = call.args[0].label, builder.scope.parameters()
    joint = label in ("f", "p") and call.args[1].text.startswith("@vector") and len(call.args) > 2
    if joint and all(each.root and each.root.label in parameters for each in call.args[2:]):
        return Node("model function", "Likelihood") if not builder.scope.priors else None
    own = call.args[1 : 2 + next((at for at, mark in enumerate(call.sub) if mark != ","), len(call.sub))]
    if not own or not all(each.root and each.root.label in parameters for each in own):
        return None
    if label in INFORMATIONS and len(own) == 1 and "information" in builder.scope.topics:
        return Node("model function", "Fisher", own, call.args[0].sub)
    if label in LOG_LIKELIHOODS | LIKELIHOODS and "likelihood" in builder.scope.topics:
        return Node("model function", "Likelihood" if label in LIKELIHOODS else "LogLikelihood")
    return None


def _of_the_model(builder: Builder, node: Node) -> Expr | None:
    meaning = model_function(builder, node)
    if meaning is None or any(each.root in builder.bound for each in node.args[1:]):
        return None
    if meaning.text != "Fisher":
        builder.doubt(f"{node.args[0].label} is taken as the model's own, constants included", "claim")
    if node.text:
        meaning = make("derivative", meaning, *[node.args[1]] * int(node.text))
    return builder.number(meaning)
