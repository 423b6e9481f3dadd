"""The shape of a method of expectation."""

from collections.abc import Callable

from thetahat.algebra.context import Context
from thetahat.algebra.terms import Term

# E[term], in a context from `averaging`. Methods take one, so that they can ask for the mean of a part.
Expect = Callable[[Term, Context], Term]
# The closed form of a mean that exists throughout this case, or None.
Certain = Callable[[Term], Term | None]
# A number, and the signs that a mean less that number may have.
Bound = tuple[Term, int]
