"""The names of symbols, samples and defined quantities, as a book prints them."""

import re
from functools import lru_cache

from thetahat.reports.commands import GREEK
from thetahat.reports.prose import safe_math, spelled_out

_SPELLINGS = {
    **{command[1:]: command for command in GREEK},
    **dict.fromkeys(("lam", "lamda", "lmbda", "lambd"), r"\lambda"),
    **dict.fromkeys(("eps", "epsilon"), r"\varepsilon"),
    "Lam": r"\Lambda",
    "Lamda": r"\Lambda",
    "sig": r"\sigma",
    "ell": r"\ell",
}
_ACCENT = re.compile(r"(?P<base>.+?)_?(?P<accent>hat|bar|tilde|star)(?P<rest>\d*|[_^].*)")


@lru_cache(maxsize=4096)
def name_to_latex(name: str) -> str:
    """`lam` is λ, `theta_hat_1` is θ̂₁, and a name that is LaTeX already stays as it is."""
    name = name.strip().strip("$")
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([_^][A-Za-z0-9]+)*_?'*", name):
        return _from_identifier(name.rstrip("_'")) + "'" * name.count("'")
    if not re.fullmatch(r"[A-Za-z0-9 _-]+", name) and (latex := safe_math(spelled_out(name))):
        return latex
    return rf"\text{{{_plain(name)}}}"


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9\xc0-\xd6\xd8-\xf6\xf8-\xff.,()/+*=-]+", " ", name).strip() or "?"


def _from_identifier(name: str) -> str:
    accented = _ACCENT.fullmatch(name)
    if accented and _is_letter(re.split(r"[_^\d]", accented["base"])[0]):
        accent, name = accented["accent"], accented["base"] + accented["rest"]
    else:
        accent = ""
    head, *tail = re.split(r"([_^])", name)
    stem = head.rstrip("0123456789")
    scripts = {"_": [head[len(stem) :]] * (stem != head), "^": ["*"] * (accent == "star")}
    for place, script in zip(tail[::2], tail[1::2], strict=True):
        scripts[place].append(
            script if len(script) <= 2 and script.islower() and script not in _SPELLINGS else _word(script)
        )
    letter = _word(stem)
    if accent not in ("", "star"):
        letter = rf"\{accent}{{{letter}}}"
    return letter + "".join(f"{place}{{{','.join(parts)}}}" for place, parts in scripts.items() if parts)


def _is_letter(word: str) -> bool:
    return len(word) == 1 or word in _SPELLINGS


def _word(word: str) -> str:
    return _SPELLINGS.get(word) or (word if len(word) == 1 or word.isdigit() else rf"\mathrm{{{word}}}")


def is_greek(name: str) -> bool:
    return any(command in GREEK for command in re.findall(r"^\\[a-zA-Z]+", name_to_latex(name)))


def with_subscript(latex: str, subscript: str) -> str:
    """Adds to the subscript that a name may have already."""
    own = re.fullmatch(r"([^_]*)_\{([^{}]*)\}([^_]*)", latex)
    if own:
        return f"{own[1]}_{{{own[2]},{subscript}}}{own[3]}"
    return f"{{{latex}}}_{{{subscript}}}" if "_" in latex else f"{latex}_{{{subscript}}}"


def with_accent(accent: str, latex: str) -> str | None:
    """The accent over the letter alone, as in σ̂², or None if `latex` is more than a letter with scripts."""
    letter = re.fullmatch(r"(\\[a-zA-Z]+|[a-zA-Z])((?:[_^]\{[^{}]*\})*)", latex)
    return letter and rf"\{accent}{{{letter[1]}}}{letter[2]}"
