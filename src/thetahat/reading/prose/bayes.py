"""Priors given in words, and posterior laws and kernels as claims."""

import re
from dataclasses import replace

from thetahat.reading.findings.ledger import Variants
from thetahat.reading.findings.trials import Finding
from thetahat.reading.formulas.families import BY_NAME, Spec
from thetahat.reading.formulas.grammar import parses
from thetahat.reading.formulas.nodes import ONE, ZERO, Node, make, name, replaced, squared
from thetahat.reading.meaning.calls import LOG_LIKELIHOOD
from thetahat.reading.meaning.posing import Question
from thetahat.reading.meaning.scope import Scope, function_key
from thetahat.reading.outcomes import Outcome
from thetahat.reading.prose.passage import Passage, holds, refuted
from thetahat.reading.prose.stances import stance_of

# The logarithm of each conjugate density in x, less the terms free of x. The two roles are a and b.
_LOG_KERNELS = {
    ("Beta", "a", "b"): "( a - 1 ) @log ( x ) + ( b - 1 ) @log ( 1 - x )",
    ("Gamma", "shape", "rate"): "( a - 1 ) @log ( x ) - b x",
    ("Gamma", "shape", "scale"): "( a - 1 ) @log ( x ) - x / b",
    ("InverseGamma", "shape", "scale"): "- ( a + 1 ) @log ( x ) - b / x",
    ("Normal", "mean", "var"): "- ( x - a ) ^ 2 / ( 2 b )",
}
_UNIT = {"a": ZERO, "b": ONE}


def conjugate_form(spec: Spec) -> Spec:
    """The same law, in the family that its posterior has."""
    option = spec.options[0]
    if spec.family.name == "Uniform" and option == _UNIT:
        return Spec(BY_NAME["Beta"], ({"a": ONE, "b": ONE},))
    if spec.family.name == "Exponential":
        options = [
            {"shape": ONE, role.replace("mean", "scale"): each[role]}
            for each in spec.options
            for role in each
        ]
        return Spec(BY_NAME["Gamma"], tuple(options))
    return spec


def _log_kernels(spec: Spec, variable: Node) -> list[Node]:
    """One for each convention."""
    kernels = []
    for option in conjugate_form(spec).options:
        option = option | ({"var": squared(option["sd"])} if "sd" in option else {})
        for (family, first, second), texts in _LOG_KERNELS.items():
            if family == conjugate_form(spec).family.name and {first, second} <= set(option):
                values = {name("a"): option[first], name("b"): option[second], name("x"): variable}
                kernels.append(replaced(parses(tuple(texts.split()), lambda _: "number")[0], values.get))
    return kernels


def check_posterior(
    passage: Passage, number: int, link: int, parameter: Node, claim: Spec | Node
) -> Variants:
    """Compares a law or a kernel with likelihood times prior, up to a factor free of the parameter."""
    prior = passage.scope.priors.get(parameter)
    before = _log_kernels(prior, parameter) if prior and len(passage.scope.priors) == 1 else []
    if isinstance(claim, Node):
        after = [Node("function", "log", (claim,))]
    else:
        conjugate = prior and conjugate_form(prior).family is claim.family
        after = _log_kernels(claim, parameter) if conjugate else []
    if not before or not after:
        return [({}, Finding(Outcome.UNREAD, "a posterior is read only under one conjugate prior"))]
    stance = replace(stance_of(passage, number, link), continues=True, supposed=False)
    if not any(passage.scope.holds_data(each) or each.label in "xy" for end in after for each in end.names()):
        stance = replace(stance, hedge="the data may have values that were not read")
    # Where the prior and the posterior leave a convention open, they follow the same one.
    pairs = zip(before, after) if len(before) == len(after) else [(a, b) for a in before for b in after]  # noqa: B905
    found = [
        passage.examine(
            Question(
                make("add", LOG_LIKELIHOOD, start),
                "=c",
                end,
                passage.origin(number, link),
                (parameter,),
                observed=True,
            ),
            stance,
        )
        for start, end in pairs
    ]
    return next(filter(holds, found), None) or next((each for each in found if not refuted(each)), found[0])


def posterior_parameter(scope: Scope, subject: Node) -> Node | None:
    """The parameter in `p(\\theta \\mid x)`."""
    given = subject.kind == "call" and subject.sub[:1] == ("\\mid",) and not subject.text
    density = given and subject.args[0].text in ("p", "\\pi", "f", "P", "g", "h", "\\xi")
    return subject.args[1] if density and subject.args[1] in scope.priors else None


def is_written_out(scope: Scope, side: Node | None) -> bool:
    """Whether a side is a formula, and not the name of a likelihood, a prior or a posterior."""
    calls = [node for node in side.walk() if node.kind == "call"] if side else []
    known = ("\\Gamma", "B", *(key for key, each in scope.functions.items() if each.values))
    return bool(side and not side.has("indicator")) and all(function_key(each) in known for each in calls)


def take_worded_prior(passage: Passage) -> None:
    """To be called once the model of the sentence is in force, since a new model ends the old priors."""
    spec = passage.priors_named[0] if len(passage.priors_named) == 1 else None
    parameter = spec and _prior_subject(passage)
    if spec and parameter and parameter.label in passage.scope.parameters():
        passage.scope.priors[parameter] = spec
        passage.priors_named.clear()


def _prior_subject(passage: Passage) -> Node | None:
    """The parameter that a sentence gives a prior in words."""
    scope, wording = passage.scope, passage.wording
    named = re.search(
        r"\bprior(?: \w+)? (?:on|for|of|over) §(\d+)|\b(?:giv\w+|assign\w*|endow\w*) §(\d+)"
        r"|§(\d+) (?:has|gets|is given|receives) an?\b[^,;]*\bprior",
        wording.text,
    )
    if named:
        return wording.tree(int(named[1] or named[2] or named[3]))
    unknowns = [
        each
        for model in scope.models.values()
        for each in model.parameters()
        if each.label not in scope.constants | {"n", "m", "N"}
    ]
    return unknowns[0] if len(set(unknowns)) == 1 else None
