"""Reads what follows a `\\sim`: `N(\\mu, \\sigma^2)`, `\\chi^2_{n-1}`, `U\\{1, \\dots, N\\}`."""

import re

from thetahat.reading.formulas.cursor import Texts, split
from thetahat.reading.formulas.families import ANY, BY_NAME, ROLE_WORDS, Family, Spec, family_named, spec_of
from thetahat.reading.formulas.grammar import Parser
from thetahat.reading.formulas.nodes import DOTS, ONE, Choices, Node
from thetahat.reading.formulas.terms import BRACKETS
from thetahat.reading.meaning.arithmetic import is_run
from thetahat.reading.meaning.scope import Scope
from thetahat.reading.source.tokens import Unreadable

_LETTER_WORDS = {"\\mu": "mean", "\\sigma^2": "variance", "\\sigma": "sd"}
_DISCRETE = re.compile(r"(?i)\b(?:discrete|die|dice|integers?)\b")


def head_of(texts: Texts) -> tuple[Family | None, Texts]:
    """The family that a formula starts with, and the rest of it."""
    end = next((at for at, text in enumerate(texts) if text in (*BRACKETS, "_")), len(texts))
    word, rest = "".join(texts[:end]).replace("\\chi^", "chi"), texts[end:]
    if word == "\\chi" and rest[:1] == ("_",):
        square = next((at for at, text in enumerate(rest) if text == "^"), len(rest))
        word, rest = "chi2", rest[:square]
    if word in ("f", "p"):
        return None, rest  # a density
    return family_named(re.sub(r"^@(ln|log)", "log", word).replace("@logN", "logn")), rest


def read_law(texts: Texts, scope: Scope, words: str = "", family: Family | None = None) -> Spec | None:
    """`words` is the prose around it, which may name a parameter's role or say "discrete"."""
    family, rest = (family, texts) if family else head_of(texts)
    parser = Parser(rest, Choices(), scope.role)
    try:
        marks, inside = (
            ("", parser.argument())
            if parser.take("_")
            else parser.bracketed()
            if parser.peek() in BRACKETS
            else ("", ())
        )
        if parser.peek() or not inside:
            return None
        positional, named = _arguments(parser, inside)
    except (Unreadable, RecursionError):
        return None
    if family is None:
        moments = texts[0] in ("(", "[") or "".join(texts[:3]).lower().lstrip('@"').startswith(("iid", "wn"))
        return (
            Spec(ANY, (dict(zip(("mean", "var"), positional, strict=True)),))
            if moments and len(positional) == 2
            else None
        )
    if family.name in ("Uniform", "DiscreteUniform"):
        whole = (
            positional[0]
            if len(positional) == 1
            else Node("tuple", "\\{\\}" if DOTS in positional else marks, tuple(positional))
        )
        return uniform_on(whole, discrete=family.name != "Uniform" or bool(_DISCRETE.search(words)))
    if family.name == "Binomial" and len(positional) == 1 and texts[0] == "B":
        family = BY_NAME["Bernoulli"]
    spec = spec_of(family, positional, named)
    if spec and len(positional) == 2 and len(spec.options) == 1 and "var" in spec.options[0]:
        scope.writes_variances |= positional[1] != ONE
    return spec


def _arguments(parser: Parser, inside: Texts) -> tuple[list[Node], dict[str, Node]]:
    positional, named = [], {}
    for part in split(inside, {",", ";"})[0]:
        sides = split(part, {"="})[0]
        word = (
            "".join(sides[0]).lstrip('@"').strip(" =")
            if len(sides) == 2 or (part[:1] and part[0][0] == '"')
            else ""
        )
        if part[:1] and part[0][0] == '"' and len(sides) == 1:
            word, sides = part[0][1:].strip(" ="), [(), part[1:]]
        word = _LETTER_WORDS.get(word, {"var": "variance"}.get(word, word))
        if word in ROLE_WORDS:
            named[word] = parser.whole(sides[-1])
        else:
            positional.append(parser.whole(sides[-1]))
    return positional, named


def uniform_on(region: Node, *, discrete: bool = False) -> Spec | None:
    if region.kind != "tuple":
        return spec_of(BY_NAME["DiscreteUniform"], [ONE, region], {}) if discrete else None
    if is_run(region) and region.args[-1] != DOTS:
        return spec_of(BY_NAME["DiscreteUniform"], [region.args[0], region.args[-1]], {})
    digits = [each.text for each in region.args]
    if (
        len(digits) > 2
        and digits[0].isdigit()
        and digits == [str(int(digits[0]) + k) for k in range(len(digits))]
    ):
        return spec_of(BY_NAME["DiscreteUniform"], [region.args[0], region.args[-1]], {})
    if len(region.args) != 2 or region.text == "\\{\\}":
        return None
    return spec_of(BY_NAME["DiscreteUniform" if discrete else "Uniform"], list(region.args), {})
