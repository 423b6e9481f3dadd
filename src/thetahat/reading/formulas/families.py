"""The names of laws, and the conventions for their parameters on which textbooks disagree."""

import re
from dataclasses import dataclass

from thetahat.reading.formulas.nodes import Node


@dataclass(frozen=True)
class Family:
    """`forms` lists the roles of the arguments under each convention. A role `=word` takes no argument."""

    name: str
    spellings: str  # in a formula
    words: str  # in prose
    forms: tuple[str, ...]
    support: tuple[str, str]  # a role, a number or "" for no end
    discrete: bool = False
    # False where conventions are in use beyond those listed.
    settled: bool = True
    # What the letters nearly always are, when prose gives none.
    letters: str = ""


_POSITIVE, _ANY = ("0", ""), ("", "")
FAMILIES = (
    Family("LogNormal", "lognormal|logn|ln|lnn|lognorm", "log-? ?normal", ("mu var", "mu sd"), _POSITIVE),
    Family(
        "Normal",
        "n|normal|norm|gaussian",
        r"normal(?:ly|s)?|gaussian|(?-i:N)(?=\()",
        ("mean var", "mean sd"),
        _ANY,
        letters="\\mu \\sigma",
    ),
    Family(
        "Bernoulli",
        "bernoulli|bern|ber|be",
        r"bernoulli|bern?(?= ?[(§])",
        ("p",),
        ("0", "1"),
        True,
        letters="p",
    ),
    Family(
        "NegativeBinomial",
        "negativebinomial|negbin|negbinom|nb|nbin|nbinom",
        "negative[- ]binomial",
        ("r p =failures", "r p =trials"),
        _POSITIVE,
        True,
        settled=False,
        letters="r p",
    ),
    Family(
        "Binomial",
        "binomial|binom|bin|bi|b",
        r"binomial(?:ly)?|bin(?:om)?(?= ?\()",
        ("trials p",),
        ("0", "trials"),
        True,
    ),
    Family(
        "Poisson",
        "poisson|poiss|pois|poi|po|p",
        r"poisson|pois?(?= ?[(§])",
        ("mean",),
        _POSITIVE,
        True,
        letters="\\lambda",
    ),
    Family(
        "Hypergeometric",
        "hypergeometric|hypergeom|hyp|hg",
        "hypergeometric",
        ("population successes draws",),
        ("0", "draws"),
        True,
        settled=False,
        letters="N K n",
    ),
    Family(
        "Geometric", "geometric|geom|geo", "geometric(?:ally)?", ("p =trials", "p =failures"), ("1", ""), True
    ),
    Family("DiscreteUniform", "discreteuniform|du|dunif", "discrete uniform", ("a b",), ("a", "b"), True),
    Family(
        "Uniform",
        "uniform|unif|uni|u",
        r"uniform(?:ly)?|flat(?= prior)|unif(?= ?[(§\[])",
        ("a b",),
        ("a", "b"),
    ),
    Family(
        "Exponential",
        "exponential|expon|expo|exp|e",
        r"exponential(?:ly|s)?|(?-i:Exp)(?= ?[(§]| with)",
        ("rate", "mean"),
        _POSITIVE,
    ),
    Family(
        "InverseGamma",
        "inversegamma|invgamma|invgam",
        "inverse[- ]gamma",
        ("shape scale",),
        _POSITIVE,
        settled=False,
    ),
    Family("Gamma", "gamma|gam|ga", "gamma", ("shape rate", "shape scale"), _POSITIVE),
    Family("Beta", "beta|bet", "beta", ("a b",), ("0", "1")),
    Family("ChiSquared", "chi2|chisq|chisquared?", "(?:chi|χ)[- ]?squared?", ("df",), _POSITIVE),
    Family("StudentT", "t|student|studentt", "student(?:'s)?[- ]t|t(?=[- ]distribut)", ("df",), _ANY),
    Family("FisherF", "f", "f(?=[- ]distribut)", ("df1 df2",), _POSITIVE),
    Family("Laplace", "laplace|lap", "laplace|double[- ]exponential", ("location scale",), _ANY),
    Family("Cauchy", "cauchy", "cauchy(?![-– ]+schwar)", ("location scale",), _ANY),
    Family("Rayleigh", "rayleigh", "rayleigh", ("scale",), _POSITIVE, settled=False),
    Family("Pareto", "pareto", "pareto", ("shape minimum", "minimum shape"), ("minimum", ""), settled=False),
    Family("Weibull", "weibull", "weibull", ("shape scale", "scale shape"), _POSITIVE, settled=False),
)
BY_NAME = {family.name: family for family in FAMILIES}
# Laws given by a formula, and the law of which only moments are known.
DENSITY = Family("Density", "", "", (), ("low", "high"))
MASS = Family("Mass", "", "", (), ("low", "high"), True)
FINITE = Family("Finite", "", "", (), _ANY, True)
ANY = Family("AnyLaw", "", "", (), _ANY)
INTEGER_ROLES = {"trials", "population", "successes", "draws"}

# The words for a parameter, and the roles that each may fill.
ROLE_WORDS = {
    "mean": "mean",
    "expectation": "mean",
    "expected value": "mean",
    "variance": "var",
    "standard deviation": "sd",
    "sd": "sd",
    "rate": "rate mean",
    "intensity": "rate mean",
    "scale": "scale mean minimum",
    "shape": "shape",
    "index": "shape",
    "location": "location",
    "median": "location",
    "minimum": "minimum",
    "threshold": "minimum",
    "success probability": "p",
    "probability of success": "p",
    "probability": "p",
    "size": "trials",
    "trials": "trials",
    "degrees of freedom": "df",
    "df": "df",
    "prob": "p",
}


@dataclass(frozen=True)
class Spec:
    """A law as written: its arguments by role, under each convention that it may follow."""

    family: Family
    options: tuple[dict[str, Node], ...]
    # Whether custom or the letters favour the first option.
    favoured: bool = False
    doubt: str = ""

    def names(self) -> list[Node]:
        option = self.options[0]
        fixed = (
            (option["variable"].label, "e", "\\pi", "\\Gamma", "B")
            if "variable" in option
            else ("e", "\\Gamma")
        )
        return [each for node in option.values() for each in node.names() if each.label not in fixed]


def family_named(word: str) -> Family | None:
    word = re.sub(r"[^a-z0-9]", "", word.lower())
    return next((family for family in FAMILIES if re.fullmatch(family.spellings, word)), None)


def spec_of(family: Family, positional: list[Node], named: dict[str, Node]) -> Spec | None:
    """`named` is keyed by the words of `ROLE_WORDS`. None if the arguments fit no convention."""
    options = []
    for form in family.forms:
        roles = [role for role in form.split() if role[0] != "="]
        option = {role: Node("nothing") for role in form.split() if role[0] == "="}
        for word, value in named.items():
            role = _role_of(word, family)
            if role in roles:
                option[role] = value
            elif role:
                break
        else:
            left = [role for role in roles if role not in option]
            if len(left) == len(positional):
                options.append(option | dict(zip(left, positional, strict=True)))
            elif len(positional) == len(roles) and all(
                option.get(r, v) == v for r, v in zip(roles, positional, strict=True)
            ):
                options.append(option | dict(zip(roles, positional, strict=True)))
    if not options:
        return None
    if family.name in ("Normal", "LogNormal") and len(options) == 2:
        return _normal(family, options)
    favoured = family.name == "Exponential" and positional[0].label == "\\lambda" if positional else False
    unsettled = not family.settled and (bool(positional) or len(options) > 1)
    doubt = f"books differ on the parameters of the {family.name} law" if unsettled else ""
    return Spec(family, tuple(options), favoured, doubt)


def _role_of(word: str, family: Family) -> str:
    """The role that a word fills in this family, or "" if it only describes the law."""
    roles = {role for form in family.forms for role in form.split()}
    fitting = ROLE_WORDS[word].split() + ["p"] * (word == "mean" and family.name == "Bernoulli")
    return next((role for role in fitting if role in roles), "")


def _normal(family: Family, options: list[dict[str, Node]]) -> Spec:
    spread = options[0]["var"]
    if spread.text == "1" or any(node.kind == "pow" and node.args[1].kind != "div" for node in spread.walk()):
        return Spec(family, (options[0],))
    if any(each.letter == "\\sigma" for each in spread.names()) or spread.has("pow"):
        return Spec(family, (options[1], options[0]), favoured=True)
    return Spec(family, tuple(options), favoured=True)
