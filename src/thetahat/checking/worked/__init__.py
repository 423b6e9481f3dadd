"""Worked solutions: a derived value, retold as a textbook would. No verdict rests on them."""

from thetahat.checking.deriving import derive

__all__ = ["derive"]
