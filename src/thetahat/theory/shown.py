"""Queries as terms, only for the lines of a worked solution. The writer turns them into the public ones."""

from thetahat.algebra.terms import Function

E = Function("E")  # (statistic)
VAR = Function("Var")  # (statistic)
COV = Function("Cov")  # (first, second)
P = Function("P")  # (event)
PDF = Function("PDF")  # (statistic, point)
CDF = Function("CDF")  # (statistic, point)
PLIM = Function("Plim")  # (statistic, size)
DERIVATIVE = Function("Derivative")  # (function, symbol)
HARMONIC = Function("harmonic")  # (count, order)
