"""LaTeX source to PDF, through the TeX engine on PATH."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from thetahat.errors import InputError

ENGINES = ("pdflatex", "xelatex", "lualatex")
MOST_SECONDS = 300
# A fixed date makes every run the same, and TeX may open no file outside its folder and its own trees.
_ENVIRONMENT = {"SOURCE_DATE_EPOCH": "0", "FORCE_SOURCE_DATE": "1", "openin_any": "p", "openout_any": "p"}


def find_engine() -> str:
    engine = next(filter(None, map(shutil.which, ENGINES)), None)
    if engine is None:
        raise InputError(
            f"a .pdf needs TeX, and none of {', '.join(ENGINES)} is on PATH. "
            "Install TeX Live or MiKTeX, or write .tex, .html or .md instead"
        )
    return engine


def pdf_of(source: str, figures: Mapping[str, bytes]) -> bytes:
    engine = find_engine()
    command = [engine, "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
    with tempfile.TemporaryDirectory(prefix="thetahat-") as name:
        folder = Path(name)
        for path, content in {"report.tex": source.encode(), **figures}.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_bytes(content)
        # The contents are found by the first run, and move the pages in the second.
        for _ in range(3 if r"\tableofcontents" in source else 2):
            _run(command, folder)
        return (folder / "report.pdf").read_bytes()


def _run(command: list[str], folder: Path) -> None:
    engine = Path(command[0]).name
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | _ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=MOST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise InputError(
            f"{engine} did not finish in {MOST_SECONDS} s. Write a .tex and compile that"
        ) from None
    if done.returncode:
        log = (done.stdout + done.stderr).decode(errors="replace")
        complaint = re.search(r"^!.*(\n.+){0,5}", log, re.MULTILINE)
        said = complaint[0] if complaint else log[-500:]
        raise InputError(f"{engine} stopped. Write a .tex to see the source. It said:\n{said}")
