import math

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="module")
def example(data):
    return data / "gtm" / "example_spin.csv"


@pytest.fixture(scope="module")
def rows(example):
    return pd.read_csv(example)


def saved(rows, path, **options):
    rows.to_csv(path, index=False, **options)
    return path


def test_it_forecasts_from_the_samples_so_far_without_tensorflow(forewarn, example, rows, tmp_path):
    cut = saved(rows[rows.time_s <= 2], tmp_path / "cut.csv", sep=";", decimal=",")
    (whole, early), modules = forewarn.json_and_modules("spin", "predict", example, cut, "--at", 2)
    assert not {"tensorflow", "keras"} & modules
    assert not forewarn.workspace.exists()
    assert (whole.pop("source"), early.pop("source")) == ("example_spin.csv", "cut.csv")
    assert whole == early
    assert (whole["time_s"][0], whole["time_s"][-1]) == (2, 22)
    assert np.all(
        np.diff([whole["lower_ft"], whole["altitude_ft"], whole["upper_ft"]], axis=0) >= 0
    )
    for time_s, tolerance_ft in ((6, 15), (20, 150)):
        truth = np.interp(time_s, rows.time_s, rows.altitude_ft)
        assert abs(np.interp(time_s, whole["time_s"], whole["altitude_ft"]) - truth) < tolerance_ft
    assert whole["wingspan_ft"] is None
    assert "scaled transport, not your aircraft" in whole["caveat"]
    assert whole["time_to_floor"] == {"expected_s": 20, "cautious_s": 20, "beyond_forecast": True}


def test_a_wingspan_scales_a_full_size_trace_and_it_stops_at_the_ground(
    forewarn, example, rows, tmp_path
):
    length, large = 16, rows.copy()
    now_ft = rows.altitude_ft[rows.time_s == 2].item()
    large.altitude_ft = now_ft + (rows.altitude_ft - now_ft) * length
    large[["time_s", "eas_kt", "tas_kt"]] *= math.sqrt(length)
    large[["p_dps", "q_dps", "r_dps"]] /= math.sqrt(length)
    (small,) = forewarn.json("spin", "predict", example, "--at", 2)
    asked = "spin", "predict", saved(large, tmp_path / "large.csv"), "--at", 8
    (scaled,) = forewarn.json(*asked, "--wingspan", 6.8488 * length)

    expected = np.maximum(now_ft + (np.array(small["altitude_ft"]) - now_ft) * length, 0)
    found = np.interp(4 * np.array(small["time_s"]), scaled["time_s"], scaled["altitude_ft"])
    np.testing.assert_allclose(found, expected, atol=1)
    assert min(scaled["lower_ft"]) == scaled["upper_ft"][-1] == 0
    assert scaled["recovery"]["height_ft"] == pytest.approx(
        length * small["recovery"]["height_ft"], 1e-3
    )
    assert scaled["time_to_recover"]["expected_s"] == 0

    assert "not your aircraft" in forewarn.run(*asked, "--wingspan", 110)
    assert not forewarn.run(*asked, status=1)
    assert "give its wingspan" in forewarn.err
    assert not forewarn.run(*asked, "--wingspan", 36, status=1)
    assert "several times wrong" in forewarn.err


def test_refusals_name_the_file_and_the_cause_and_spare_the_rest(forewarn, example, rows, tmp_path):
    causes = {
        saved(rows.assign(p_dps=rows.p_dps + 2000), tmp_path / "wild.csv"): "roll rate is",
        saved(rows.drop(columns="beta_deg"), tmp_path / "short.csv"): "beta_deg",
        saved(rows[rows.time_s > 1.8], tmp_path / "late.csv"): "0.5 s of history",
        tmp_path / "absent.csv": "no such file",
    }
    results = forewarn.json("spin", "predict", *causes, example, "--at", 2, status=1)
    assert [result["source"] for result in results] == ["example_spin.csv"]
    for line, (path, cause) in zip(forewarn.err.splitlines(), causes.items(), strict=True):
        assert path.name in line
        assert cause in line


def test_simulated_traces_train_a_model_that_can_then_be_used(forewarn, example, data, tmp_path):
    tables = "--tables", data / "gtm" / "T2_polynomial_aerodatabase.mat"
    (made,) = forewarn.json(
        "spin", "simulate", "--recipe", "b", "--spins", 24, "--output", tmp_path, *tables
    )
    assert (made["recipe"], made["simulated"]) == ("B", True)
    assert len(list((tmp_path / "B").iterdir())) == 24

    trained = forewarn.json("spin", "train", made["folder"], "--name", "Our trainer")
    assert not trained["simulated"]
    asked = "spin", "predict", example, "--at", 4, "--model", "Our trainer"
    (result,) = forewarn.json(*asked)
    assert "your own traces" in result["caveat"]
    assert result["recovery"] is None
    assert np.interp(10, result["time_s"], result["altitude_ft"]) == pytest.approx(7306, abs=100)
    forewarn.run(*asked, "--wingspan", 90, status=1)
    assert "takes no wingspan" in forewarn.err
    assert forewarn.json("spin", "models", "--delete", "Our trainer") == []
