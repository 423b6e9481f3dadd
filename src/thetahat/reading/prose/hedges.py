"""Why the prose may not assert a link as it stands. A link with a hedge can be proved, but not refuted."""

import re

from thetahat.reading.formulas.layout import Statement
from thetahat.reading.formulas.nodes import Node, name
from thetahat.reading.prose import cues
from thetahat.reading.prose.passage import Passage

_OTHER_CONVENTION = re.compile(
    r"(?i)\b(?:rate|scale|mean)[- ](?:form|convention|version)|parame?te?ri[sz]ation"
)
# The law in "Unlike the binomial, the variance is ..." is not the one that the sentence is about.
_ONLY_COMPARED = re.compile(
    r"(?i)\W*(?:compared (?:with|to)|unlike|in contrast (?:with|to)|relative to) (?:the|an?)(?: [\w-]+){1,3},"
    r" (?:the|our|this|here|we)\b"
    r"(?!.*\b(?:which|whose|where|from|of|for|that|than|latter|former|there|not)\b)"
)


def hedge_of(passage: Passage, number: int, link: int) -> str:
    sentence, statement = passage.sentence, passage.statements[number]
    since, after, sides = sentence.between(number), sentence.after(number), {link, link + 1}
    trees = [passage.wording.tree(number, side) for side in sides]
    lettered = any(each.label not in ("e", "\\pi") for tree in trees if tree for each in tree.names())
    if statement.unsure & sides or len(statement.units & sides) > (0 if lettered else 1):
        return "it has units, or it is not clear where a side ends"
    asked = sentence.text.rstrip().endswith("?") and not _is_worked_out(statement)
    if asked or _is_disowned(passage, number) or cues.DENIES.search(since):
        return "the prose does not seem to assert it"
    last = link == len(statement.relations) - 1
    restricted = (
        last and cues.RESTRICTED_AFTER.match(after) and not re.match(r"\W*(?:if|when) §\d+[^§]*$", after)
    )
    if lettered and (restricted or cues.IN_A_CASE.search(sentence.bearing_on(number))):
        return "it may be meant under a condition that was not read"
    exact = not statement.relations or statement.relations[link].text not in ("\\approx", "\\to", "\\dto")
    if exact and _is_rough(passage, number, link):
        return "it may be meant as an approximation"
    if re.search(r"\b(?:bits?|base)\b", sentence.around(number)) and any(
        tree and tree.has("function") for tree in trees
    ):
        return "its logarithms may have another base"
    if _OTHER_CONVENTION.search(since):
        return "it may be about another convention"
    if link == 0 and _may_be_about_another_law(passage, number):
        return "it may be about the other law that the sentence names"
    if "matrices" in passage.scope.topics and any(map(_capitals, trees)):
        return "its letters may be matrices"
    return ""


def may_be_changed(passage: Passage, number: int) -> bool:
    """Whether words may have changed the model or the estimator that a statement is about."""
    sentence, statement, scope = passage.sentence, passage.statements[number], passage.scope
    if cues.CHANGES.search(sentence.bearing_on(number)) or scope.drifted == scope.paragraph:
        return True
    setting = cues.SETTING.match(sentence.before(number))
    if not setting:
        return False
    mentions = [passage.statements[int(each)] for each in re.findall(r"§(\d+)", setting[1])]
    if any(each.texts(0)[:1] in (("H",), ("@H",), ("@calH",)) for each in mentions):
        return True
    # A bare result after "With ...," or "For ...," is often about a variant, unless the words are of method.
    strange = set(re.findall(r"[a-z]+", setting[1].lower())) - cues.WORDS_OF_METHOD
    read = any(each.relations for each in passage.statements[:number])
    return bool(strange) and not (read or statement.display or _is_worked_out(statement))


def _is_disowned(passage: Passage, number: int) -> bool:
    """The formula that puts a mistake right is asserted, whatever is said around it."""
    sentence = passage.sentence
    since, after = sentence.between(number), sentence.after(number)
    corrects = cues.CORRECTS.search(since)
    if corrects and not cues.DISOWNS.search(since[corrects.end() :] + after + sentence.next_words[:40]):
        return False
    return sentence.disowned or bool(cues.DISOWNS.search(sentence.around(number)))


def _is_worked_out(statement: Statement) -> bool:
    """Nobody asks a question with a chain of several links."""
    return statement.continued or len(statement.relations) > 1


def _is_rough(passage: Passage, number: int, link: int) -> bool:
    words, left = passage.sentence.bearing_on(number), passage.tree(number, link)
    if left and any(each.kind == "derivative" or (each.kind == "call" and each.text) for each in left.walk()):
        words = words if left.has("op") else cues.APPROXIMATE_MOMENT.sub("", words)
    if left and left.names() and (cues.EXTREME.search(words) or _is_rough_by_context(passage, number, link)):
        return True
    # Terms are dropped from the formula beside the words, and not from those that follow from it.
    own = words.rpartition(" § ")[2] if any(each.relations for each in passage.statements[:number]) else words
    loosely = cues.ROUGHLY.search(words) or cues.DROPS_TERMS.search(passage.sentence.between(number) + own)
    return bool(loosely or (cues.IN_THE_LIMIT.search(words) and left and left.has("op")))


def _is_rough_by_context(passage: Passage, number: int, link: int) -> bool:
    sentence, statements = passage.sentence, passage.statements
    drawn = cues.CONSEQUENCE.search(sentence.before(number)) and cues.EXTREME.search(sentence.last_words)
    if drawn or cues.WORKS_ROUGHLY.search(sentence.last_words):
        return True
    after = sentence.after(number)
    remark = after if re.search(r"\w", after) else sentence.next_words
    return link >= len(statements[number].relations) - 1 and bool(cues.WAS_ROUGH.match(remark))


def _capitals(tree: Node | None) -> int:
    return sum(
        each.letter.isupper() and not each.sub and not each.accent for each in (tree.names() if tree else ())
    )


def _may_be_about_another_law(passage: Passage, number: int) -> bool:
    """Authors quote "the mean of a Bernoulli variable is E(X) = p" whatever X is at the time."""
    tree, scope = passage.wording.tree(number), passage.scope
    if tree is None or not passage.laws_named or _ONLY_COMPARED.match(passage.sentence.before(number)):
        return False
    names = tree.names()
    if tree.kind == "call":
        names = (
            [name(*tree.args[0].sub[:1])]
            if tree.args[0].sub
            else [model.name for model in scope.models.values()]
        )
    models = [scope.model_of(each) for each in names if not each.sub]
    return any(model and model.spec.family not in passage.laws_named for model in models)
