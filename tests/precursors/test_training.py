from dataclasses import replace

import numpy as np
import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.evaluation.faults import STANDARD_FAULTS
from forewarn.engine.monitor import analyse
from forewarn.engine.precursors import paper_training, study
from forewarn.engine.precursors.inputs import FLIGHT_DYNAMICS, PAPER_VARIABLES
from forewarn.engine.precursors.model import load_model
from forewarn.engine.precursors.paper import PaperScorer, fit_baselines
from forewarn.engine.precursors.training import train, train_precursors


@pytest.fixture(scope="module")
def paper_model(airline):
    return train(airline, method="paper")


def test_the_papers_model_is_the_papers(paper_model):
    card = paper_model.card
    assert card.variables == PAPER_VARIABLES
    assert card.settings["layers"] == "41-35-30-25-30-35-41"
    assert sorted(card.training_flights + card.validation_flights) == [0, 1, 2, 3, 4]
    assert len(card.validation_flights) == 1
    assert card.training_loss[-1] < card.training_loss[0] / 20
    assert len(card.errors) == 41


def test_the_papers_global_baseline_leaves_a_thousandth_of_its_training_rows(airline, paper_model):
    flights = [airline[index] for index in paper_model.card.training_flights]
    scores = np.concatenate([analyse(f, paper_model, None).scores.global_score for f in flights])
    assert np.mean(scores[np.isfinite(scores)] > 1) == pytest.approx(0.001, abs=0.0002)


def test_the_papers_method_finds_a_spiral(airline, paper_model, changed):
    flight = airline[paper_model.card.training_flights[0]]
    spiral = next(fault for fault in STANDARD_FAULTS if fault.name == "Spiral")
    planted = spiral.plant(flight.channels, 1800, engine=1)
    findings = analyse(changed(flight, **planted), paper_model, None).findings
    (found,) = [found for found in findings if 1800 <= found.start_s < 1860]
    assert "vertical_speed" in found.variables
    assert found.raised_s >= found.start_s + 4 + paper_model.preparation.delay_s


def test_the_papers_method_says_when_it_lacks_a_variable(airline, paper_model, changed):
    analysis = analyse(changed(airline[0], n1_2=None), paper_model, None)
    (coverage,) = analysis.coverage
    assert (analysis.findings, coverage.assessed, coverage.missing) == ([], False, ("n1_2",))


def test_the_global_score_is_the_mahalanobis_distance():
    random = np.random.default_rng(0)
    errors = (random.normal(size=(5000, 3)) @ random.normal(size=(3, 3))).astype(np.float32)
    parameters = {"low": np.zeros(3), "span": np.ones(3), **fit_baselines(errors)}
    scorer = PaperScorer(("pitch", "roll", "drift"), np.zeros_like, parameters)
    scores = scorer.score(np.arange(5000.0), errors, np.ones(5000, bool))
    centred = errors - errors.mean(axis=0)
    distance = np.sqrt((centred @ np.linalg.inv(np.cov(errors.T)) * centred).sum(axis=1))
    assert scores.global_score == pytest.approx(distance / np.quantile(distance, 0.999), rel=1e-3)
    assert scores.excess == pytest.approx(centred / errors.std(axis=0) / 6, abs=1e-5)


@pytest.mark.parametrize("method", ["default", "paper"])
def test_training_is_repeatable_and_a_saved_model_scores_the_same(routine, method, tmp_path):
    few = ("altitude", "pitch", "vertical_speed", "airspeed")
    first, second = (train(routine[:2], method=method, seed=3, variables=few) for _ in range(2))
    assert first.card == second.card
    second.save(tmp_path)
    restored = load_model(tmp_path)
    assert restored.card == first.card
    scores = [analyse(routine[2], model, None).scores.excess for model in (first, restored)]
    np.testing.assert_array_equal(*scores)


def test_training_reports_its_losses_and_can_be_cancelled(routine):
    losses = []

    def cancel_soon(progress):
        if progress.validation_loss is not None:
            losses.append((progress.training_loss, progress.validation_loss))
        if len(losses) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(routine[:3], on_progress=cancel_soon)
    card = train_precursors(routine[:3]).card
    assert losses == list(zip(card.training_loss, card.validation_loss, strict=True))[:3]
    # The held-out loss need not fall: it also counts how narrow the learned spread has become.
    assert losses[0][0] > losses[1][0] > losses[2][0]


def test_a_large_set_is_bounded_in_hours_and_rows_and_still_teaches(routine, changed, monkeypatch):
    monkeypatch.setattr("forewarn.engine.precursors.masked.training.MAX_HOURS", 10)
    monkeypatch.setattr("forewarn.engine.precursors.masked.fits.MOST_ROWS", 10_000)
    model = train_precursors(routine[1:], variables=FLIGHT_DYNAMICS)
    used = [routine[1 + index] for index in model.card.training_flights]
    hours = [(flight.end_s - flight.start_s) / 3600 for flight in used]
    assert sum(hours) - max(hours) < 10 <= sum(hours) + 0.01
    assert 5_000 < model.card.rows <= 10_000 + len(used)
    fault = next(fault for fault in STANDARD_FAULTS if fault.name == "Pitch error")
    planted = changed(routine[0], **fault.plant(routine[0].channels, 1800, engine=1))
    assert [found.variables[0] for found in analyse(planted, model, None).findings] == ["pitch"]

    # A model that types share allows for the altimeter's knob, though these flights record none.
    altitude = routine[0].channels["altitude"]
    turned = altitude.time_s > 1800
    reset = {"altitude": replace(altitude, values=altitude.values - 925 * turned)}
    knob = {"altimeter_setting": replace(altitude, values=30.5 - turned)}
    for channels, count in ((reset, 1), (reset | knob, 0)):
        recording = replace(routine[0].recording, channels={**routine[0].channels, **channels})
        assert len(analyse(replace(routine[0], recording=recording), model, None).findings) == count


def test_sets_that_cannot_be_trained_on_are_refused(routine):
    real = replace(routine[1], recording=replace(routine[1].recording, simulated=False))
    with pytest.raises(ForewarnError, match="two flights"):
        train(routine[:1])
    with pytest.raises(ForewarnError, match="Simulated and real"):
        train([routine[0], real])
    with pytest.raises(ForewarnError, match="share 2 of the variables"):
        train(routine[:3], variables=("pitch", "roll"))
    with pytest.raises(ForewarnError, match="too few variables to check"):
        train(routine[:3], variables=("heading", "flap", "altitude"))


def test_the_study_trains_the_papers_cases(routine, monkeypatch):
    monkeypatch.setattr(paper_training, "_EPOCHS", (8, 8))
    monkeypatch.setattr(study, "_BOTTLENECKS", ((35, 30, 25), (29, 18, 7)))
    monkeypatch.setattr(study, "_DEPTHS", ((25,), (35, 30, 25)))
    result = study.run_study(routine[:3])
    assert [case.hidden_widths for case in result.widths + result.depths] == [
        (35, 30, 25, 30, 35),
        (29, 18, 7, 18, 29),
        (25,),
        (35, 30, 25, 30, 35),
    ]
    chosen = result.widths[0]
    assert chosen.validation_rmse == min(result.validation_rmse) < result.validation_rmse[0]
    assert result.validation_rmse[chosen.best_epoch - 1] == chosen.validation_rmse
