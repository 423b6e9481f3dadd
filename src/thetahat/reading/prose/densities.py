"""Takes a model from its density or mass function, with the support that follows it."""

import re

from thetahat.reading.formulas.families import DENSITY, MASS, Spec
from thetahat.reading.formulas.nodes import DOTS, INFINITY, NOTHING, TWO, ZERO, Node, make, name
from thetahat.reading.meaning.arithmetic import is_run, membership
from thetahat.reading.meaning.scope import Definition, Model
from thetahat.reading.prose.models import adopt, is_statistic
from thetahat.reading.prose.passage import Passage
from thetahat.reading.prose.wording import Subject, speaks_of_sampling, subjects_in
from thetahat.reading.source.tokens import Unreadable

_DENSITY_WORDS = re.compile(
    r"(?i)\b(?:densit\w+|pdf|pmf|mass function|probability function|frequency function)\b"
)
_DRAWN_FROM = re.compile(r"(?i)\b(?:from|iid|sample|law|distribut\w+|follow\w*)\b")


def take_density(passage: Passage, number: int, left: Node) -> bool:
    """`f(x) = ...` after "with density". True if that gave a model; otherwise it may yet be a claim."""
    scope, sentence, statement = passage.scope, passage.sentence, passage.statements[number]
    subjects = passage.wording.subjects_before(sentence.spans[number][0])
    mass = left.kind == "op" and left.text == "P" and left.args[0].kind == "rel" and left.args[0].text == "="
    if mass:
        variable, point = left.args[0].args
        known = scope.model_of(variable)
        introduced = any(each.name.text == variable.text for each in subjects)
        subjects = [Subject(known.name, known.shape, known.indices)] if known else subjects_in(variable)
        if (
            not subjects
            or variable.kind != "name"
            or not (known or introduced or _DENSITY_WORDS.search(sentence.text))
        ):
            return False
    elif left.kind != "call" or left.text or len(left.args) < 2:
        return False
    elif left.args[0].text in ("F", "S"):
        return _take_distribution_function(passage, number, left, subjects)
    elif left.args[0].text not in ("f", "p", "g"):
        return False
    else:
        function, point = left.args[:2]
        owner = re.search(r"(?:density|pdf|pmf)(?: function)? of §(\d+)[^§]*$", sentence.before(number))
        if owner and (tree := passage.wording.tree(int(owner[1]))) and tree.kind == "name":
            subjects = subjects_in(tree) or [Subject(tree)]
        if (
            function.sub
            and function.sub[0].isupper()
            and not any(each.name.text == function.sub[0] for each in subjects)
        ):
            known = scope.model_of(name(function.sub[0]))
            subjects = [
                Subject(known.name, known.shape, known.indices) if known else Subject(name(function.sub[0]))
            ]
        drawn_from = (subjects and _DRAWN_FROM.search(sentence.before(number))) or re.search(
            r"\b(?:model|family)\W*$", sentence.between(number)
        )
        if (
            not (_DENSITY_WORDS.search(sentence.before(number)) or drawn_from)
            or "joint" in sentence.text
            or "prior" in sentence.text
        ):
            return False
    if point.kind != "name" or (point.sub and not mass):
        return False
    recent = [
        model
        for model in scope.models.values()
        if scope.sentence - model.sentence < 4 and model.name.text == point.text.upper()
    ]
    subject = (
        subjects[-1]
        if subjects
        else Subject(recent[-1].name, recent[-1].shape, recent[-1].indices)
        if recent
        else None
    )
    known = scope.models.get((subject.name.label, bool(subject.shape))) if subject else None
    if subject and (
        is_statistic(passage, subject) or (known and _is_settled(known) and known.part == scope.part)
    ):
        if (
            not mass
            and (not function.sub or function.sub[0] == subject.name.text)
            and (subjects or not function.sub)
        ):
            # Another law's density may be quoted under the same letter.
            own = subjects or scope.sentence - (known.sentence if known else 0) < 2
            if own and (
                known is None
                or {each.label for each in (passage.tree(number, -1) or NOTHING).names()}
                <= scope.parameters() | {point.label, "e", "\\pi", "\\Gamma", "B"}
            ):
                scope.define(left, Definition([], (point,), density_of=subject.name))
        return False
    if not subject and (
        point.text not in ("x", "y", "t")
        or (
            any(not m.is_arbitrary and m.part == scope.part and not m.doubt for m in scope.models.values())
            and not speaks_of_sampling(sentence.text)
        )
    ):
        return False
    formula = passage.tree(number, -1)
    spec = (
        formula
        and len(statement.relations) == 1
        and _written_law(passage, number, formula, point, discrete=mass)
    )
    if not spec:
        return False
    subject = subject or Subject(name(point.text.upper()), (name("n"),), ("i",))
    later = passage.wording.mentions(sentence.spans[number][1], len(sentence.text))
    subject = next(
        (each for _, some in later for each in some if each.shape and each.name == subject.name), subject
    )
    model = passage.wording.model(subject, spec)
    model.independent |= bool(known and known.independent)
    text = adopt(passage, model, number, report=False)
    if not mass:
        scope.define(left, Definition([], (point,), density_of=subject.name))
    passage.declare_all(number, "a model", text)
    return True


def take_unnamed_density(passage: Passage) -> set[str]:
    """ "With density e^{-x} on x > 0". Gives the letters that now have a model."""
    wording = passage.wording
    named = re.search(rf"{_DENSITY_WORDS.pattern}(?: is|:)? §(\d+)", wording.text)
    if not named or passage.statements[number := int(named[1])].relations:
        return set()
    subjects, formula = wording.subjects_before(named.start()), wording.tree(number)
    if (
        len(subjects) != 1
        or not formula
        or formula.kind in ("call", "name")
        or is_statistic(passage, subjects[0])
    ):
        return set()
    known = passage.scope.model_of(subjects[0].name)
    points = [each for each in (name(subjects[0].name.text.lower()), name("x")) if each in formula.names()]
    spec = points and _written_law(passage, number, formula, points[0], discrete=False)
    if (
        not spec
        or re.search("joint|prior|posterior", wording.text)
        or (known and known.part == passage.scope.part and _is_settled(known))
    ):
        return set()
    adopt(passage, wording.model(subjects[0], spec), number)
    return {subjects[0].name.label}


def _is_settled(model: Model) -> bool:
    """Whether a formula for its density is a claim. Otherwise the formula says which law is meant."""
    vague = model.spec.doubt or "were not given" in model.doubt or "with a change" in model.doubt
    return not (model.is_arbitrary or vague)


def _take_distribution_function(passage: Passage, number: int, left: Node, subjects: list[Subject]) -> bool:
    """A law from its distribution or survival function. With a jump, the engine finds that it is no law."""
    scope, point, formula = passage.scope, left.args[1], passage.tree(number, -1)
    survival = left.args[0].text == "S"
    named = re.search(
        "(?i)survival" if survival else r"(?i)\bcdf\b|distribution function", passage.sentence.between(number)
    )
    if not (named and len(subjects) == 1 and formula and point.kind == "name") or is_statistic(
        passage, subjects[0]
    ):
        return False
    known = scope.model_of(subjects[0].name)
    spec = _written_law(passage, number, formula, point, discrete=False)
    if not spec or spec.family is MASS or formula.has("call") or (known and not known.is_arbitrary):
        return False
    slope = make("derivative", spec.options[0]["formula"], point)
    spec = Spec(DENSITY, (spec.options[0] | {"formula": make("neg", slope) if survival else slope},))
    text = adopt(passage, passage.wording.model(subjects[0], spec), number, report=False)
    if not survival:
        scope.define(left, Definition([], (point,), density_of=subjects[0].name))
    passage.declare_all(number, "a model", text)
    return True


def _is_two_sided(formula: Node, point: Node) -> bool:
    """Whether the variable stands only inside absolute values and squares, as on the whole line."""
    if formula.kind == "abs" or (
        formula.kind == "pow" and formula.args[1] == TWO and formula.args[0] != point
    ):
        return True
    return formula != point and all(_is_two_sided(part, point) for part in formula.args)


def _written_law(passage: Passage, number: int, formula: Node, point: Node, *, discrete: bool) -> Spec | None:
    conditions: list[Node] = []
    if formula.kind == "cases":
        cases = [pair for pair in zip(formula.args[::2], formula.args[1::2], strict=True) if pair[0] != ZERO]
        if len(cases) != 1:
            return None
        formula, conditions = cases[0][0], [cases[0][1]]
    elif formula.kind == "mul" and formula.args[-1].kind == "indicator":
        formula, conditions = make("mul", *formula.args[:-1]), [formula.args[-1].args[0]]
    sentence = passage.sentence
    for later in range(number + 1, min(number + 5, len(passage.statements))):
        statement = passage.statements[later]
        sides = [passage.wording.tree(later, side) for side in range(len(statement.sides))]
        if (
            sides[0]
            and not statement.relations
            and sides[0].kind == "tuple"
            and re.search(r"\b(?:on|over)\b", sentence.between(later))
        ):
            conditions.append(Node("rel", "\\in", (point, sides[0])))
        for at, relation in enumerate(statement.relations):
            if (first := sides[at]) and (second := sides[at + 1]) and not first.has("op", "call"):
                listed = relation.text == "=" and second.kind == "tuple"
                conditions.append(Node("rel", "\\in" if listed else relation.text, (first, second)))
    ends = {"low": make("neg", INFINITY), "high": INFINITY}
    found = bool(re.search(r"real line|whole line", sentence.text)) or (
        not discrete and formula.mentions(point.label) and _is_two_sided(formula, point)
    )
    while conditions:
        condition = conditions.pop(0)
        if condition.kind == "and":
            conditions += condition.args
        elif condition.kind == "rel" and condition.text == "\\in" and condition.args[0] == point:
            region = condition.args[1]
            if region.kind == "tuple" and region.text in ("", "\\{\\}") and DOTS not in region.args:
                region = (
                    region._replace(args=(region.args[0], DOTS, region.args[-1]))
                    if [e.text for e in region.args] in (["0", "1"], ["0", "1", "2"], ["1", "2", "3"])
                    else NOTHING
                )
            discrete |= is_run(region)
            try:
                conditions.append(membership(point, region))
            except Unreadable:
                return None
        elif (
            condition.kind == "rel"
            and point in condition.args
            and condition.text in ("<", "\\le", ">", "\\ge")
        ):
            above = (condition.args[0] == point) == (condition.text in ("<", "\\le"))
            ends["high" if above else "low"], found = condition.args[condition.args[0] == point], True
        elif condition.mentions(point.label):
            return None
    if (
        not found
        or formula.has("op")
        or (not discrete and re.search(r"pmf|mass|probability function", sentence.text))
    ):
        return None
    return Spec(MASS if discrete else DENSITY, ({"formula": formula, "variable": point, **ends},))
