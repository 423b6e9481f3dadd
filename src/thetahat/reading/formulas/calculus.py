"""The grammar of derivatives, sums, products, integrals, limits and extremes."""

from thetahat.reading.formulas.cursor import (
    ACCENTS,
    Texts,
    is_letter,
    split,
)
from thetahat.reading.formulas.nodes import (
    BINDERS,
    INDEX_LETTERS,
    NOTHING,
    ONE,
    Node,
    make,
    name,
)
from thetahat.reading.formulas.terms import BRACKETS, TermParser, product_of
from thetahat.reading.source.tokens import Unreadable

DIFFERENTIALS = ("d", "@d", "\\partial")


class CalculusParser(TermParser):
    def _fraction(self, above: Texts, below: Texts) -> Node:
        if (
            len(above) > 0 and len(below) > 1 and above[0] in DIFFERENTIALS and below[0] in DIFFERENTIALS
        ) and (
            "_" not in (*above[1:2], below[1]) and not (below[0] == "d" and self.role(name("d")) == "number")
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
        variables = [self.whole(part) for part in split(below, set(DIFFERENTIALS))[0][1:]]
        if len(variables) == 1 and order != ONE:
            if variables[0].kind != "pow" or variables[0].args[1] != order:
                raise Unreadable("the orders of the derivative do not match")
            variables = [variables[0].args[0]] * int(order.text)
        if len(variables) != int(order.text) or not all(variable.root for variable in variables):
            raise Unreadable("the variable of the derivative is not a name")
        if top.peek():
            return make("derivative", self.whole(top.texts[top.at :]), *variables)
        enclosed, body = self.peek() in BRACKETS, [self._signed()]
        if self._at_factor() and not (enclosed and self.choices.pick("reach of a derivative")):
            self.take("\\cdot")
            body = [make("div", body[0], self.term())] if self.take("/") else [*body, *self._factors()]
        return make("derivative", product_of(body), *variables)

    def _big_operator(self) -> Node:
        kind = self.take()[1:]
        low, high = self.scripts()
        letters = tuple(text for text in low[:3] if is_letter(text))
        indices = letters[:1] if low[1:2] in (("=",), ("\\in",), ("\\ge",), ("\\le",)) else letters
        indices = tuple(letter for letter in indices if letter not in self.bound) or indices[:1]
        outer, self.bound = self.bound, self.bound + indices
        factors = [make("neg", self.term())] if self.take("-") else self._factors()
        self.bound = outer
        if not indices:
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
        return product_of([Node(kind, "", (product_of(factors[:cut]), *limits), indices), *factors[cut:]])

    def _integral(self) -> Node:
        self.take()
        low, high = (
            self.whole(script[2:] if script[1:2] == ("=",) else script) if script else NOTHING
            for script in self.scripts()
        )
        self.integrals += 1
        leading = self._at_differential()
        body = ONE if leading else self.expression()
        if not self._at_differential():
            raise Unreadable("an integral has no differential")
        self.integrals -= 1
        self.take()
        if self.peek() == "{":
            variable = self.whole(self.argument())
        elif self.peek() in BRACKETS:
            variable = self._primary()
        else:
            variable, _, exponent = self.decorated(
                self.accented() if self.peek() in ACCENTS else name(self.take())
            )
            if exponent or (self.peek() == "(" and not (leading and variable.text.lstrip("\\").islower())):
                raise Unreadable("an integral against a function is not read")
        if leading and self._at_factor():
            body = self.term()  # physicists put the differential first
        return make("integral", body, variable, low, high)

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
        items = self.listed(self.bracketed()[1])[0] if self.peek() in BRACKETS else (self.factor(),)
        return Node("extreme", word, items)
