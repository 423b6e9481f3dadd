"""The grammar of one side of a relation. Where notation is ambiguous, it asks the reading to choose."""

from collections.abc import Callable
from itertools import islice

from thetahat.reading.formulas.calculus import DIFFERENTIALS, CalculusParser
from thetahat.reading.formulas.cursor import (
    ACCENTS,
    Texts,
    is_letter,
    shown,
    split,
    with_conditional_bar,
)
from thetahat.reading.formulas.nodes import (
    DOTS,
    INFINITY,
    NOTHING,
    ONE,
    Choices,
    Node,
    make,
    name,
    number,
    readings,
    squared,
)
from thetahat.reading.formulas.spelling import FUNCTIONS, OPERATORS, RELATIONS
from thetahat.reading.formulas.terms import BRACKETS, STOPS, product_of
from thetahat.reading.source.tokens import Unreadable

LONGEST_SIDE = 3_000
_USUAL_FUNCTIONS = {
    "f",
    "g",
    "h",
    "F",
    "G",
    "H",
    "L",
    "\\ell",
    "\\Gamma",
    "\\Phi",
    "\\phi",
    "\\varphi",
    "\\psi",
}
_INDICATORS = ("@1", "@I", "I", "1", "\\chi")
_ALSO_OPERATORS = {"@M": "E", "@D": "Var"}  # as in Russian books
_ENCLOSED = {"\\lvert": "abs", "\\lfloor": "floor", "\\lceil": "ceiling"}


def parse(texts: Texts, choices: Choices, role: Callable[[Node], str]) -> Node:
    """A side as a tree. A list outside brackets is a tuple."""
    if len(texts) > LONGEST_SIDE:
        raise Unreadable(f"a side has more than {LONGEST_SIDE} symbols")
    parts, commas = split(texts, {","})
    try:
        nodes = tuple(Parser((), choices, role).whole(part) for part in parts)
    except RecursionError:
        raise Unreadable("it nests too deep") from None
    return Node("tuple", "", nodes) if commas else nodes[0]


def parses(texts: Texts, role: Callable[[Node], str]) -> list[Node]:
    """The distinct trees of a side, the likeliest first, or none."""

    def attempt(choices: Choices) -> Node | None:
        try:
            return parse(texts, choices, role)
        except Unreadable:
            return None

    return list(dict.fromkeys(filter(None, islice(readings(attempt), 8))))


class Parser(CalculusParser):
    def _primary(self) -> Node:
        text = self.peek()
        word = text.removeprefix("@") if text.startswith("@") else ""
        if text in _INDICATORS and (indicator := self._indicator()):
            return indicator
        if text.isdigit() or text == ".":
            return self.numeral()
        if text in (*BRACKETS, "{", "\\langle", "\\cases", *_ENCLOSED):
            return self._group()
        if text in ("\\frac", "\\binom"):
            self.take()
            above, below = self.argument(), self.argument()
            return (
                self._fraction(above, below)
                if text == "\\frac"
                else make("binom", *map(self.whole, (above, below)))
            )
        if text == "\\sqrt":
            self.take()
            degree = self.whole(self.bracketed()[1]) if self.peek() == "[" else number(2)
            body = self._group() if self.peek() == "(" else self.whole(self.argument())
            return make("pow", body, make("div", ONE, degree))
        if text == "|":
            self.take()
            self.bars += 1
            node = make("abs", self.expression())
            self.bars -= 1
            if not self.take("|"):
                raise Unreadable("a bar is never closed")
            return node
        if text in ("\\infty", "\\dots"):
            return INFINITY if self.take() == "\\infty" else DOTS
        if text in ("\\sum", "\\prod"):
            return self._big_operator()
        if text == "\\int":
            return self._integral()
        if text in DIFFERENTIALS and (derivative := self._slashed_derivative()):
            return derivative
        if word in FUNCTIONS:
            return self._function(FUNCTIONS[word])
        if word in ("lim", "plim", "max", "min", "arg", "argmax", "argmin"):
            return self._with_subscript(word)
        if word.lower().rstrip(".") in ("const", "constant", "constants", "cst") or text.startswith(
            ('"const', '"term')
        ):
            self.take()
            return Node("constant")
        if operator := self._operator():
            return operator
        if is_letter(text) or word or text in ACCENTS:
            return self._named()
        raise Unreadable("a term is missing" if text in STOPS - {"\\pm"} else f"{shown(text)} is not read")

    def _group(self) -> Node:
        marks, inside = self.bracketed()
        if marks.startswith("\\cases"):
            return self._cases(inside)
        if marks.startswith("\\langle"):
            if self.peek() == "_":
                raise Unreadable("an average over another law is not read")
            return Node("op", "E", (self.whole(inside),))
        for opener, kind in _ENCLOSED.items():
            if marks.startswith(opener):
                return make(kind, self.whole(inside))
        parts, infix = split(inside, {"\\choose", "\\over"})
        if len(infix) == 1:
            return make("binom" if infix[0] == "\\choose" else "div", *map(self.whole, parts))
        parts, commas = split(inside, {",", ";"})
        if commas:
            return Node("tuple", marks, tuple(map(self.whole, parts)))
        if marks not in ("()", "[]", "{}", "\\{\\}"):
            raise Unreadable(f"the brackets {marks} do not match")
        node = self.whole(inside)
        if marks == "{}" and node.kind == "name":
            return self._named(node)
        start = self.at
        low, high = self.scripts()
        self.at = start
        if low and marks != "[]" and node.kind == "name" and node.sub == low[:1]:
            self.scripts()
            return Node("family", args=(node, self.whole(high) if high else NOTHING))
        return self._evaluated(node) if low and (high or "=" in low) else node

    def _cases(self, inside: Texts) -> Node:
        parts: list[Node] = []
        for row in filter(None, split(inside, {"\\\\"})[0]):
            cells = [_trimmed(cell) for cell in split(row, {"&"})[0] if _trimmed(cell)]
            if len(cells) != 2:
                raise Unreadable("a case needs a value and a condition")
            rest = cells[1][0].lower().startswith(('"other', '"else', '"o.w', "@o.w", "@ow", "@other"))
            parts += [self.whole(cells[0]), NOTHING if rest else self._case_condition(cells[1])]
        return make("cases", *parts)

    def _case_condition(self, texts: Texts) -> Node:
        if "\\dots" in texts and "=" in texts:
            place = texts.index("=")
            texts = (*texts[:place], "\\in", "\\{", *texts[place + 1 :], "\\}")
        return self.condition(texts)

    def _indicator(self) -> Node | None:
        start = self.at
        self.take()
        subscript = self.argument() if self.take("_") else ()
        if subscript and self.peek() == "(" and not set(subscript) & RELATIONS and "," in subscript:
            subscript = (*self.bracketed()[1], "\\in", *subscript)
        elif not subscript and self.peek() in BRACKETS:
            subscript = self.bracketed()[1]
        elif subscript[:1] in (("\\{",), ("(",), ("[",)):
            subscript = subscript[1:-1]
        if set(subscript) & RELATIONS:
            return make("indicator", self.condition(subscript))
        self.at = start
        return None

    def _function(self, function: str) -> Node:
        natural = self.take() != "@log"
        base, power = self.scripts()
        if self.peek() in (*BRACKETS, "{") or function == "sqrt":
            body = self._group()
            # log(x)^2 is read as (log x)^2, or as log(x^2).
            if function == "log" and self.peek() in ("^", "!") and self.choices.pick("power of a log"):
                mark = self.take()
                body = (
                    make("pow", body, self.whole(self.argument())) if mark == "^" else make("factorial", body)
                )
        else:
            body = self._unbracketed(function)
        node = Node("function", function, (body,))
        if not (base or natural) and body.kind == "num":
            base = ((), ("1", "0"), ("2",))[self.choices.pick("base of log", 3)]
        if base and base != ("e",):
            node = make("div", node, Node("function", function, (self.whole(base),)))
        if power[:1] == ("-",):
            raise Unreadable("an inverse function is not read")
        return make("pow", node, self.whole(power)) if power else node

    def _unbracketed(self, owner: str) -> Node:
        """The argument of a function or operator that has no brackets."""
        factors = [self._signed()]
        while self._at_simple_factor() and (
            is_letter(self.peek()) or self.peek() in (*ACCENTS, "(", "\\sqrt")
        ):
            if self.peek() == "E" or self.choices.pick(("reach", owner, factors[0].kind)) != (
                self.peek() == "("
            ):
                break
            factors.append(self.factor())
        if self.peek() == "/" and self.choices.pick(("reach over a slash", owner)):
            self.take()
            return make("div", product_of(factors), self.factor())
        return product_of(factors)

    def _operator(self) -> Node | None:
        if (
            self.texts[self.at : self.at + 3] in (("@D", "^", "2"), ("D", "^", "2"))
            and self.peek(3) in BRACKETS
        ):
            self.texts = (*self.texts[: self.at], "@Var", *self.texts[self.at + 3 :])
        text, start = self.peek(), self.at
        operator = OPERATORS.get(text.removeprefix("@").lower(), "")
        if text in _ALSO_OPERATORS and self.peek(1) not in ("_", "'") and self.peek(2) not in ("t", "s"):
            operator = _ALSO_OPERATORS[text]
        if (
            not operator
            or text in ("e", "v", "p", "@e", "@v", "@p")
            or (text[0] != "@" and self.role(name(text)))
        ):
            return None
        self.take()
        subscript, power = self.scripts()
        if self.peek() in (*BRACKETS, "{"):
            marks, inside = self.bracketed()
            if operator == "P" and marks == "()" and not set(inside) & RELATIONS:
                items, separators = self.listed(inside)  # a function of named events or of values
                return Node("call", "", (name("P"), *items), separators)
            if (
                marks == "{}"
                and inside[:1] in (("(",), ("[",))
                and inside[-1] in (")", "]")
                and "," in inside
            ):
                inside = inside[1:-1]
            items, separators = self.listed(inside)
            # E(X - m)^2 is most often the mean of a square.
            compound = operator == "E" and len(items) == 1 and items[0].kind == "add"
            if (
                compound
                and self.peek() == "^"
                and self.choices.pick(("power of E", marks)) == (marks == "[]")
            ):
                self.take()
                items = (make("pow", items[0], self.whole(self.argument())),)
            elif compound and marks == "()" and self.peek() == "(" and self.choices.pick("reach of E"):
                items = (make("mul", items[0], self.factor()),)
        elif operator in ("E", "Var") and text != "V" and self._at_simple_factor() and self.peek() != "^":
            items, separators = (self._unbracketed(operator),), ()
        else:
            self.at = start
            return None
        given = separators.index("\\mid") + 1 if "\\mid" in separators else len(items)
        if ";" in separators[: given - 1]:
            given = separators.index(";") + 1
        arguments = (*items[:given], *([make("given", *items[given:])] if items[given:] else []))
        node = Node("op", operator, arguments, tuple(text.lstrip("@") for text in subscript))
        return make("pow", node, self.whole(power)) if power else node

    def _named(self, node: Node | None = None) -> Node:
        node = node or (self.accented() if self.peek() in ACCENTS else name(self.take()))
        if node.root is None:
            return node
        root, primes, exponent = self.decorated(node.root)
        upright = root.text.startswith("@") and len(root.text) == 2
        root = root._replace(text=root.text[upright:])
        if (
            upright
            and root.text.isupper()
            and not root.sub
            and is_letter(self.peek())
            and not self.role(root)
        ):
            raise Unreadable(f"{root.text} may be an operator that is not read")
        role = "function" if upright and root.text == "p" and self.peek() == "(" else self.role(root)
        if node.kind == "pow":
            return squared(root)
        if self.peek() in ("(", "[") and (call := self._call(root, role, primes, exponent)):
            return call
        if primes and role == "function":
            return Node("call", str(primes), (root,))
        root = root._replace(text=root.text + "'" * primes)
        return make("pow", root, self.whole(exponent)) if exponent else root

    def _call(self, function: Node, role: str, primes: int, exponent: Texts) -> Node | None:
        start = self.at
        marks, inside = self.bracketed()
        if role == "number" and not split(with_conditional_bar(inside), {",", ";", "\\mid"})[1]:
            self.at = start
            return None
        items, separators = self.listed(inside)
        if DOTS in items[1:-1] and items[0].kind == "name":
            # The whole sample, written out, is one argument.
            last = items.index(DOTS) + 1
            first = next(at for at, each in enumerate(items) if each.text == items[last].text)
            items = (*items[:first], name(f"@vector:{items[last].text}"), *items[last + 1 :])
            separators = separators[:first] + separators[last:]
        usual = function.text in _USUAL_FUNCTIONS or function.letter[0] == "@" or function.text in ("M", "I")
        # Nobody puts one letter in brackets to multiply by it.
        lone = (
            marks == "()"
            and items[0].root is not None
            and (items[0].kind == "name" or function.text.isupper())
        )
        if not (role or separators or primes or lone or (usual and marks == "()")):
            self.at = start
            return None
        if exponent == ("-", "1"):
            function, exponent = function._replace(text=function.text + "^-1"), ()
        call = Node("call", str(primes or ""), (function, *items), separators)
        return make("pow", call, self.whole(exponent)) if exponent else call


def _trimmed(cell: Texts) -> Texts:
    """A cell of `cases` without its punctuation and its "if"."""
    while cell and cell[-1] in (",", ".", ";", '",', '".'):
        cell = cell[:-1]
    while cell and cell[0] in (",", ":", '"if', '"for', '"when', '", if'):
        cell = cell[1:]
    return cell
