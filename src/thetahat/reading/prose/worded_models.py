"""Finds what a law in words is said of: a new variable, the data at large, or a statistic."""

import re

from thetahat.reading.findings.alarms import Stance
from thetahat.reading.findings.ledger import Entry
from thetahat.reading.formulas.families import ANY, Family, Spec
from thetahat.reading.formulas.nodes import NOTHING, Node
from thetahat.reading.meaning.posing import Question
from thetahat.reading.meaning.scope import Model
from thetahat.reading.prose import cues
from thetahat.reading.prose.densities import take_unnamed_density
from thetahat.reading.prose.finite_laws import take_finite_law
from thetahat.reading.prose.introductions import arbitrary_models, moments_of_the_last_pair
from thetahat.reading.prose.law_syntax import head_of
from thetahat.reading.prose.models import SIMS, adopt, is_statistic, law_hedge
from thetahat.reading.prose.passage import Passage
from thetahat.reading.prose.sentences import MARK
from thetahat.reading.prose.worded_laws import OWN_CLAUSE, is_prior, laws_in, note_urn, own_law, usual_law
from thetahat.reading.prose.wording import VALUE, Subject, speaks_of_sampling, subjects_in

_TURNS_TO = re.compile(
    r"(?i)\b(?:for|if|when|in|under|from|consider|suppose|assume|take|now|are|is|be|follows?|model(?:l?ed)? "
    r"(?:as|by))\s+(?:(?:an?|the|iid|independent|standard) )*$"
)


def take_worded_models(passage: Passage) -> None:
    wording, scope, sentence = passage.wording, passage.scope, passage.sentence
    modelled = {
        subject.name.label
        for number, statement in enumerate(sentence.statements)
        if statement.relations and statement.relations[0].text in SIMS
        for subject in subjects_in(wording.tree(number))
    }
    note_urn(wording)
    modelled |= take_finite_law(passage) | take_unnamed_density(passage)
    # A law in words is most often repeated in symbols.
    symbolic = {
        family.name
        for statement in sentence.statements
        for at, relation in enumerate(statement.relations)
        if relation.text in (*SIMS, "\\asim", "\\dto") and (family := head_of(statement.texts(at + 1))[0])
    }
    for place, family, spec in laws_in(wording):
        said_of = _said_of(passage, place)
        greek = said_of and said_of.kind == "name" and said_of.text[0] == "\\" and not said_of.accent
        if is_prior(wording.text, place) or (
            said_of and greek and said_of.label.lower() in scope.parameters()
        ):
            passage.priors_named += [spec] if family.name not in symbolic else []
            continue
        passage.laws_named.append(family)
        own = spec and any(
            each.shape and each.name.label not in modelled for each in wording.subjects_before(place)
        )
        if own or not any(family.name in each or each in family.name for each in symbolic):
            _take_worded_law(passage, place, family, spec, modelled)
    _take_arbitrary_models(passage, modelled)
    for number, subjects in wording.mentions(0, len(wording.text)):
        if (tree := wording.tree(number)) and tree.kind == "tuple" and subjects[0].shape:
            scope.listed = tree, scope.sentence
    _note_changes(passage, modelled)
    if cues.TOPICS["independence"].search(sentence.text) and not re.search(r"\bnot\b", sentence.text):
        scope.independence_said = scope.sentence
        named = {
            subject.name.label
            for _, subjects in wording.mentions(0, len(wording.text))
            for subject in subjects
        }
        for model in scope.models.values():
            model.independent |= model.name.label in named or scope.sentence - model.sentence < 3 or not named


def _take_arbitrary_models(passage: Passage, modelled: set[str]) -> None:
    wording, scope = passage.wording, passage.scope
    arbitrary = arbitrary_models(wording, modelled) or moments_of_the_last_pair(wording)
    for number, model in arbitrary:
        _take_over_unnamed_law(passage, number, model)
        adopt(passage, model, number, report=not model.doubt)
    related = re.search(rf"\b(covariance|correlation)(?: coefficient)?(?: is)? {VALUE}", wording.text)
    pair = [scope.model_of(model.name) or model for _, model in arbitrary if not model.shape]
    if related and len(pair) == 2 and (value := wording.value(related[2])):
        scope.relate(pair[0], pair[1], "Cov" if related[1] == "covariance" else "Corr", value)
    singles = [
        each.name for _, some in wording.mentions(0, len(wording.text)) for each in some if not each.shape
    ]
    scope.mentioned = tuple(dict.fromkeys(singles))


def _take_over_unnamed_law(passage: Passage, number: int, model: Model) -> None:
    """In "Each wait is uniform. We log waits W_1, ..., W_n", the law gets its letter afterwards."""
    scope = passage.scope
    unnamed, words = scope.unnamed or (None, "")
    if not unnamed or model.spec.options[0] or scope.sentence - unnamed.sentence > 6:
        return
    if scope.models.get((unnamed.name.label, True)) is unnamed:
        noun = re.search(r"([a-z]{4,}?)(?:e?s)?\W*$", passage.sentence.between(number))
        same = (
            noun
            and scope.sentence - unnamed.sentence < 4
            and noun[1] in words
            and noun[1] not in ("sample", "variable")
        )
        model.spec, model.doubt = (
            unnamed.spec,
            "" if same else "the law was named without saying what follows it",
        )
        del scope.models[unnamed.name.label, True]
    scope.unnamed = None


def _is_of(model: Model, family: Family) -> bool:
    return model.spec.family.name in (family.name, f"Discrete{family.name}")


def _said_of(passage: Passage, place: int) -> Node | None:
    """The formula in "... is normal", for the law named at a place."""
    subject = re.search(r"§(\d+) (?:is|are|has|have|follows?)(?: \w+){0,2} $", passage.wording.text[:place])
    return passage.wording.tree(int(subject[1])) if subject else None


def _note_changes(passage: Passage, modelled: set[str]) -> None:
    """Words that alter what is in force, with no formula that says how."""
    scope, sentence, wording = passage.scope, passage.sentence, passage.wording
    defines = any(
        each.relations and (tree := wording.tree(number)) and tree.root
        for number, each in enumerate(passage.statements)
    )
    if cues.DRIFTS.search(sentence.text) and not (modelled or defines):
        scope.drifted = scope.paragraph
    if cues.SAYS_MORE.search(sentence.text) and not any(each.relations for each in passage.statements):
        for recent in scope.models.values():
            recent.qualified |= 0 < scope.sentence - recent.sentence < 3
    if cues.OTHER_PRIOR.search(sentence.text):
        scope.priors.clear()
    if cues.TOPICS["altered law"].search(sentence.text) or (
        cues.SPECIALISES.search(sentence.text) and not defines
    ):
        scope.doubt_models("the prose changes the model in a way that was not read")
    # As in "Now each X_i records a head", under a new heading.
    for number, subjects in wording.mentions(0, len(wording.text)):
        model = scope.sample_of(subjects[0].name.text)
        anew = re.search(r"(?i)\b(?:now|here|this time|next)\b[^§]*$", sentence.before(number))
        if (
            model
            and anew
            and model.part != scope.part
            and not any(each.relations for each in passage.statements)
        ):
            model.doubt = f"{model.name.label} is described anew, in a way that was not read"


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
    if (
        not subjects
        and spec
        and (noun := re.match(r"\W*(?:The|Each|An?)(?: [\w-]+){1,3} §0 (?:of|is|has|in)\b", text))
    ):
        # A quantity that is named first, and in lower case: "The error e of a rounded value is uniform".
        letter = wording.tree(0) or NOTHING
        plain = letter.kind == "name" and len(letter.label) == 1 and letter.label not in ("n", "m", "k", "p")
        alone = noun.end() < place and not passage.statements[0].relations and "," not in text[:place]
        subjects = [Subject(letter)] if plain and alone and letter not in spec.names() else []
    marks = [int(mark[1]) for mark in MARK.finditer(text, 0, place)]
    number = marks[-1] if marks else 0 if passage.statements else None
    if subjects and all(is_statistic(passage, each) for each in subjects):
        if spec and marks and len(subjects) == 1 and not subjects[0].shape:
            _check_worded_law(passage, marks[-1], subjects[0], spec)
        return
    if re.search(
        r"(?i)\b(?:sum|mean|average|maximum|minimum|total|estimator|statistic|ratio|integrand|integral"
        r"|kernel|limit|(?:this|which)(?![^,;]*§\d+ (?:is|has|follows|are)\b)|posterior|prior)\b"
        r"[^,;]*\b(?:is|has|follows|are)\b[^,;]*$",
        text[:place],
    ) and not any(each.shape for each in subjects):
        return
    formula = _said_of(passage, place)
    if formula and formula.kind not in ("name", "tuple", "family") and scope.holds_data(formula):
        return  # as in "log X is normal", which leaves the model as it is
    doubt, nameless = "", all(each.name.label in modelled for each in subjects)
    if nameless:
        current = [model for model in scope.models.values() if not model.is_arbitrary and not model.doubt]
        alike = [model for model in scope.models.values() if _is_of(model, family)]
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
    apart = len(subjects) > 1 and any(
        wording.tree(int(at)) in [each.name for each in subjects]
        for at in OWN_CLAUSE.findall(wording.text, place)
    )
    for nth, subject in enumerate(subjects):
        if apart:
            spec = own_law(wording, family, subject, place)
        elif nth:
            wording.nth = nth
            spec = next((law for start, _, law in laws_in(wording) if start == place), spec)
            wording.nth = 0
        old = scope.models.get((subject.name.label, bool(subject.shape))) or scope.sample_of(
            subject.name.text
        )
        if not spec and old and _is_of(old, family):
            if subject.shape and not old.shape:
                adopt(passage, wording.model(subject, old.spec, old.doubt), number)
            modelled.add(subject.name.label)
            continue
        law = spec or (None if apart else usual_law(wording, family, subject, place))
        why = doubt if spec else f"the parameters of the {family.name} law were not given"
        why = f"the law of {subject.name.label} was not read" if family is ANY else why
        if law or not doubt:
            model = wording.model(subject, law or Spec(ANY, ({},)), why)
            adopt(passage, model, number, report=bool(law))
            scope.unnamed = (model, text) if spec and nameless else None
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
