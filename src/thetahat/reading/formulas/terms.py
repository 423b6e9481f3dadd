"""Sums, products and powers: the part of the grammar that decides how far a slash or a sum reaches."""

from thetahat.reading.formulas.cursor import (
    ACCENTS,
    Cursor,
    is_letter,
    split,
)
from thetahat.reading.formulas.ellipses import without_dots
from thetahat.reading.formulas.nodes import (
    NOTHING,
    Node,
    make,
)
from thetahat.reading.formulas.spelling import CLOSERS, RELATIONS
from thetahat.reading.source.tokens import Unreadable

STOPS = {"", "+", "-", "\\pm", "\\mp", ",", ";", "\\mid", *CLOSERS, *RELATIONS}
BRACKETS = ("(", "[", "\\{")


def product_of(factors: list[Node]) -> Node:
    return factors[0] if len(factors) == 1 else without_dots(make("mul", *factors))


class TermParser(Cursor):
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
            and (is_letter(after) or after in ACCENTS or (self.peek() == "@d" and after in (*BRACKETS, "{")))
        )

    def _at_factor(self) -> bool:
        if self.peek() == "|" and self.bars:
            return False
        return not (self.peek() in STOPS or self._at_evaluation_bar() or self._at_differential())

    def term(self) -> Node:
        return product_of(self._factors())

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
                factors = [make("div", product_of(factors), product_of(divisor))]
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

    def _evaluated(self, body: Node) -> Node:
        variable, ends = NOTHING, []
        for script in self.scripts():
            parts, _ = split(script, {"="})
            variable = self.whole(parts[0]) if len(parts) == 2 else variable
            ends.append(self.whole(parts[-1]) if script else NOTHING)
        return make("at", body, variable, *ends)

    def _primary(self) -> Node:
        raise NotImplementedError
