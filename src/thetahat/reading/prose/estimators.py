"""Definitions that the prose also asserts: "the MLE is ...", "the log-likelihood is ..."."""

import re
from dataclasses import replace

from thetahat.reading.findings.alarms import Stance
from thetahat.reading.findings.ledger import Variants
from thetahat.reading.formulas.nodes import Node, name, squared
from thetahat.reading.formulas.spelling import OPERATORS
from thetahat.reading.meaning.calls import INFORMATIONS, LIKELIHOODS, LOG_LIKELIHOOD, LOG_LIKELIHOODS
from thetahat.reading.meaning.posing import Question, without_constant
from thetahat.reading.meaning.scope import SIZE, Scope
from thetahat.reading.prose.passage import Passage, holds, refuted
from thetahat.reading.prose.stances import stance_of

_ESTIMATORS = {
    "MLE": r"\bmles?\b|\bml\b|\be?mv\b|maximum of likelihood|maximum[- ]likelihood",
    "MoM": r"\bmom\b|\bmme?\b|method[- ]of[- ]moments?|moment estimat",
    "UMVUE": r"\bu?mvue\b|minimum[- ]variance unbiased",
    "PosteriorMean": r"posterior mean|bayes(?:ian)? estimat\w+ (?:\S+ ){0,3}(?:squared|quadratic)",
}
_FUNCTIONS = {
    "F": r"\bcdf\b|distribution function",
    "f": r"\bpdf\b|density",
    "M": r"\bmgf\b|moment[- ]generating",
}
_MAXIMISES = re.compile(r"(?i)\bmaximi[sz]\w+|\b(?:maximum|peaks?|largest) (?:is |occurs )?(?:at|when)\b")
_ONE_DRAW = re.compile(r"single|one observation|per observation")
_QUALIFIED = re.compile(
    r"(?i)up to a (?:factor|mult)|proportional|twice"
    r"|profil|partial|conditional|marginal|single|one observation|per observation|contribution|negative"
    r"|average|scaled|divid"
    r"|penali[sz]|restrict|constrain|under |ratio|complete[- ]data|pseudo|quasi|observed information"
    r"|unlike|smooth|shr[iu]nk|\bwe use\b|\btoo\b|\b(?:log|logit|odds) scale"
    r"|correct|adjust|instead|unbiased version|\bif\b|\bwhen\b"
)


def check_named_result(passage: Passage, number: int, left: Node, *, logged: bool = False) -> Variants:
    """The first link as a claim about the model, or nothing if the engine does not settle it."""
    scope, progress = passage.scope, passage.progress
    right = passage.tree(number, 1)
    words = passage.sentence.before(number)
    if (
        right is None
        or right.has("optimiser")
        or (right.has("op") and left.kind != "call")
        or not any(not model.is_arbitrary for model in scope.models.values())
    ):
        return []
    if any(node.kind == "call" and node.args[0].label not in ("\\Gamma", "B") for node in right.walk()):
        return []
    question = (
        _likelihood(passage, number, left, right, words, logged)
        or _estimator(passage, number, left, right, words)
        or _of_a_variable(passage, number, left, right)
    )
    stance = stance_of(passage, number, 0)
    around = passage.sentence.around(number)
    if left.kind == "call" and left.args[0].label in {*INFORMATIONS, "f", "p"}:
        around = _ONE_DRAW.sub("", around)
    around = re.sub(r"under (?:squared|quadratic)", "", around)
    hedge = stance.hedge or ("it may be about a variant" if _QUALIFIED.search(around) else "")
    if question is None:
        # The letters, or an earlier sentence, may say what it is. That is enough to prove it.
        words, hedge = f"likelihood information {progress.method}", "the prose does not name it"
        question = (
            _likelihood(passage, number, left, right, words, logged)
            or _estimator(passage, number, left, right, words)
            or _abbreviation(passage, number, left, right)
        )
    if question is None:
        return []
    sigma = left.args[-1] if left.kind == "call" else left
    if sigma.kind == "name" and sigma.letter == "\\sigma" and "variance" in words:
        hedge = "the letter may stand for the variance"
    if progress.slipped == (scope.epoch, scope.part):
        hedge = "it may follow from an earlier slip"
    sampled = any(model.shape for model in scope.models.values())
    if question.left == LOG_LIKELIHOOD and sampled and not _is_summed(passage, right):
        hedge = "it may be about one observation"
    variants = passage.examine(question, Stance(continues=True, hedge=hedge))
    if isinstance(question.left, Node) and question.left.text == "MoM" and refuted(variants):
        # Other moments give other estimators, and all are consistent.
        limit = Question(right, "\\to", question.left.args[0], question.origin, observed=True)
        variants = variants if refuted(passage.examine(limit, Stance(continues=True))) else []
    if question.relation == "=c" and holds(variants) and _spells_out_constants(question, right, around):
        variants = passage.examine(replace(question, relation="="), Stance(hedge="constants may be left out"))
    return variants if variants and (holds(variants) or refuted(variants)) else []


def _spells_out_constants(question: Question, formula: Node, words: str) -> bool:
    """Whether a log-density or log-likelihood claims more than how it varies with the parameters."""
    if without_constant(formula) != formula or re.search(r"(?i)constant|up to|ignor|drop|omit", words):
        return False
    letters = {each.root for each in question.variables}
    terms = formula.args if formula.kind == "add" else ()
    free = [term for term in terms if not letters & set(term.names())]
    return question.left != LOG_LIKELIHOOD or any(term.has("sum") for term in free)


def with_its_parameters(scope: Scope, subject: Node) -> Node:
    """A bare `\\ell` or `\\log L` that is about to be defined is a function of the model's parameters."""
    logged = subject.kind == "function" and subject.text == "log"
    letter = subject.args[0] if logged else subject
    models = [model for model in scope.models.values() if not model.is_arbitrary]
    if (
        letter.kind != "name"
        or letter.label != ("L" if logged else "\\ell")
        or letter.label in scope.functions
    ):
        return subject
    unknowns = [each for model in models for each in model.parameters() if not each.sub and each != SIZE]
    if len(models) != 1 or not unknowns:
        return subject
    call = Node("call", "", (letter, *unknowns), (",",) * (len(unknowns) - 1))
    return subject._replace(args=(call,)) if logged else call


def note_heading(scope: Scope, title: str) -> None:
    """A part that is named after a method is about that method's estimator, whatever had the hat before."""
    for kind, pattern in _ESTIMATORS.items():
        if re.fullmatch(rf"(?i)[\W\d]*(?:the )?(?:{pattern})\w*(?: estimat\w+)?\W*", title):
            for key, definition in scope.definitions.items():
                if key.root and key.root.accent == "\\hat" and not key.root.sub and definition.method != kind:
                    definition.doubt = "the same letter may now stand for another estimator"


def note_method(passage: Passage) -> None:
    """Authors go on from the moment estimator to the MLE under the same hat, with no new formula."""
    scope, text = passage.scope, passage.sentence.text
    kinds = [kind for kind, pattern in _ESTIMATORS.items() if re.search(pattern, text, re.IGNORECASE)]
    if kinds:
        passage.progress.method = kinds[0] if len(kinds) == 1 else ""
    for key, definition in scope.definitions.items() if len(kinds) == 1 else ():
        if key.root and key.root.accent and not key.root.sub:
            if definition.sentence == scope.sentence:
                definition.method = kinds[0]
            elif definition.method not in ("", kinds[0]):
                definition.doubt = "the same letter may now stand for another estimator"


def _likelihood(
    passage: Passage, number: int, left: Node, right: Node, words: str, logged: bool
) -> Question | None:
    if left.kind != "call" or left.text:
        return None
    label, origin = left.args[0].label, passage.origin(number, 0)
    own = tuple(each for each in left.args[1:] if each.root and each.root.label in passage.scope.parameters())
    if (
        own
        and (logged or label in LOG_LIKELIHOODS | LIKELIHOODS)
        and re.search(r"(?i)likelihood|\blogs\b", words)
        and not right.has("cases", "indicator")
    ):
        logged = (
            logged
            or label in LOG_LIKELIHOODS
            or bool(re.search(r"(?i)log[- ]?likelihood(?: function)?(?: is|,|:)?\s*$", words))
        )
        right = without_constant(right) if logged else Node("function", "log", (right,))
        return Question(LOG_LIKELIHOOD, "=c", right, origin, own, observed=True)
    models = [model for model in passage.scope.models.values() if not model.is_arbitrary]
    if own and logged and label in ("f", "p") and len(models) == 1 and _is_one_draw(passage, left, right):
        density = Node("call", "", (name("f", models[0].name.text), left.args[1]))
        return Question(Node("function", "log", (density,)), "=c", without_constant(right), origin, own)
    if len(own) == 1 and label in ("U", "S", "s", "u") and re.search(r"(?i)\bscore\b", words):
        score = Node("derivative", args=(LOG_LIKELIHOOD, own[0]))
        whole = _is_summed(passage, right) or not any(model.shape for model in models)
        return Question(score, "=", right, origin, observed=True) if whole else None
    if len(own) == 1 and label in INFORMATIONS and _is_information(passage, right, words):
        sub = left.args[0].sub or (("1",) if _ONE_DRAW.search(words) else ())
        return Question(Node("model function", "Fisher", own, sub), "=", right, origin)
    return None


def _of_a_variable(passage: Passage, number: int, left: Node, right: Node) -> Question | None:
    """ "Its distribution function is F(y) = ...", "the mgf is M(t) = ..."."""
    scope = passage.scope
    if left.kind != "call" or left.text or left.args[0].sub or len(left.args) != 2 or right.has("cases"):
        return None
    words, point = passage.sentence.between(number), left.args[1]
    kinds = [letter for letter, pattern in _FUNCTIONS.items() if re.search(pattern, words, re.IGNORECASE)]
    owner = re.search(r"\bof §(\d+)[^§]*$", passage.sentence.before(number))
    variable = passage.tree(int(owner[1]), 0) if owner else name(point.text.upper())
    singles = [model.name for model in scope.models.values() if not model.shape]
    if not owner and kinds == ["M"] and len(scope.models) == 1 and not scope.definitions:
        variable = singles[0] if singles else None
    if (
        kinds != [left.args[0].text]
        or not variable
        or variable.kind != "name"
        or variable.sub
        or variable.accent
    ):
        return None
    if not (scope.definition_of(variable) or (kinds != ["f"] and variable in singles)):
        return None
    function = Node("call", "", (name(kinds[0], variable.text), point))
    return Question(function, "=", right, passage.origin(number, 0))


def _abbreviation(passage: Passage, number: int, left: Node, right: Node) -> Question | None:
    """A bare "MSE = ..." is most often about the last estimator, and "CRLB = ..." about the one parameter."""
    scope, origin = passage.scope, passage.origin(number, 0)
    operator = OPERATORS.get(left.text.removeprefix("@").lower(), "") if left.text[:1] == "@" else ""
    statistics = [
        key for key, each in scope.definitions.items() if each.values and scope.holds_data(each.values[0])
    ]
    if operator in ("Bias", "MSE", "Var") and statistics:
        return Question(Node("op", operator, (statistics[-1],)), "=", right, origin)
    unknowns = [each for model in scope.models.values() for each in model.parameters() if each != SIZE]
    if left.label == "@CRLB" and (targets := scope.targets[-1:] or unknowns[:1]):
        return Question(Node("estimator", "CRLB", (targets[0],)), "=", right, origin)
    return None


def _is_information(passage: Passage, formula: Node, words: str) -> bool:
    spoken_of = {"likelihood", "information"} & passage.scope.topics
    return "information" in words.lower() or bool(spoken_of and not passage.scope.holds_data(formula))


def _is_one_draw(passage: Passage, density: Node, formula: Node) -> bool:
    point = density.args[1]
    drawn = point.kind == "name" and point.label.islower() and passage.scope.sample_of(point.label)
    return bool(drawn) and not _is_summed(passage, formula)


def _is_summed(passage: Passage, formula: Node) -> bool:
    """Whether a formula is about a whole sample."""
    return formula.has("sum", "prod") or any(
        each.accent or passage.scope.definition_of(each) or each == SIZE for each in formula.names()
    )


def _estimator(passage: Passage, number: int, left: Node, right: Node, words: str) -> Question | None:
    root, scope = left.root, passage.scope
    if root is None or not (root.accent or root.sub) or root.accent == "\\bar" or not right.has("name"):
        return None
    marks = " ".join(("".join(root.sub), root.letter.partition("^")[2]))
    kinds = [kind for kind, pattern in _ESTIMATORS.items() if re.search(pattern, marks, re.IGNORECASE)]
    if not (kinds or root.accent):
        return None
    kinds = kinds or [
        kind for kind, pattern in _ESTIMATORS.items() if re.search(pattern, words, re.IGNORECASE)
    ]
    if not kinds and "likelihood" in scope.topics and _MAXIMISES.search(words):
        kinds = ["MLE"]
    letter = root.letter.partition("^")[0]
    target = next(
        (each for each in (name(letter, *root.sub), name(letter)) if each.label in scope.parameters()), None
    )
    if len(kinds) != 1 or target is None:
        return None
    if kinds == ["PosteriorMean"]:
        mean = Node("op", "E", (target, Node("given", args=(name("@vector:x"),))))
        return (
            Question(mean, "=", right, passage.origin(number, 0), observed=True)
            if target in scope.priors
            else None
        )
    known = [each for each in right.names() if each.label in scope.parameters() and each != target]
    known += [name(label) for label in sorted(scope.constants & scope.parameters()) if "_" not in label]
    estimator = Node("estimator", kinds[0], (target if root == left else squared(target), *known))
    return Question(estimator, "=", right, passage.origin(number, 0), observed=True)
