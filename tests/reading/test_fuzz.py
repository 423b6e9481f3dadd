"""Damaged documents get verdicts or a refusal, and never a traceback. THETAHAT_FUZZ sets the rounds."""

import os
import random
import re
from pathlib import Path

from thetahat.checking.results import Result, Verdict
from thetahat.reading import DocumentError, check_document
from thetahat.reading.document import READER_FAULT

EXAMPLE = Path(__file__).parents[2] / "derivations" / "documents" / "waiting_times.tex"
TEXTS = Path(__file__).with_name("claims.txt")
PIECES = r"""
{ } ( ) [ ] $ $$ \[ \] \\ & ^ _ | , ; . ' ! = < \le \sim \to \iff \approx \in \pm / - + 0 1.5 n x X_i \frac
\sqrt \sum \prod \int \lim \log \max \hat \bar \left \right \text \mathrm \begin{cases} \end{cases}
\end{align} \dots \infty \partial d E P Var \binom \mid \overset \def \newcommand \input % # ` ``` <!-- θ ²
̂ let where with normal density mean N( f(x) \theta \ell( \chi^2 \{ \} \langle \xrightarrow \underbrace
\quad := \dv \mathsf{D} \text{s} \propto [n] ~~ prior both posterior ; \Rightarrow
""".split()  # noqa: SIM905


def damaged(paragraphs, generator):
    text = "\n\n".join([*paragraphs[:2], *generator.sample(paragraphs[2:], 2)])
    words = re.findall(r"\\[a-zA-Z]+|[a-zA-Z]{2,}|.|\n", text)
    for _ in range(generator.choice([3, 10, 40])):
        place = generator.randrange(len(words))
        words[place : place + generator.randrange(3)] = generator.choices(PIECES, k=generator.randrange(3))
    return "".join(
        word + " " * (word[0] == "\\" and word[-1].isalpha() and word != "\\begin") for word in words
    )


def test_damaged_documents(tmp_path):
    paragraphs = EXAMPLE.read_text(encoding="utf-8").split("\n\n")
    texts = re.sub("«|¦.*?»", "", TEXTS.read_text(encoding="utf-8")).split("\n----\n")
    links = 0
    for seed in range(int(os.environ.get("THETAHAT_FUZZ", "120"))):
        generator = random.Random(seed)
        text = damaged(generator.sample(texts, 4) if seed % 2 else paragraphs, generator)
        path = tmp_path / f"{seed}{generator.choice(['.tex', '.md'])}"
        path.write_text(text, encoding="utf-8")
        try:
            # Any answer of the engine's must be safe to act on.
            document = check_document(path, lambda claim, g=generator: Result(g.choice(list(Verdict)), claim))
        except DocumentError:
            continue
        assert all(1 <= link.line <= text.count("\n") + 1 for link in document.links), seed
        assert not [link.reason for link in document.links if READER_FAULT in link.reason], seed
        links += len(document.links)
    assert links > 500
