"""Queries as terms, only for the lines of a worked solution. The writer turns them into the public ones."""

from thetahat.algebra.terms import App, Function, Term

E = Function("E")  # (statistic)
VAR = Function("Var")  # (statistic)
COV = Function("Cov")  # (first, second)
P = Function("P")  # (event)
PDF = Function("PDF")  # (statistic, point)
CDF = Function("CDF")  # (statistic, point)
PLIM = Function("Plim")  # (statistic, size)
ESTIMATE = Function("MLE")  # (linear part, size, query): it is within o(1/√size) of its linear part
DERIVATIVE = Function("Derivative")  # (function, symbol)
HARMONIC = Function("harmonic")  # (count, order)
BIAS = Function("Bias")  # (statistic, target)
MSE = Function("MSE")  # (statistic, target)

_QUERIES = {E, VAR, COV, P, PDF, CDF, PLIM, DERIVATIVE, BIAS, MSE}


def has_query(term: Term) -> bool:
    return any(type(part) is App and part.function in _QUERIES for part in term.walk())
