import signal
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from thetahat.runner.records import Settings
from thetahat.runner.supervisor import Supervisor

# The real engine, but for a few right sides on which it misbehaves.
UNRULY = """
import os, time
from dataclasses import replace
from thetahat.checking import judge

def unruly(claim, steps, real=judge.judge):
    match str(claim.link.right):
        case "101": pow(7, 10**10)  # compiled code, which never hands the interpreter back
        case "102": os._exit(1)
        case "103": hoard = b"x" * 2**29; time.sleep(60)
        case "104": raise KeyError("oops")
        case "105": return replace(real(claim), advise=lambda: time.sleep(60))
    return real(claim)

judge.judge = unruly
"""


@pytest.mark.parametrize(
    ("budget", "expected"),
    [
        ({"seconds": 1}, {101: ("undecided", "time budget of 1 s"), 105: ("refuted", "")}),
        (
            {"gigabytes": 0.4},
            {
                102: ("undecided", "crashed"),
                103: ("undecided", "memory budget of 0.4 GB"),
                104: ("undecided", "a bug in thetahat: KeyError"),
            },
        ),
    ],
    ids=["time", "crash-memory-bug"],
)
def test_an_unruly_link_costs_only_itself(write, reports_of, budget, expected):
    text = f"""
@derivation("A")
def a(d):
    for right in (1, *{list(expected)}, 1):
        d.show(1, equals(right))
"""
    with closing(Supervisor(Settings(**budget))) as supervisor:
        _, report = reports_of(write("a.py", UNRULY + text), supervisor)
    first, *unruly, last = report.links
    assert first.verdict == last.verdict == "proved"
    for link, (verdict, reason) in zip(unruly, expected.values(), strict=True):
        assert link.verdict == verdict
        assert reason in link.reason


def test_code_that_never_ends_is_undecided_at_its_line(write, reports_of):
    at_import = write("a.py", "import time\ntime.sleep(600)")
    recording = write("b.py", '@derivation("B")\ndef b(d):\n    while True: pass')
    with closing(Supervisor(Settings(seconds=0.1))) as supervisor:
        links = [reports_of(path, supervisor)[-1].links for path in (at_import, recording)]
    for [link], line in zip(links, (5, 6), strict=True):
        assert (link.verdict, link.failed, link.place.line) == ("undecided", True, line)
        assert "time budget" in link.reason


@pytest.mark.skipif(sys.platform == "win32", reason="the test itself sends POSIX signals")
@pytest.mark.parametrize(("how", "work"), [("SIGINT", "pow(7, 10**10)"), ("SIGKILL", "while True: pass")])
def test_no_process_outlives_the_command(write, how, work):
    write("a.py", f'print("working")\n{work}')
    command = [sys.executable, "-m", "thetahat", "check", "a.py", "--jobs", "1"]

    def hear_interrupts():  # A shell's background jobs inherit SIGINT ignored.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=hear_interrupts) as run:
        assert run.stderr.readline() == "working\n"
        workers = psutil.Process(run.pid).children()
        run.send_signal(getattr(signal, how))
        # The worker shares this pipe, so its end shows that the worker has ended too.
        _, rest = run.communicate(timeout=30)
    assert len(workers) == 1
    assert (run.returncode, rest) == ((130, "thetahat: interrupted\n") if how == "SIGINT" else (-9, ""))
