import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from forewarn.engine.evaluation.estimates import median, rate, share
from forewarn.engine.precursors.normality import chi_square


def test_no_alarms_in_a_few_hours_is_not_proof_of_a_low_rate():
    estimate = rate(0, 4)
    assert (estimate.value, estimate.lower) == (0, 0)
    assert estimate.upper == pytest.approx(3.689 / 4, abs=1e-3)


def test_the_rates_interval_is_the_tabulated_one():
    assert (rate(10, 1).lower, rate(10, 1).upper) == pytest.approx((4.795, 18.390), abs=1e-3)


@given(st.integers(0, 50), st.integers(0, 50))
def test_shares_have_the_exact_binomial_interval(hits, misses):
    if hits + misses:
        estimate = share(hits, hits + misses)
        reference = stats.binomtest(hits, hits + misses).proportion_ci()
        assert (estimate.lower, estimate.upper) == pytest.approx(tuple(reference), abs=1e-6)


def test_nothing_measured_gives_no_figure():
    assert (rate(0, 0), share(0, 0), median([])) == (None, None, None)


def test_the_medians_interval_covers_the_true_median():
    samples = np.random.default_rng(0).exponential(size=(1000, 25))
    estimates = [median(sample.tolist()) for sample in samples]
    covered = np.mean([e.lower <= np.log(2) <= e.upper for e in estimates])
    assert 0.94 <= covered <= 0.99


def test_the_chi_square_check_passes_gaussians_and_rejects_heavy_tails():
    random = np.random.default_rng(0)

    def rejected(samples):
        return np.mean([chi_square(stats.zscore(sample))[1] < 0.05 for sample in samples])

    assert 0.02 <= rejected(random.normal(size=(400, 2000))) <= 0.09
    assert rejected(random.standard_t(3, size=(20, 2000))) == 1
