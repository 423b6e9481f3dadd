"""How the time grows with the sample size, and with the amount of input."""

import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sympy import Integer, Symbol, symbols

import thetahat as th
from benchmarks.clocks import ROOT, THETAHAT, Table, call_seconds, command_seconds, shown

n = Symbol("n", integer=True, positive=True)
a, b = symbols("a b", positive=True)
# A law, and a query about a sample from it.
QUESTIONS = {
    "Var(S²), gamma": (th.Gamma(shape=a, scale=b), lambda X: th.Var(X.var(ddof=1))),
    "MSE of the maximum, uniform": (th.Uniform(0, b), lambda X: th.MSE(X.max(), b)),
    "E(S), normal": (th.Normal(a, sd=b), lambda X: th.E(X.sd(ddof=1))),
    "bias of the MLE, Pareto": (th.Pareto(shape=a, minimum=b), lambda X: th.Bias(th.MLE(a, X), a)),
    "UMVUE of the squared mean, Poisson": (th.Poisson(a), lambda X: th.UMVUE(a**2, X)),
}


def table_of_sizes() -> Table:
    def seconds(law, query, size) -> str:
        subject = query(th.Sample("X", law, size))
        return shown(call_seconds(partial(th.derive, subject, assuming=[n >= 3]), repeats=5))

    return [["`derive`", "n = 10", "n = 10⁶", "symbolic n"]] + [
        [name, *(seconds(*question, size) for size in (Integer(10), Integer(10**6), n))]
        for name, question in QUESTIONS.items()
    ]


def _chapters(copies: int) -> float:
    with TemporaryDirectory() as scratch:
        for copy in range(copies):
            shutil.copytree(ROOT / "derivations" / "chapter7", Path(scratch, f"copy{copy}"))
        return command_seconds(*THETAHAT, "check", scratch, repeats=1)


def _document(copies: int) -> float:
    source = (ROOT / "derivations" / "documents" / "waiting_times.tex").read_text(encoding="utf-8")
    preamble, body = source.replace(r"\end{document}", "").split(r"\maketitle")
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "long.tex")
        sections = ("% thetahat: reset\n" + body) * 10 * copies
        file.write_text(preamble + sections + r"\end{document}", encoding="utf-8")
        return command_seconds(*THETAHAT, "check", file, repeats=1)


def _estimate(query, copies: int) -> float:
    X = th.Sample("X", th.Gamma(shape=a, scale=b), n)
    data = np.random.default_rng(0).gamma(2.5, size=10**5 * copies).round(6) + 1e-6
    return call_seconds(lambda: float(th.estimate(query(X), {X: data})), repeats=1)


def table_of_inputs() -> Table:
    inputs = {
        "`check` of the chapter": _chapters,
        "`check` of a document of 360 lines": _document,
        "S² of 10⁵ values": partial(_estimate, lambda X: X.var(ddof=1)),
        "the gamma shape's MLE from 10⁵ values": partial(_estimate, lambda X: th.MLE(a, X)),
    }
    times = {name: (seconds(1), seconds(10)) for name, seconds in inputs.items()}
    return [["input", "once", "ten times as much", "ratio"]] + [
        [name, shown(once), shown(more), f"{more / once:.1f}"] for name, (once, more) in times.items()
    ]
