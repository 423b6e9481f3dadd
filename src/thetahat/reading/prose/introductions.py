"""Names that the prose introduces with no formula: arbitrary variables, statistics and constants."""

import re

from thetahat.reading.formulas.families import (
    ANY,
    ROLE_WORDS,
    Spec,
)
from thetahat.reading.formulas.nodes import Node, name, number, squared
from thetahat.reading.meaning.scope import SIZE, Definition, Fact, Model
from thetahat.reading.prose.cues import WORDS_OF_ANY_LAW
from thetahat.reading.prose.wording import VALUE, Subject, Wording, subjects_in

_RANDOM = re.compile(
    r"(?i)\b(?:random (?:variables?|samples?)|rvs?|iid|independent|uncorrelated|sample "
    r"(?:of size \S+ +)?from)\b"
)
_INTRODUCES = re.compile(
    r"(?i)\b(?:let|suppose|assume|consider|denote by|given"
    r"|(?:any|all|two|arbitrary)(?: \w+)? "
    r"(?:random variables?|rvs?))(?: that)?(?: §\d+ (?:and|,))?\s*$"
)
_STATISTICS = {
    "unbiased variance": r"unbiased sample variance",
    "mean": r"sample (?:mean|average)|average|mean of (?:the (?:sample|data|observations)|these)"
    r"|their mean|empirical mean",
    "proportion": r"(?:sample|observed) (?:proportion|fraction)|proportion of successes",
    "variance": r"sample variance",
    "sd": r"sample standard deviation",
    "median": r"sample median|their median",
    "range": r"sample range|their range",
    "max": r"sample maximum|maximum(?! likelihood| of §)|largest(?: \w+)?",
    "min": r"sample minimum|minimum(?! variance| of §)|smallest(?: \w+)?",
    "sum": r"their (?:sum|total)|sample (?:sum|total)|(?:sum|total) of the (?:sample|observations|data)",
    "MLE": r"mle|maximum[- ]likelihood estimat\w+",
}
_STATISTIC = "|".join(f"(?P<s{at}>{words})" for at, words in enumerate(_STATISTICS.values()))
_OF_SOMETHING_ELSE = (
    r"(?: \w+)? (?:squared?|absolute|log\w*|deviations?|errors?|gaps?|distances?|differences?|ratios?)\b"
)
_NAMED_AFTER = re.compile(
    rf"\s*(?:,|is|be|denotes?|for|the)\s*(?:the |their |its )??(?:usual |corresponding )?"
    rf"(?:{_STATISTIC})\b(?! (?:of|over) (?!the (?:sample|data|obs)|§))(?!{_OF_SOMETHING_ELSE})",
    re.I,
)
_TOTAL = re.compile(r"\s*(?:is|be|denotes?|for) the (?:total|sum)\b")
_NAMED_BEFORE = re.compile(rf"\b(?:{_STATISTIC})(?:,| by)?\s*$", re.IGNORECASE)
_CONSTANT = re.compile(
    r"(?i)\b(?:constants?|fixed|known|non-?random|deterministic|covariates?|weights|real numbers|scalars?"
    r"|design points|unknown parameters?)\b"
)
_TARGET = re.compile(
    r"(?i)\b(?:estimat(?:ors?|es?) (?:of|for)|estimat(?:e|es|ing)|unbiased for)(?: the)?"
    r"(?: \w+){0,2}?\s+§(\d+)"
)


def arbitrary_models(wording: Wording, modelled: set[str]) -> list[tuple[int, Model]]:
    """Variables that are introduced with no law, or with moments alone."""
    found: list[tuple[int, Model]] = []
    scope = wording.scope
    for at, subjects in wording.mentions(0, len(wording.text)):
        statement, after = wording.sentence.statements[at], wording.sentence.after(at)
        if (
            statement.relations
            and "\\dots" not in statement.texts(-1)
            and subjects_in(wording.tree(at)) == subjects
        ):
            continue
        if re.match(
            r"\s*(?:has|have|is|are|takes?) (?!(?:\w+ ){0,2}(?:indep|uncorr|random|iid|finite|an? estim|§))",
            after,
        ):
            scope.topics.add("special law")
            for model in filter(None, (scope.model_of(each.name) for each in subjects)):
                model.qualified |= _says_more(after)
        words = re.split(r"\b(?:then|so|hence|show|let|find)\b|;", after)[0]
        words = _own_clause(words)
        near = wording.sentence.before(at)[-50:] + " § " + words
        introduced = _INTRODUCES.search(wording.sentence.before(at)) or re.match(
            r"\s*(?:and §\d+\s*)?(?:be|denotes?|counts?|is the (?:number|time|count|total))\b", after
        )
        random = _RANDOM.search(near)
        for place, subject in enumerate(subjects):
            wording.nth = place + bool(re.search(r"§\d+ and\s*$", wording.sentence.before(at)))
            named = wording.roles(words)
            wording.nth = 0
            known = scope.models.get((subject.name.label, bool(subject.shape))) or (
                subject.shape and scope.sample_of(subject.name.text)
            )
            pending = [model for _, model in found if model.name == subject.name]
            if pending and re.match(r"\s*(?:has|have)\b", after):
                pending[0].spec = Spec(ANY, (pending[0].spec.options[0] | _moments(named),))
            if (
                subject.name.label in modelled
                or _NAMED_AFTER.match(after)
                or subject.name.text in scope.constants
            ):
                continue
            defined = scope.definition_of(subject.name) or subject.name.text in scope.indexed
            known = known or scope.sample_of(subject.name.text)
            letters = {each.label for node in named.values() for each in node.names()}
            anew = known and (known.doubt or letters - scope.parameters()) and "\\dots" in statement.texts(0)
            fresh = bool(introduced or (random and not defined and (not known or anew)))
            if known and subject.shape and not known.shape and "sample" in near and known.part == scope.part:
                fresh = True
            if known and known.is_arbitrary and not fresh:
                known.spec = Spec(ANY, (_moments(named) | known.spec.options[0],))
            if not fresh or (subject.name.text.islower() and not (random or subject.name.accent)):
                continue
            if (
                known
                and not known.doubt
                and known.part == scope.part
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
                and (
                    scope.sentence - known.sentence < 4
                    or (known.part == scope.part and re.search("copies|sample", near))
                )
            ):
                found.append(
                    (at, wording.model(subject, known.spec, known.doubt))
                )  # a sample of a known variable
                continue
            moments = _moments(named)
            fourth = re.search(rf"fourth central moment {VALUE}", words)
            if fourth and "var" in moments and (value := wording.value(fourth[1])):
                moments["m4"] = value
            if len(subjects) > 1 and not re.search(
                r"common|same|each|both|all|iid|identical|means|variances|unbiased", near
            ):
                moments = {}
            plain = re.sub(
                r"(?i)\b(?:a|an|the|any|some|common|same|arbitrary|unknown|identically|probability) +"
                r"(?:distribut|law)",
                "",
                words,
            )
            described = (
                not (random or moments)
                or re.search(
                    r"(?i)distribut|density|pdf|pmf|\blaw|\bcdf|number of|\b(?:that|which|whose|tak\w+"
                    r"|either|bounded|same law)\b",
                    plain,
                )
                or (len(subjects) > 1 and named and not moments)
            )
            doubt = f"the law of {subject.name.label} was not read" if described else ""
            model = wording.model(subject, Spec(ANY, (moments,)), doubt)
            model.qualified = _says_more(f"{wording.sentence.between(at)} {words}")
            found.append((at, model))
            modelled.add(subject.name.label)
    return found


def _says_more(words: str) -> bool:
    """Any word that is not known to be neutral may restrict the law."""
    return not WORDS_OF_ANY_LAW.issuperset(re.findall(r"[a-z]+", words.lower()))


def moments_of_the_last_pair(wording: Wording) -> list[tuple[int, Model]]:
    """As in "Both have variance v", after a sentence that names two variables."""
    scope = wording.scope
    known = [scope.model_of(each) for each in scope.mentioned]
    if len(known) != 2 or not re.match(r"\W*(?:Both|They|Each)(?: \w+)? (?:have|has)\b", wording.text):
        return []
    moments = _moments(wording.roles(wording.text))
    if (
        not moments
        or any(map(scope.definition_of, scope.mentioned))
        or any(each and not each.is_arbitrary for each in known)
    ):
        return []
    earlier = [each.spec.options[0] if each else {} for each in known]
    return [
        (0, wording.model(Subject(letter), Spec(ANY, (before | moments,))))
        for letter, before in zip(scope.mentioned, earlier, strict=True)
    ]


def _own_clause(words: str) -> str:
    """The words after a subject, up to the next subject that has a verb of its own."""
    verb = r"\b(?:is|are|be|has|have|denotes?|follows?)\b"
    first = re.search(verb, words)
    other = first and re.compile(rf"(?:\b(?:and|while|whereas|but)|,)(?: \w+){{0,3}} §\d+ {verb}").search(
        words, first.end()
    )
    return words[: other.start()] if other else words


def _moments(named: dict[str, Node]) -> dict[str, Node]:
    roles = {ROLE_WORDS[word]: node for word, node in named.items()}
    spread = {"var": squared(roles["sd"])} if "sd" in roles else {}
    return {role: roles[role] for role in ("mean", "var") if role in roles} | spread


def name_statistics(wording: Wording) -> list[tuple[int, Node, str]]:
    """Definitions such as "let M be the largest value". Also notes constants and what is estimated."""
    found, scope = [], wording.scope
    for at, statement in enumerate(wording.sentence.statements):
        tree, before, after = wording.tree(at), wording.sentence.between(at), wording.sentence.after(at)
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
        if (
            re.search(r"order statistics\W*$", before)
            and tree.sub == ("1",)
            and not scope.sample_of(tree.text)
        ):
            drawn = [
                each.name for _, some in wording.mentions(0, wording.sentence.spans[at][0]) for each in some
            ]
            for letter in (drawn or [model.name for model in scope.models.values()])[-1:]:
                scope.define(name(tree.text, "i"), Definition([name(letter.text, "(", "i", ")")]))
        if not tree.root or statement.relations or tree.label in scope.parameters():
            continue
        match = _NAMED_AFTER.match(after) or _NAMED_BEFORE.search(before)
        kind = list(_STATISTICS)[int(str(match.lastgroup)[1:])] if match else ""
        root = tree.root
        if (
            root.accent == "\\bar"
            and not kind
            and re.match(r" (?:be|denotes?) the (?:weighted|trimmed|mean of the (?:first|last))", after)
        ):
            scope.define(root, Definition([]))
        total = _TOTAL.match(after) or re.search(r"(?i)\b(?:total|sum) is $", before)
        if not kind and total and not (scope.model_of(root) or scope.definition_of(root)):
            # It may be the total of something else, so it only serves where a link needs it.
            text = f"{statement.latex(0, 0)} is the sample's total"
            scope.note(
                tree, Fact([Node("statistic", "sum")], text, statement.place(-1).line, scope.paragraph)
            )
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
            divisor = re.search(r"(?:divisor|denominator|divid\w+ by) (n-1|n)\b", wording.spelled())
            if kind == "variance" and divisor:
                kind = "plug-in variance" if divisor[1] == "n" else "unbiased variance"
            value = Node("statistic", kind, tuple(of[:1]))
        else:
            continue
        scope.define(tree, Definition([value]))
        capital = tree._replace(text=tree.text.upper())
        earlier = scope.definitions.get(capital)
        if earlier and earlier.epoch != scope.epoch and kind in ("max", "min"):
            scope.define(capital, Definition([value]))  # the same statistic, before it is observed
        found.append((at, tree, kind))
    size = re.search(r"\b(?:sample of(?: size)?|sample size (?:is|of)) (\d+)\b", wording.text)
    if size and wording.sentence.statements:
        line = wording.sentence.statements[0].place(-1).line
        scope.note(SIZE, Fact([number(size[1])], f"n = {size[1]}", line, scope.paragraph))
    for match in _TARGET.finditer(wording.text):
        aim = wording.value(f"§{match[1]}")
        if aim and not any(
            each.accent or (each.letter.isupper() and each.label not in scope.parameters())
            for each in aim.names()
        ):
            scope.targets = [*(each for each in scope.targets[-2:] if each != aim), aim]
    return found
