"""The many ways to type one symbol."""

import re
import unicodedata


def _table(rows: dict[str, str]) -> dict[str, str]:
    return {other: standard for standard, others in rows.items() for other in others.split()}


_LOWER_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi "
    "chi psi omega"
)
_GREEK = [*_LOWER_GREEK.split(), *"Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split()]  # noqa: SIM905
LETTERS = {f"\\{name}" for name in _GREEK} | {"\\ell", "\\varphi", "\\vartheta", "\\varrho"}


def _character(name: str) -> str:
    case = "CAPITAL" if name[0].isupper() else "SMALL"
    return unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}")


SYNONYMS = {_character(name): f"\\{name}" for name in _GREEK} | _table(
    {
        "\\epsilon": "\\varepsilon ϵ",
        "\\mu": "µ",
        "\\phi": "ϕ",
        "\\vartheta": "ϑ",
        "\\ell": "ℓ",
        "-": "− – ‐ ‑ —",
        "'": "′ ’ \\prime",
        "\\cdot": "\\times × · ⋅ ∙ \\cdotp \\centerdot",
        "*": "\\ast \\star ∗",
        "/": "÷ \\div ∕ ⁄",
        "\\le": "\\leq \\leqslant \\leqq ≤ ⩽",
        "\\ge": "\\geq \\geqslant \\geqq ≥ ⩾",
        "<": "\\lt",
        ">": "\\gt",
        "\\ne": "\\neq ≠",
        "\\approx": "≈ \\simeq \\doteq \\cong \\approxeq ≃ \\thickapprox",
        "\\sim": "∼ \\thicksim",
        ":=": "\\coloneqq \\coloneq \\triangleq \\defeq ≔ ≜",
        "=:": "\\eqqcolon",
        "\\equiv": "≡",
        "\\propto": "∝",
        "\\in": "∈",
        "\\to": "\\rightarrow \\longrightarrow → ⟶",
        "\\dto": "\\rightsquigarrow \\leadsto",
        "\\implies": "\\Rightarrow \\Longrightarrow ⇒ ⟹ \\therefore ∴",
        "\\iff": "\\Leftrightarrow \\Longleftrightarrow ⇔ ⟺",
        "\\infty": "∞",
        "\\sum": "∑",
        "\\prod": "∏",
        "\\int": "∫",
        "\\partial": "∂",
        "\\sqrt": "√",
        "\\pm": "±",
        "\\dots": "\\ldots \\cdots \\dotsc \\dotsb \\dotsm \\hdots … ⋯",
        "\\frac": "\\dfrac \\tfrac \\cfrac",
        "\\binom": "\\dbinom \\tbinom",
        "\\hat": "\\widehat",
        "\\tilde": "\\widetilde",
        "\\bar": "\\overline \\widebar",
        "\\{": "\\lbrace",
        "\\}": "\\rbrace",
        "[": "\\lbrack",
        "]": "\\rbrack",
        "|": "\\vert",
        "\\mid": "∣ \\given",
        ":": "\\colon",
        "\\quad": "\\qquad \\hfill",
        "\\\\": "\\cr \\newline",
        "@E": "\\E \\EE \\Ex \\Expect 𝔼",
        "@P": "\\P \\PP \\Pr \\Prob \\prob ℙ",
        "@R": "ℝ",
        "@Var": "\\Var \\var \\V",
        "@Cov": "\\Cov \\cov",
        "@1": "\\ind \\indicator 𝟙",
    }
)
SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ⁻⁺", "0123456789n-+", strict=True))
SUBSCRIPTS = dict(zip("₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₙ₍₎", "0123456789ijkn()", strict=True))
COMBINING = {"\u0302": "\\hat", "\u0304": "\\bar", "\u0305": "\\bar", "\u0303": "\\tilde"}

# Functions of one number, under the names that SymPy gives them.
FUNCTIONS = {name: name for name in "exp log sin cos tan sinh cosh tanh erf erfc sign".split()}  # noqa: SIM905
FUNCTIONS |= {"ln": "log", "arctan": "atan", "arcsin": "asin", "arccos": "acos", "sgn": "sign"}
FUNCTIONS |= {"logit": "logit", "expit": "expit", "sqrt": "sqrt"}

# Operators on random variables, by their spellings in lower case.
OPERATORS = _table(
    {
        "E": "e",
        "Var": "var v variance",
        "Cov": "cov",
        "Corr": "corr cor",
        "SD": "sd se s.e. s.d. std",
        "P": "p pr prob",
        "Bias": "bias",
        "MSE": "mse",
        "RMSE": "rmse",
        "Skew": "skew",
    }
)
OTHER_WORDS = {"max", "min", "lim", "plim", "arg", "argmax", "argmin", "sup", "inf", "const", "median", "det"}

RELATIONS = {
    "=",
    "<",
    ">",
    "\\le",
    "\\ge",
    "\\ne",
    "\\approx",
    "\\sim",
    "\\equiv",
    "\\propto",
    "\\in",
    "\\to",
}
RELATIONS |= {
    ":=",
    "=:",
    "=!",
    "=?",
    "\\dto",
    "\\asto",
    "\\iidsim",
    "\\asim",
    "\\notin",
    "\\ll",
    "\\gg",
    "=d",
}
RELATIONS |= {"\\subset", "\\subseteq", "\\perp", "\\mapsto", "\\lesssim", "\\gtrsim", "\\asymp", "\\gets"}
ORDERS = {"<", ">", "\\le", "\\ge", "\\ne"}
OPENERS = {"(", "[", "{", "\\{", "\\lvert", "\\langle", "\\lfloor", "\\lceil", "\\cases", "\\matrix"}
CLOSERS = {")", "]", "}", "\\}", "\\rvert", "\\rangle", "\\rfloor", "\\rceil", "\\endcases", "\\endmatrix"}


def shown_name(label: str) -> str:
    """A name as the engine prints it: `\\hat \\theta_1` is `theta_hat_1`."""
    accent, _, rest = label.rpartition(" ")
    letter, mark, subscript = rest.partition("_")
    return re.sub(r"[\\@ ]", "", f"{letter}{'_' * bool(accent)}{accent}{mark}{subscript}")
