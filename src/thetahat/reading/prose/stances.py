"""How a sentence presents each link of a chain: as a claim, a supposition or an equation to solve."""

import re

from thetahat.reading.findings.alarms import Stance
from thetahat.reading.formulas.cursor import is_letter
from thetahat.reading.formulas.layout import IFF, IMPLIES, ROW
from thetahat.reading.prose import cues
from thetahat.reading.prose.hedges import hedge_of, may_be_changed
from thetahat.reading.prose.passage import Passage


def is_solving(passage: Passage, number: int) -> bool:
    sentence, equation = passage.sentence, passage.progress.equation
    between = sentence.between(number)
    stepping = equation is not None and equation.sentence == passage.scope.sentence
    arrow = IFF in between or sentence.after(number).lstrip().startswith((IFF, IMPLIES))
    words = re.sub(
        r"(?i)\b(?:in|from|by|of|into|and|using|with|see) equations?\b|equations?\s+(?:and\s+)?[,.]|data set",
        "",
        sentence.before(number),
    )
    return bool(
        stepping or cues.SOLVES.search(words) or (arrow and len(passage.statements[number].relations) == 1)
    )


def stance_of(passage: Passage, number: int, link: int, arguments: frozenset[str] = frozenset()) -> Stance:
    sentence, statement = passage.sentence, passage.statements[number]
    before, after = sentence.before(number), sentence.after(number)
    last = link == len(statement.relations) - 1
    # The words that set up a model govern that model, and not what comes after it.
    words = cues.clause(before)
    since = sentence.between(number)
    governing = (
        words
        if re.fullmatch(r"[\s,]*(?:and|or)?[\s,]*", since) and ROW not in since
        else words[-len(since) :]
    )
    if number and _is_model(passage, number - 1):
        governing = words[-len(since) :]
    governing = cues.LEADS_TO_A_CLAIM.sub("", governing)
    if _only_reports(passage, number, governing):
        governing = ""
    relation = statement.relations[link].text if statement.relations else "="
    marked = relation in ("=!", "=?")
    supposed = marked or (
        bool(cues.SUPPOSES.search(governing))
        and len(statement.relations) == 1
        and not _computes(passage, number, governing)
    )
    labelled = (
        re.search(r":\s*$", since)
        and number
        and passage.statements[number - 1].sides[0][:1]
        and passage.statements[number - 1].texts(0)[0] in ("H", "@H")
    )
    subject = passage.wording.tree(number)
    if (
        re.search(r"\b(?:where|with)\s*$", since)
        and subject
        and not subject.root
        and not subject.has("op", "call", "derivative", "integral")
    ):
        supposed = supposed or link == 0
    continues = statement.continued or (
        link > 0
        and statement.relations[link - 1].text
        in ("=", ":=", "\\equiv", "\\approx", "<", ">", "\\le", "\\ge", "\\propto")
    )
    solving = is_solving(passage, number)
    identity = bool(
        cues.IDENTITY.search(since)
        or re.search(r"\b(?:identity|show that|prove that|verify that)", before, re.I)
    ) or (len(statement.relations) > 1 and not solving and statement.texts(-1) != ("0",))
    moment = subject is not None and subject.kind != "derivative" and subject.has("op")
    return Stance(
        continues,
        solving,
        bool(supposed or labelled),
        identity,
        hedge_of(passage, number, link),
        "the prose may have changed the model or the estimator" if may_be_changed(passage, number) else "",
        statement.order == "claim",
        arguments,
        moment,
        _stands_alone(passage, number),
        bool(statement.units or re.match(r"\s*[a-zA-Z]", after)) and last,
    )


def _only_reports(passage: Passage, number: int, governing: str) -> bool:
    """Whether words that often set a condition here lead to a result."""
    statement, before = passage.statements[number], passage.sentence.before(number)
    trees = [passage.wording.tree(number, side) for side in range(len(statement.sides))]
    if all(tree and not tree.has("name") for tree in trees):
        return bool(trees[0] and trees[0].args)  # plain arithmetic
    leads = re.search(r"(?:, so that|§\d+ (?:\w+ )?satisfies)\s*$", before)
    return bool(leads and trees[0] and not cues.CHOOSES.search(before)) and not cues.SUPPOSES.search(
        re.sub(r"so that|satisfies|(?i:\blet\b)", "", governing)
    )


def _stands_alone(passage: Passage, number: int) -> bool:
    equation, sentence = passage.progress.equation, passage.sentence
    if equation and passage.scope.sentence - equation.sentence < 3:
        return False
    letters = {text for text in passage.statements[number].texts(0) if is_letter(text)}
    later = [*passage.statements[number + 1 : number + 6], *sentence.next_statements]
    solved = any(
        each.relations
        and len(each.sides[0]) < 8
        and letters & set(each.texts(0))
        and "(" not in each.texts(0)
        for each in later
    )
    return not solved and not cues.SOLVES.search(sentence.after(number) + sentence.next_words)


def _is_model(passage: Passage, number: int) -> bool:
    relations = passage.statements[number].relations
    return not relations or relations[0].text != "="


def _computes(passage: Passage, number: int, governing: str) -> bool:
    """A derivative that is worked out is a claim, even in a sentence that sets it to zero."""
    tree = passage.wording.tree(number)
    derivative = tree is not None and (tree.kind == "derivative" or (tree.kind == "call" and bool(tree.text)))
    return derivative and not re.search(r"(?i)\b(?:if|suppos\w+|assum\w+|satisf\w+)\b", governing)
