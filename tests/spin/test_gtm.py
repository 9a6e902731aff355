"""The simulator against NASA's published values, and against a separate implementation's."""

import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator

from forewarn.engine.spin.gtm import dynamics
from forewarn.engine.spin.gtm.aerodynamics import MIRROR, Aerodynamics
from forewarn.engine.spin.gtm.air import atmosphere
from forewarn.engine.spin.gtm.flying import Plan, fly
from forewarn.engine.spin.gtm.recipes import STEEP_SPIN, spinning_state
from forewarn.engine.spin.gtm.trim import settled_commands, trim

HIDDEN = np.nan  # by the legend of NASA's plot
# EAS, α, β, γ, p, q and r from NASA's example 5, then the reference model's altitude.
NASA_SPIN = {
    0: (72.10, 22.8, 0.2, -72, -353, 33, -150, 4000.0),
    1: (72.26, 23.2, 1.0, -76.2, -360, 33, -153, 3874.1),
    2: (72.38, 23.2, 0.8, -80.3, -360, 33, -153, 3747.1),
    4: (72.71, 23.3, 0.8, -87.8, -360, 30, -153, 3491.1),
    6: (72.94, 23.3, 0.8, HIDDEN, HIDDEN, 30, HIDDEN, 3234.2),
    8: (73.08, 23.2, 0.8, HIDDEN, HIDDEN, 30, HIDDEN, 2977.3),
    10: (73.16, 23.2, 0.8, -84.0, -363, 30, -153, 2720.9),
}
TOLERANCE = (0.1, 0.3, 0.3, 1.0, 5, 5, 5, 1)


@pytest.fixture(scope="module")
def aerodynamics(tables):
    return Aerodynamics(tables)


def test_the_steep_spin_follows_nasas_curves(aerodynamics):
    state = spinning_state(np.array([4000.0]), STEEP_SPIN[:, None])
    plan = Plan(state, settled_commands(state), np.ones(1), np.array([np.inf]))
    (samples,) = fly(aerodynamics, plan, 10)
    for second, expected in NASA_SPIN.items():
        flown = samples[20 * second, [1, 3, 4, 5, 6, 7, 8, 0]]
        assert ((np.abs(flown - expected) <= TOLERANCE) | np.isnan(expected)).all(), second


def level_flight(coefficients, altitude_ft, eas_kt):
    zero = np.zeros_like(eas_kt)

    def build(unknowns):
        alpha, roll = unknowns[:2]
        pitch = np.degrees(np.arctan(np.tan(np.radians(alpha)) * np.cos(np.radians(roll))))
        flow, attitude = np.array([alpha, zero]), np.array([roll, pitch])
        rates = np.array([zero] * 3)
        return dynamics.make_state(altitude_ft, eas_kt, flow, rates, attitude, unknowns[2:])

    # Lift falls with the square of speed, and steeply more α is needed past the stall.
    alpha = 5 * (80 / eas_kt) ** 3
    guess = np.array([alpha, zero, 5 - alpha, zero, zero, zero + 50])
    return trim(coefficients, build, guess, steady=[0, 1, 2, 3, 4, 5])


def test_level_trim_matches_nasas(aerodynamics):
    state = level_flight(aerodynamics, np.full(5, 800.0), np.array([50.0, 60, 80, 100, 130]))
    elevator, *_, throttle = settled_commands(state)
    assert dynamics.observe(state)[3] == pytest.approx([21.4, 9.3, 4.8, 2.7, 1.3], abs=0.2)
    assert elevator == pytest.approx([-14.6, -2.0, 0.8, 2.7, 4.1], abs=0.2)
    assert throttle == pytest.approx([82.9, 30.5, 33.6, 42.4, 64.0], abs=0.5)


@pytest.mark.parametrize(
    ("motion", "controls", "coefficients", "accelerations"),
    [
        (
            (23, 1, -360, 30, -155),
            (-2, 8, 30, 0),
            (-0.00312, 0.03857, -1.38033, 0.00158, -0.63603, -0.01443),
            (-3.870, 1.010, 13.989, -0.206, 0.941, 0.364),
        ),
        (
            (37, -7, 150, -20, 140),
            (-25, -5, -20, 40),
            (-0.01478, 0.00575, -1.36959, 0.00736, -0.33469, 0.01653),
            (19.643, -51.927, -54.407, 3.743, -0.677, 2.783),
        ),
        (
            (5, 3, 20, 10, -15),
            (1, 4, 5, 80),
            (-0.00032, -0.03111, -0.50200, -0.01450, -0.05811, -0.00150),
            (34.025, 29.350, 6.876, -8.494, -0.209, -0.651),
        ),
    ],
)
def test_single_points(aerodynamics, motion, controls, coefficients, accelerations):
    values = np.array([[70.0, *motion, -20, -60, *controls]]).T
    state = spinning_state(np.array([4000.0]), values)
    speed = np.linalg.norm(state[dynamics.VELOCITY], axis=0)
    assert speed == pytest.approx(125.368, abs=1e-3)
    found = aerodynamics(dynamics.table_point(state, speed))
    assert found[:, 0] == pytest.approx(coefficients, abs=2e-5)
    change = dynamics.derivative(aerodynamics, state, settled_commands(state))
    assert change[:6, 0] == pytest.approx(accelerations, abs=2e-3)


def test_the_folded_tables_equal_separate_look_ups_on_and_off_the_grids(tables, aerodynamics):
    reach = np.array([110, 60, 35, 20, 30, 0.5, 0.2, 0.02, 0.2])[:, None]
    point = reach * np.random.default_rng(0).uniform(-1, 1, (9, 2000))
    alpha, beta, elevator, aileron, rudder, steady, p, q, r = point

    def read(name, *at):
        table = tables[name]
        lookup = RegularGridInterpolator(table.axes, table.values, "linear", False, None)
        return lookup(np.column_stack(at))

    left, right = read("dC6_rud", alpha, beta, rudder), read("dC6_rud", alpha, -beta, -rudder)
    expected = (
        read("C6_bas", alpha, beta)
        + read("dC3_sym", alpha, beta)
        + read("dC3_ele", alpha, beta, 0 * alpha, elevator)
        + read("dC6_ail", alpha, beta, aileron)
        + MIRROR * read("dC6_ail", alpha, -beta, -aileron)
        + np.where(rudder[:, None] < 0, left, MIRROR * right)
        + read("dC6_w", alpha, steady, beta)
        + read("dC3_p", alpha, p)
        + read("dC3_q", alpha, q)
        + read("dC3_r", alpha, r)
    )
    np.testing.assert_allclose(aerodynamics(point).T, expected, atol=1e-9)


def test_the_atmosphere_is_standard_in_both_layers():
    pressure, density = atmosphere(np.array([4000.0, 45_000]))
    assert (pressure[0], density[0]) == pytest.approx((0.863686, 0.00211094), rel=1e-5)
    assert density[1] == pytest.approx(4.623e-4, rel=1e-3)
