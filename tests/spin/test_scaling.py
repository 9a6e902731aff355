import numpy as np
import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.spin.forecast import Excess, Forecast, Recovery
from forewarn.engine.spin.gtm.dynamics import SPAN_FT
from forewarn.engine.spin.scaling import Scale
from forewarn.engine.spin.trace import Trace

FULL_SIZE = Scale.of(SPAN_FT / 0.055)


def forecast_of(altitude_ft):
    altitude_ft = np.array(altitude_ft, float)
    cost = Recovery(*np.full((3, len(altitude_ft)), 754.0))
    time_s = np.linspace(0, 20, len(altitude_ft))
    return Forecast(time_s, altitude_ft, altitude_ft - 10, altitude_ft + 10, "stall", cost, -np.inf)


def test_the_factors_are_those_of_a_five_and_a_half_per_cent_model():
    trace = Trace("", np.array([0, 4.264]), np.array([30_000, 28_182.0]), np.full((2, 8), 100.0))
    small = FULL_SIZE.shrink(trace, 30_000)
    np.testing.assert_allclose(small.time_s, [0, 1], rtol=1e-3)
    np.testing.assert_allclose(small.altitude_ft, [30_000, 29_900], atol=0.1)
    expected = [23.45, 23.45, 100, 100, 100, 426.4, 426.4, 426.4]
    np.testing.assert_allclose(small.inputs[0], expected, rtol=1e-3)

    large = FULL_SIZE.enlarge(forecast_of([30_000, 29_900]), 30_000, 0)
    np.testing.assert_allclose(large.time_s, [0, 85.3], rtol=1e-3)
    np.testing.assert_allclose(large.altitude_ft, [30_000, 28_182], atol=1)
    assert large.recovery.height_ft[0] == pytest.approx(13_709, abs=1)
    assert FULL_SIZE.enlarge_excess(Excess("eas_kt", 10, 20, 100)).low == pytest.approx(85.3, 1e-3)


def test_what_meets_the_ground_stays_there():
    large = FULL_SIZE.enlarge(forecast_of([5000, 4900, 4500, 4950]), 5000, 800)
    for curve in (large.altitude_ft, large.lower_ft, large.upper_ft):
        assert list(curve[-2:]) == [800, 800]
    # 231 of the model's feet, which is 131 into a step of 400.
    impact_s = (1 + 131 / 400) * 20 / 3 * FULL_SIZE.time
    assert large.time_to(800).expected_s == pytest.approx(impact_s, 1e-3)


@pytest.mark.parametrize("wingspan_ft", [36, 0, -90, 900, float("nan")])
def test_only_a_transports_span_is_scaled_to(wingspan_ft):
    with pytest.raises(ForewarnError, match="not a transport"):
        Scale.of(wingspan_ft)
