"""Laws that a sentence names in words, with their parameters: "exponential with mean θ"."""

import re

from thetahat.reading.formulas.families import (
    ANY,
    BY_NAME,
    FAMILIES,
    ROLE_WORDS,
    Family,
    Spec,
    spec_of,
)
from thetahat.reading.formulas.nodes import ONE, ZERO, Node, name, number, squared
from thetahat.reading.formulas.spelling import SYNONYMS
from thetahat.reading.meaning.scope import Scope
from thetahat.reading.prose.law_syntax import head_of, read_law, uniform_on
from thetahat.reading.prose.sentences import MARK
from thetahat.reading.prose.wording import ROLE, VALUE, Subject, Wording

_FAMILY = re.compile(
    "|".join(rf"\b(?P<{family.name}>{family.words})s?\b" for family in FAMILIES), re.IGNORECASE
)
# These make another law of the family that follows them.
_PREFIX = re.compile(
    r"(?i)\b(?:ex|half|skew|folded|inverse|generali[sz]ed|non-?central|beta|log|logit|bivariate"
    r"|multivariate)[- ]$"
)
_NO_LAW = re.compile(
    r"['’]s|\W*(?:function|equations?|coefficients?|famil|series|theorem|integral|posterior|approx|converg"
    r"|minim|most|bound"
    r"|kernel|identity|expansion|formula|sum\b|mean\b|decay|growth|fast|term|factor|tail|process|weights?"
    r"|limit|table"
    r"|quantile|method|transform|noise is|inequality|better|smaller|in\b|test|interval)",
    re.IGNORECASE,
)
# Outside a `\sim`, these are more often something else.
_NOT_A_LAW = re.compile(r"[^NU]|@[EP]|@exp|@ln|@log|\\Gamma|\\gamma|\\beta")
_PARAMETERS = re.compile(rf"\bparameters?\s+{VALUE}(?:\s*(?:,|and)\s*{VALUE})?")
_REGION = re.compile(
    rf"\b(?:on|over|in|from(?! \S+ (?:and|to) (?:§|\d)))\s+(?:the )?(?:[a-z]+ )?(§\d+)"
    rf"|\b(?:between|from)\s+{VALUE}\s+(?:and|to)\s+{VALUE}"
)
_CODED = re.compile(
    r"\b(?:is|be|equals?|value) 1 (?:if|for|when|with)\b.* 0 (?:if|for|when|with|otherwise)\b"
    r"|\b(?:is|be|are|the) (?:an? |the )?indicators? (?:of|that)\b"
)
_NUMBERED = re.compile(
    r"\b(?:numbered|marked|labell?ed|numbers(?: \w+){0,2})(?: from)?"
    r" 1(?: to |,2,\\dots,|,\\dots,)([A-Za-z]|\d+)\b"
)
_MORE_THAN_A_ROLL = re.compile(
    r"sum|total|twice|two|until|number of|squar|larg|high|max|small|low|min|averag|mean|if\b|times|half|doubl"
)
_URN = {
    "trials": re.compile(rf"{VALUE} (?:times|(?:independent )?(?:trials|tosses|flips))\b"),
    "population": re.compile(
        rf"\b(?:holds|contains|has|(?:population|lot|batch|box|urn|deck|class) of) {VALUE} [a-z]"
    ),
    "successes": re.compile(rf"of (?:which|whom) {VALUE} |{VALUE} of (?:which|whom|them) (?:are|we|have)\b"),
    "draws": re.compile(
        rf"(?i)\b(?:draws?|nets?|select|choose|take|inspect|pick|catch|sample(?: of)?) {VALUE}\b"
    ),
}
_COUNTED = re.compile(
    rf"(?:number of|counts?(?: the)?)(?: \w+){{1,4}} (?:in|among|out of|from)(?: the| these)? {VALUE}"
    rf"|\b[Oo]ut of {VALUE}(?: \w+){{1,2}} ?, §\d+"
)
_NOT_A_PLAIN_COUNT = re.compile(
    r"until|before|first|replacement|longest|minus|in a row|consecutive|number of (?:tails|failures)"
    r"|(?:heads|successes) (?:on|in|among) the (?:even|odd|last|second|other|remaining)|followed by"
)
_CHANCE_IS = re.compile(
    rf"\b(?:chance|probability) of (?:an? )?(?:heads?|success)(?: on each \w+)? (?:is|being|equals) {VALUE}"
)
OWN_CLAUSE = re.compile(r"§(\d+) (?:has|with|having) (?=(?:an? )?(?:mean|variance|standard|rate|scale))")
_OUT_OF = re.compile(rf"\b(?:out of|among) {VALUE}(?: [a-z]+){{0,3}} ?$")


def is_prior(text: str, place: int) -> bool:
    """Whether the law that is named at a place is that of a parameter."""
    after = re.match(r"[\w§-]+(?: ?\([^()]*\)| §\d+)? (?:distribution as (?:the|a|our) )?prior", text[place:])
    return bool(after or re.search(r"(?i)\bprior\b(?:(?! and |[,;]).){0,40}$", text[:place]))


def families_in(text: str) -> list[Family]:
    return [
        BY_NAME[str(match.lastgroup)]
        for match in _FAMILY.finditer(text)
        if not _NO_LAW.match(text[match.end() :]) and not is_prior(text, match.start())
    ]


def laws_in(wording: Wording) -> list[tuple[int, Family, Spec | None]]:
    """The laws named outside a `\\sim`, each with its place in the text."""
    places: list[tuple[int, int, Family, Spec | None]] = []
    for match in _FAMILY.finditer(wording.text):
        family = next(each for each in FAMILIES if each.name == match.lastgroup)
        rest = wording.text[match.end() :]
        if _PREFIX.search(wording.text[max(match.start() - 15, 0) : match.start()]):
            places.append((match.start(), match.end(), ANY, None))
        elif not _NO_LAW.match(rest) or (family.name != "Geometric" and re.match(r"\s*mean §", rest)):
            places.append((match.start(), match.end(), family, None))
    for at, statement in enumerate(wording.sentence.statements):
        head = not statement.relations and statement.sides[0] and head_of(statement.texts(0))[0]
        start, end = wording.sentence.spans[at]
        plain = statement.sides[0] and _NOT_A_LAW.fullmatch(statement.texts(0)[0])
        announced = re.search(r"\b(?:law|distribution|iid|distributed as)\s*$", wording.text[:start])
        if (
            head
            and (announced or not plain)
            and (spec := read_law(statement.texts(0), wording.scope, wording.text))
        ):
            places = [
                each
                for each in places
                if each[2].name not in spec.family.name or not 0 < start - each[1] < 40
            ]
            if not re.search(r"posterior", wording.text[max(start - 40, 0) : end + 20]):
                places.append((start, end, spec.family, spec))
    drawn = re.search(
        r"replacement,? from (?:the \w+ )?§(\d+)|from (?:the \w+ )?§(\d+),? with(?:out)? repl", wording.text
    )
    if (
        drawn
        and not places
        and (region := wording.tree(int(drawn[1] or drawn[2])))
        and (spec := uniform_on(region))
    ):
        places.append((drawn.start(), drawn.end(), spec.family, spec))
    if not places and (implied := _zero_or_one(wording) or _numbered_units(wording) or _die(wording)):
        places.append((implied[0], implied[0], implied[1].family, implied[1]))
    if all(each[2].name == "Bernoulli" for each in places) and (total := _count_of_successes(wording)):
        places = [(total[0], total[0], total[1].family, total[1])]
    places.sort(key=lambda each: each[0])
    found = []
    for count, (start, end, family, spec) in enumerate(places):
        words = wording.text[end : places[count + 1][0] if count + 1 < len(places) else end + 250]
        spec = spec or _spec_in_words(wording, family, wording.text[max(start - 30, 0) : start], words)
        found.append(
            (start, family, spec and wording.pinned(spec, wording.text[max(start - 120, 0) : end] + words))
        )
    return found


def _zero_or_one(wording: Wording) -> tuple[int, Spec] | None:
    """As in "X is 1 for heads, which has probability p, and 0 for tails"."""
    coded = _CODED.search(wording.spelled())
    chance = coded and _chance(wording)
    if not chance or not (mentions := wording.mentions(0, len(wording.text))) or not chance.root:
        return None
    return wording.sentence.spans[mentions[-1][0]][1], Spec(BY_NAME["Bernoulli"], ({"p": chance},))


def _die(wording: Wording) -> tuple[int, Spec] | None:
    rolled = re.search(r"\bfair (?:six-sided )?die\b", wording.text)
    shown = re.search(
        r"\b(?:result|score|outcome|face|number (?:shown|rolled|that comes up))s?\b", wording.text
    )
    mentions = wording.mentions(0, len(wording.text))
    if not (rolled and shown and len(mentions) == 1) or _MORE_THAN_A_ROLL.search(wording.text):
        return None
    return wording.sentence.spans[mentions[0][0]][1], Spec(
        BY_NAME["DiscreteUniform"], ({"a": ONE, "b": number(6)},)
    )


def _numbered_units(wording: Wording) -> tuple[int, Spec] | None:
    """Units that are numbered from 1 in one sentence may be drawn in the next."""
    scope = wording.scope
    if numbered := _NUMBERED.search(wording.spelled()):
        scope.numbered = (number if numbered[1].isdigit() else name)(numbered[1]), scope.sentence
    drawn = re.search(r"without replacement|subsets?\b.*equally likely", wording.text)
    if not (drawn and scope.numbered and scope.sentence - scope.numbered[1] < 3):
        return None
    return drawn.start(), Spec(BY_NAME["DiscreteUniform"], ({"a": ONE, "b": scope.numbered[0]},))


def _count_of_successes(wording: Wording) -> tuple[int, Spec] | None:
    """The number of trials and the chance may come from the sentences just before."""
    scope = wording.scope
    given = {role: value for role, (value, said) in scope.urn.items() if scope.sentence - said < 3}
    counted = _COUNTED.search(wording.text)
    if counted and re.search(r"independen|trials|tosses|flips", wording.text):
        place, trials = (
            counted.start() if counted[1] else counted.end(),
            wording.value(counted[1] or counted[2]),
        )
    elif counted := re.search(
        r"(?:§\d+ (?:denotes?|is|be|counts)|[Ll]et §\d+ count) the number of (?:heads|successes)\b",
        wording.text,
    ):
        place, trials = counted.end(), given.get("trials")
    else:
        return None
    chance = given.get("chance")
    if not trials or not chance or _NOT_A_PLAIN_COUNT.search(wording.text):
        return None
    return place, Spec(BY_NAME["Binomial"], ({"trials": trials, "p": chance},))


def _chance(wording: Wording) -> Node | None:
    if said := _CHANCE_IS.search(wording.text):
        return wording.value(said[1])
    roles = wording.roles(wording.text)
    return next((node for word, node in roles.items() if ROLE_WORDS[word] == "p"), None)


def _spec_in_words(wording: Wording, family: Family, before: str, words: str) -> Spec | None:
    if family is ANY:
        return None
    if family.name == "Hypergeometric" and (urn := _urn_law(wording.scope)):
        return urn
    if bracket := re.match(r"\s*§(\d+)|\s*\(([^()]*)\)", words):
        statements, texts = wording.sentence.statements, ["("]
        for piece in re.findall(r"§\d+|[a-z]+|\S", (bracket[2] or "").replace("²", "^2")):
            whole = statements[int(piece[1:])] if piece[0] == "§" else None
            texts += (
                whole.all_texts()
                if whole
                else ["@" + piece]
                if len(piece) > 1
                else [SYNONYMS.get(piece, piece)]
            )
        source = statements[int(bracket[1])].all_texts() if bracket[1] else [*texts, ")"]
        if spec := read_law(tuple(source), wording.scope, before, family):
            return spec
    words = re.split(r"\b(?:then|so|hence|show|let|find)\b|;", words)[0]
    if (
        family.name == "Uniform"
        and words.startswith(" prior")
        and not _REGION.search(words.replace("prior on", ""))
    ):
        chances = any("p" in model.spec.options[0] for model in wording.scope.models.values())
        return spec_of(family, [ZERO, ONE], {}) if chances or "Bin" in wording.spelled() else None
    if family.name == "Uniform" and (re.search(r"(?i)standard\s*$", before) or "unit interval" in words):
        return spec_of(family, [ZERO, ONE], {})
    if family.name in ("Uniform", "DiscreteUniform"):
        match = _REGION.search(words)
        ends = match and (
            [wording.tree(int(match[1][1:]))]
            if match[1]
            else [wording.value(match[2]), wording.value(match[3])]
        )
        if not ends or None in ends:
            return None
        region = ends[0] if len(ends) == 1 else Node("tuple", "()", tuple(filter(None, ends)))
        return region and uniform_on(
            region, discrete=family.name != "Uniform" or bool(re.search("integers|whole numbers", words))
        )
    named = wording.roles(before[-18:] * ("mean" in before[-18:]) + words)
    if re.search(r"(?i)standard\s*$", before) and family.name in ("Normal", "Cauchy", "Exponential"):
        return spec_of(
            family,
            [ZERO, ONE] if family.name != "Exponential" else [],
            {"rate": ONE} if family.name == "Exponential" else {},
        )
    listed = _PARAMETERS.search(ROLE.sub("", words))
    positional = [
        node for word in (listed.groups() if listed else ()) if word and (node := wording.value(word))
    ]
    positional = [each for node in positional for each in (node.args if node.kind == "tuple" else [node])]
    if family.name == "Binomial" and not positional and [ROLE_WORDS[word] for word in named] == ["p"]:
        among = _OUT_OF.search(before)
        positional = [trials] if among and (trials := wording.value(among[1])) else []
    if family.name == "Exponential" and "rate" in named:
        named = {"rate": named["rate"]}
    return spec_of(family, positional, named) if positional or named else None


def own_law(wording: Wording, family: Family, subject: Subject, place: int) -> Spec | None:
    """In "A and B are normal with mean m; A has variance u and B has variance v", the law of one of them."""
    shared, *clauses = OWN_CLAUSE.split(wording.text[place:])
    named, names = wording.roles(shared), [each.name for each in wording.subjects_before(place)]
    for at, words in zip(clauses[::2], clauses[1::2], strict=True):
        if wording.tree(int(at)) == subject.name:
            others = [mark for mark in MARK.finditer(words) if wording.tree(int(mark[1])) in names]
            named |= wording.roles(words[: others[0].start()] if others else words)
    return spec_of(family, [], named) if named and family is not ANY else None


def note_urn(wording: Wording) -> None:
    """The sizes in "of 20 beans, 8 are marked; draw 5", which may take several sentences."""
    for role, pattern in _URN.items():
        match = pattern.search(wording.text)
        value = match and wording.value(next(filter(None, match.groups())))
        several = role == "trials" and re.search(r"\b(?:coins|dice)\b", wording.text)
        if value and value.kind in ("name", "num") and not several:
            wording.scope.urn[role] = value, wording.scope.sentence
    if chance := _chance(wording):
        wording.scope.urn["chance"] = chance, wording.scope.sentence


def _urn_law(scope: Scope) -> Spec | None:
    recent = {role: value for role, (value, said) in scope.urn.items() if scope.sentence - said < 4}
    sizes: dict[str, Node] = {
        role: recent[role] for role in ("population", "successes", "draws") if role in recent
    }
    return Spec(BY_NAME["Hypergeometric"], (sizes,)) if len(set(sizes.values())) == 3 else None


def usual_law(wording: Wording, family: Family, subject: Subject, place: int) -> Spec | None:
    """A law that is named without its parameters takes the moments declared before, or its usual letters."""
    old = wording.scope.models.get((subject.name.label, bool(subject.shape)))
    moments = old.spec.options[0] if old and old.is_arbitrary else {}
    if family.name == "Normal" and {"mean", "var"} <= set(moments):
        return spec_of(family, [], {"mean": moments["mean"], "variance": moments["var"]})
    spread = wording.roles(wording.text[place:]).get("variance")
    if family.name == "Normal" and spread:
        return Spec(ANY, (moments | {"var": spread},))  # the mean is left open
    letters = [squared(name(each)) if each == "\\sigma" else name(each) for each in family.letters.split()]
    spec = spec_of(family, letters, {}) if letters else None
    return spec and wording.pinned(spec, wording.text)
