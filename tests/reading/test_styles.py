"""Ways of writing. The texts are set apart by `----`, and one that starts with `%` is LaTeX."""

import re
from pathlib import Path

import pytest

from thetahat.reading.document import READER_FAULT

CHOICE = re.compile("«(.*?)¦(.*?)»")


def texts(name):
    found = Path(__file__).with_name(name).read_text(encoding="utf-8").split("\n----\n")
    return [
        pytest.param(text, "a.tex" if text[0] == "%" else "a.md", id=str(number))
        for number, text in enumerate(found)
    ]


@pytest.mark.parametrize(("text", "name"), texts("claims.txt"))
def test_the_truth_is_proved_and_a_near_miss_is_refuted(read, text, name):
    """Each text holds «the truth¦a near miss»."""
    line = text.count("\n", 0, text.index("«")) + 1
    true, false = (read(CHOICE.sub(choice, text), name) for choice in (r"\1", r"\2"))
    checked = [link.verdict for link in true if link.line == line and link.verdict != "declared"]
    assert checked[-1:] in (["proved"], ["conditional"]), text
    assert not [link for link in true if link.verdict == "refuted" or READER_FAULT in link.reason], text
    assert line in [link.line for link in false if link.verdict == "refuted"], text


@pytest.mark.parametrize(("text", "name"), texts("no_alarm.txt"))
def test_what_is_true_as_meant_or_not_asserted_raises_no_alarm(verdicts, text, name):
    assert "refuted" not in verdicts(text, name), text
