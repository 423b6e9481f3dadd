"""The subjects of a sentence, and the roles that its words give to its formulas."""

import re
from dataclasses import dataclass, replace

from thetahat.reading.formulas.families import (
    DENSITY,
    MASS,
    ROLE_WORDS,
    Spec,
)
from thetahat.reading.formulas.grammar import parses
from thetahat.reading.formulas.nodes import DOTS, INDEX_LETTERS, NOTHING, ONE, ZERO, Node, name
from thetahat.reading.formulas.spelling import SYNONYMS
from thetahat.reading.meaning.scope import SIZE, Model, Scope
from thetahat.reading.prose.cues import THROUGHOUT, TOPICS
from thetahat.reading.prose.sentences import MARK, Sentence

VALUE = r"(§\d+|-?\d+(?:\.\d+)?|zero|one|[α-ω]²?)"
ROLE = re.compile(
    rf"\b({'|'.join(sorted(ROLE_WORDS, key=len, reverse=True))})s?(?: parameter| value)?(?: of| equal to"
    rf"| is| given by|,? denoted(?: as| by)?|,)?\s+{VALUE}",
    re.IGNORECASE,
)
_ROLES = re.compile(rf"\b(mean|variance|rate|standard deviation)s {VALUE} (?:and|,) {VALUE}")
_ROLE_AFTER = re.compile(
    rf"{VALUE}\s*(?:(?:is|denotes|being|as) (?:the|its|a|an) (?:\w+ )??)?(degrees of freedom|df|trials"
    rf"|(?<=\w )(?:rate|scale|mean|variance|shape|standard deviation))\b(?! §| of)"
)
# After a model equation, "the errors" are its last term.
_ERRORS_ARE = r"[ ,]*(?:where|with|and) (?:the )?(?:\w+ ){0,3}(?:errors?|noise|disturbances)(?: terms)? (?!§)"
_ESTIMATORS_ARE = re.compile(
    r" (?:and §\d+ )?(?:are|be|is) (?:\w+,? ){0,3}unbiased (?:\w+ )?estimat\w+ (?:of|for) §"
)
_NOISE = ("\\epsilon", "e", "u", "w")
_SAMPLING = re.compile(
    r"(?i)\b(?:samples?|data|observations?|population|iid|draws?|drawn|model|measurements|subsets?)\b"
    r"|^\W*(?:they|these|each(?: one| of them)?)\b"
)


@dataclass(frozen=True)
class Subject:
    """What a mention such as `X_1, \\dots, X_n` names."""

    name: Node
    shape: tuple[Node, ...] = ()
    indices: tuple[str, ...] = ()


def subjects_in(node: Node | None) -> list[Subject]:
    if node is None:
        return []
    if node.kind == "family":
        return [
            replace(each, shape=(SIZE if node.args[1] == NOTHING else node.args[1],))
            for each in subjects_in(node.args[0])
        ]
    items = node.args if node.kind == "tuple" else (node,)
    names = [each for each in items if each != DOTS]
    if not names or any(each.kind != "name" or each.accent or each.text[0] == "@" for each in names):
        return []
    first, last = names[0], names[-1]
    if len(items) > 1 and all(each.text == first.text and each.sub for each in names):
        if first.sub[0] in INDEX_LETTERS and len(first.sub) > 1 and last.sub[-1].isalnum():
            return [Subject(name(first.text), (SIZE, _size(last.sub[-1:])), ("i", "j"))]
        if first.sub == ("1",):
            return [Subject(name(first.text), (SIZE if items[-1] == DOTS else _size(last.sub),), ("i",))]
    if DOTS in items:
        return []
    found = []
    for each in names:
        indices = tuple(text for text in each.sub if text != ",")
        indexed = 0 < len(indices) < 3 and set(indices) <= INDEX_LETTERS | {"t"}
        found.append(
            Subject(name(each.text), (SIZE, name("m"))[: len(indices)], indices) if indexed else Subject(each)
        )
    return found


def _size(sub: tuple[str, ...]) -> Node:
    return (parses(sub, lambda _: "number") or [SIZE])[0]


def is_variable(subject: Subject) -> bool:
    """Whether a name looks like that of a random variable or of data."""
    text = subject.name.text
    return text in ("\\epsilon", "\\xi") or (
        text.isalpha() and (bool(subject.shape) or (text.isupper() and text not in "FHILNP"))
    )


class Wording:
    """One sentence, with the trees of its formulas."""

    def __init__(self, sentence: Sentence, scope: Scope) -> None:
        self.sentence, self.scope, self.text = sentence, scope, sentence.text[:4000]
        self.nth = 0  # which of two subjects is meant, in "with means a and b"
        self._trees: dict[tuple[int, int], Node | None] = {}

    def tree(self, number: int, side: int = 0) -> Node | None:
        if (number, side) not in self._trees:
            statement = self.sentence.statements[number]
            found = [] if statement.fault else parses(statement.texts(side), self.scope.role)
            self._trees[number, side] = found[0] if found else None
        return self._trees[number, side]

    def spelled(self) -> str:
        """The sentence with its formulas written out."""

        def written(mark: re.Match[str]) -> str:
            return "".join(self.sentence.statements[int(mark[1])].all_texts())

        return " ".join(MARK.sub(written, self.text).split())

    def value(self, word: str) -> Node | None:
        """A parameter given as `θ`, `θ > 0`, `0 < p < 1` or `2`."""
        if not word.startswith("§"):
            texts = tuple(SYNONYMS.get(each, each) for each in word.replace("²", "^2"))
            return {"zero": ZERO, "one": ONE}.get(word.lower()) or next(
                iter(parses(texts, self.scope.role)), None
            )
        at = int(word[1:])
        statement = self.sentence.statements[at]
        trees = [self.tree(at, side) for side in range(len(statement.sides))]
        if len(trees) == 2 and trees[0] and trees[0].kind == "op":
            return trees[1] if statement.relations[0].text == "=" else None
        if len(trees) == 3 and trees[0] and trees[0].kind == "op":
            return trees[1]
        return next((tree for tree in trees if tree and tree.root), trees[0])

    def mentions(self, start: int, end: int) -> list[tuple[int, list[Subject]]]:
        """The random variables named between two places."""
        found = []
        for mark in MARK.finditer(self.text, start, end):
            at = int(mark[1])
            statement = self.sentence.statements[at]
            relation = statement.relations[0].text if statement.relations else ""
            side = int(
                relation == "="
                and len(statement.sides) == 2
                and "\\dots" in statement.texts(1)
                and "," in statement.texts(1)
            )
            subjects = subjects_in(self.tree(at, side))
            tree = self.tree(at, side) or NOTHING
            if (
                tree.accent
                and not relation
                and not self.scope.definition_of(tree)
                and _ESTIMATORS_ARE.match(self.sentence.after(at))
            ):
                found.append((at, [Subject(tree)]))
            listed = subjects and (not relation or (subjects[0].shape and (side or relation != "=")))
            if (
                listed
                and (all(map(is_variable, subjects)) or self._is_a_count(at, tree))
                and not re.search(r"size\s*$", self.sentence.before(at))
            ):
                found.append((at, subjects))
            elif relation == "=" and re.match(_ERRORS_ARE, self.sentence.after(at)):
                noise = [
                    each for each in (self.tree(at, -1) or NOTHING).args if each.text in _NOISE and each.sub
                ]
                found += [(at, subjects_in(each)) for each in noise[-1:] if subjects_in(each)]
        return found

    def _is_a_count(self, at: int, tree: Node) -> bool:
        """Letters such as H and N mostly name other things, but may count heads."""
        counts = re.match(
            r" (?:be|denotes?|is|counts?) the number of (?:heads|successes)\b", self.sentence.after(at)
        )
        return bool(counts) and tree.text in ("H", "N")

    def subjects_before(self, place: int) -> list[Subject]:
        mentions = self.mentions(max(place - 250, 0), place)
        subjects: list[Subject] = []
        while mentions:
            at, found = mentions.pop()
            subjects = found + subjects
            if not (
                mentions
                and mentions[-1][0] == at - 1
                and self.sentence.between(at).strip(" ,") in ("", "and")
            ):
                break
        return subjects

    def roles(self, words: str) -> dict[str, Node]:
        found = {word.lower(): self.value(value) for word, value in reversed(ROLE.findall(words))}
        for word, *values in _ROLES.findall(words):
            found[word.lower()] = self.value(values[min(self.nth, 1)])
        if unbiased := re.search(rf"unbiased (?:estimat\w+ )?(?:of|for) {VALUE}", words):
            found.setdefault("mean", self.value(unbiased[1]))
        found |= {word: self.value(value) for value, word in _ROLE_AFTER.findall(words)}
        if re.search(r"\b(?:zero[- ]mean|cent(?:red|ered))\b", words):
            found.setdefault("mean", ZERO)
        if "unit variance" in words:
            found.setdefault("variance", ONE)
        return {
            word: node
            for word, node in found.items()
            if node and not node.has("tuple", "op") and not self._is_random(node)
        }

    def _is_random(self, node: Node) -> bool:
        """As in "the mean of X", which names no parameter."""
        scope = self.scope
        return any(
            each.accent
            or each.text in ("X", "Y", "Z")
            or scope.model_of(each)
            or (each.text.isupper() and scope.definition_of(each))
            for each in node.names()
        )

    def pinned(self, spec: Spec, words: str) -> Spec:
        """Leaves the conventions that agree with the words, as in "where θ is the mean"."""
        options = list(spec.options)
        for word, node in self.roles(words).items():
            fitting = [
                o for o in options if any(o.get(role) == node for role in ROLE_WORDS[word].split()[:1])
            ]
            options = (
                fitting
                or [o for o in options if any(o.get(r) == node for r in ROLE_WORDS[word].split())]
                or options
            )
        for role, _ in re.findall(
            r"\b(rate|scale|mean)\W+(?:\w+ ){0,1}(parametri|parameteri|convention|form)", words
        ):
            options = [o for o in options if role in o or (role == "scale" and "mean" in o)] or options
        if any("=trials" in option for option in options):
            counts = (
                "=failures"
                if re.search(r"failures", words)
                else "=trials"
                if re.search(
                    r"trials|attempts|tosses|tries|(?:counting|including) the (?:first )?success", words
                )
                else ""
            )
            for mark in MARK.finditer(words):
                start = "".join(
                    self.sentence.statements[int(mark[1])].sides[-1][at].text
                    for at in range(3)
                    if at < len(self.sentence.statements[int(mark[1])].sides[-1])
                )
                counts = {"0,1": "=failures", "1,2": "=trials", "\\{0,": "=failures", "\\{1,": "=trials"}.get(
                    start, counts
                )
            options = [o for o in options if counts in o] or options
        return replace(spec, options=tuple(options))

    def model(self, subject: Subject, spec: Spec, doubt: str = "") -> Model:
        text, shape = self.text, subject.shape
        known = self.scope.models.get((subject.name.label, True))
        if shape and (size := self._stated_size(subject)):
            shape = size
        elif shape == (SIZE,) and known and self.scope.sentence - known.sentence < 3:
            shape = known.shape
        if len(shape) == 2 and not self._stated_size(subject) and shape[1] == name("m"):
            doubt = doubt or "the ranges of the two indices are not given"
        # It may have been said before, and "each draw is uniform" does not take it back.
        earlier = "no replacement" in self.scope.topics or (
            known and not known.replace and known.part == self.scope.part
        )
        anew = TOPICS["independence"].search(text) or "with replacement" in text
        distinct = re.search(r"without replacement|\bsubsets?\b", text) or (earlier and not anew)
        without = bool(distinct) and spec.family.name == "DiscreteUniform" and len(shape) == 1
        written = spec.family in (DENSITY, MASS) or self.defines_a_variable()
        if (TOPICS["altered law"].search(text) and not written) or re.search(
            r"(?i)\bapprox|asymptot|under §|null", text
        ):
            doubt = doubt or "the law is said to hold only with a change or in one case"
        if _may_be_reparametrised(spec, text, self.roles(text)):
            doubt = doubt or "the words may give the parameters other roles"
        independent = bool(TOPICS["independence"].search(text)) and not re.search(
            r"not (necessarily )?indep", text
        )
        independent |= (
            bool(known and known.independent and known.replace and known.part == self.scope.part) or without
        )
        single = self.scope.models.get((subject.name.label, False))
        independent |= bool(single and not shape and single.independent and single.is_arbitrary)
        sized = shape != (SIZE,) or any("n" in each.all_texts() for each in self.sentence.statements)
        general = bool(THROUGHOUT.search(text))
        return Model(
            subject.name, spec, shape, subject.indices, not without, independent, doubt, general, sized
        )

    def defines_a_variable(self) -> bool:
        """Whether a formula such as `X = 3B + Z` says what words such as "we only see" do to the model."""
        for at, statement in enumerate(self.sentence.statements[:20]):
            left, right = self.tree(at), self.tree(at, -1)
            if statement.relations and statement.relations[0].text in ("=", ":=") and left and right:
                capitals = [each for each in right.names() if each.text.isupper() and each.text != left.text]
                if left.kind == "name" and left.text.isupper() and capitals:
                    return True
        return False

    def _stated_size(self, subject: Subject) -> tuple[Node, ...]:
        """From `i = 1, \\dots, n` or from a list such as `Y_1, \\dots, Y_m` in the same sentence."""
        ends: dict[str, Node] = {}
        for at, statement in enumerate(self.sentence.statements[:40]):
            if len(statement.sides) == 2 and statement.texts(0) in [(each,) for each in subject.indices]:
                run = self.tree(at, 1)
                if run and run.kind == "tuple" and run.args[0] == ONE and run.args[-1] != DOTS:
                    ends[statement.texts(0)[0]] = run.args[-1]
            elif "\\dots" in statement.texts(-1) and subject.shape == (SIZE,):
                for other in subjects_in(self.tree(at, -1)):
                    if other.name == subject.name and len(other.shape) == 1:
                        return other.shape
        return tuple(ends[each] for each in subject.indices) if len(ends) == len(subject.indices) else ()

    def nameless_subject(self) -> list[Subject]:
        """The variable that a law without a subject is about."""
        scope = self.scope
        recent = [
            model
            for model in scope.models.values()
            if scope.sentence - model.sentence < 3 and model.is_arbitrary
        ]
        if recent:
            return [Subject(model.name, model.shape, model.indices) for model in recent[-1:]]
        if scope.listed and scope.sentence - scope.listed[1] < 3:
            return subjects_in(scope.listed[0])
        size = re.search(rf"(?:size|sample of|draws?|observe|select|capture[sd]?)\s+{VALUE}", self.text)
        count = size and self.value(size[1])
        written = [
            text
            for each in (*self.sentence.statements, *self.sentence.next_statements)
            for text in each.all_texts()
        ]
        barred = re.search(r"\\bar\{?([A-Za-z])", "".join(written))
        letter = barred[1].upper() if barred and not scope.sample_of(barred[1]) else "X"
        return [Subject(name(letter), (count if count and count.kind in ("name", "num") else SIZE,), ("i",))]


def _may_be_reparametrised(spec: Spec, text: str, roles: dict[str, Node]) -> bool:
    values = list(spec.options[0].values())
    if "precision" in text and not any(each.has("div", "neg") for each in values):
        return bool(spec.family.forms)
    as_mean = spec.family.name in ("LogNormal", "Beta") and roles.get("mean") in values
    return as_mean or bool(spec.family.forms and re.search(r"\b(?:coded|width)\b", text))


def speaks_of_sampling(text: str) -> bool:
    return bool(_SAMPLING.search(text))
