"""Users' words. Only what stands between dollar signs is mathematics, and only if it is safe to typeset."""

import re
import unicodedata
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from thetahat.reports import commands

# As in pandoc, a dollar opens only before a non-space, and closes only after one and not before a digit,
# so prices stay text. Spaces inside both dollars are allowed around what is plainly a formula.
_MATHEMATICS = re.compile(
    r"""\\\$
    | \$\$(?P<display>(?:\\.|[^$\\])+)\$\$
    | \$(?P<inline>(?!\s)(?:\\.|[^$\\])+(?<!\s))\$(?!\d)
    | \$(?P<spaced>\s(?=[^$]*[\\^_=])(?:\\.|[^$\\])+\s)\$(?!\d)""",
    re.VERBOSE | re.DOTALL,
)
_ACCENTED = re.compile(f"(.)([{''.join(commands.ACCENTS)}])")
_TEXT_GROUP = re.compile(r"(\\(?:text[a-z]*|mbox)\s*\{[^{}]*\})")
LONGEST_FORMULA = 20_000
DEEPEST_FORMULA = 40


class Kind(Enum):
    TEXT = auto()
    MATH = auto()
    DISPLAY = auto()
    SOURCE = auto()  # meant as mathematics, but shown as typed


@dataclass(frozen=True)
class Span:
    kind: Kind
    content: str


def paragraphs_of(text: str) -> list[str]:
    return [" ".join(part.split()) for part in re.split(r"\n\s*\n", text) if part.strip()]


def literal(text: str) -> str:
    """Prose in which nothing is mathematics."""
    return text.replace("$", r"\$")


def spans_of(text: str) -> list[Span]:
    text = "".join(
        c for c in re.sub(r"[^\S\u00a0]+", " ", text) if unicodedata.category(c) not in ("Cc", "Cs")
    )
    spans, words, end = [], "", 0
    for match in _MATHEMATICS.finditer(text):
        words += text[end : match.start()]
        end = match.end()
        if match.lastgroup is None:
            words += "$"
            continue
        latex = safe_math(match[match.lastgroup].strip())
        kind = Kind.DISPLAY if match.lastgroup == "display" else Kind.MATH
        spans += [Span(Kind.TEXT, words), Span(kind, latex) if latex else Span(Kind.SOURCE, match[0])]
        words = ""
    return [span for span in (*spans, Span(Kind.TEXT, words + text[end:])) if span.content]


def spelled_out(latex: str) -> str:
    """Mathematics with commands in place of characters such as θ, ≤ and X̄."""
    if latex.isascii():
        return latex
    table = commands.command_for_character()
    parts = _TEXT_GROUP.split(latex)
    for place in range(0, len(parts), 2):
        part = _ACCENTED.sub(lambda m: f"{commands.ACCENTS[m[2]]}{{{m[1]}}}", _decomposed(parts[place]))
        part = "".join(table[c] + " " * table[c][-1].isalpha() if c in table else c for c in part)
        parts[place] = re.sub(r"(?:([_^])\{.\}){2,}", lambda m: f"{m[1]}{{{m[0][2::4]}}}", part)
    return "".join(parts).strip()


def _decomposed(text: str) -> str:
    # Only letters: decomposing ≠ would leave an equals sign.
    return "".join(unicodedata.normalize("NFD", c) if c.isalpha() else c for c in text)


@lru_cache(maxsize=4096)
def safe_math(latex: str) -> str | None:
    """The formula in commands that every format knows, or None if it has others or is malformed."""
    from thetahat.reports.mathml import is_convertible

    if len(latex) > LONGEST_FORMULA or "^^" in latex:
        return None
    tokens = [commands.STAND_INS.get(token, token) for token in commands.tokens_of(spelled_out(latex))]
    tokens = ["\\" + token if token in ("%", "#") else token for token in tokens]
    if any(token[:1] == "\\" and token not in commands.KNOWN for token in tokens) or "$" in tokens:
        return None
    clean = "".join(tokens)
    for place, part in enumerate(_TEXT_GROUP.split(clean)):
        if place % 2 and re.search(
            r"(?<!\\)[_^&]|\\(?!text|mbox|q?quad)[a-zA-Z]|[^\x20-\x7e\xc0-\xff]", part
        ):
            return None
        if not place % 2 and not part.isascii():
            return None
    return clean if _is_balanced(clean) and is_convertible(clean) else None


def _is_balanced(latex: str) -> bool:
    closers: list[str] = []
    for token in re.findall(r"\\(?:begin|end)\s*\{[^{}]*\}|\\[a-zA-Z]+|\\.|.", latex):
        name = token.partition("{")[2][:-1]
        if token in ("{", r"\left"):
            closers.append("}" if token == "{" else r"\right")
        elif token.startswith(r"\begin"):
            if name not in commands.ENVIRONMENTS:
                return False
            closers.append(name)
        elif token in ("}", r"\right") or token.startswith(r"\end"):
            if not closers or closers.pop() != (name or token):
                return False
        elif (token == "&" and not (closers and closers[-1] in commands.ENVIRONMENTS)) or (
            token == "\\\\" and not closers
        ):
            return False
        if len(closers) > DEEPEST_FORMULA:
            return False
    return not closers


def listing(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def plain(text: str) -> str:
    """Prose in plain characters, for places that show no mathematics."""
    characters = {command: each for each, command in commands.command_for_character().items()}
    parts = []
    for span in spans_of(text):
        if span.kind in (Kind.TEXT, Kind.SOURCE):
            parts.append(span.content)
        else:
            tokens = commands.tokens_of(span.content)
            parts += [
                characters.get(t, t) if t[0] == "\\" else t
                for t in tokens
                if t in characters or t[0] not in "\\{}"
            ]
    return "".join(parts)
