"""The shape of a method of expectation."""

from collections.abc import Callable

from thetahat.algebra.context import Context
from thetahat.algebra.terms import Term

# E[term], in a context from `averaging`. Methods take one, so that they can ask for the mean of a part.
Expect = Callable[[Term, Context], Term]
