"""A stream of tokens in which the author's macros are expanded. Nothing is ever executed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from thetahat.reading.outcomes import DocumentError
from thetahat.reading.source.tokens import DEEPEST, PARAGRAPH, Token, text_of, tokenize

_LONGEST_EXPANSION = 100_000
_FROZEN = -1  # the depth of a token that `\let` fixed before any redefinition
_COMMANDS = {"\\newcommand", "\\renewcommand", "\\providecommand", "\\DeclareRobustCommand"}
_DOCUMENT_COMMANDS = {f"\\{verb}DocumentCommand" for verb in ("New", "Renew", "Provide", "Declare")}
_DERIVATIVES = {"\\dv": "d", "\\pdv": "\\partial"}
# Commands whose meaning is ours to know, however the author restyles them.
_KEPT = re.compile(
    r"\\((sub)*section|chapter|paragraph|item|begin|end|left|right|frac|sqrt|bar|hat|[\[\]()])"
)

# What common packages define, and what authors nearly always mean by a macro from a file that we lack.
_USUAL = r"""
\def\abs#1{\left|#1\right|} \def\nicefrac#1#2{\frac{#1}{#2}} \def\sfrac#1#2{\frac{#1}{#2}}
\def\dd{\mathrm{d}} \def\ensuremath#1{#1} \def\xspace{} \def\eps{\epsilon} \def\R{\mathbb{R}}
\def\iid{\overset{iid}{\sim}} \def\num#1{#1} \def\qty{} \def\mathclap#1{#1} \def\texorpdfstring#1#2{#2}
\def\alert#1{#1} \def\structure#1{#1} \def\hl#1{#1} \def\mathcolor#1#2{#2} \def\colorbox#1#2{#2} \def\pause{}
\def\eqalign#1{#1} \def\displaylines#1{#1}
\def\expval#1{\left\langle #1\right\rangle} \def\SI#1#2{#1\text{ unit}} \def\nabla{\partial}
"""


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    arity: int = 0
    default: tuple[str, ...] | None = None  # of an optional first argument
    starred: bool = False  # takes a star or a size that changes only its looks
    frozen: bool = False


def usual_macros() -> dict[str, Macro]:
    macros: dict[str, Macro] = {}
    list(Stream(tokenize(_USUAL, ""), macros))
    return macros


class Stream:
    """Iterating gives expanded tokens, each on the line where the author typed it or its macro."""

    def __init__(self, tokens: Iterable[Token], macros: dict[str, Macro]) -> None:
        self.source, self.macros = iter(tokens), macros
        self.pending: list[tuple[Token, int]] = []
        self.depth = self.burst = 0
        self.credit = 5 * _LONGEST_EXPANSION

    def __iter__(self) -> Iterator[Token]:
        while token := self.next():
            yield token

    def raw(self) -> Token | None:
        if self.pending:
            token, self.depth = self.pending.pop()
            return token
        self.depth = self.burst = 0
        self.credit += 50
        return next(self.source, None)

    def push(self, tokens: list[Token], depth: int | None = None) -> None:
        self.pending += [(token, self.depth if depth is None else depth) for token in reversed(tokens)]

    def next(self) -> Token | None:
        while token := self.raw():
            if token.text[0] != "\\" or self.depth == _FROZEN:
                return token
            if token.text in self.macros:
                self._expand(token, self.macros[token.text])
            elif token.text in _DERIVATIVES:
                self._derivative(token)
            elif not self._define(token):
                return token
        return None

    def solid(self) -> Token | None:
        while (token := self.raw()) and (token.text == " " or token.text[0] == "%"):
            pass
        return token

    def takes(self, text: str) -> bool:
        token = self.solid()
        if token and token.text != text:
            self.push([token])
        return bool(token and token.text == text)

    def argument(self) -> list[Token]:
        """A group without its braces, or one token."""
        token = self.solid()
        if token is None:
            return []
        return self._until("}") if token.text == "{" else [token]

    def optional(self) -> list[Token] | None:
        return self._until("]") if self.takes("[") else None

    def _until(self, closer: str) -> list[Token]:
        found: list[Token] = []
        depth = 0
        while token := self.raw():
            if token.text == closer and depth == 0:
                return found
            if token.text == PARAGRAPH and len(found) > 2_000:
                break
            depth += (token.text == "{") - (token.text == "}")
            found.append(token)
        # Never closed: give the text back, with the brace, so that only one formula pays for it.
        if found:
            self.credit -= len(found)
            self._refuse_if_spent(found[0], "an argument that is never closed")
            self.push([found[0]._replace(text="\\unclosed"), *found])
        return []

    def _refuse_if_spent(self, token: Token, what: str) -> None:
        if self.burst > _LONGEST_EXPANSION or self.credit < 0:
            raise DocumentError(token.file, token.line, f"{what} expands past the limit: is there a loop?")

    def _expand(self, token: Token, macro: Macro) -> None:
        depth = self.depth + 1
        if depth > DEEPEST:
            message = f"the macro {token.text} expands more than {DEEPEST} deep: is it defined by itself?"
            raise DocumentError(token.file, token.line, message)
        if macro.starred and not self.takes("*"):
            self.optional()
        arguments = []
        if macro.default is not None:
            given = self.optional()
            arguments.append([token._replace(text=t) for t in macro.default] if given is None else given)
        arguments += [self.argument() for _ in range(macro.arity - len(arguments))]
        out: list[Token] = []
        body = iter(macro.body)
        for text in body:
            if text == "#":
                text = next(body, "#")
                if text in "123456789"[: len(arguments)]:
                    out += arguments[int(text) - 1]
                    continue
            out.append(token._replace(text=text))
        self.burst += len(out)
        self.credit -= len(out)
        self._refuse_if_spent(token, f"the macro {token.text}")
        self.push(out, _FROZEN if macro.frozen else depth)

    def _derivative(self, token: Token) -> None:
        """The physics package's `\\dv[n]{f}{x}`, in which the order and the function may be left out."""
        self.takes("*")
        order, first = self.optional() or [], self.argument()
        above, below = (first, self._until("}")) if self.takes("{") else ([], first)

        def typed(*texts: str) -> list[Token]:
            return [token._replace(text=text) for text in texts]

        mark, power = _DERIVATIVES[token.text], [*typed("^", "{"), *order, *typed("}")]
        self.push(
            [*typed("\\frac", "{", mark), *power, *above, *typed("}", "{", mark), *below, *power, *typed("}")]
        )

    def _define(self, token: Token) -> bool:
        command = token.text
        if command in _COMMANDS:
            self.takes("*")
            name, count, default = self._name(), text_of(self.optional() or []).strip(), self.optional()
            arity = int(count) if re.fullmatch("[0-9]", count) else 0
            macro = Macro(self._body(), arity, None if default is None else tuple(t.text for t in default))
        elif command in _DOCUMENT_COMMANDS:
            name, kinds = self._name(), re.sub(r"\{.*?\}|\s", "", text_of(self.argument()))
            macro = Macro(self._body(), len(kinds), () if kinds[:1] in ("o", "O") else None)
            if not re.fullmatch("[oO]?m*", kinds):
                return True
        elif command in ("\\def", "\\gdef", "\\edef"):
            name, pattern = self._name(), ""
            while (part := self.solid()) and part.text != "{" and len(pattern) < 60:
                pattern += part.text
            self.push([part] if part else [])
            macro = Macro(self._body(), pattern.count("#"))
            if not re.fullmatch(r"(#\d)*", pattern):
                return True
        elif command == "\\DeclareMathOperator":
            self.takes("*")
            name = self._name()
            macro = Macro(("\\operatorname", "{", *self._body(), "}"))
        elif command == "\\DeclarePairedDelimiter":
            name = self._name()
            macro = Macro(("\\left", *self._body(), "#", "1", "\\right", *self._body()), 1, starred=True)
        elif command == "\\let":
            name = self._name()
            self.takes("=")
            other = self._name() or "\\relax"
            macro = self.macros.get(other, Macro((other,), frozen=True))
        elif command in ("\\newenvironment", "\\renewenvironment"):
            self.argument(), self.optional(), self.optional(), self.argument(), self.argument()
            return True
        else:
            return False
        if name.startswith("\\") and not _KEPT.fullmatch(name):
            self.macros[name] = macro
        return True

    def _name(self) -> str:
        return text_of(self.argument()).strip()

    def _body(self) -> tuple[str, ...]:
        return tuple(token.text for token in self.argument() if token.text[0] != "%")
