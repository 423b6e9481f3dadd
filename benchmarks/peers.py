"""thetahat beside SymPy, sympy.stats and Maxima, on the problems in peers.toml."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from statistics import median

from benchmarks.clocks import Table, shown

FILE = tomllib.loads(Path(__file__).with_name("peers.toml").read_text(encoding="utf-8"))
REPEATS = 3
# Each problem is the first thing that a new process does, as when a user checks one claim.
PYTHON = """
import gc, time
{setup}
gc.freeze()
start = time.process_time()
{code}
print("seconds", time.process_time() - start)
"""
MAXIMA = '{setup} start: elapsed_run_time()$ {code}$ print("seconds", elapsed_run_time() - start)$'


def seconds(tool: str, code: str) -> float:
    if tool == "maxima":
        command, script = ["maxima", "--very-quiet"], MAXIMA.format(setup=FILE["setup"][tool], code=code)
    else:
        setup = FILE["setup"]["python"] + FILE["setup"][tool]
        command, script = [sys.executable, "-"], PYTHON.format(setup=setup, code=code)
    output = subprocess.run(
        command, input=script, capture_output=True, text=True, check=True, timeout=60
    ).stdout
    found = re.search(r"^seconds +(\S+)", output, re.MULTILINE)
    assert found and "error" not in output, output
    return float(found[1])


def table() -> Table:
    peers = ["sympy", "sympy_stats"] + ["maxima"] * bool(shutil.which("maxima"))
    rows = {
        name: {
            tool: median(seconds(tool, problem[tool]) for _ in range(REPEATS))
            for tool in ("thetahat", *peers)
            if tool in problem
        }
        for name, problem in FILE["problems"].items()
    }
    ratios = []
    for peer in peers:
        shared = [row for row in rows.values() if peer in row]
        ratios.append(sum(row[peer] for row in shared) / sum(row["thetahat"] for row in shared))
    return [
        ["problem", "thetahat", *peers],
        *(
            [name, *(shown(row[tool]) if tool in row else "" for tool in ("thetahat", *peers))]
            for name, row in rows.items()
        ),
        ["**the peer's total over thetahat's**", "", *(f"**{ratio:.1f}**" for ratio in ratios)],
    ]
