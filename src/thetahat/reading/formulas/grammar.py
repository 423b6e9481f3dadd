"""The grammar of one side of a relation. Where notation is ambiguous, it asks the reading to choose."""

from collections.abc import Callable
from itertools import islice

from thetahat.reading.formulas.cursor import (
    ACCENTS,
    Cursor,
    Texts,
    is_letter,
    shown,
    split,
    with_conditional_bar,
)
from thetahat.reading.formulas.ellipses import without_dots
from thetahat.reading.formulas.nodes import (
    BINDERS,
    DOTS,
    INDEX_LETTERS,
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
from thetahat.reading.formulas.spelling import CLOSERS, FUNCTIONS, OPERATORS, RELATIONS
from thetahat.reading.source.tokens import Unreadable

LONGEST_SIDE = 3_000
_STOPS = {"", "+", "-", "\\pm", "\\mp", ",", ";", "\\mid", *CLOSERS, *RELATIONS}
_BRACKETS = ("(", "[", "\\{")
_DIFFERENTIALS = ("d", "@d", "\\partial")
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


def _product(factors: list[Node]) -> Node:
    return factors[0] if len(factors) == 1 else without_dots(make("mul", *factors))


class Parser(Cursor):
    bars = integrals = 0

    def expression(self) -> Node:
        terms: list[Node] = []
        while not terms or self.peek() in ("+", "-"):
            negative = False
            while sign := self.take("+", "-"):
                negative ^= sign == "-"
            term = self.term()
            if self._at_evaluation_bar():
                if terms and self.choices.pick("bar"):
                    terms, term, negative = (
                        [],
                        make("add", *terms, make("neg", term) if negative else term),
                        False,
                    )
                self.take()
                term = self._evaluated(term)
            terms.append(make("neg", term) if negative else term)
        terms = self._with_sums_extended(terms)
        return terms[0] if len(terms) == 1 else without_dots(make("add", *terms))

    def _with_sums_extended(self, terms: list[Node]) -> list[Node]:
        """A sum without brackets reaches as far as its index does."""
        for place, term in enumerate(terms):
            if term.kind == "sum" and term.sub and term.sub[0] not in self.bound:
                later = [at for at in range(place + 1, len(terms)) if terms[at].mentions(term.sub[0])]
                if later and self.choices.pick("reach of a sum") == 0:
                    body = make("add", term.args[0], *terms[place + 1 : later[-1] + 1])
                    return [
                        *terms[:place],
                        term._replace(args=(body, *term.args[1:])),
                        *terms[later[-1] + 1 :],
                    ]
        return terms

    def _at_evaluation_bar(self) -> bool:
        return self.peek() in ("|", "\\rvert", "\\mid") and not self.bars and self.peek(1) in ("_", "^")

    def _at_differential(self) -> bool:
        after = self.peek(1)
        return (
            bool(self.integrals)
            and self.peek() in ("d", "@d")
            and (is_letter(after) or after in ACCENTS or (self.peek() == "@d" and after in _BRACKETS))
        )

    def _at_factor(self) -> bool:
        if self.peek() == "|" and self.bars:
            return False
        return not (self.peek() in _STOPS or self._at_evaluation_bar() or self._at_differential())

    def term(self) -> Node:
        return _product(self._factors())

    def _factors(self) -> list[Node]:
        factors = [self.factor()]
        while self._at_factor():
            if self.take("/"):
                divisor = [self._signed()]
                while self._at_factor() and self.peek() not in ("/", "\\cdot", "*"):
                    # 1/2 x is half of x before it is 1/(2x), and a/bc is a/(bc) before it is (a/b)c.
                    plain = divisor[0].kind == "num" and factors[-1].kind == "num"
                    if not self._at_simple_factor() or self.choices.pick(("slash", plain)) != plain:
                        break
                    divisor.append(self.factor())
                factors = [make("div", _product(factors), _product(divisor))]
            elif self.take("\\cdot", "*"):
                self.take("\\cdot")  # repeated at the start of the next row
                factors.append(self._signed())
            else:
                factors.append(self._juxtaposed(factors))
        return factors

    def _juxtaposed(self, factors: list[Node]) -> Node:
        if self.peek().isdigit() and self.texts[self.at - 1].isdigit() and self.texts[self.at - 2] in "^_":
            raise Unreadable("a script of two digits needs braces")
        factor = self.factor()
        mixed = factor.kind == "div" and all(part.kind == "num" for part in (*factor.args, factors[-1]))
        if mixed and self.choices.pick("mixed number"):
            return make("add", factors.pop(), factor)
        return factor

    def _signed(self) -> Node:
        return make("neg", self.factor()) if self.take("-") else self.factor()

    def _at_simple_factor(self) -> bool:
        return self._at_factor() and self.peek() not in ("/", "\\cdot", "*", "\\int")

    def factor(self) -> Node:
        node = self._primary()
        while self.peek() in ("^", "!"):
            if self.take("!"):
                if self.peek() == "!":
                    raise Unreadable("double factorials are not read")
                node = make("factorial", node)
            else:
                self.take()
                node = make("pow", node, self.whole(self.argument()))
        return node

    def _primary(self) -> Node:
        text = self.peek()
        word = text.removeprefix("@") if text.startswith("@") else ""
        if text in _INDICATORS and (indicator := self._indicator()):
            return indicator
        if text.isdigit() or text == ".":
            return self.numeral()
        if text in (*_BRACKETS, "{", "\\langle", "\\cases", *_ENCLOSED):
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
        if text in _DIFFERENTIALS and (derivative := self._slashed_derivative()):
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
        raise Unreadable("a term is missing" if text in _STOPS - {"\\pm"} else f"{shown(text)} is not read")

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
        parts, commas = split(inside, {","})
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
        if low and marks == "\\{\\}" and node.kind == "name":
            self.scripts()
            return Node("family", args=(node, self.whole(high) if high else NOTHING))
        return self._evaluated(node) if low and (high or "=" in low) else node

    def _evaluated(self, body: Node) -> Node:
        variable, ends = NOTHING, []
        for script in self.scripts():
            parts, _ = split(script, {"="})
            variable = self.whole(parts[0]) if len(parts) == 2 else variable
            ends.append(self.whole(parts[-1]) if script else NOTHING)
        return make("at", body, variable, *ends)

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
        elif not subscript and self.peek() in _BRACKETS:
            subscript = self.bracketed()[1]
        elif subscript[:1] in (("\\{",), ("(",), ("[",)):
            subscript = subscript[1:-1]
        if set(subscript) & RELATIONS:
            return make("indicator", self.condition(subscript))
        self.at = start
        return None

    def _fraction(self, above: Texts, below: Texts) -> Node:
        if len(above) > 0 and len(below) > 1 and above[0] in _DIFFERENTIALS and below[0] in _DIFFERENTIALS:
            if "_" not in (*above[1:2], below[1]) and not (
                below[0] == "d" and self.role(name("d")) == "number"
            ):
                return self._derivative(above, below)
        if self.integrals and len(above) > 1 and above[-2] in ("d", "@d") and is_letter(above[-1]):
            # The differential stands in the numerator: move it behind the fraction.
            self.texts = (*self.texts[: self.at], *above[-2:], *self.texts[self.at :])
            above = above[:-2] or ("1",)
        return make("div", self.whole(above), self.whole(below))

    def _slashed_derivative(self) -> Node | None:
        if self.peek() == "\\partial" and self.peek(1) == "_":
            self.at += 2
            return self._derivative(("\\partial",), ("\\partial", *self.argument()))
        rest = self.texts[self.at : self.at + 24]
        if "/" not in rest or self.peek(1) in ("_", "/"):
            return None
        above, after = rest[: rest.index("/")], rest[rest.index("/") + 1 :]
        if len(after) < 2 or after[0] != above[0] or not is_letter(after[1]) or split(above, {"+", "-"})[1]:
            return None
        below = after[:4] if after[2:4] == ("^", "2") else after[:2]
        self.at += len(above) + 1 + len(below)
        return self._derivative(above, below)

    def _derivative(self, above: Texts, below: Texts) -> Node:
        top = self.inner(above[1:])
        order = top.whole(top.argument()) if top.take("^") else ONE
        if order.text not in ("1", "2", "3", "4"):
            raise Unreadable("a derivative of that order is not read")
        variables = [self.whole(part) for part in split(below, set(_DIFFERENTIALS))[0][1:]]
        if len(variables) == 1 and order != ONE:
            if variables[0].kind != "pow" or variables[0].args[1] != order:
                raise Unreadable("the orders of the derivative do not match")
            variables = [variables[0].args[0]] * int(order.text)
        if len(variables) != int(order.text) or not all(variable.root for variable in variables):
            raise Unreadable("the variable of the derivative is not a name")
        if top.peek():
            return make("derivative", self.whole(top.texts[top.at :]), *variables)
        enclosed, body = self.peek() in _BRACKETS, [self._signed()]
        if self._at_factor() and not (enclosed and self.choices.pick("reach of a derivative")):
            self.take("\\cdot")
            body = [make("div", body[0], self.term())] if self.take("/") else [*body, *self._factors()]
        return make("derivative", _product(body), *variables)

    def _big_operator(self) -> Node:
        kind = self.take()[1:]
        low, high = self.scripts()
        letters = tuple(text for text in low[:3] if is_letter(text))
        indices = letters[:1] if low[1:2] in (("=",), ("\\in",), ("\\ge",)) else letters
        indices = tuple(letter for letter in indices if letter not in self.bound) or indices[:1]
        outer, self.bound = self.bound, self.bound + indices
        factors = [make("neg", self.term())] if self.take("-") else self._factors()
        self.bound = outer
        if not low:
            found = (
                text for part in factors for node in part.walk() if node.kind == "name" for text in node.sub
            )
            free = [t for t in found if t in INDEX_LETTERS and any(part.mentions(t) for part in factors)]
            indices = tuple([letter for letter in free if letter not in outer] or free or ["i"])[:1]
        # Factors after the last use of the index stand outside. For a product, that is a choice.
        used = [at for at, part in enumerate(factors) if any(map(part.mentions, indices))]
        cut = used[-1] + 1 if used else 1 if kind == "prod" else len(factors)
        if kind == "prod":
            end = next((at for at in range(cut, len(factors)) if factors[at].kind in BINDERS), len(factors))
            cuts = list(dict.fromkeys([end, cut, *range(cut, end)]))
            cut = cuts[self.choices.pick(("reach of a product", *factors), len(cuts))]
        if low[:1] and low[1:2] == (",",):
            low = low[2:]
        limits = (self.condition(low) if low else NOTHING, self.whole(high) if high else NOTHING)
        return _product([Node(kind, "", (_product(factors[:cut]), *limits), indices), *factors[cut:]])

    def _integral(self) -> Node:
        self.take()
        low, high = (
            self.whole(script[2:] if script[1:2] == ("=",) else script) if script else NOTHING
            for script in self.scripts()
        )
        self.integrals += 1
        body = ONE if self._at_differential() else self.expression()
        if not self._at_differential():
            raise Unreadable("an integral has no differential")
        self.integrals -= 1
        self.take()
        if self.peek() in _BRACKETS:
            variable = self._group()
        else:
            variable, _, exponent = self.decorated(
                self.accented() if self.peek() in ACCENTS else name(self.take())
            )
            if exponent or self.peek() == "(":
                raise Unreadable("an integral against a function is not read")
        return make("integral", body, variable, low, high)

    def _function(self, function: str) -> Node:
        natural = self.take() != "@log"
        base, power = self.scripts()
        if self.peek() in (*_BRACKETS, "{") or function == "sqrt":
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
            return make("div", _product(factors), self.factor())
        return _product(factors)

    def _with_subscript(self, word: str) -> Node:
        self.take()
        if word == "arg":
            word += self.take("@max", "@min")[1:]
        low, high = self.scripts()
        if word in ("lim", "plim"):
            parts = split(low, {"\\to"})[0] if low or word == "lim" else [("n",), ("\\infty",)]
            if len(parts) != 2:
                raise Unreadable("a limit needs a variable and a point")
            side = parts[1][-1] if parts[1][-2:-1] == ("^",) and parts[1][-1] in "+-" else ""
            point = self.whole(parts[1][:-2] if side else parts[1])
            return Node(word, side, (self.term(), self.whole(parts[0]), point))
        if word.startswith("arg"):
            if len(low) != 1 or word == "arg":
                raise Unreadable("an optimum over that set is not read")
            return Node("optimiser", word[3:], (self.expression(), self.whole(low)))
        if high or (low and not set(low) & INDEX_LETTERS):
            raise Unreadable(f"a {word} over that set is not read")
        items = self.listed(self.bracketed()[1])[0] if self.peek() in _BRACKETS else (self.factor(),)
        return Node("extreme", word, items)

    def _operator(self) -> Node | None:
        text, start = self.peek(), self.at
        operator = OPERATORS.get(text.removeprefix("@").lower(), "")
        if (
            not operator
            or text in ("e", "v", "p", "@e", "@v", "@p")
            or (text[0] != "@" and self.role(name(text)))
        ):
            return None
        self.take()
        subscript, power = self.scripts()
        if self.peek() in (*_BRACKETS, "{"):
            marks, inside = self.bracketed()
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
