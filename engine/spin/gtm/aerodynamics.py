"""The six aerodynamic coefficients, for many flights at once.

NASA's eleven look-ups are folded into seven tables, and those are stacked. The sum of all their
multilinear interpolations is then one sparse product: corner weights times the stack.
"""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forewarn.engine.arrays import Floats
from forewarn.engine.spin.gtm.tables import Table, Tables

MIRROR = np.array([1, -1, 1, -1, 1, -1])
# Rows of the point that is looked up. The rates are normalised, and the angles in degrees.
ALPHA, BETA, ELEVATOR, AILERON, RUDDER, STEADY_RATE, ROLL_RATE, PITCH_RATE, YAW_RATE = range(9)


class _Axis:
    """Finds cells without searching: every break point is a whole number of equal steps."""

    def __init__(self, row: int, points: Floats) -> None:
        step = np.gcd.reduce(np.round(np.diff(points) * 1e4).astype(int)) / 1e4
        middles = np.arange(points[0] + step / 2, points[-1], step)
        self._row, self._start, self._per_step = row, points[0], 1 / step
        self._cells = np.searchsorted(points, middles) - 1
        self._slopes = 1 / np.diff(points)
        self._points = points

    def locate(self, point: Floats) -> tuple[NDArray[np.int32], Floats]:
        """Each cell and the weights of its two ends, which extrapolate outside the grid."""
        value = point[self._row]
        steps = ((value - self._start) * self._per_step).astype(np.intp)
        cell = self._cells.take(steps, mode="clip")
        weights = np.empty((2, len(value)))
        np.multiply(value - self._points.take(cell), self._slopes.take(cell), out=weights[1])
        np.subtract(1, weights[1], out=weights[0])
        return cell.astype(np.int32), weights


def _fold(tables: Tables) -> list[tuple[tuple[int, ...], Table]]:
    """Each table with the rows it reads. Mirroring is exact, as the grids are symmetric."""
    elevator, aileron, rudder = tables["dC3_ele"], tables["dC6_ail"], tables["dC6_rud"]
    alpha, beta, stabiliser, deflection = elevator.axes
    airframe = tables["C6_bas"].values + tables["dC3_sym"].values
    with_elevator = elevator.values[:, :, list(stabiliser).index(0)] + airframe[:, :, None]
    both_ailerons = aileron.values + MIRROR * aileron.values[:, ::-1, ::-1]
    both_ways = np.concatenate([rudder.values[:, :, :-1], MIRROR * rudder.values[:, ::-1, ::-1]], 2)
    travel = np.concatenate([rudder.axes[2][:-1], -rudder.axes[2][::-1]])
    return [
        ((ALPHA, BETA, ELEVATOR), Table((alpha, beta, deflection), with_elevator)),
        ((ALPHA, BETA, AILERON), Table(aileron.axes, both_ailerons)),
        ((ALPHA, BETA, RUDDER), Table((alpha, beta, travel), both_ways)),
        ((ALPHA, STEADY_RATE, BETA), tables["dC6_w"]),
        ((ALPHA, ROLL_RATE), tables["dC3_p"]),
        ((ALPHA, PITCH_RATE), tables["dC3_q"]),
        ((ALPHA, YAW_RATE), tables["dC3_r"]),
    ]


class Aerodynamics:
    """Keeps its working arrays between calls, so each thread needs its own."""

    def __init__(self, tables: Tables) -> None:
        self._axes: dict[tuple[int, bytes], _Axis] = {}
        self._parts = []
        stack: list[Floats] = []
        for rows, table in _fold(tables):
            keys = [(row, axis.tobytes()) for row, axis in zip(rows, table.axes, strict=True)]
            for key, axis in zip(keys, table.axes, strict=True):
                self._axes[key] = _Axis(key[0], axis)
            shape = table.values.shape[:-1]
            corners = np.array(list(itertools.product((0, 1), repeat=len(shape))))
            offsets = np.ravel_multi_index(tuple(corners.T), shape) + sum(map(len, stack))
            self._parts.append((keys, shape, offsets.astype(np.int32)[:, None]))
            stack.append(table.values.reshape(-1, 6))
        self._stack = np.concatenate(stack)
        self._corners = sum(len(offsets) for *_, offsets in self._parts)
        self._matrix = self._blank(1)

    def __call__(self, point: Floats) -> Floats:
        """CX, CY, CZ, Cl, Cm and Cn, with a column for each flight."""
        flights = point.shape[1]
        if self._matrix.shape[0] != flights:
            self._matrix = self._blank(flights)
        weights = self._matrix.data.reshape(-1, flights)
        entries = self._matrix.col.reshape(-1, flights)
        located = {key: axis.locate(point) for key, axis in self._axes.items()}
        start = 0
        for keys, shape, offsets in self._parts:
            cell, product = located[keys[0]]
            for key, size in zip(keys[1:-1], shape[1:-1], strict=True):
                cell = cell * size + located[key][0]
                product = (product[:, None] * located[key][1]).reshape(-1, flights)
            last_cell, ends = located[keys[-1]]
            part = slice(start, start := start + len(offsets))
            np.add(cell * shape[-1] + last_cell, offsets, out=entries[part])
            np.multiply(product[:, None], ends, out=weights[part].reshape(-1, 2, flights))
        return np.ascontiguousarray((self._matrix @ self._stack).T)

    def _blank(self, flights: int) -> Any:
        from scipy.sparse import coo_array

        rows = np.tile(np.arange(flights, dtype=np.int32), self._corners)
        return coo_array(
            (np.zeros(len(rows)), (rows, np.zeros_like(rows))), shape=(flights, len(self._stack))
        )
