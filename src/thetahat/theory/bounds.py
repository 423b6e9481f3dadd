"""Means that exist but have no closed form, with the classical bounds on them."""

from __future__ import annotations

from thetahat.algebra.terms import Term


class Unknown(Term):
    __slots__ = ()
