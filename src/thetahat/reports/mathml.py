"""LaTeX as MathML Core, which browsers draw without a script."""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from thetahat.reports import commands

_ATTRIBUTES = {
    *(
        "accent",
        "columnalign",
        "depth",
        "displaystyle",
        "fence",
        "form",
        "height",
        "largeop",
        "linethickness",
    ),
    *("lspace", "mathvariant", "maxsize", "minsize", "movablelimits", "rspace", "scriptlevel", "stretchy"),
    *("symmetric", "width"),
}
_WORDS = frozenset(command[1:] for command in commands.WORDS)
_LIMITS = {"msub": "munder", "msubsup": "munderover"}
_OPENING, _CLOSING = "([{⌊⌈⟨", ")]}⌋⌉⟩"
_ACCENTS = {"^": "ˆ", "~": "˜", "∼": "˜", "¯": "‾", "―": "‾"}
_REWRITES = [
    (re.compile(r"\\operatorname\*\{arg\\,(min|max)\}"), r"\\operatorname{arg\1}"),
    (re.compile(r"\\operatorname\*"), r"\\operatorname"),
    (re.compile(r"\\xrightarrow\{([^{}]*)\}"), r"\\overset{\1}{\\longrightarrow}"),
    (re.compile(r"\\mathrm\{([A-Za-z]{2,})\}"), r"\\text{\1}"),
    (re.compile(r"\\iff(?![a-z])"), r"\\Longleftrightarrow"),
    (re.compile(r"\\mathrel\{(\\text\{[^{}]*\})\}"), r"\\;\1\\;"),
    (re.compile(r"\\!"), ""),
]
_UNDER = {
    "argmin": "arg\u2009min",
    "argmax": "arg\u2009max",
    "plim": "plim",
    "lim": "lim",
    "max": "max",
    "min": "min",
}


def _tree(latex: str) -> Element:
    for pattern, replacement in _REWRITES:
        latex = pattern.sub(replacement, latex)
    return convert_to_element(latex)


def is_convertible(latex: str) -> bool:
    try:
        tree = _tree(latex)
    except Exception:  # the converter has no common class for malformed input
        return False
    wanted = {"mfrac": 2, "msub": 2, "msup": 2, "msubsup": 3, "mover": 2, "munder": 2}
    return all(len(node) == wanted.get(node.tag, len(node)) for node in tree.iter())


@lru_cache(maxsize=4096)
def mathml(latex: str, *, display: bool = False, continued: bool = False) -> str:
    """`continued` says that the formula goes on from another, so a sign at its start has two operands."""
    tree = _tree(latex)
    if continued:
        tree[0].insert(0, Element("mi"))
    _tidy(tree)
    style = ' displaystyle="true"' if display else ""
    return f"<math{style}>{''.join(map(_serialised, tree))}</math>"


def _text(node: Element) -> str:
    return html.unescape(node.text or "")


def _nucleus(node: Element) -> Element:
    return _nucleus(node[0]) if node.tag in ("msub", "msup", "msubsup", "munder") and len(node) else node


def _tidy(node: Element) -> None:
    """Spacing, limits and accents as TeX would set them."""
    children = list(node)
    neighbours = [None, *children, None] if node.tag == "mrow" else [None] * (len(children) + 2)
    for before, child, after in zip(neighbours, children, neighbours[2:], strict=False):
        _space(child, before, after)
        _tidy(child)
    if node.tag == "mover" and _text(node[1]) in _ACCENTS:
        _accent(node)
    elif node.tag == "mover" and (sign := next((n for n in node[0].iter() if n.text), None)) is not None:
        is_relation = sign.tag == "mo" or _text(sign) == "⟶"
        if is_relation and len(list(node[0].iter())) <= 2:  # a relation with a mark on it is a relation
            node[0], sign.tag = sign, "mo"
            sign.attrib = {"lspace": "0.28em", "rspace": "0.28em", "stretchy": "false"}
    elif node.tag == "msup" and _text(node[1]) in ("′", "″", "‴"):
        node.tag = "mrow"  # the fonts draw a prime raised already
    elif node.tag == "mrow":
        _fence_binomials(node)
    if node.tag in ("msub", "msup", "msubsup", "munder", "munderover"):
        for sign in (each for script in node[1:] for each in script.iter("mo")):
            if not _text(sign).isalpha():
                sign.attrib |= {"lspace": "0", "rspace": "0"}


def _space(node: Element, before: Element | None, after: Element | None) -> None:
    core = _nucleus(node)
    text = _text(core)
    if node.tag in _LIMITS and (text in ("∑", "∏") or text in _UNDER):
        node.tag = _LIMITS[node.tag]
        core.set("movablelimits", "true")
    after_operand = before is not None and (before.tag != "mo" or _text(before) in _CLOSING + "!|")
    if core.tag not in ("mo", "mi") or "lspace" in core.attrib:
        return
    if text in _WORDS or (core.tag == "mo" and text.isalpha()):
        opens = after is not None and _starts_with(after, _OPENING)
        core.tag, core.text = "mo", _UNDER.get(text, text)
        core.attrib |= {"lspace": f"{0.17 * after_operand}em", "rspace": f"{0.17 * (not opens)}em"}
    elif text in ("−", "+") and not after_operand:
        core.attrib |= {"form": "prefix", "lspace": "0", "rspace": "0"}
    elif text in ("|", "/", "!", "′", "″", "∂") or (core.tag == "mo" and not text):
        core.tag = "mo"
        core.set("symmetric", "true")
        core.attrib = {
            "stretchy": str("minsize" in core.attrib).lower(),
            **core.attrib,
            "lspace": "0",
            "rspace": "0",
        }
    elif text in ("∞", "…", "⋯") or (len(text) == 1 and "Α" <= text <= "Ω"):
        core.tag, core.attrib = "mi", {"mathvariant": "normal"}
    elif text == ";":
        core.tag, core.attrib = "mo", {"lspace": "0", "rspace": "0.2em"}
    elif text in ("⟺", "⟹"):
        core.tag, core.attrib = "mo", {"lspace": "0.56em", "rspace": "0.56em"}
    elif text in ("∼", "~"):
        core.tag, core.text, core.attrib = "mo", "∼", {"lspace": "0.28em", "rspace": "0.28em"}


def _accent(node: Element) -> None:
    sign, wide = _ACCENTS[_text(node[1])], len(list(node[0].iter())) > 2
    if wide and sign == "‾":  # no font stretches a bar in every browser, so the style sheet draws it
        node.tag, node.attrib = "mrow", {"class": "overlined"}
        node.remove(node[1])
        return
    # As an accent, a bar or a tilde would touch its letter.
    node.set("accent", str(sign == "ˆ").lower())
    node[1].text = "\u0302" if wide and sign == "ˆ" else sign
    node[1].attrib = {"stretchy": str(wide).lower(), "lspace": "0", "rspace": "0"}
    node[1].attrib |= {"scriptlevel": "-1"} if sign == "˜" else {}


def _starts_with(node: Element, characters: str) -> bool:
    while node.tag == "mrow" and len(node):
        node = node[0]
    return bool(_text(node)) and _text(node) in characters


def _fence_binomials(row: Element) -> None:
    """In a row of their own, the brackets grow with the binomial alone."""
    for place in range(len(row) - 2, 0, -1):
        if (
            place + 1 < len(row)
            and row[place].get("linethickness") == "0"
            and "minsize" in row[place - 1].attrib
        ):
            group = Element("mrow")
            group.extend(row[place - 1 : place + 2])
            group[0].attrib, group[2].attrib = {}, {}
            row[place - 1 : place + 2] = [group]


def _serialised(node: Element) -> str:
    kept = "".join(
        f' {key}="{html.escape(value)}"' for key, value in node.attrib.items() if key in _ATTRIBUTES
    )
    kept += ' class="overlined"' * (node.get("class") == "overlined")
    inside = html.escape(_text(node), quote=False) + "".join(map(_serialised, node))
    return f"<{node.tag}{kept}>{inside}</{node.tag}>"
