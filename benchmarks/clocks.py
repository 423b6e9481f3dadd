"""The two ways of timing: a call in this process, and a whole command."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from sympy.core.cache import clear_cache

ROOT = Path(__file__).parent.parent
THETAHAT = (sys.executable, "-m", "thetahat")
Table = list[list[str]]


def call_seconds(call: Callable[[], object], repeats: int = 3) -> float:
    """The least processor time. SymPy's cache is emptied first, and thetahat keeps no answers."""
    times = []
    for _ in range(repeats):
        clear_cache()
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def command_seconds(*command: object, folder: Path = ROOT, repeats: int = 3) -> float:
    """The least wall time of a command, which must succeed."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run([*map(str, command)], cwd=folder, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(*command: object, folder: Path = ROOT) -> float:
    """The resident memory of the command's largest process, sampled every 10 ms."""
    process = psutil.Popen([*map(str, command)], cwd=folder, stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(
                peak, *(each.memory_info().rss for each in [process, *process.children(recursive=True)])
            )
        time.sleep(0.01)
    return peak / 1e6


def shown(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{int(seconds < 0.01)}f} ms"
