"""Joins prose and formulas into sentences, in which each statement stands as `§` and its number."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from thetahat.reading.formulas.layout import Statement, lay_out
from thetahat.reading.source.tokens import STRUCK, Block, Directive, Formula, Gap, Heading, Prose, Token

MARK = re.compile(r"§(\d+)")
_LONGEST = 200  # statements in one sentence
_WINDOW = 300
_ABBREVIATION = re.compile(
    r"\b(?:(?:[a-zA-Z]\.){2,}|(?:[Ee]qs?|[Ee]qn|cf|vs|resp|Fig|Thm|Sec|approx|indep|const|al|Ex|No)\."
    r"|i\.i\.d\b)"
)
# Words after a blank line that go on with the sentence before, as they do after a display.
_GOES_ON = re.compile(
    r"\W*$|\W*(?:and|or|so|then|thus|hence|where\w*|with|for|if|iff|when\w*|which|whose|that|since|because|as"
    r"|but|while|by|is|are|be|has|have|on|in|at|to|from|of|under|using|provided|given|such|subject|ie|up|only"
    r"|unless|we|one|the|it|this|giv\w+|yield\w+|follows|holds|impl\w+|becomes|equals|reduces|approx\w+)\b"
)
_CROSSES = re.compile("[❌✗✘✖]")
_END = re.compile(r"(\n\s*\n\s*|(?<=[.?])[)\"”]?\s+|(?<=[.?])$)")


@dataclass
class Sentence:
    text: str = ""
    statements: list[Statement] = field(default_factory=list)
    opens_paragraph: bool = False
    disowned: bool = False  # by the sentence before or after it, or by its heading
    spans: list[tuple[int, int]] = field(default_factory=list)
    last_words: str = ""  # how the sentence before ends, in the same paragraph
    # How the next sentence starts.
    next_words: str = ""
    next_statements: list[Statement] = field(default_factory=list)

    def add(self, item: Statement | str) -> None:
        if isinstance(item, str):
            self.text += item.lstrip(" ") if self.text.endswith(" ") else item
            return
        if self.statements and self.text[self.spans[-1][1] :].isspace() and self.statements[-1].absorbs(item):
            return
        self.add(" ")
        mark = f"§{len(self.statements)}"
        self.spans.append((len(self.text), len(self.text) + len(mark)))
        self.text += f"{mark} "
        self.statements.append(item)

    def between(self, number: int) -> str:
        """The words since the statement before."""
        start = self.spans[number - 1][1] if number else 0
        return self.text[max(start, self.spans[number][0] - _WINDOW) : self.spans[number][0]]

    def before(self, number: int) -> str:
        return self.text[max(self.spans[number][0] - _WINDOW, 0) : self.spans[number][0]]

    def after(self, number: int) -> str:
        return self.text[self.spans[number][1] : self.spans[number][1] + _WINDOW]

    def bearing_on(self, number: int) -> str:
        """The words around a statement, short of what is then concluded from it."""
        rest = re.split(
            r"\b(?:so|hence|thus|therefore|which(?! holds| is valid)|and|but|while|whereas)\b",
            self.after(number),
        )
        return f"{self.before(number)} § {rest[0]}"

    def around(self, number: int) -> str:
        return f"{self.before(number)} § {self.after(number)}"


def sentences(blocks: Iterable[Block]) -> Iterator[Sentence | Heading | Directive | Gap]:
    current, order = Sentence(), ""
    ended = broke = False  # a full stop, or a blank line, was the last thing seen

    def flush() -> Iterator[Sentence]:
        nonlocal current, ended, broke
        if current.text.strip():
            yield current
            current = Sentence()
        current.opens_paragraph |= broke
        ended = broke = False

    for block in blocks:
        if isinstance(block, Directive) and block.verb in ("claim", "skip", "off", "on"):
            on_its_line = [each for each in current.statements if _ends_on(each, block)]
            if block.verb in ("claim", "skip") and on_its_line:
                for statement in on_its_line:
                    statement.order = block.verb
            elif order != "off" or block.verb == "on":
                order = block.verb.removeprefix("on")
            continue
        if not isinstance(block, Prose | Formula):
            # A list item may go on with the sentence that introduced the list.
            yield from flush()
            yield block
            continue
        items = _pieces(block.text) if isinstance(block, Prose) else _spaced(lay_out(block))
        for item in items:
            if isinstance(item, str) and not item.strip():
                broke |= item.count("\n") > 1
                current.add(" ")
                continue
            new_thought = isinstance(item, str) and (
                re.match(r"\s*\(?[A-Z]", item) or (broke and not _GOES_ON.match(item))
            )
            after_display = (
                current.text.rstrip()[-1:].isdigit()
                and current.statements[-1:]
                and current.statements[-1].display
            )
            if (
                ended
                or (new_thought and (broke or after_display))
                or len(current.statements) >= _LONGEST
                or (broke and not isinstance(item, str) and not item.display)
            ):
                yield from flush()
            broke = False
            if isinstance(item, Statement):
                item.order = order.replace("off", "skip")
            current.add(item)
            ended = isinstance(item, str) and item.rstrip(')"” ')[-1:] in (".", "?")
        if order != "off" and any(
            isinstance(item, Statement) and (item.relations or item.fault) for item in items
        ):
            order = ""
    yield from flush()


def _ends_on(statement: Statement, directive: Directive) -> bool:
    last: list[Token] = statement.sides[-1][-1:]
    return bool(last) and (last[0].file, last[0].line) == (directive.file, directive.line)


def _pieces(text: str) -> list[Statement | str]:
    text = _ABBREVIATION.sub(
        lambda match: match.group().replace(".", ""),
        _CROSSES.sub(f" {STRUCK} ", text.replace("§", "section ")),
    )
    return [re.sub(r"\s+", " ", piece) if piece.strip() else piece for piece in _END.split(text) if piece]


def _spaced(items: list[Statement | str]) -> list[Statement | str]:
    out: list[Statement | str] = []
    for item in items:
        out += (
            [f" {piece} " for piece in _pieces(item[:1].lower() + item[1:])]
            if isinstance(item, str)
            else [item]
        )
    return out
