"""Takes the models of a sentence into scope: from `\\sim`, from words, from a density or from moments."""

import re

from thetahat.errors import InputError
from thetahat.reading.findings.alarms import Stance
from thetahat.reading.findings.examiner import Finding
from thetahat.reading.findings.ledger import Entry
from thetahat.reading.formulas.families import ANY, BY_NAME, DENSITY, MASS, Family, Spec
from thetahat.reading.formulas.grammar import parses
from thetahat.reading.formulas.nodes import DOTS, INFINITY, NOTHING, ZERO, Choices, Node, make, name
from thetahat.reading.meaning.arithmetic import is_run, membership
from thetahat.reading.meaning.builder import Again, Builder, Learnt, Setting
from thetahat.reading.meaning.posing import Question
from thetahat.reading.meaning.samples import sample_of
from thetahat.reading.meaning.scope import Definition, Model
from thetahat.reading.outcomes import Outcome
from thetahat.reading.prose import cues
from thetahat.reading.prose.law_syntax import head_of, read_law
from thetahat.reading.prose.passage import Passage
from thetahat.reading.prose.sentences import MARK
from thetahat.reading.prose.wording import Subject, is_variable, speaks_of_sampling, subjects_in
from thetahat.reading.source.tokens import Unreadable

SIMS = ("\\sim", "\\iidsim")
_TURNS_TO = re.compile(
    r"(?i)\b(?:for|if|when|in|under|from|consider|suppose|assume|take|now|are|is|follows?|model(?:l?ed)? (?:as|by))\s+(?:(?:an?|the|iid|independent|standard) )*$"
)
_DENSITY_WORDS = re.compile(
    r"(?i)\b(?:densit\w+|pdf|pmf|mass function|probability function|frequency function)\b"
)


def described(passage: Passage, model: Model) -> str:
    """The model as the engine would be given it."""
    learnt, shared = Learnt(), passage.progress.examiner.poser.shared
    for _ in range(20):
        try:
            sample = sample_of(Builder(passage.scope, Choices(), Choices(), Setting(), learnt, shared), model)
        except Again:
            continue
        except (Unreadable, InputError, TypeError, ValueError, RecursionError) as error:
            return f"{model.name.label}: {error}"
        size = f", {' by '.join(map(str, sample.shape))} draws" if sample.shape else ""
        notes = [
            " without replacement" * (not model.replace),
            " (or another convention)" * (len(model.spec.options) > 1),
        ]
        return f"{sample} ~ {sample.law}{size}{''.join(notes)}" + f"; {model.doubt}" * bool(model.doubt)
    return ""


def _adopt(passage: Passage, model: Model, number: int | None, *, report: bool = True) -> str:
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
    if subject.shape:
        definition = scope.indexed.get(node.text)
    else:
        definition = scope.definition_of(node)
    return bool(definition and definition.values and definition.epoch == scope.epoch)


def take_worded_models(passage: Passage) -> None:
    wording, scope, sentence = passage.wording, passage.scope, passage.sentence
    modelled = {
        subject.name.label
        for number, statement in enumerate(sentence.statements)
        if statement.relations and statement.relations[0].text in SIMS
        for subject in subjects_in(wording.tree(number))
    }
    # A law in words is most often repeated in symbols.
    symbolic = {
        family.name
        for statement in sentence.statements
        for at, relation in enumerate(statement.relations)
        if relation.text in (*SIMS, "\\asim", "\\dto") and (family := head_of(statement.texts(at + 1))[0])
    }
    for place, family, spec in wording.laws():
        passage.laws_named.append(family)
        own = spec and any(
            each.shape and each.name.label not in modelled for each in wording.subjects_before(place)
        )
        if own or not any(family.name in each or each in family.name for each in symbolic):
            _take_worded_law(passage, place, family, spec, modelled)
    for number, model in wording.arbitrary_models(modelled):
        _adopt(passage, model, number, report=not model.doubt)
    if cues.TOPICS["altered law"].search(sentence.text):
        scope.doubt_models("the prose changes the model in a way that was not read")
    if cues.TOPICS["independence"].search(sentence.text) and not re.search(r"\bnot\b", sentence.text):
        scope.independence_said = scope.sentence
        named = {
            subject.name.label
            for _, subjects in wording.mentions(0, len(wording.text))
            for subject in subjects
        }
        for model in scope.models.values():
            model.independent |= model.name.label in named or scope.sentence - model.sentence < 3 or not named


def _take_worded_law(
    passage: Passage, place: int, family: Family, spec: Spec | None, modelled: set[str]
) -> None:
    wording, scope, text = passage.wording, passage.scope, passage.sentence.text
    following = wording.mentions(place, place + 90)
    subjects = wording.subjects_before(place)
    if (following and following[0][1][0].shape and not any(each.shape for each in subjects)) or (
        not subjects and following and re.match(r"[^§]*(?:§\d+[^§]*)?(?:variables?|rv)\s*§", text[place:])
    ):
        subjects = following[0][1]
    marks = [int(mark[1]) for mark in MARK.finditer(text, 0, place)]
    number = marks[-1] if marks else 0 if passage.statements else None
    if subjects and all(is_statistic(passage, each) for each in subjects):
        if spec and marks and len(subjects) == 1 and not subjects[0].shape:
            _check_worded_law(passage, marks[-1], subjects[0], spec)
        return
    if re.search(
        r"(?i)\b(?:sum|mean|average|maximum|minimum|total|estimator|statistic|ratio|integrand|integral|kernel|limit|this|which|posterior|prior)\b[^,;]*\b(?:is|has|follows|are)\b[^,;]*$",
        text[:place],
    ) and not any(each.shape for each in subjects):
        return
    doubt = ""
    if not subjects or all(each.name.label in modelled for each in subjects):
        current = [model for model in scope.models.values() if not model.is_arbitrary and not model.doubt]
        alike = [model for model in scope.models.values() if model.spec.family is family]
        if subjects or any(
            not spec or (model in current and (spec == model.spec or not speaks_of_sampling(text)))
            for model in alike
        ):
            return
        # Another law is often named in passing, as in "the integrand is a gamma density".
        turns_to_it = re.fullmatch(r"(?i)\W*(?:the )?", text[:place]) or _TURNS_TO.search(text[:place])
        if current and not turns_to_it:
            return
        subjects = wording.nameless_subject()
        if not speaks_of_sampling(text) and (current or not spec or "prior" in text):
            doubt = "the law was named without saying what follows it"
        if current and not speaks_of_sampling(text) and text[:place].strip():
            scope.doubt_models("another law has been named since the model was given")
            return
    for nth, subject in enumerate(subjects):
        if nth:
            wording.nth = nth
            spec = next((law for start, _, law in wording.laws() if start == place), spec)
            wording.nth = 0
        old = scope.models.get((subject.name.label, bool(subject.shape))) or scope.sample_of(
            subject.name.text
        )
        if not spec and old and old.spec.family is family:
            if subject.shape and not old.shape:
                _adopt(passage, wording.model(subject, old.spec, old.doubt), number)
            modelled.add(subject.name.label)
            continue
        law = spec or wording.usual(family, subject)
        why = doubt if spec else f"the parameters of the {family.name} law were not given"
        if law or not doubt:
            _adopt(passage, wording.model(subject, law or Spec(ANY, ({},)), why), number, report=bool(law))
        else:
            scope.doubt_models("another law has been named since the model was given")
        modelled.add(subject.name.label)


def _check_worded_law(passage: Passage, number: int, subject: Subject, spec: Spec) -> None:
    statement, progress = passage.statements[number], passage.progress
    if statement.relations or passage.wording.tree(number) != subject.name:
        return
    place = statement.sides[0][0]
    question = Question(subject.name, "\\sim", spec, passage.origin(number, -1))
    variants = passage.examine(question, Stance(hedge=law_hedge(passage, number, spec)))
    claim = f"{statement.latex(0, 0)} has a {spec.family.name} law"
    progress.ledger.entries.append(
        Entry((progress.order, number, -1), place, claim, "", progress.section, variants)
    )


def law_hedge(passage: Passage, number: int, spec: Spec) -> str:
    words = passage.sentence.around(number)
    named = [model.spec.family.name for model in passage.scope.models.values()]
    by_the_clt = spec.family.name in ("Normal", "ChiSquared", "StudentT") and set(named) != {"Normal"}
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
    tree, given = ((parses(side, scope.role) or [None])[0] for side in sides)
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
        if given is not None or "posterior" in before:
            passage.record(number, 0, Finding(Outcome.UNREAD, "a posterior law is not read"))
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
        shown.append(_adopt(passage, model, number, report=False))
    if spec:
        passage.declare_all(number, "a model", "; ".join(shown))
    else:
        why = "the law is not one that is read, so the variable is taken to have any law"
        passage.record(number, 0, Finding(Outcome.UNREAD, why, directive=f"model {node.label} \\sim ..."))
    return True


def take_moment(passage: Passage, number: int, left: Node, right: Node) -> bool:
    """`E[X_i] = \\mu` gives a moment of a variable that has no named law."""
    scope = passage.scope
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
            "" if passage.verb else "the variable was not introduced",
        )
        scope.add_model(model)
    else:
        return False
    passage.declare(number, 0, "a moment of the model", described(passage, model))
    return True


def take_density(passage: Passage, number: int, left: Node) -> bool:
    """`f(x) = ...` after "with density". True if that gave a model; otherwise it may yet be a claim."""
    scope, sentence, statement = passage.scope, passage.sentence, passage.statements[number]
    subjects = passage.wording.subjects_before(sentence.spans[number][0])
    mass = left.kind == "op" and left.text == "P" and left.args[0].kind == "rel" and left.args[0].text == "="
    if mass:
        variable, point = left.args[0].args
        known = scope.model_of(variable)
        subjects = [Subject(known.name, known.shape, known.indices)] if known else subjects_in(variable)
        if not subjects or variable.kind != "name" or not (known or _DENSITY_WORDS.search(sentence.text)):
            return False
    elif left.kind != "call" or left.text or len(left.args) < 2 or left.args[0].text not in ("f", "p", "g"):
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
        drawn_from = re.search(r"(?i)\b(?:from|iid|sample)\b", sentence.before(number)) and subjects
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
        is_statistic(passage, subject) or (known and not known.is_arbitrary and known.part == scope.part)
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
        point.text not in "xy"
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
    model = passage.wording.model(subject, spec)
    model.independent |= bool(known and known.independent)
    text = _adopt(passage, model, number, report=False)
    if not mass:
        scope.define(left, Definition([], (point,), density_of=subject.name))
    passage.declare_all(number, "a model", text)
    return True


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
            if (first := sides[at]) and (second := sides[at + 1]):
                listed = relation.text == "=" and second.kind == "tuple"
                conditions.append(Node("rel", "\\in" if listed else relation.text, (first, second)))
    ends = {"low": make("neg", INFINITY), "high": INFINITY}
    found = bool(re.search(r"real line|whole line", sentence.text))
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
