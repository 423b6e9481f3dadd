"""Closed forms of integrals, sums and products, each with the exact condition for it to converge."""

from thetahat.algebra.calculus.convergence import Conditional
from thetahat.algebra.calculus.integrals import integrate
from thetahat.algebra.calculus.quadrature import enclose_improper
from thetahat.algebra.calculus.spans import branch
from thetahat.algebra.calculus.sums import closed, multiply, summate

__all__ = ["Conditional", "branch", "closed", "enclose_improper", "integrate", "multiply", "summate"]
