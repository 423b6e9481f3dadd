"""Finite laws with given moments, which stand in for an `AnyLaw`, and Gauss rules, which are the same thing.

A symmetric tridiagonal matrix J is a finite law whose k-th moment is (J^k)[0, 0]. Each moment in turn
fixes one more entry, and an entry that no moment fixes is chosen at random.
"""

import math

import numpy as np

from thetahat.audit.run import Unreliable

Atoms = tuple[np.ndarray, np.ndarray]


def _atoms(diagonal: np.ndarray, beside: np.ndarray) -> Atoms:
    values, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(beside, 1) + np.diag(beside, -1))
    weights = vectors[0] ** 2
    return values[weights > 0], weights[weights > 0]


def gauss_rule(values: np.ndarray, weights: np.ndarray, count: int) -> Atoms:
    """`count` atoms with the same moments as the given ones, up to order 2 * count - 1 (Lanczos)."""
    basis = [np.sqrt(weights / weights.sum())]
    diagonal, beside = [], []
    for _ in range(count):
        step = values * basis[-1]
        diagonal.append(step @ basis[-1])
        for earlier in basis * 2:
            step = step - (step @ earlier) * earlier
        beside.append(np.linalg.norm(step))
        basis.append(step / beside[-1])
    return _atoms(np.array(diagonal), np.array(beside[:-1]))


def order_of(argument: str) -> int:
    """The order of the moment that an argument of `AnyLaw` names."""
    return {"mean": 1, "var": 2}.get(argument) or int(
        argument.removeprefix("central").removeprefix("cumulant")
    )


def _beyond_cumulant(central: list[float], order: int) -> float:
    """What the lower moments add to the cumulant of this order, to give the central moment."""
    cumulants = [0.0, 0.0]
    for k in range(2, order + 1):
        lower = sum(math.comb(k - 1, j - 1) * cumulants[j] * central[k - j] for j in range(2, k - 1))
        cumulants.append(central[k] - lower if k < order else 0.0)
    return lower


def witness(arguments: dict[str, float | None], seed: list[int]) -> tuple[Atoms, dict[str, float]]:
    """A finite law with these moments, and the values that it gives to the arguments left as None."""
    named = {order_of(name): name for name in arguments}
    count = max(3, max(named, default=0) // 2 + 1)
    random = np.random.default_rng(seed)
    diagonal, squares = np.zeros(count), np.zeros(count - 1)
    mean = random.uniform(-2, 2) if arguments.get(named.get(1, "")) is None else arguments[named[1]]
    central, chosen = [1.0, 0.0], {}
    for order in range(2, 2 * count):
        entries, place = (diagonal, order // 2) if order % 2 else (squares, order // 2 - 1)

        def moment(order: int = order) -> float:
            matrix = np.diag(diagonal) + np.diag(squares, 1) + np.eye(count, k=-1)
            return np.linalg.matrix_power(matrix, order)[0, 0]

        name = named.get(order, "")
        offset = _beyond_cumulant(central, order) if name.startswith("cumulant") else 0.0
        wanted = arguments.get(name)
        if wanted is None:
            # Little skew leaves room for a higher moment that is given.
            room = 0.0 if any(arguments[named[k]] is not None for k in named if k > order) else 1.0
            variance = squares[0] if order > 2 else 1.0
            free = random.uniform(-1.2, 1.2) * room * variance**0.5, random.uniform(0.6, 2.4) * variance
            entries[place] = free[1 - order % 2]
            chosen[name] = moment() - offset
        else:
            slope, excess = squares[:place].prod(), wanted + offset - moment()
            if abs(excess) > 1e-12 * (1 + abs(wanted)):
                if slope == 0 or (order % 2 == 0 and excess < 0):
                    raise Unreliable("no law has these moments")
                entries[place] = excess / slope
        central.append(moment())
    values, weights = _atoms(diagonal, np.sqrt(squares))
    return (values + mean, weights), chosen
