"""Strips a formula of its typography, and gives each symbol one spelling.

Afterwards a word such as `\\mathrm{Var}` is the token `@Var`, and words of prose start with a quotation mark.
"""

import re
import unicodedata

from thetahat.reading.formulas.families import family_named
from thetahat.reading.formulas.signals import renumbered
from thetahat.reading.formulas.spelling import (
    CLOSERS,
    COMBINING,
    FUNCTIONS,
    OPENERS,
    OPERATORS,
    OTHER_WORDS,
    SUBSCRIPTS,
    SUPERSCRIPTS,
    SYNONYMS,
)
from thetahat.reading.outcomes import DocumentError
from thetahat.reading.source.tokens import DEEPEST, PARAGRAPH, Token, Unreadable, spelled, text_of

_SILENT = re.compile(
    r"[ ~]|\\([ ,;:!>/]|par|(display|text|script)style|(no)?limits|nonumber|notag|qed(here)?|blacksquare"
    r"|square"
    r"|Box|checkmark|allowbreak|displaybreak|relax|strut|enspace|(neg)?(thin|med|thick)space|small|[lL]arge"
    r"|math(op|rel|bin|ord|open|close)|protect|shoveleft|shoveright|MoveEqLeft|lefteqn|hline|[bB]igg?[lrm]?)"
)
_WIDE = ("\\;", "\\ ", "~")
_SILENT_WITH_GROUP = {"\\label", "\\tag", "\\phantom", "\\hphantom", "\\vphantom", "\\color", "\\vspace"}
_SILENT_WITH_GROUP |= {"\\eqref", "\\ref", "\\mspace"}
_TEXT = {
    "\\text",
    "\\textrm",
    "\\mbox",
    "\\textit",
    "\\textbf",
    "\\textsf",
    "\\textnormal",
    "\\hbox",
    "\\emph",
}
_TEXT |= {"\\intertext", "\\shortintertext", "\\textup", "\\textsc"}
_FONTS = {"\\mathrm", "\\operatorname", "\\mathbb", "\\mathsf", "\\mathcal", "\\mathit", "\\mathscr", "\\Bbb"}
_FONTS |= {"\\mathbbm", "\\mathds", "\\mathtt"}
_BOLD = {"\\mathbf", "\\boldsymbol", "\\bm", "\\vec", "\\pmb", "\\underline"}
_CONNECTIVE = re.compile(
    r"and|or|if|iff|for|so|where|with|when|then|as|since|hence|thus|otherwise|else|i\.?i\.?d\.?|i\.e\."
    r"|s\.t\.|a\.s\."
    r"|independent(ly)?|elsewhere|gives|because|but|while|whereas|therefore|similarly|likewise|[\W\d]*"
)
_UNIT = re.compile(r"(?:[a-zA-Z]{1,3}(?:\^-?\d)?/?){1,2}")
_RESTS = {
    initial: re.compile(rf"({rest})|\\[a-z]+\{{({rest})\}}")
    for initial, rest in {"V": "ar", "C": "ov|orr", "B": "ias"}.items()
}
_PAIRS = {(":", "="): ":=", ("=", ":"): "=:", ("<", "="): "\\le", (">", "="): "\\ge", ("\\not", "="): "\\ne"}
_PAIRS |= {("\\not", "\\in"): "\\notin", ("\\dot", "\\sim"): "\\asim", ("=", "="): "="}


def clean(tokens: list[Token]) -> list[Token]:
    """Raises `Unreadable` if the braces do not balance."""
    cleaner = _Cleaner(_without_unicode(tokens))
    cleaner.run(0, len(cleaner.tokens))
    _turn_reversed_brackets(cleaner.out)
    depth = 0
    for token in cleaner.out:
        depth = max(depth + (token.text in OPENERS) - (token.text in CLOSERS), 0)
        _refuse_deep(depth, token)
    return renumbered(cleaner.out)


def _turn_reversed_brackets(tokens: list[Token]) -> None:
    """`]0, 1[` is the interval `(0, 1)`."""
    texts = ["", *(token.text for token in tokens), ""]
    for at, token in enumerate(tokens):
        if token.text == "]" and texts[at] in ("", "\\in", "{"):
            tokens[at] = token._replace(text="(")
        elif (
            token.text == "[" and at and texts[at + 2] in ("", ",", ".", "\\quad", "}") and "," in texts[:at]
        ):
            tokens[at] = token._replace(text=")")


def _refuse_deep(depth: int, token: Token) -> None:
    if depth > DEEPEST:
        raise DocumentError(token.file, token.line, f"brackets nest more than {DEEPEST} deep: name the parts")


def _without_unicode(tokens: list[Token]) -> list[Token]:
    out: list[Token] = []
    script = None
    for token in tokens:
        table = next((t for t in (SUPERSCRIPTS, SUBSCRIPTS) if token.text in t), None)
        if table is not None:
            start = [] if table is script else ["^" if table is SUPERSCRIPTS else "_", "{"]
            out[len(out) - (table is script) :] = [
                token._replace(text=t) for t in (*start, table[token.text], "}")
            ]
        elif token.text.isascii() or token.text in SYNONYMS:
            out.append(token)
        else:
            for part in unicodedata.normalize("NFKD", token.text):
                place = len(out) - (part in COMBINING)
                out.insert(place, token._replace(text=COMBINING.get(part, part)))
        script = table
    return out


def _is_word(letters: str) -> bool:
    """Whether a run of italic letters is one word, as in `Var(X)`, and not a product."""
    if letters in FUNCTIONS or letters in OTHER_WORDS or letters in ("SE", "SD", "Pr", "se", "sd", "LL"):
        return True
    return len(letters) > 2 and (letters.lower() in OPERATORS or bool(family_named(letters)))


class _Cleaner:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.out: list[Token] = []
        self.sized: list[int] = []  # where each open `\left` stands in `out`
        self.environments: list[str] = []
        self.partner: dict[int, int] = {}
        opened: list[int] = []
        for place, token in enumerate(tokens):
            if token.text == "{":
                opened.append(place)
                _refuse_deep(len(opened), token)
            elif token.text == "\\unclosed" or (token.text == "}" and not opened):
                raise Unreadable("its braces do not balance")
            elif token.text == "}":
                self.partner[opened.pop()] = place
        if opened:
            raise Unreadable("a brace is never closed")

    def text(self, at: int) -> str:
        return self.tokens[at].text if at < len(self.tokens) else ""

    def solid(self, at: int) -> int:
        while self.text(at) in (" ", PARAGRAPH):
            at += 1
        return at

    def group(self, at: int) -> tuple[int, int, int]:
        """The start and end of the argument at `at`, and the place after it."""
        at = self.solid(at)
        if at in self.partner:
            return at + 1, self.partner[at], self.partner[at] + 1
        end = min(at + 1, len(self.tokens))
        return min(at, end), end, end

    def source(self, start: int, end: int) -> str:
        return spelled([token.text for token in self.tokens[start:end]])

    def emit(self, text: str, at: int, source: str | None = None) -> None:
        token = self.tokens[at]
        source = token.text if source is None else source
        last = self.out[-1] if self.out else token._replace(text="")
        if (last.text, text) in _PAIRS:
            self.out[-1] = last._replace(text=_PAIRS[last.text, text], source=last.source + source)
        elif (
            text == "}"
            and last.text == "{"
            and (len(self.out) < 2 or self.out[-2].text not in ("_", "^", "\\frac"))
        ):
            self.out.pop()
        elif text == "}" and [each.text for each in self.out[-2:]] in (["^", "{"], ["_", "{"]):
            del self.out[-2:]  # what a macro leaves of an optional argument
        else:
            self.out.append(Token(text, token.line, token.file, source))

    def run(self, at: int, end: int) -> None:
        while at < end:
            at = self.step(at)

    def step(self, at: int) -> int:
        text = self.text(at)
        start, end, after = self.group(at + 1) if text[0] == "\\" and text != PARAGRAPH else (0, 0, 0)
        if text in _WIDE and self.text(at + 1) in _WIDE and self.text(self.solid(at + 2)) == "(":
            self.emit("\\quad", at, "")
        if _SILENT.fullmatch(text) or text == "$":
            return at + 1
        if text in _SILENT_WITH_GROUP or text == "\\hspace":
            if text == "\\hspace":
                self.emit("\\quad", at, "")
            return self.group(after)[2] if self.text(start) == "*" else after
        if text in ("\\left", "\\right", "\\middle"):
            self.delimiter(at, SYNONYMS.get(self.text(start), self.text(start)), self.source(at, after))
            return after
        if text in ("\\begin", "\\end"):
            return self.environment(at, text_of(self.tokens[start:end]), after)
        if text in _TEXT or text in _FONTS or text in _BOLD:
            return self.styled(at, *(self.group(after) if self.text(start) == "*" else (start, end, after)))
        if text == "{" and self.text(at + 1) in ("\\rm", "\\cal", "\\sf", "\\it"):
            return self.styled(at, at + 2, self.partner[at], self.partner[at] + 1)
        if SYNONYMS.get(text, text) in ("\\to", "\\sim") and self.text(self.solid(at + 1)) in ("^", "_"):
            first, last, after = self.group(self.solid(at + 1) + 1)
            self.emit(_noted(SYNONYMS.get(text, text), self.note(first, last)), at, self.source(at, after))
            return after
        if text in ("\\overset", "\\stackrel", "\\underset", "\\xrightarrow"):
            return self.annotated(at)
        if text in ("\\boxed", "\\textcolor", "\\fbox", "\\smash"):
            start, end, after = self.group(after) if text == "\\textcolor" else (start, end, after)
            self.run(start, end)
            return after
        if text in ("\\underbrace", "\\overbrace", "\\cancel", "\\bcancel"):
            self.run(self.solid(at + 1), after)
            labelled = "brace" in text and self.text(self.solid(after)) in ("_", "^")
            return self.group(self.solid(after) + 1)[2] if labelled else after
        if text == "\\\\":
            self.emit(text, at)
            size = re.match(r"\*?\[-?[\d.]+ ?[a-z]{2}\]", text_of(self.tokens[at + 1 : at + 12]))
            return at + 1 + (size.end() if size else 0)
        if text == "." and self.text(at + 1) == self.text(at + 2) == ".":
            self.emit("\\dots", at, "\\dots")
            return at + 3
        if text in (",", "{") and (width := self.digit_separator(at)):
            return at + width
        if text.isascii() and text.isalpha():
            return self.letters(at)
        word = text[1:]
        known = (
            text[0] == "\\"
            and text not in SYNONYMS
            and word not in ("sqrt", "beta", "gamma", "Gamma", "binom")
        )
        self.emit(f"@{word}" if known and _is_word(word) else SYNONYMS.get(text, text), at)
        return at + 1

    def digit_separator(self, at: int) -> int:
        """The width of the comma in `1{,}000` or `0{,}5`, or in `1,000` outside brackets."""
        if not (at and self.text(at - 1).isdigit()):
            return 0
        after = text_of(self.tokens[at : at + 7])
        if (
            re.match(r"\{,\}\d{3}(?!\d)", after)
            and text_of(self.tokens[max(at - 2, 0) : at]).strip("= ") != "0"
        ):
            return 3
        if re.match(r"\{,\}\d", after):
            self.emit(".", at, "{,}")
            return 3
        return int(bool(re.match(r",000(?!\d)", after)))

    def letters(self, at: int) -> int:
        end = at
        scripted = bool(self.out) and self.out[-1].text in ("_", "^", "\\hat", "\\bar", "\\tilde", "\\frac")
        while self.text(end).isascii() and self.text(end).isalpha() and not (scripted and end > at):
            end += 1
        run = text_of(self.tokens[at:end])
        acronym = re.fullmatch(r"[A-Z]?SS[A-Za-z]{0,3}|MS[A-Z]|MLE|CRLB|ARE|[A-Za-z][a-z]{4,}", run)
        # A coefficient may stand right before a word: `nVar(X)`.
        for split in range(min(len(run), 3)):
            if (_is_word(run[split:]) and (not split or len(run) - split > 2)) or (acronym and not split):
                for place in range(at, at + split):
                    self.emit(self.text(place), place)
                self.emit(f"@{run[split:]}", at, run[split:])
                return end
        for place in range(at, end):
            self.emit(self.text(place), place)
        return end

    def delimiter(self, at: int, mark: str, source: str) -> None:
        command = self.text(at)
        if not mark:
            raise Unreadable(f"{command} has no bracket after it")
        if command == "\\middle":
            self.emit("\\mid" if mark == "|" else mark, at, "\\mid")
        elif command == "\\left":
            self.sized.append(len(self.out))
            self.out.append(
                self.tokens[at]._replace(text={"|": "\\lvert", ".": "{"}.get(mark, mark), source=source)
            )
        else:
            place = min(self.sized.pop(), len(self.out)) if self.sized else len(self.out)
            opener = self.out[place].text if place < len(self.out) else ""
            if opener == "{" and mark in ("|", "\\rvert"):
                self.emit("}", at, "")
                self.emit("|", at, source)
            elif opener == "{" or mark == ".":
                # One half of a bracket that is split over rows, or the brace before a list of cases.
                cases = place + 1 < len(self.out) and self.out[place + 1].text == "\\matrix"
                if cases and opener == "\\{" and self.out[-1].text == "\\endmatrix":
                    self.out[place + 1] = self.out[place + 1]._replace(
                        text="\\cases", source="\\begin{cases}"
                    )
                    self.out[-1] = self.out[-1]._replace(text="\\endcases", source="\\end{cases}")
                if opener == "{" or cases:
                    del self.out[place]
                elif opener:
                    self.out[place] = self.out[place]._replace(source=opener)
                if mark != ".":
                    self.emit(mark, at, mark)
            else:
                self.emit("\\rvert" if mark == "|" else mark, at, source)

    def environment(self, at: int, name: str, after: int) -> int:
        opens = self.text(at) == "\\begin"
        if opens:
            # An array that is the whole formula only aligns it.
            after_brace = bool(self.out) and self.out[-1].text == "\\{"
            table = "matrix" in name or after_brace or (name == "array" and bool(self.out))
            self.environments.append("cases" if "cases" in name else "matrix" if table else "")
            if name.startswith(("array", "alignat", "alignedat")):
                after = self.group(after)[2]
        kind = (self.environments[-1] if opens else self.environments.pop()) if self.environments else ""
        if kind:
            self.emit(f"\\{kind}" if opens else f"\\end{kind}", at, self.source(at, after))
        return after

    def styled(self, at: int, start: int, end: int, after: int) -> int:
        command, source = self.text(at), self.source(at, after)
        inside = "".join(" " if _SILENT.fullmatch(t.text) else t.text for t in self.tokens[start:end])
        word = inside.strip()
        if command in ("\\text", "\\mathrm", "\\mbox") and self.is_unit(word, after):
            self.emit('"unit', at, source)
            return self.group(after + 1)[2] if self.text(after) == "^" else after
        if rest := word in _RESTS and _RESTS[word].match(text_of(self.tokens[after : after + 8])):
            # An operator with an ornate initial: `\mathbb{V}\mathrm{ar}`.
            end = after + len(re.findall(r"\\[a-z]+|.", rest[0]))
            self.emit(f"@{word}{rest[1] or rest[2]}", at, self.source(at, end))
            return end
        numbers = word in ("R", "N", "Z") and bool(self.out) and self.out[-1].text == "\\in"
        if command.endswith("intertext"):
            self.prose(start, end)
        elif command in _BOLD and not numbers and word not in ("E", "P", "1", "Var", "Cov", "V", "I"):
            self.emit("@vector:" + re.sub(r"\W", "", word), at, source)
        elif re.fullmatch(r"[A-Za-z][A-Za-z.-]*|1", word) and not _CONNECTIVE.fullmatch(word):
            spaced = command in _TEXT and inside != word and not _is_word(word)
            script = command in ("\\mathcal", "\\mathscr") and word not in "NUEBPIL"
            self.emit(f'"{word}' if spaced else f"@{'cal' * script}{word}", at, source)
        elif command in _TEXT or (_CONNECTIVE.fullmatch(word) and re.search("[a-z]", word)):
            self.prose(start, end)
        else:
            self.run(start, end)
        return after

    def is_unit(self, word: str, after: int) -> bool:
        """A short upright word after a number, unless it is a constant, an operator or a function."""
        known = _is_word(word) or word in "edEPiIVN1" or _CONNECTIVE.fullmatch(word)
        applied = self.text(self.solid(after)) in ("(", "[", "_", "\\left")
        counted = bool(self.out) and self.out[-1].text.isdigit()
        return counted and not (known or applied) and bool(_UNIT.fullmatch(re.sub(r"[\s{}]", "", word)))

    def prose(self, start: int, end: int) -> None:
        marks = [place for place in range(start, end) if self.text(place) in ("$", "\\(", "\\)")]
        for count, (first, last) in enumerate(zip([start - 1, *marks], [*marks, end], strict=True)):
            if count % 2:
                self.run(first + 1, last)
            elif words := re.sub(r"\\[a-zA-Z]+|[\\{}~]", " ", self.source(first + 1, last)).strip():
                self.emit(f'"{words}', first + 1, f"\\text{{ {words} }}")

    def note(self, first: int, last: int) -> str:
        return re.sub(r"\\(text|math)[a-z]*|\\rm|[{}. ]|\\[,;]", "", text_of(self.tokens[first:last])).lower()

    def annotated(self, at: int) -> int:
        """A relation with a note above or below it."""
        note_at = at + 1
        if self.text(at) == "\\xrightarrow" and self.text(note_at) == "[":
            note_at = next((p for p in range(at, at + 60) if self.text(p) == "]"), at) + 1
        first, last, after = self.group(note_at)
        note = self.note(first, last)
        before = len(self.out)
        if self.text(at) == "\\xrightarrow":
            self.emit("\\to", at)
        else:
            start, end, after = self.group(after)
            self.run(start, end)
        mark = self.out[-1].text if len(self.out) == before + 1 else ""
        if mark.startswith("@") and self.text(at) == "\\underset":
            self.emit("_", at)
            self.run(self.solid(note_at), self.group(note_at)[2])
        elif mark:
            self.out[-1] = self.out[-1]._replace(text=_noted(mark, note), source=self.source(at, after))
        return after


def _noted(mark: str, note: str) -> str:
    if mark == "=":
        kinds = {
            "def": ":=",
            "\\delta": ":=",
            "\\triangle": ":=",
            "!": "=!",
            "set": "=!",
            "?": "=?",
            "d": "=d",
        }
        return kinds.get(note, "=?" if note.startswith("h_") else "=")
    if mark == "\\sim":
        return "\\iidsim" if note.startswith(("iid", "ind")) else "\\asim" if note else mark
    if mark == "\\to":
        return {"d": "\\dto", "l": "\\dto", "w": "\\dto", "dist": "\\dto", "p": mark, "": mark}.get(
            note, mark if "infty" in note or "∞" in note else "\\asto"
        )
    return mark if mark in ("\\le", "\\ge", "<", ">", "\\approx", "\\iff", "\\implies") else "\\overset"
