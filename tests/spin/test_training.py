from dataclasses import replace

import numpy as np
import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.spin import paper, training
from forewarn.engine.spin.forecast import RefusalError
from forewarn.engine.spin.gtm.recipes import RECIPES
from forewarn.engine.spin.lessons import RECOVERING, cut_spins
from forewarn.engine.spin.model import load_model, load_paper_report
from forewarn.engine.spin.outputs import CHANGES, HORIZONS_S
from forewarn.engine.spin.predict import predict, predict_departure
from forewarn.engine.spin.simulate import Spins
from forewarn.engine.spin.trace import Trace
from forewarn.engine.spin.window import FEATURES


def light_aircraft(count):
    """Made-up spins at 5 Hz, 8 s long, that no GTM flies: each sinks at its own steady rate."""
    time_s, traces = np.arange(41) / 5, []
    for speed, height in np.random.default_rng(0).uniform((40, 5000), (70, 6000), (count, 2)):
        inputs = np.tile([0.92 * speed, speed, 40, 2, -90, 90, 10, 120], (41, 1))
        traces.append(Trace("own", time_s, height - speed / 0.592487 * time_s, inputs))
    return traces


def test_a_model_of_a_users_spins_answers_only_what_they_show(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "PASSES", 2)
    *traces, unseen = light_aircraft(41)
    training.train_on_traces(traces).save(tmp_path)
    model = load_model(tmp_path)
    forecast = predict(model, unseen, 2)
    assert 7 <= forecast.time_s[-1] < 8
    assert np.interp(7, forecast.time_s, forecast.altitude_ft) == pytest.approx(
        unseen.altitude_ft[35], abs=3
    )
    assert forecast.recovery is None
    assert not model.card.simulated
    (validation,) = model.card.validations
    assert validation.rmse_ft[-1] < validation.baselines["Mean curve"][-1] / 10
    rolling_like_the_gtm = replace(unseen, inputs=unseen.inputs * [1, 1, 1, 1, 1, 4, 1, 1])
    with pytest.raises(RefusalError, match="p_dps"):
        predict(model, rolling_like_the_gtm, 2)
    with pytest.raises(RefusalError, match="spins alone"):
        predict_departure(model, 5500, 50)


def test_copies_and_short_traces_do_not_count():
    traces = light_aircraft(10)
    with pytest.raises(ForewarnError, match=r"20 different spins .* there are 10"):
        training.train_on_traces(traces * 3)
    with pytest.raises(ForewarnError, match="own: it has under 4 s"):
        training.train_on_traces([replace(traces[0], time_s=traces[0].time_s / 4)])


def test_the_main_curve_is_never_taught_a_recovery_that_has_not_begun(flown):
    samples = flown["C"].samples.copy()
    samples[:, 161:, 0] += 1e6  # marks what follows the recovery's start
    spins = Spins(samples, np.full(len(samples), 8.0))
    recipe = replace(RECIPES["C"], duration_s=(samples.shape[1] - 1) / 20)
    rows = cut_spins(recipe, spins, np.random.default_rng(0)).rows
    changes = rows[rows[:, -1] != RECOVERING, FEATURES:][:, CHANGES]
    assert np.nanmax(changes) < 100
    assert HORIZONS_S[np.isfinite(changes).any(axis=0)].max() == 6


def test_the_papers_network_and_its_report(flown, monkeypatch, tmp_path):
    monkeypatch.setattr(paper, "DURATION_S", 2)
    monkeypatch.setattr(paper, "EPOCHS", 3)
    names = [type(layer).__name__ for layer in paper.build_network(flown["A"].samples, 0).layers]
    counts = [names.count(name) for name in ("SimpleRNN", "Dense", "BatchNormalization", "Dropout")]
    assert counts == [2, 6, 5, 5]
    paper.train_paper(flown["A"].traces("A")[:300]).save(tmp_path)
    report = load_paper_report(tmp_path)
    assert (report.spins, report.test_spins, len(set(report.fold_rmse_ft))) == (240, 60, 5)
    assert report.simulated
    assert report.r_squared > 0.9
    assert report.integral_rmse_ft < 0.5
    assert sum(report.histogram_predicted) == sum(report.histogram_true) == 60 * 9
    with pytest.raises(ForewarnError, match="cannot forecast"):
        load_model(tmp_path)
