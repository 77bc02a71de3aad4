"""The two steps of a Kalman filter, on the lists that a model can declare. A covariance is stored row after row."""

from collections.abc import Sequence

Vector = Sequence[float]


def diagonal(*deviations: float) -> list[float]:
    """The covariance of independent errors with these standard deviations."""
    return [
        each * each if row == column else 0.0
        for row, each in enumerate(deviations)
        for column in range(len(deviations))
    ]


def drifted(covariance: Vector, slopes: Vector, added: Vector) -> list[float]:
    """The covariance after the first state has gained slopes·states, and each state's variance has gained `added`."""
    size = len(slopes)
    moved = _product(covariance, slopes)
    after = list(covariance)
    for other in range(1, size):
        after[other] = after[other * size] = covariance[other] + moved[other]
    after[0] = covariance[0] + 2 * moved[0] + _dot(slopes, moved)
    for place, variance in enumerate(added):
        after[place * (size + 1)] = after[place * (size + 1)] + variance
    return after


def corrected(
    states: Vector, covariance: Vector, slopes: Vector, surprise: float, variance: float
) -> tuple[list[float], list[float]]:
    """The states and their covariance after one measurement.

    `surprise` is the measurement less its prediction, `slopes` are the prediction's derivatives by the states, and
    `variance` is that of the measurement's own error.
    """
    size = len(states)
    shared = _product(covariance, slopes)
    weight = 1 / (_dot(slopes, shared) + variance)
    after = list(covariance)
    for row in range(size):
        for column in range(row, size):
            entry = covariance[row * size + column] - shared[row] * weight * shared[column]
            after[row * size + column] = after[column * size + row] = entry
    return [state + each * weight * surprise for state, each in zip(states, shared, strict=True)], after


def _dot(first: Vector, second: Vector) -> float:
    return sum(a * b for a, b in zip(first, second, strict=True))


def _product(matrix: Vector, vector: Vector) -> list[float]:
    size = len(vector)
    return [_dot(matrix[row * size : (row + 1) * size], vector) for row in range(size)]
