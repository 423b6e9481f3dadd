"""Cuts a formula into statements, such as `a = b = c`, and the words between them."""

from dataclasses import dataclass, field

from thetahat.reading.formulas.cleaning import clean
from thetahat.reading.formulas.spelling import CLOSERS, OPENERS, RELATIONS
from thetahat.reading.source.tokens import Formula, Token, Unreadable, spelled

ROW, IMPLIES, IFF = "⏎", "⇒", "⇔"
LONGEST_CHAIN = 200
_ARROWS = {"\\implies": IMPLIES, "\\iff": IFF}
_JOINING = {"+", "-", "\\cdot", "/", "*", "\\pm"}
_WORDS = {
    "\\forall": "for all",
    "\\because": "because",
    "\\land": "and",
    "\\wedge": "and",
    ":": ":",
    ";": ",",
}


@dataclass(eq=False)
class Statement:
    """Sides with a relation between each two. One side alone is a mention, such as `X_1, \\dots, X_n`."""

    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    relations: list[Token] = field(default_factory=list)
    display: bool = False
    fault: str = ""
    # Sides that may have been cut in the wrong place, and sides that end in a unit.
    unsure: set[int] = field(default_factory=set)
    units: set[int] = field(default_factory=set)
    # What a directive says of it: "claim" or "skip".
    order: str = ""
    continued: bool = False  # its first side is the last of the formula before

    def texts(self, side: int) -> tuple[str, ...]:
        return tuple(token.text for token in self.sides[side])

    def all_texts(self) -> list[str]:
        texts = list(self.texts(0))
        for at, relation in enumerate(self.relations):
            texts += [relation.text, *self.texts(at + 1)]
        return texts

    def place(self, link: int) -> Token:
        """Where a link's right side starts."""
        return (self.sides[link + 1] or self.relations[link:] or self.relations)[0]

    def latex(self, first: int, last: int) -> str:
        parts = [spelled([token.source for token in self.sides[first]])]
        for link in range(first, last):
            parts += [self.relations[link].source, spelled([token.source for token in self.sides[link + 1]])]
        return " ".join(parts).strip()

    def add(self, token: Token, depth: int) -> None:
        # In `\theta \mid X = x \sim ...` the first sign is a part of the condition.
        given = token.text == "=" and not self.relations and self._is_conditioned()
        if token.text in RELATIONS and depth == 0 and not given:
            if self.relations and not self.sides[-1] and self.relations[-1].text == token.text:
                return  # repeated at the start of the next row
            if len(self.relations) == LONGEST_CHAIN:
                raise Unreadable(f"a chain has more than {LONGEST_CHAIN} links")
            self.relations.append(token)
            self.sides.append([])
        else:
            self.sides[-1].append(token)

    def _is_conditioned(self) -> bool:
        start = [token.text for token in self.sides[0][:20]]
        barred = {"|", "\\mid"} & set(start[1:4])
        return bool(barred) and start.count("|") < 2 and not {"(", "["} & set(start[:3])

    def absorbs(self, other: "Statement") -> bool:
        """Takes in the next formula, if this one broke off after a relation or a sign."""
        if not (0 < len(self.relations) < LONGEST_CHAIN and self.is_open) or self.fault or other.fault:
            return False
        skip = int(not self.sides[-1] and not other.sides[0] and bool(other.relations))
        self.unsure |= {len(self.sides) - 1 + side - skip for side in other.unsure | other.units}
        self.sides[-1] += other.sides[skip]
        self.sides += other.sides[skip + 1 :]
        self.relations += other.relations[skip:]
        return True

    @property
    def is_open(self) -> bool:
        return not self.sides[-1] or self.sides[-1][-1].text in _JOINING


def lay_out(formula: Formula) -> list[Statement | str]:
    try:
        if formula.fault:
            raise Unreadable(formula.fault)
        return _Layout(_with_asides_opened(clean(formula.tokens)), formula.display).items()
    except (Unreadable, RecursionError) as error:
        if not formula.tokens:
            return []
        first = next((token for token in formula.tokens if token.text.strip()), formula.tokens[0])
        whole = first._replace(
            source=" ".join(spelled([token.text for token in formula.tokens[:300]]).split())
        )
        return [
            Statement([[whole]], fault=str(error) if isinstance(error, Unreadable) else "it nests too deep")
        ]


def _with_asides_opened(tokens: list[Token]) -> list[Token]:
    """A bracket that stands apart at the end of a row is a remark, such as `\\quad (n > 1)`."""
    out = list(tokens)
    opened: list[int] = []
    for at, token in enumerate(tokens):
        if token.text == "(":
            opened.append(at)
        elif token.text == ")" and opened:
            start = opened.pop()
            before = [each.text for each in tokens[max(start - 3, 0) : start]]
            apart = before[-1:] == ["\\quad"] or before[-2:] == ["&", "&"]
            within_row = "\\\\" not in before and not set(before[-2:]) & (_JOINING | RELATIONS)
            if (
                apart
                and within_row
                and all(each.text in ("\\\\", ".", ",") for each in tokens[at + 1 : at + 2])
            ):
                out[start], out[at] = tokens[start]._replace(text='"for'), token._replace(text=",")
    return out


class _Layout:
    def __init__(self, tokens: list[Token], display: bool) -> None:
        self.tokens, self.display = tokens, display
        self.out: list[Statement | str] = []
        self.current: Statement | None = None
        # The statements that a row goes on from, one for each column.
        self.above: list[Statement] = []
        self.row: list[Statement] = []
        self.column_taken = self.row_started = False
        self.continued = 0
        # Whether the row has a relation of its own, and whether it goes on with the side above.
        self.has_relation, self.runs_on = True, False

    def ahead(self, at: int) -> str:
        """The next token that is more than alignment."""
        end = min(at + 12, len(self.tokens))
        return next((t.text for t in self.tokens[at:end] if t.text not in ("&", "\\quad", "\\\\")), "")

    def items(self) -> list[Statement | str]:
        depth = tables = 0
        for at, token in enumerate(self.tokens):
            text, following = token.text, self.ahead(at + 1)
            tables += (text in ("\\cases", "\\matrix")) - (text in ("\\endcases", "\\endmatrix"))
            if text == "\\\\" and tables <= 0 and following in RELATIONS:
                depth = 0  # a bracket left open costs its own side only
            if (
                text == "\\implies"
                and self.current
                and not self.current.relations
                and following in ("N", "@N")
            ):
                token, text = token._replace(text="\\dto"), "\\dto"
            if depth == 0 and token.text in ("\\to", "\\dto") and self.leads_to_a_solution(at):
                text = "\\implies"
            if depth == 0 and self.separates(at, text, following):
                continue
            if tables <= 0 and text in ("&", "\\\\", "\\quad"):
                continue
            if (
                tables <= 0
                and text[0] == '"'
                and self.current
                and self.tokens[at - 1].text.isdigit()
                and depth
            ):
                self.current.unsure.add(len(self.current.sides) - 1)  # a unit
                continue
            self.statement(text).add(token, depth)
            depth = max(depth + (text in OPENERS) - (text in CLOSERS), 0)
        return _with_lists_joined(self.out)

    def leads_to_a_solution(self, at: int) -> bool:
        """Whether a plain arrow stands between an equation and the value of its unknown."""
        ahead = [token.text for token in self.tokens[at + 1 : at + 9] if token.text != "\\quad"]
        last = self.current or next((each for each in self.out[:-3:-1] if isinstance(each, Statement)), None)
        if (
            "=" not in ahead
            or "{" in self.tokens[at].source
            or not last
            or "=" not in "".join(each.text for each in last.relations)
        ):
            return False
        return ahead[0] == "\\hat" or last.texts(-1) == ("0",)

    def statement(self, text: str) -> Statement:
        if self.current is None:
            goes_on = text in RELATIONS or (text in _JOINING and not self.row_started and self.runs_on)
            if goes_on and not self.row and self.out and isinstance(self.out[-1], str) and self.row_started:
                goes_on = self.out[-1] not in (IMPLIES, IFF)
            if goes_on and self.continued < len(self.above):
                self.current = self.above[self.continued]
                self.continued += 1
            else:
                self.current = Statement(display=self.display)
                self.out.append(self.current)
                if not self.row_started and self.above and not self.has_relation and self.above[-1].relations:
                    self.above[-1].unsure.add(len(self.above[-1].sides) - 1)
            if not self.column_taken:
                self.row[-1:] = [self.current]
            self.row_started = True
        return self.current

    def say(self, words: str) -> None:
        self.current = None
        self.out.append(words)

    def separates(self, at: int, text: str, following: str) -> bool:
        current = self.current
        waiting = current is not None and current.is_open
        if text == "\\\\":
            if not waiting:
                self.end_row(at, following)
        elif text in ("&", "\\quad"):
            runs_on = following in RELATIONS or (following in _JOINING and following != "-")
            double = text == "&" and at > 0 and self.tokens[at - 1].text == "&"
            if (
                current
                and not waiting
                and (current.relations or text == "\\quad")
                and (double or not runs_on)
            ):
                if following == "-" or (following == "(" and text == "\\quad"):
                    current.unsure.add(len(current.sides) - 1)
                self.say(",")
            if (
                text == "&"
                and self.current is None
                and self.row
                and not self.column_taken
                and self.row[-1].relations
            ):
                self.row.append(self.row[-1])
        elif text in _ARROWS:
            self.say(_ARROWS[text])
        elif text[0] == '"':
            if current and (waiting or following in RELATIONS or following in _JOINING):
                if waiting:
                    return False
                (current.units if following in RELATIONS else current.unsure).add(len(current.sides) - 1)
                return True
            if current and current.sides[-1][-1].text.isdigit() and len(text.split()) == 1:
                current.units |= {len(current.sides) - 1} if following in ("", ".", ",") else set()
            self.column_taken = bool(self.row) and text[1:] not in ("and", "so")
            self.say(text[1:])
        elif text == "." and not (following.isdigit() and self.tokens[at + 1].text.isdigit()):
            self.say(".")
        elif (
            text == ":"
            and following.isdigit()
            and current
            and not waiting
            and current.sides[-1][-1].text.isdigit()
        ):
            return False  # odds
        elif text == "," or text in _WORDS:
            self.say(_WORDS.get(text, ","))
        else:
            return False
        return True

    def end_row(self, at: int, following: str) -> None:
        if self.row:
            self.above = list(dict.fromkeys(self.row))
        self.row, self.continued = [], 0
        self.column_taken = self.row_started = False
        depth, self.has_relation = 0, False
        for place in range(at + 1, len(self.tokens)):
            text = self.tokens[place].text
            depth += (text in OPENERS) - (text in CLOSERS)
            if text == "\\\\" or (text in RELATIONS and depth <= 0):
                self.has_relation = text != "\\\\"
                break
        self.current = None
        indented = self.tokens[at + 1 : at + 2] and self.tokens[at + 1].text in ("&", "\\quad")
        self.runs_on = following in _JOINING and (following != "-" or not self.has_relation or bool(indented))
        if following and following not in RELATIONS and not self.runs_on:
            self.out.append(ROW)


def _with_lists_joined(items: list[Statement | str]) -> list[Statement | str]:
    """Puts back the commas of `X_1, \\dots, X_n \\sim F`, `a, b > 0` and `i = 1, \\dots, n`."""
    out: list[Statement | str] = []
    for item in items:
        if item == "," and out and out[-1] == ",":
            continue
        while item in (IMPLIES, IFF) and out[-1:] in ([","], [ROW]):
            out.pop()  # the arrow itself says how the two statements are joined
        before = out[-2] if len(out) > 1 and out[-1] == "," else None
        if isinstance(item, Statement) and isinstance(before, Statement) and _one_list(before, item):
            before.sides[-1] += [item.sides[0][0]._replace(text=",", source=", "), *item.sides[0]]
            before.sides += item.sides[1:]
            before.relations += item.relations
            out.pop()
        else:
            out.append(item)
    return [part for item in out for part in _with_density_apart(item)]


def _with_density_apart(item: Statement | str) -> list[Statement | str]:
    """`X \\sim f(x) = ...` names a variable, and then gives its density."""
    if isinstance(item, str) or [each.text for each in item.relations] not in (
        ["\\sim", "="],
        ["\\iidsim", "="],
    ):
        return [item]
    if item.texts(1)[:1] not in (("f",), ("p",), ("g",)) or "(" not in item.texts(1):
        return [item]
    words = "are iid with density" if item.relations[0].text == "\\iidsim" else "has density"
    return [Statement(item.sides[:1]), words, Statement(item.sides[1:], item.relations[1:], item.display)]


def _one_list(before: Statement, item: Statement) -> bool:
    if not before.sides[-1] or not item.sides[0] or len(item.sides[0]) > 16:
        return False
    if not before.relations:
        return True
    if item.relations:
        return False
    first, last = item.sides[0][0].text, [token.text for token in before.sides[-1][-2:]]
    return last[-1] == "\\dots" or ((first == "\\dots" or first.isdigit()) and last[-1].isdigit())
