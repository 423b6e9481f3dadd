"""Models, statistics and roles that a sentence gives in words."""

import re
from dataclasses import dataclass, replace

from thetahat.reading.formulas.families import (
    ANY,
    BY_NAME,
    FAMILIES,
    FINITE,
    ROLE_WORDS,
    Family,
    Spec,
    spec_of,
)
from thetahat.reading.formulas.grammar import parses
from thetahat.reading.formulas.layout import Statement
from thetahat.reading.formulas.nodes import DOTS, INDEX_LETTERS, NOTHING, ONE, ZERO, Node, name, squared
from thetahat.reading.meaning.scope import SIZE, Definition, Model, Scope
from thetahat.reading.prose.cues import TOPICS
from thetahat.reading.prose.law_syntax import head_of, read_law, uniform_on
from thetahat.reading.prose.sentences import MARK, Sentence

_FAMILY = re.compile(
    "|".join(rf"\b(?P<{family.name}>{family.words})\b" for family in FAMILIES), re.IGNORECASE
)
_NO_LAW = re.compile(
    r"\W*(?:function|equations?|coefficients?|famil|series|theorem|integral|prior|posterior|approx|converg|minim|most|bound"
    r"|kernel|identity|expansion|formula|sum\b|mean\b|decay|growth|fast|term|factor|tail|process|weights?|limit|table"
    r"|quantile|method|transform|noise is|inequality|better|smaller|in\b|test|interval)",
    re.IGNORECASE,
)
# Outside a `\sim`, these are more often something else.
_NOT_A_LAW = re.compile(r"[^NU]|@[EP]|@exp|@ln|@log|\\Gamma|\\gamma|\\beta")
_VALUE = r"(§\d+|-?\d+(?:\.\d+)?|zero|one)"
_ROLE = re.compile(
    rf"\b({'|'.join(sorted(ROLE_WORDS, key=len, reverse=True))})s?(?: parameter| value)?(?: of| equal to| is| given by|,? denoted(?: as| by)?|,)?\s+{_VALUE}",
    re.IGNORECASE,
)
_ROLES = re.compile(rf"\b(mean|variance|rate|standard deviation)s {_VALUE} (?:and|,) {_VALUE}")
_ROLE_AFTER = re.compile(
    rf"{_VALUE}\s*(?:(?:is|denotes|being|as) (?:the|its|a|an) (?:\w+ )??)?(degrees of freedom|df|trials|(?<=\w )(?:rate|scale|mean|variance|shape|standard deviation))\b(?! §| of)"
)
_PARAMETERS = re.compile(rf"\bparameters?\s+{_VALUE}(?:\s*(?:,|and)\s*{_VALUE})?")
_REGION = re.compile(
    rf"\b(?:on|over|in)\s+(?:the \w+ )?(§\d+)|\b(?:between|from)\s+{_VALUE}\s+(?:and|to)\s+{_VALUE}"
)
_COUNTED = re.compile(
    rf"number of (?:successes|heads) (?:in|among|out of|from) {_VALUE} (?:\w+ ){{0,2}}(?:trials|tosses|flips)"
)
_SAMPLING = re.compile(
    r"(?i)\b(?:samples?|data|observations?|population|iid|draws?|drawn|model|measurements)\b"
)
_RANDOM = re.compile(
    r"(?i)\b(?:random (?:variables?|samples?)|rvs?|iid|independent|uncorrelated|sample (?:of size \S+ +)?from)\b"
)
_INTRODUCES = re.compile(
    r"(?i)\b(?:let|suppose|assume|consider|denote by|given|(?:any|all|two|arbitrary)(?: \w+)? (?:random variables?|rvs?))(?: that)?(?: §\d+ (?:and|,))?\s*$"
)
_STATISTICS = {
    "unbiased variance": r"unbiased sample variance",
    "mean": r"sample (?:mean|average)|average|mean of (?:the (?:sample|data|observations)|these)|their mean|empirical mean",
    "proportion": r"(?:sample|observed) (?:proportion|fraction)|proportion of successes",
    "variance": r"sample variance",
    "sd": r"sample standard deviation",
    "median": r"sample median|their median",
    "max": r"sample maximum|maximum(?! likelihood| of §)|largest(?: \w+)?",
    "min": r"sample minimum|minimum(?! variance| of §)|smallest(?: \w+)?",
    "sum": r"their (?:sum|total)|sample (?:sum|total)|sum of the (?:sample|observations)",
    "MLE": r"mle|maximum[- ]likelihood estimat\w+",
}
_STATISTIC = "|".join(f"(?P<s{at}>{words})" for at, words in enumerate(_STATISTICS.values()))
_NAMED_AFTER = re.compile(
    rf"\s*(?:,|is|be|denotes?|for|the)\s*(?:the |their |its )??(?:usual |corresponding )?(?:{_STATISTIC})\b(?! (?:of|over) (?!the (?:sample|data|obs)|§))",
    re.I,
)
_NAMED_BEFORE = re.compile(rf"\b(?:{_STATISTIC})(?:,| by)?\s*$", re.IGNORECASE)
_CONSTANT = re.compile(
    r"(?i)\b(?:constants?|fixed|known|non-?random|covariates?|weights|real numbers|scalars?|design points)\b"
)
_TARGET = re.compile(
    r"(?i)\b(?:estimat(?:ors?|es?) (?:of|for)|estimat(?:e|es|ing)|unbiased for)(?: the)?(?: \w+){0,2}?\s+§(\d+)"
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
    """Reads one sentence. `taken` gives the statements that turned out to be part of a model."""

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

    def value(self, word: str) -> Node | None:
        """A parameter given as `θ`, `θ > 0`, `0 < p < 1` or `2`."""
        if not word.startswith("§"):
            return {"zero": ZERO, "one": ONE}.get(word.lower()) or (
                parses(tuple(word), self.scope.role) or [None]
            )[0]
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
            listed = subjects and (not relation or (subjects[0].shape and (side or relation != "=")))
            if (
                listed
                and all(map(is_variable, subjects))
                and not re.search(r"size\s*$", self.sentence.before(at))
            ):
                found.append((at, subjects))
        return found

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
        found = {word.lower(): self.value(value) for word, value in reversed(_ROLE.findall(words))}
        for word, *values in _ROLES.findall(words):
            found[word.lower()] = self.value(values[min(self.nth, 1)])
        if unbiased := re.search(rf"unbiased (?:estimat\w+ )?(?:of|for) {_VALUE}", words):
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
        for role, word in re.findall(
            r"\b(rate|scale|mean)\W+(?:\w+ ){0,1}(parametri|parameteri|convention|form)", words
        ):
            options = [o for o in options if role in o or (role == "scale" and "mean" in o)] or options
        if any("=trials" in option for option in options):
            counts = (
                "=failures"
                if re.search(r"failures", words)
                else "=trials"
                if re.search(r"trials|attempts|tosses", words)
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

    def laws(self) -> list[tuple[int, Family, Spec | None]]:
        """The laws named outside a `\\sim`, each with its place in the text."""
        places: list[tuple[int, int, Family, Spec | None]] = []
        for match in _FAMILY.finditer(self.text):
            family = next(each for each in FAMILIES if each.name == match.lastgroup)
            rest = self.text[match.end() :]
            if not _NO_LAW.match(rest) or re.match(r"\s*mean §", rest):
                places.append((match.start(), match.end(), family, None))
        for at, statement in enumerate(self.sentence.statements):
            family, rest = (
                head_of(statement.texts(0)) if not statement.relations and statement.sides[0] else (None, ())
            )
            start, end = self.sentence.spans[at]
            plain = statement.sides[0] and _NOT_A_LAW.fullmatch(statement.texts(0)[0])
            if family and not plain and (spec := read_law(statement.texts(0), self.scope, self.text)):
                places = [
                    each
                    for each in places
                    if each[2].name not in spec.family.name or not 0 < start - each[1] < 40
                ]
                if not re.search(r"prior|posterior", self.text[max(start - 40, 0) : end + 20]):
                    places.append((start, end, spec.family, spec))
        drawn = re.search(
            r"replacement,? from (?:the \w+ )?§(\d+)|from (?:the \w+ )?§(\d+),? with(?:out)? repl", self.text
        )
        if (
            drawn
            and not places
            and (region := self.tree(int(drawn[1] or drawn[2])))
            and (spec := uniform_on(region))
        ):
            places.append((drawn.start(), drawn.end(), spec.family, spec))
        if table := re.search(
            r"values? ((?:§\d+[ ,]*(?:and |or )?)+)with (?:respective )?probabilit\w+ ((?:§\d+[ ,]*(?:and )?)+)",
            self.text,
        ):
            values, chances = (self._items(part) for part in table.groups())
            if 1 < len(values) == len(chances) and DOTS not in values and NOTHING not in values + chances:
                option = {"values": Node("tuple", args=values), "chances": Node("tuple", args=chances)}
                places.append((table.start(), table.end(), FINITE, Spec(FINITE, (option,))))
        counted = _COUNTED.search(self.text)
        if counted and not any(each[2].name == "Binomial" for each in places):
            trials, chance = (
                self.value(counted[1]),
                self.roles(self.text).get("probability")
                or self.roles(self.text).get("success probability")
                or self.roles(self.text).get("probability of success"),
            )
            if trials and chance:
                places = [
                    (
                        counted.start(),
                        counted.end(),
                        BY_NAME["Binomial"],
                        spec_of(BY_NAME["Binomial"], [trials, chance], {}),
                    )
                ]
        places.sort(key=lambda each: each[0])
        found = []
        for count, (start, end, family, spec) in enumerate(places):
            words = self.text[end : places[count + 1][0] if count + 1 < len(places) else end + 250]
            spec = spec or self._spec_in_words(family, self.text[max(start - 30, 0) : start], words)
            found.append(
                (start, family, spec and self.pinned(spec, self.text[max(start - 120, 0) : end] + words))
            )
        return found

    def _items(self, words: str) -> tuple[Node, ...]:
        trees = [self.tree(int(number)) or NOTHING for number in MARK.findall(words)]
        return tuple(each for tree in trees for each in (tree.args if tree.kind == "tuple" else (tree,)))

    def _spec_in_words(self, family: Family, before: str, words: str) -> Spec | None:
        if bracket := re.match(r"\s*§(\d+)|\s*\(([^()]*)\)", words):
            statements, texts = self.sentence.statements, ["("]
            for piece in re.findall(r"§\d+|[a-z]+|\S", bracket[2] or ""):
                whole = statements[int(piece[1:])] if piece[0] == "§" else None
                texts += _all_texts(whole) if whole else ["@" + piece] if len(piece) > 1 else [piece]
            source = _all_texts(statements[int(bracket[1])]) if bracket[1] else [*texts, ")"]
            if spec := read_law(tuple(source), self.scope, before, family):
                return spec
        words = re.split(r"\b(?:then|so|hence|show|let|find)\b|;", words)[0]
        if family.name in ("Uniform", "DiscreteUniform"):
            match = _REGION.search(words)
            ends = match and (
                [self.tree(int(match[1][1:]))] if match[1] else [self.value(match[2]), self.value(match[3])]
            )
            if not ends or None in ends:
                return None
            region = ends[0] if len(ends) == 1 else Node("tuple", "()", tuple(filter(None, ends)))
            return region and uniform_on(region, discrete=family.name != "Uniform" or "integers" in words)
        named = self.roles(before[-18:] * ("mean" in before[-18:]) + words)
        if re.search(r"(?i)standard\s*$", before) and family.name in ("Normal", "Cauchy", "Exponential"):
            return spec_of(
                family,
                [ZERO, ONE] if family.name != "Exponential" else [],
                {"rate": ONE} if family.name == "Exponential" else {},
            )
        listed = _PARAMETERS.search(_ROLE.sub("", words))
        positional = [
            node for word in (listed.groups() if listed else ()) if word and (node := self.value(word))
        ]
        positional = [each for node in positional for each in (node.args if node.kind == "tuple" else [node])]
        if family.name == "Exponential" and "rate" in named:
            named = {"rate": named["rate"]}
        return spec_of(family, positional, named) if positional or named else None

    def model(self, subject: Subject, spec: Spec, doubt: str = "") -> Model:
        text, shape = self.text, subject.shape
        known = self.scope.models.get((subject.name.label, True))
        if shape and (size := self._stated_size(subject)):
            shape = size
        elif shape == (SIZE,) and known and self.scope.sentence - known.sentence < 3:
            shape = known.shape
        if len(shape) == 2 and not self._stated_size(subject) and shape[1] == name("m"):
            doubt = doubt or "the ranges of the two indices are not given"
        without = "without replacement" in text and spec.family.name == "DiscreteUniform" and len(shape) == 1
        if TOPICS["altered law"].search(text) or re.search(r"(?i)\bapprox|asymptot|under §|null", text):
            doubt = doubt or "the law is said to hold only with a change or in one case"
        independent = bool(TOPICS["independence"].search(text)) and not re.search(
            r"not (necessarily )?indep", text
        )
        independent |= bool(known and known.independent and known.part == self.scope.part) or without
        return Model(subject.name, spec, shape, subject.indices, not without, independent, doubt)

    def _stated_size(self, subject: Subject) -> tuple[Node, ...]:
        """From `i = 1, \\dots, n` or from a list such as `Y_1, \\dots, Y_m` in the same sentence."""
        ends: dict[str, Node] = {}
        for at, statement in enumerate(self.sentence.statements[:40]):
            if len(statement.sides) == 2 and statement.texts(0) in [(each,) for each in subject.indices]:
                run = self.tree(at, 1)
                if run and run.kind == "tuple" and run.args[0] == ONE and run.args[-1] != DOTS:
                    ends[statement.texts(0)[0]] = run.args[-1]
            elif "\\dots" in statement.texts(0) and subject.shape == (SIZE,):
                for other in subjects_in(self.tree(at)):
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
        size = re.search(rf"(?:size|sample of|draws?|observe|select|capture[sd]?)\s+{_VALUE}", self.text)
        count = size and self.value(size[1])
        return [Subject(name("X"), (count if count and count.kind in ("name", "num") else SIZE,), ("i",))]

    def usual(self, family: Family, subject: Subject) -> Spec | None:
        """A law that is named without its parameters takes the moments declared before, or its usual letters."""
        old = self.scope.models.get((subject.name.label, bool(subject.shape)))
        moments = old.spec.options[0] if old and old.is_arbitrary else {}
        if family.name == "Normal" and {"mean", "var"} <= set(moments):
            return spec_of(family, [], {"mean": moments["mean"], "variance": moments["var"]})
        letters = [
            squared(name(each)) if each == "\\sigma" else name(each) for each in family.letters.split()
        ]
        return spec_of(family, letters, {}) if letters else None

    def arbitrary_models(self, modelled: set[str]) -> list[tuple[int, Model]]:
        """Variables that are introduced with no law, or with moments alone."""
        found = []
        for at, subjects in self.mentions(0, len(self.text)):
            statement, after = self.sentence.statements[at], self.sentence.after(at)
            if statement.relations and "\\dots" not in statement.texts(-1):
                continue
            words = re.split(r"\b(?:then|so|hence|show|let|find)\b|;", after)[0]
            near = self.sentence.before(at)[-50:] + " § " + words
            introduced = _INTRODUCES.search(self.sentence.before(at)) or re.match(
                r"\s*(?:and §\d+\s*)?(?:be|denotes?|counts?|is the (?:number|time|count|total))\b", after
            )
            random = _RANDOM.search(near)
            for place, subject in enumerate(subjects):
                self.nth = place + bool(re.search(r"§\d+ and\s*$", self.sentence.before(at)))
                named = self.roles(words)
                self.nth = 0
                known = self.scope.models.get((subject.name.label, bool(subject.shape))) or (
                    subject.shape and self.scope.sample_of(subject.name.text)
                )
                if (
                    subject.name.label in modelled
                    or _NAMED_AFTER.match(after)
                    or subject.name.text in self.scope.constants
                ):
                    continue
                defined = self.scope.definition_of(subject.name) or subject.name.text in self.scope.indexed
                known = known or self.scope.sample_of(subject.name.text)
                fresh = introduced or (
                    random and not defined and (not known or (known.doubt and "\\dots" in statement.texts(0)))
                )
                if known and known.is_arbitrary and not fresh:
                    moments = {
                        ROLE_WORDS[word]: node for word, node in named.items() if word in ("mean", "variance")
                    }
                    known.spec = Spec(ANY, (moments | known.spec.options[0],))
                if not fresh or (subject.name.text.islower() and not random):
                    continue
                if (
                    known
                    and not known.doubt
                    and known.part == self.scope.part
                    and not named
                    and not random
                    and subject.shape
                ):
                    continue
                if (
                    known
                    and not known.shape
                    and subject.shape
                    and not named
                    and self.scope.sentence - known.sentence < 4
                ):
                    found.append(
                        (at, self.model(subject, known.spec, known.doubt))
                    )  # a sample of a known variable
                    continue
                moments = {
                    ROLE_WORDS[word]: node
                    for word, node in named.items()
                    if ROLE_WORDS[word] in ("mean", "var", "sd")
                }
                if "sd" in moments:
                    moments["var"] = squared(moments.pop("sd"))
                if len(subjects) > 1 and not re.search(
                    r"common|same|each|iid|identical|means|variances|unbiased", near
                ):
                    moments = {}
                plain = re.sub(
                    r"(?i)\b(?:a|an|the|any|some|common|same|arbitrary|unknown|identically|probability) +(?:distribut|law)",
                    "",
                    words,
                )
                described = (
                    not (random or moments)
                    or re.search(r"(?i)distribut|density|pdf|pmf|\blaw|\bcdf|number of", plain)
                    or (len(subjects) > 1 and named and not moments)
                )
                doubt = f"the law of {subject.name.label} was not read" if described else ""
                found.append((at, self.model(subject, Spec(ANY, (moments,)), doubt)))
                modelled.add(subject.name.label)
        return found

    def name_statistics(self) -> list[tuple[int, Node, str]]:
        """Definitions such as "let M be the largest value". Also notes constants and what is estimated."""
        found, scope = [], self.scope
        for at, statement in enumerate(self.sentence.statements):
            tree, before, after = self.tree(at), self.sentence.between(at), self.sentence.after(at)
            if tree is None:
                continue
            if _CONSTANT.search(" ".join(before.split()[-3:])) or re.match(
                rf"\s*(?:and §\d+\s*)?(?:is|are|be) (?:\w+ ){{0,2}}{_CONSTANT.pattern[4:]}", after
            ):
                scope.constants |= {
                    each.name.label
                    for each in subjects_in(tree)
                    if not scope.models.get((each.name.label, bool(each.shape)))
                }
            if not tree.root or statement.relations or tree.label in scope.parameters():
                continue
            match = _NAMED_AFTER.match(after) or _NAMED_BEFORE.search(before)
            kind = list(_STATISTICS)[int(str(match.lastgroup)[1:])] if match else ""
            root = tree.root
            if (
                kind == "MLE"
                and root.accent
                and not scope.definition_of(root)
                and root.letter in scope.parameters()
            ):
                target = name(root.letter)
                value = Node("estimator", "MLE", (target if root == tree else squared(target),))
            elif (
                kind
                and kind != "MLE"
                and root.accent != "\\bar"
                and not scope.model_of(root)
                and root.sub[:1] != ("(",)
            ):
                if (scope.definition_of(root) and not _INTRODUCES.search(before)) or (
                    kind.endswith("variance") and root == tree and root.text in "Ss"
                ):
                    continue
                if root.letter[0] == "\\" and not root.accent:
                    continue
                of = [name(text.upper()) for text in root.sub if scope.sample_of(text)]
                value = Node("statistic", kind, tuple(of[:1]))
            else:
                continue
            scope.define(tree, Definition([value]))
            found.append((at, tree, kind))
        for match in _TARGET.finditer(self.text):
            target = self.value(f"§{match[1]}")
            if target and not any(
                each.accent or (each.letter.isupper() and each.label not in scope.parameters())
                for each in target.names()
            ):
                scope.targets = [*(each for each in scope.targets[-2:] if each != target), target]
        return found


def _all_texts(statement: Statement) -> list[str]:
    texts = list(statement.texts(0))
    for at, relation in enumerate(statement.relations):
        texts += [relation.text, *statement.texts(at + 1)]
    return texts


def families_in(text: str) -> list[Family]:
    return [
        BY_NAME[str(match.lastgroup)]
        for match in _FAMILY.finditer(text)
        if not _NO_LAW.match(text[match.end() :])
    ]


def speaks_of_sampling(text: str) -> bool:
    return bool(_SAMPLING.search(text))
