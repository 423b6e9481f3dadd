"""Takes the models of a sentence into scope: from `\\sim` or from moments."""

import re

from thetahat.reading.findings.ledger import Entry
from thetahat.reading.findings.trials import Finding, readable
from thetahat.reading.formulas.families import ANY, BY_NAME, Spec
from thetahat.reading.formulas.grammar import parses
from thetahat.reading.formulas.nodes import NOTHING, ZERO, Node, make, name
from thetahat.reading.meaning.samples import sample_of
from thetahat.reading.meaning.scope import Model
from thetahat.reading.outcomes import Outcome
from thetahat.reading.prose import cues
from thetahat.reading.prose.bayes import check_posterior
from thetahat.reading.prose.law_syntax import read_law
from thetahat.reading.prose.passage import Passage
from thetahat.reading.prose.wording import Subject, is_variable, subjects_in
from thetahat.reading.source.tokens import Unreadable

SIMS = ("\\sim", "\\iidsim")


def described(passage: Passage, model: Model) -> str:
    """The model as the engine would be given it."""
    try:
        sample = passage.progress.examiner.poser.built(lambda builder: sample_of(builder, model))
    except Unreadable as error:
        return f"{model.name.label}: {error}"
    size = f", {' by '.join(map(str, sample.shape))} draws" if sample.shape else ""
    notes = [
        " without replacement" * (not model.replace),
        " (or another convention)" * (len(model.spec.options) > 1),
        f"; {model.doubt}" * bool(model.doubt),
    ]
    return readable(f"{sample} ~ {sample.law}{size}{''.join(notes)}")


def adopt(passage: Passage, model: Model, number: int | None, *, report: bool = True) -> str:
    scope = passage.scope
    priors = {each: spec for each, spec in scope.priors.items() if each in model.parameters()}
    scope.add_model(model)
    scope.priors |= priors
    for other in scope.models.values():
        if other.sentence >= scope.sentence - 1 and cues.TOPICS["independence"].search(passage.sentence.text):
            other.independent = "not" not in passage.sentence.text.split() or other.independent
    # A variable that turns out to be another's parameter has a prior.
    for key, other in list(scope.models.items()):
        if not other.shape and other.name in model.parameters() and other.name.text[0] in "\\p":
            scope.priors[scope.models.pop(key).name] = other.spec
    text = described(passage, model)
    if report and number is not None and passage.statements[number].sides[0]:
        place, progress = passage.statements[number].sides[0][0], passage.progress
        finding = Finding(Outcome.DECLARED, "a model, given in words", understood=text)
        progress.ledger.entries.append(
            Entry((progress.order, number, -1), place, text, "", progress.section, [({}, finding)])
        )
    return text


def is_statistic(passage: Passage, subject: Subject) -> bool:
    scope, node = passage.scope, subject.name
    definition = scope.indexed.get(node.text) if subject.shape else scope.definition_of(node)
    return bool(definition and definition.values and definition.epoch == scope.epoch)


def law_hedge(passage: Passage, number: int, spec: Spec) -> str:
    words = passage.sentence.around(number)
    named = [model.spec.family.name for model in passage.scope.models.values()]
    left = set(passage.statements[number].texts(0))
    total = spec.family.name == "ChiSquared" and left & {"\\sum", "\\bar"} and not left & {"^", "\\hat", "-"}
    by_the_clt = (
        spec.family.name in ("Normal", "ChiSquared", "StudentT") and set(named) != {"Normal"} and not total
    )
    if cues.ROUGHLY.search(words) or cues.IN_THE_LIMIT.search(words) or by_the_clt:
        return "it may be meant as an approximation"
    if cues.DISOWNS.search(words) or re.search(r"(?i)\b(?:under|null|given|conditional\w*)\b|§\d+ +:", words):
        return "it may be meant under a hypothesis that was not read"
    return ""


def take_symbolic_model(passage: Passage, number: int) -> bool:
    """False if the statement is no model, but a claim about the law of a statistic."""
    statement, scope, wording = passage.statements[number], passage.scope, passage.wording
    if len(statement.relations) != 1 or statement.relations[0].text not in SIMS or statement.order == "claim":
        return False
    texts = statement.texts(0)
    bar = next((at for at, text in enumerate(texts) if text in ("|", "\\mid")), len(texts))
    sides = [texts[:bar], texts[bar + 1 :]]
    tree, given = (next(iter(parses(side, scope.role)), None) for side in sides)
    logged = bool(tree and tree.kind == "function" and tree.text == "log" and tree.args[0].kind == "name")
    logged = (
        logged
        and tree is not None
        and not scope.model_of(tree.args[0])
        and not scope.definition_of(tree.args[0])
    )
    subjects = subjects_in(tree.args[0] if tree and logged else tree)
    before = passage.sentence.before(number)
    introduced = passage.verb or (
        cues.ASSUMES.search(cues.clause(before)[-60:]) and not re.search(r"where\s*$", before)
    )
    if not subjects or (not introduced and any(is_statistic(passage, each) for each in subjects)):
        return False
    drawn = scope.sample_of(subjects[0].name.text)
    if drawn and (
        subjects[0].name.sub[:1] == ("(",)
        or (drawn.shape and subjects[0].name.sub == ("1",) and not introduced and drawn.part == scope.part)
    ):
        return False
    words = passage.sentence.around(number)
    spec = read_law(statement.texts(1), scope, words)
    spec = spec and wording.pinned(spec, passage.sentence.text[:2000])
    if logged:
        normal = spec and spec.family.name == "Normal"
        options = (
            tuple(
                {role.replace("mean", "mu"): value for role, value in each.items()} for each in spec.options
            )
            if spec
            else ()
        )
        spec = Spec(BY_NAME["LogNormal"], options) if normal else None
    node = subjects[0].name
    if (node.label in scope.parameters() and not subjects[0].shape and not is_variable(subjects[0])) or (
        "prior" in words and node.text[0] in "\\p"
    ):
        if sides[1] or "posterior" in before:
            unread = Finding(Outcome.UNREAD, "the law is not one that is read")
            passage.record(number, 0, check_posterior(passage, number, 0, node, spec) if spec else unread)
            return True
        if spec:
            scope.priors[node] = spec
        else:
            scope.doubt_models("a parameter has a prior that was not read")
        passage.declare_all(number, "a prior")
        return True
    if given is not None and any(
        (scope.model_of(each) and each.text.isupper()) or scope.definition_of(each) for each in given.names()
    ):
        if subjects[0].name.label in [model.name.label for model in scope.models.values()]:
            passage.record(number, 0, Finding(Outcome.UNREAD, "a conditional law is not read"))
            return True
        spec = None
    function = scope.functions.get(next(iter(statement.texts(1)), ""))
    if not spec and function and function.density_of and (source := scope.model_of(function.density_of)):
        spec = source.spec
    doubt = "" if spec else f"the law of {node.label} was not read"
    shown = []
    for subject in subjects:
        if (
            not subject.shape
            and statement.relations[0].text == "\\iidsim"
            and len(subjects) == 1
            and not subject.name.sub
        ):
            subject = Subject(subject.name, (name("n"),), ("i",))
        model = wording.model(subject, spec or Spec(ANY, ({},)), doubt)
        model.independent |= statement.relations[0].text == "\\iidsim"
        model.doubt = "" if passage.verb and spec else model.doubt
        shown.append(adopt(passage, model, number, report=False))
    if spec:
        passage.declare_all(number, "a model", "; ".join(shown))
    else:
        why = "the law is not one that is read, so the variable is taken to have any law"
        passage.record(number, 0, Finding(Outcome.UNREAD, why, directive=f"model {node.label} \\sim ..."))
    return True


def _take_covariance(passage: Passage, number: int, left: Node, right: Node) -> bool:
    scope = passage.scope
    pair = [model for each in left.args if (model := scope.models.get((each.label, False)))]
    fresh = all(
        each.is_arbitrary and not each.independent and scope.sentence - each.sentence < 2 for each in pair
    )
    if (
        len(set(pair)) != 2
        or not fresh
        or right.has("op", "sum", "integral")
        or (pair[0], pair[1]) in scope.covariances
    ):
        return False
    before = passage.sentence.before(number)
    listed = right.kind == "num" and right != ZERO and not cues.CONSEQUENCE.search(before)
    if not (passage.verb or listed or cues.ASSUMES.search(cues.clause(before))):
        return False
    scope.relate(pair[0], pair[1], left.text, right)
    passage.declare(number, 0, "a moment of the model")
    return True


def take_moment(passage: Passage, number: int, left: Node, right: Node) -> bool:
    """`E[X_i] = \\mu` gives a moment of a variable that has no named law."""
    scope = passage.scope
    if left.kind == "op" and left.text in ("Cov", "Corr"):
        return _take_covariance(passage, number, left, right)
    if (
        left.kind != "op"
        or left.text not in ("E", "Var")
        or len(left.args) != 1
        or right.has("op", "sum", "integral", "call", "lim")
    ):
        return False
    body, role = left.args[0], "mean" if left.text == "E" else "var"
    subjects = subjects_in(body) if body.kind == "name" else []
    inner = body.args[0] if body.kind == "pow" else NOTHING
    model = scope.model_of(body if body.kind == "name" else inner.args[0] if inner.kind == "add" else inner)
    moments = model.spec.options[0] if model else {}
    if left.text == "E" and body.kind == "pow" and model and body.args[1].text in ("2", "3", "4"):
        mean = moments.get("mean")
        if not mean or not (
            inner == make("add", inner.args[0], make("neg", mean)) if inner.kind == "add" else mean == ZERO
        ):
            return False
        role = "var" if body.args[1].text == "2" else f"m{body.args[1].text}"
    elif body.kind != "name" or scope.definition_of(body) or body.text in scope.indexed or body.accent:
        return False
    if (
        model
        and (not model.is_arbitrary or role in moments)
        and not (model.is_arbitrary and model.part != scope.part and model.doubt)
    ):
        return False
    sentence = passage.sentence
    given = (
        passage.verb
        or cues.ASSUMES.search(cues.clause(sentence.before(number)))
        or (model and model.sentence == scope.sentence and not model.doubt)
    )
    if not (
        given
        or right.root
        or right.kind == "num"
        or (model and model.indices and not model.doubt and right.mentions(model.indices[0]))
    ):
        return False
    if any(scope.model_of(each) or each.accent or scope.definition_of(each) for each in right.names()):
        return False
    if model and role not in moments:
        if (
            model.shape
            and body.sub[:1]
            and body.sub[0].isdigit()
            and len(model.indices)
            and not model.independent
        ):
            return False
        model.spec = Spec(ANY, (moments | {role: right},))
        for each in right.names():
            scope.facts.pop(each, None)
    elif subjects and is_variable(subjects[0]):
        model = passage.wording.model(
            subjects[0],
            Spec(ANY, ({role: right},)),
            "" if given else "the variable was not introduced",
        )
        scope.add_model(model)
    else:
        return False
    passage.declare(number, 0, "a moment of the model", described(passage, model))
    return True
