"""Reads a document from top to bottom, a sentence at a time."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from thetahat.checking.results import Claim, Result
from thetahat.reading.findings.examiner import Examiner
from thetahat.reading.findings.ledger import Entry
from thetahat.reading.findings.trials import Finding
from thetahat.reading.formulas.layout import Statement
from thetahat.reading.meaning.scope import Scope
from thetahat.reading.outcomes import SUFFIXES, CheckedDocument, DocumentError, Outcome
from thetahat.reading.prose import cues
from thetahat.reading.prose.bayes import take_worded_prior
from thetahat.reading.prose.chains import Chain
from thetahat.reading.prose.data import note_data
from thetahat.reading.prose.equations import model_the_responses
from thetahat.reading.prose.estimators import note_heading, note_method
from thetahat.reading.prose.hypotheses import is_condition, take_condition
from thetahat.reading.prose.introductions import name_statistics
from thetahat.reading.prose.models import SIMS, take_symbolic_model
from thetahat.reading.prose.passage import Passage, Progress
from thetahat.reading.prose.sentences import Sentence, sentences
from thetahat.reading.prose.worded_claims import check_worded_claims
from thetahat.reading.prose.worded_laws import families_in
from thetahat.reading.prose.worded_models import take_worded_models
from thetahat.reading.source.latex import LatexReader
from thetahat.reading.source.macros import usual_macros
from thetahat.reading.source.markdown import read_markdown
from thetahat.reading.source.tokens import ITEM, Block, Directive, Files, Gap, Heading, Token, Unreadable

READER_FAULT = "the reader failed here, which is a bug in thetahat"


def check(path: str | PathLike[str], judge: Callable[[Claim], Result]) -> CheckedDocument:
    scope = Scope()
    progress, title = Progress(scope, Examiner(scope, judge)), ""
    try:
        # All refusals that need no engine come before any work of the engine's.
        parts = list(sentences(_blocks(Path(path))))
    except RecursionError:
        raise DocumentError(
            str(path), 1, "its includes or macros nest too deep: check the parts one by one"
        ) from None
    _relate(parts)
    for part in parts:
        if isinstance(part, Sentence):
            _read(Passage(part, progress))
        elif isinstance(part, Directive):
            _obey(part, progress)
        elif isinstance(part, Gap):
            finding = Finding(Outcome.UNREAD, part.reason)
            progress.order += 1
            place = Token("", part.line, part.file)
            progress.ledger.entries.append(
                Entry((progress.order,), place, part.what, "", progress.section, [({}, finding)])
            )
        else:
            title = title or (part.title if part.level <= 1 else "")
            _begin(part, progress)
    return CheckedDocument(str(path), title or Path(path).name, progress.ledger.links())


def _relate(parts: list[Sentence | Heading | Directive | Gap]) -> None:
    """Tells each sentence of its neighbours. A wrong formula is often shown on purpose, beside a warning."""
    last, under_warning, asked, since_question = Sentence(), False, False, 3
    for part in parts:
        if isinstance(part, Heading) and part.level < ITEM:
            under_warning = bool(cues.DISOWNS.search(part.title))
        elif isinstance(part, Sentence):
            answered = re.match(r"\W*(?:Solution|Answer)", part.text)
            under_warning = bool(cues.QUIZZES.search(part.text[:300])) or (under_warning and not answered)
            announced = not last.statements and bool(cues.DISOWNS.search(last.text[-300:]))
            part.disowned = under_warning or announced
            says_no = cues.SAYS_NO.match(part.text[:200]) and since_question > 2
            last.disowned |= bool(says_no or cues.RETRACTS.match(part.text[:200]))
            since_question = 0 if part.text.rstrip().endswith("?") else since_question + 1
            asked = last.text.rstrip().endswith("?") or (asked and _is_bare(last))
            if (
                asked
                and _is_bare(last)
                and _is_bare(part)
                and last.statements[0].texts(0) == part.statements[0].texts(0)
            ):
                last.disowned = part.disowned = True  # the answers to choose from
            part.disowned |= bool(re.fullmatch(r"\W*Definition\b[^§]{0,40}", last.text))
            part.last_words = "" if part.opens_paragraph else last.text[-200:]
            last.next_words, last.next_statements = part.text[:200], part.statements[:3]
            last = part


def _is_bare(sentence: Sentence) -> bool:
    return bool(re.fullmatch(r"\W*§0\W*", sentence.text))


def _blocks(path: Path) -> Iterator[Block]:
    if path.suffix.lower() not in SUFFIXES:
        raise DocumentError(str(path), 1, f"a document's name ends in one of {', '.join(SUFFIXES)}")
    if path.suffix.lower() == ".tex":
        return LatexReader(path.parent, Files(), usual_macros()).read(path)
    return read_markdown(path, Files(), usual_macros())


def _begin(heading: Heading, progress: Progress) -> None:
    progress.scope.paragraph += 1
    unrelated = bool(cues.NEW_PART.match(heading.title)) and not cues.GOES_ON.search(heading.title)
    if heading.level < ITEM:
        progress.section = heading.title
    if unrelated and not progress.worked and not re.match(r"\D*(?:[2-9]|\d\d)", heading.title):
        for model in progress.scope.models.values():
            model.general = True  # a preamble to the questions
    if heading.level < ITEM or unrelated:
        progress.scope.begin_part(unrelated=unrelated and heading.title != "1.")
        progress.worked |= unrelated
        progress.equation = progress.slope = progress.objective = progress.chain = progress.data = None
        _note_topics(progress.scope, heading.title, numbers=False)
        if cues.COUNTS.search(heading.title):
            progress.scope.topics.add("small numbers")
        note_heading(progress.scope, heading.title)
        named = families_in(heading.title)
        if named and not any(model.spec.family in named for model in progress.scope.models.values()):
            progress.scope.doubt_models("the model is from an earlier part")


def _note_topics(scope: Scope, text: str, *, numbers: bool = True) -> None:
    for topic, pattern in cues.TOPICS.items():
        if topic not in scope.topics and (numbers or topic != "numbers") and pattern.search(text):
            scope.topics.add(topic)


def _obey(directive: Directive, progress: Progress) -> None:
    if directive.verb == "reset":
        progress.scope.__init__()  # type: ignore[misc]
        return
    before = len(progress.ledger.entries)
    for sentence in sentences(directive.blocks):
        if isinstance(sentence, Sentence):
            _read(Passage(sentence, progress, directive.verb))
    findings = [entry.variants[0][1] for entry in progress.ledger.entries[before:]]
    unread = [finding.reason for finding in findings if finding.verdict is Outcome.UNREAD]
    if unread or not findings:
        why = unread[0] if unread else "it holds no model, definition or hypothesis"
        raise DocumentError(directive.file, directive.line, f"this directive was not understood: {why}")


def _read(passage: Passage) -> None:
    sentence, scope, progress = passage.sentence, passage.scope, passage.progress
    if sentence.opens_paragraph:
        scope.paragraph += 1
    if re.match(r"\s*(?:Example|Exercise|Problem|Question)\b(?! §)\s*[\d.:(]", sentence.text):
        _begin(Heading(sentence.text[:80], ITEM), progress)
    _note_topics(scope, sentence.text)
    if cues.COUNTS.search(sentence.text):
        scope.counted = scope.paragraph
    written = "".join(token.text for each in sentence.statements for side in each.sides for token in side)
    if passage.verb == "model":
        scope.topics.add("independence between")
    if re.search(r"(?:\\hat\{?|\(1-|^0<)\\pi(?![a-z_])", written):
        scope.topics.add("pi")  # a proportion here, and not 3.14
    for number, tree, kind in name_statistics(passage.wording):
        passage.record(
            number,
            0,
            Finding(
                Outcome.DECLARED,
                "a definition, given in words",
                understood=f"{tree.label or 'it'} is the {kind}",
            ),
        )
    take_worded_models(passage)
    take_worded_prior(passage)
    note_data(passage)
    note_method(passage)
    for group in _groups(passage):
        for number in group:
            if number not in passage.done:
                with _contained(passage, number):
                    _statement(passage, number)
                passage.done.add(number)
                take_worded_prior(passage)
    take_worded_prior(passage)
    model_the_responses(scope)
    check_worded_claims(passage)
    note_method(passage)
    scope.end_sentence()


@contextmanager
def _contained(passage: Passage, number: int) -> Iterator[None]:
    """A fault of the reader's own costs one statement, and is reported as such."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, Unreadable) as error:
        passage.scope.doubt_models("an earlier formula could not be read")
        passage.record(number, 0, Finding(Outcome.UNREAD, f"{READER_FAULT} ({error!r:.100})"))


def _groups(passage: Passage) -> Iterator[list[int]]:
    """Models first, then what qualifies a claim ("where ...", "for ..."), then the claim itself."""
    models: list[int] = []
    qualifiers: list[int] = []
    claims: list[int] = []
    for number, statement in enumerate(passage.statements):
        if not statement.relations and not statement.fault:
            continue
        words = passage.sentence.between(number)
        follows = (
            bool(qualifiers) and re.fullmatch(r"[\s,]*(?:and)?[\s,]*", words) and _is_slight(passage, number)
        )
        trailing = (
            cues.QUALIFIES.search(" ".join(words.split()[-6:]))
            and not cues.CONSEQUENCE.search(words)
            and not cues.OPTIMUM.search(words)
            and _is_slight(passage, number)
        )
        if claims and (
            trailing or follows or (is_condition(passage, number) and not cues.CONSEQUENCE.search(words))
        ):
            qualifiers.append(number)
            continue
        model = bool(statement.relations) and statement.relations[0].text in SIMS
        if qualifiers or (model and claims):
            yield [*models, *qualifiers, *claims]
            models, qualifiers, claims = [], [], []
        (models if model or (not claims and is_condition(passage, number)) else claims).append(number)
    yield [*models, *qualifiers, *claims]


def _is_slight(passage: Passage, number: int) -> bool:
    """Whether a statement could be a side remark: a model, a condition or what a letter stands for."""
    tree = passage.wording.tree(number)
    return is_condition(passage, number) or (
        tree is not None and (tree.root is not None or tree.kind in ("tuple", "sum"))
    )


def _statement(passage: Passage, number: int) -> None:
    statement = passage.statements[number]
    if statement.order == "skip" and not statement.fault:
        passage.declare_all(number, "skipped by a directive")
    elif statement.fault:
        verdict = Outcome.DECLARED if statement.order == "skip" else Outcome.UNREAD
        passage.record(number, 0, Finding(verdict, statement.fault))
    elif is_condition(passage, number):
        take_condition(passage, number)
    elif not take_symbolic_model(passage, number):
        _go_on_from_last_chain(passage, number, statement)
        Chain(passage, number).run()


def _go_on_from_last_chain(passage: Passage, number: int, statement: Statement) -> None:
    """A formula that starts with `=` continues the one before."""
    last = passage.progress.chain
    apart = not cues.CONTINUES.fullmatch(passage.sentence.between(number).strip(" ,:⏎"))
    if not statement.sides[0] and last and (statement.display or not apart):
        statement.sides[0] = last.sides[-1]
        if apart or (not number and passage.progress.chain_ended < passage.scope.sentence - 1):
            statement.unsure.add(0)
        else:
            statement.continued = True
