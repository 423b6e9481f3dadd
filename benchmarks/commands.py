"""Whole commands from a cold start, beside the import of SymPy that none of them can avoid."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.clocks import THETAHAT, Table, command_seconds, peak_megabytes, shown

PYTEST = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider")


def table() -> Table:
    with TemporaryDirectory() as scratch:
        small, chapter = Path(scratch, "small"), Path(scratch, "chapter")
        for folder, argument in ((small, "exercise"), (chapter, "--chapter")):
            folder.mkdir()
            command_seconds(*THETAHAT, "new", argument, folder=folder, repeats=1)
        commands = {
            '`python -c "import sympy"`': (small, sys.executable, "-c", "import sympy"),
            "`thetahat --help`": (small, *THETAHAT, "--help"),
            "one derivation: `thetahat check`": (small, *THETAHAT, "check"),
            "one derivation: `pytest`": (small, *PYTEST),
            "the chapter: `thetahat check`": (chapter, *THETAHAT, "check"),
            "the chapter: `pytest`": (chapter, *PYTEST),
            "the chapter: `thetahat render -o c.tex`": (chapter, *THETAHAT, "render", "-o", "c.tex"),
            "the chapter: `thetahat check --audit`": (chapter, *THETAHAT, "check", "--audit"),
        }
        measured = {
            name: (command_seconds(*command, folder=folder), peak_megabytes(*command, folder=folder))
            for name, (folder, *command) in commands.items()
        }
    unit = next(iter(measured.values()))[0]
    return [["command", "wall time", "imports of SymPy", "largest process"]] + [
        [name, shown(seconds), f"{seconds / unit:.1f}", f"{megabytes:.0f} MB"]
        for name, (seconds, megabytes) in measured.items()
    ]
