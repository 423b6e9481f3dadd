"""Engineers write a sample as `x[n]`, for n from 0 to N - 1. It is read as `x_i`, for i from 1 to N."""

import re

from thetahat.reading.source.tokens import Token

# Each pattern is matched against one character for each token, and replaced by as many tokens or fewer.
_RESPELLINGS = (
    (r"(?<=[a-z])\[n\]", "_i"),
    (r"(?<=[a-z])\[0\]", "_1"),
    (r"(?<=Σ_\{)n=0\}\^\{[A-Z]-1", "i=1}^{?"),
    (r"n=0,(?:1,)?(?:2,)?…,[A-Z]-1(?![\w(])", "i=1,…,?"),
)
_SIGNS = {"\\sum": "Σ", "\\prod": "Σ", "\\dots": "…"}


def renumbered(tokens: list[Token]) -> list[Token]:
    """The same tokens if n is also a number in them, since the shift would then change the meaning."""
    line = "".join(_SIGNS.get(token.text, token.text if len(token.text) == 1 else "\0") for token in tokens)
    texts: list[str | None] = [token.text for token in tokens]
    for pattern, spelling in _RESPELLINGS:
        for match in re.finditer(pattern, line):
            size = "".join(filter(str.isupper, match[0]))
            new = [{"?": size, "…": "\\dots"}.get(each, each) for each in spelling]
            texts[match.start() : match.end()] = [*new, *[None] * (len(match[0]) - len(new))]
    summed_alone = "Σ_{n=0" in line and "[n]" not in line
    if "n" in texts or summed_alone:
        return tokens
    out: list[Token] = []
    for token, text in zip(tokens, texts, strict=True):
        if text is None:
            out[-1] = out[-1]._replace(source=out[-1].source + token.source)
        else:
            out.append(token._replace(text=text))
    return out
