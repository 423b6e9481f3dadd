"""Every Python block of the manual runs, top to bottom for each page, and its derivations pass."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from thetahat import derive
from thetahat.checking.checked import check_written, entry_failed
from thetahat.checking.derivation import Written
from thetahat.checking.judge import judge

ROOT = Path(__file__).parent.parent


def python_blocks(page):
    """Padded with empty lines, so that a traceback gives the line of the page."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    fences = [token for token in tokens if token.type == "fence" and token.info.strip() == "python"]
    return ["\n" * (fence.map[0] + 1) + fence.content for fence in fences]


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if python_blocks(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for block in python_blocks(page):
        exec(compile(block, str(page), "exec"), names)
        for written in names.values():
            if isinstance(written, Written) and written.origin.line > len(block) - len(block.lstrip("\n")):
                checked = check_written(written, judge, derive)
                assert [outcome for entry, outcome in checked.entries if entry_failed(entry, outcome)] == []
