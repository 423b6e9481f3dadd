"""Comments that say what the prose leaves out: `% thetahat: assume n \\ge 2`."""

import re
from collections.abc import Iterator

from thetahat.reading.outcomes import DocumentError
from thetahat.reading.source.macros import Macro, Stream
from thetahat.reading.source.tokens import Directive, Formula, Prose, tokenize

_WITH_FORMULA = ("model", "let", "assume")
_BARE = ("claim", "skip", "off", "on", "reset")
_ALIASES = {"define": "let", "suppose": "assume", "ignore": "skip", "check": "claim"}
_COMMENT = re.compile(r"\s*thetahat\s*:\s*([a-zA-Z]*)(.*)", re.DOTALL | re.IGNORECASE)


def read_directive(comment: str, file: str, line: int, macros: dict[str, Macro]) -> Iterator[Directive]:
    """The directive in a comment's text, if it has one."""
    match = _COMMENT.match(comment)
    if not match:
        return
    verb, rest = _ALIASES.get(match[1].lower(), match[1].lower()), match[2].strip().lstrip(":")
    if verb not in _WITH_FORMULA + _BARE:
        verbs = ", ".join(_WITH_FORMULA + _BARE)
        raise DocumentError(file, line, f"a directive starts with one of {verbs}, not {match[1]!r}")
    if verb in _BARE:
        yield Directive(verb, [], file, line)
        return
    if not rest:
        raise DocumentError(file, line, f"the directive {verb} needs a formula after it")
    # With dollar signs it is a sentence, and without them one formula.
    parts = rest.split("$") if "$" in rest else ["", rest]
    blocks = [
        Formula(list(Stream(tokenize(part, file, line), macros)), False) if place % 2 else Prose(part)
        for place, part in enumerate(parts)
    ]
    yield Directive(verb, blocks, file, line)


def as_comment(directive: str, file: str) -> str:
    """A directive as it would be typed in `file`."""
    if not directive:
        return ""
    return f"% thetahat: {directive}" if file.lower().endswith(".tex") else f"<!-- thetahat: {directive} -->"
