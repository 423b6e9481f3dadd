"""How wide a formula will be, and where to break it. Widths are in ems of Computer Modern."""

import re
from dataclasses import dataclass

from thetahat.reports import commands

SCRIPT = 0.76
# Starts a piece that goes on with a product, and is needed only at the start of a line.
TIMES = r"\times{} "
_NARROW = dict.fromkeys("ijlt", 0.38) | dict.fromkeys(",.;!|'", 0.34) | dict.fromkeys("()[]", 0.39)
_WIDE = {"m": 0.88, "w": 0.74, "n": 0.6, "M": 1.08, "W": 1.08, "N": 0.91, "X": 0.91, " ": 0.0, "&": 1.0}
# These act on their whole group, which must then stay in one piece.
_FAR_REACHING = (r"\over", r"\choose", r"\middle", r"\rm", r"\bf", r"\it", r"\cal")
_OPENERS, _CLOSERS = ("(", "[", r"\{", r"\lvert"), (")", "]", r"\}", r"\rvert")


@dataclass(frozen=True)
class Atom:
    """A token with its arguments, or a bracketed whole. `head` is "" for a group in braces."""

    head: str
    parts: tuple[tuple["Atom", ...], ...]
    source: str


def atoms_of(latex: str) -> tuple[Atom, ...]:
    return _read_until(commands.tokens_of(latex)[::-1], "")


def _read_until(tokens: list[str], closer: str) -> tuple[Atom, ...]:
    atoms = []
    while tokens and tokens[-1] != closer:
        atoms.append(_read_atom(tokens))
    return tuple(atoms)


def _read_atom(tokens: list[str]) -> Atom:
    head = tokens.pop()
    closer = {"{": "}", r"\left": r"\right", r"\begin": r"\end"}.get(head)
    if closer:
        inside = _read_until(tokens, closer)
        source = head + _source(inside) + "".join(tokens[-1:])
        del tokens[-1:]
        if head != "{":
            source += _read_argument(tokens)[1]
        return Atom(head.strip("{"), (inside,), source)
    if head == r"\operatorname" and tokens[-1:] == ["*"]:
        head += tokens.pop()
    takes_one = (
        head in ("^", "_") or head.rstrip("*") in commands.ONE_ARGUMENT | commands.FONTS | commands.TEXTS
    )
    arguments = [_read_argument(tokens) for _ in range(2 if head in commands.STACKS else takes_one)]
    return Atom(head, tuple(atoms for atoms, _ in arguments), head + "".join(text for _, text in arguments))


def _read_argument(tokens: list[str]) -> tuple[tuple[Atom, ...], str]:
    space = ""
    while tokens and tokens[-1].isspace():
        space += tokens.pop()
    if not tokens:
        return (), space
    atom = _read_atom(tokens)
    return (atom.parts[0] if atom.head == "" else (atom,)), space + atom.source


def _source(atoms: tuple[Atom, ...]) -> str:
    return "".join(atom.source for atom in atoms)


def width_of(latex: str) -> float:
    return _width(atoms_of(latex))


def _width(atoms: tuple[Atom, ...], script: bool = False) -> float:
    total = shared = 0.0  # `shared` is the room above and below the last atom, which a script can use
    for atom in atoms:
        if atom.head in ("^", "_"):
            own = SCRIPT * _width(atom.parts[0], True) + 0.05
            total, shared = total + max(own - shared, 0), max(own, shared)
        elif atom.head != " ":
            own = _own_width(atom, script)
            limits = atom.head in (r"\sum", r"\prod", r"\lim", r"\operatorname*")
            total, shared = total + own, own if limits and not script else 0
    return total


def _own_width(atom: Atom, script: bool) -> float:
    head = atom.head
    if head in commands.STACKS:
        return max(_width(part, script) for part in atom.parts) + (1.5 if "binom" in head else 0.3)
    if head in commands.TEXTS:
        return text_width(_source(atom.parts[0]))
    if head.startswith(r"\operatorname"):
        return text_width(_source(atom.parts[0])) + 0.2
    if head == r"\begin":
        return 1.5 + max(width_of(row) for row in _source(atom.parts[0][1:]).split(r"\\"))
    if atom.parts:
        extra = {r"\left": 1.5, r"\sqrt": 1.0, r"\xrightarrow": 1.2}.get(head, 0.0)
        return _width(atom.parts[0], script) + extra
    if head in commands.RELATIONS:
        return 2.9 if head in (r"\iff", r"\implies") else 0.8 if script else 1.36
    if head in commands.OPERATIONS:
        return 0.78 if script else 1.23
    if head in commands.LARGE:
        return 1.75
    if head in commands.WORDS:
        return 0.5 * len(head) - 0.25
    if head in commands.SILENT | commands.SIZES:
        return 0.4 * (head in commands.SIZES)
    if head.endswith("dots") or head == r"\infty":
        return 1.3
    usual = 0.8 if head.lstrip("\\")[:1].isupper() else 0.58 if head in commands.GREEK else 0.52
    return (commands.SPACES | _NARROW | _WIDE).get(head, usual) + 0.15 * (head in ",;")


def text_width(text: str) -> float:
    widths = (0.32 if c in " ijlft.,;:'()" else 0.78 if c.isupper() or c in "mw" else 0.5 for c in text)
    return sum(widths)


def prose_width(text: str) -> float:
    parts = re.split(r"(?<!\\)\$", text)
    return sum(map(text_width, parts[::2])) + sum(map(width_of, parts[1::2]))


def pieces_of(latex: str, room: float) -> list[str]:
    """The formula cut at its outermost signs. A piece wider than `room` is opened up and cut again."""
    pieces = (piece.strip().replace(r"\!\biggl", r"\biggl") for piece in _pieces(atoms_of(latex), room))
    return list(filter(None, pieces))


def _pieces(atoms: tuple[Atom, ...], room: float) -> list[str]:
    if any(atom.head in _FAR_REACHING for atom in atoms):
        return [_source(atoms)]
    return [piece for term in _cut(atoms) for piece in _fitted(term, room)]


def _is_sign(atom: Atom) -> bool:
    spoken = atom.source in (r"\text{ and }", r"\text{ or }", r"\text{ for }")
    return spoken or atom.head in ("+", "-", r"\quad", r"\qquad") or atom.head in commands.RELATIONS


def _cut(atoms: tuple[Atom, ...], deepest: int = 0) -> list[tuple[Atom, ...]]:
    runs: list[list[Atom]] = [[]]
    depth, after_operand = 0, False
    for atom in atoms:
        if depth <= deepest and after_operand and _is_sign(atom):
            runs.append([])
        runs[-1].append(atom)
        depth += (atom.head in _OPENERS) - (atom.head in _CLOSERS)
        if atom.head != " ":
            after_operand = not (
                _is_sign(atom) or atom.head in (*_OPENERS, *commands.SIZES, ",", r"\not", ":")
            )
    return [tuple(run) for run in runs]


def _fitted(term: tuple[Atom, ...], room: float) -> list[str]:
    if _width(term) <= room:
        return [_source(term)]
    for deepest in range(1, 6):
        runs = _cut(term, deepest)
        if len(runs) > 1:
            return [piece for run in runs for piece in _fitted(run, room)]
    place, widest = max(enumerate(term), key=lambda pair: _width(pair[1:]))
    opened = _opened(widest, alone=all(a.head == " " or _is_sign(a) for a in term if a is not widest))
    if opened and _width((widest,)) > room / 2:
        return _fitted((*term[:place], *atoms_of(opened), *term[place + 1 :]), room)
    return _factors(term)


def _opened(atom: Atom, alone: bool) -> str:
    """The same mathematics in a form that a line break can cross."""
    if any(inner.head in _FAR_REACHING for part in atom.parts for inner in part):
        return ""
    if atom.head == r"\left":
        inside = _source(atom.parts[0])
        closing = atom.source[len(r"\left" + inside + r"\right") :]
        return rf"\biggl{inside}\biggr{closing}"
    if atom.head in (r"\frac", r"\dfrac"):
        upper, lower = map(_source, atom.parts)
        quotient = rf"\Bigl[{upper}\Bigr] \Big/ \Bigl[{lower}\Bigr]"
        if _width(atom.parts[1]) < _width(atom.parts[0]) / 2:
            quotient = rf"\frac{{1}}{{{lower}}} \Bigl[{upper}\Bigr]"
        return quotient if alone else rf"\biggl({quotient}\biggr)"
    if atom.head == r"\sqrt" and not atom.source.startswith(r"\sqrt["):
        return rf"\Bigl[{_source(atom.parts[0])}\Bigr]^{{1/2}}"
    return ""


def _factors(term: tuple[Atom, ...]) -> list[str]:
    """A product cut after its fractions and brackets, or a list cut after its commas."""
    pieces, ended = [""], ""
    for atom in term:
        starts = atom.head not in (" ", "^", "_", "!", "/", *_CLOSERS, *commands.OPERATIONS, ",")
        if ended and starts and not atom.head.endswith(("gr", "ig", r"\,")):
            pieces.append("" if ended == "," else TIMES)
        pieces[-1] += atom.source
        if atom.head not in (" ", "^", "_", "!"):
            ended = atom.head if atom.head in (r"\frac", r"\left", r"\binom", ")", ",") else ""
    return pieces


def lines_of(latex: str, room: float) -> list[str]:
    """The formula in as few lines as fit. Each line after the first has two ems less."""
    lines = [""]
    for piece in pieces_of(latex, room - 2) if width_of(latex) > room else [latex]:
        joined = f"{lines[-1]} {piece.removeprefix(TIMES)}".strip()
        if not lines[-1] or width_of(joined) <= room - 2 * (len(lines) > 1):
            lines[-1] = joined
        else:
            lines.append(piece)
    return lines
