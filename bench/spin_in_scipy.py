"""The GTM's coefficients the plain way: a vectorised SciPy look-up for each of NASA's terms."""

import numpy as np
from scipy.interpolate import RegularGridInterpolator

from forewarn.engine.spin.gtm.aerodynamics import MIRROR


class PlainAerodynamics:
    def __init__(self, tables):
        self._lookups = {}
        for name, table in tables.items():
            axes, values = table.axes, table.values
            if name == "dC3_ele":  # the stabiliser stays at 0, which spares SciPy an axis
                axes, values = (*axes[:2], axes[3]), values[:, :, 2]
            slots = np.flatnonzero(values.reshape(-1, 6).any(axis=0))
            values = np.ascontiguousarray(values[..., slots])
            lookup = RegularGridInterpolator(axes, values, bounds_error=False, fill_value=None)
            self._lookups[name] = slots, lookup

    def __call__(self, point):
        alpha, beta, elevator, aileron, rudder, steady, p, q, r = point
        total = np.zeros((len(alpha), 6))

        def add(name, *at, sign=1):
            slots, lookup = self._lookups[name]
            total[:, slots] += sign * lookup(np.column_stack(at))

        add("C6_bas", alpha, beta)
        add("dC3_sym", alpha, beta)
        add("dC3_ele", alpha, beta, elevator)
        add("dC6_ail", alpha, beta, aileron)
        add("dC6_ail", alpha, -beta, -aileron, sign=MIRROR)
        left = rudder < 0
        mirrored = np.where(left[:, None], 1, MIRROR)
        add("dC6_rud", alpha, np.where(left, beta, -beta), -np.abs(rudder), sign=mirrored)
        add("dC6_w", alpha, steady, beta)
        add("dC3_p", alpha, p)
        add("dC3_q", alpha, q)
        add("dC3_r", alpha, r)
        return total.T
