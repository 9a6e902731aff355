"""The main job from end to end, on simulated flights, so that it is tested on any machine."""

import pandas as pd
import pytest

from forewarn.engine.demo.fleet import simulate_fleet


@pytest.fixture(scope="module")
def flights(shared_forewarn):
    made = shared_forewarn.json("demo", process=True)  # TensorFlow must load without a word
    assert all(line.split()[0].endswith("%") for line in shared_forewarn.err.splitlines()[:-1])
    return made


@pytest.fixture(scope="module")
def events():
    return {one.recording.source: one.event for one in simulate_fleet() if one.event}


def test_the_planted_events_top_the_list(flights, events):
    assert len(flights) >= 24
    assert {(f["simulated"], f["status"], f["precursors_assessed"]) for f in flights} == {
        (True, "analysed", True)
    }
    assert {flight["source"] for flight in flights[: len(events)]} == events.keys()


def test_the_stall_has_a_precursor_and_lead_times(shared_forewarn, flights, events):
    source, event = next(item for item in events.items() if item[1].kind == "speed_decay")
    flight_id = next(flight["id"] for flight in flights if flight["source"] == source)
    (flight,), modules = shared_forewarn.json_and_modules("analyze", flight_id)
    assert "ai_edge_litert" in modules
    assert modules.isdisjoint({"tensorflow", "keras"})
    assert any(
        finding["kind"] == "precursor"
        and event.onset_s < finding["raised_s"] < event.stall_warning_s
        for finding in flight["findings"]
    )
    assert any(episode["lead_times"] for episode in flight["episodes"])


def test_an_export_is_marked_and_its_model_never_scores_a_real_flight(
    shared_forewarn, flights, tmp_path
):
    path = tmp_path / "flight.csv"
    _, modules = shared_forewarn.json_and_modules("export", flights[-1]["id"], "--output", path)
    assert "tensorflow" not in modules
    table = pd.read_csv(path)
    assert (table.simulated == 1).all()
    assert (table.airspeed - table.airspeed_reconstructed).abs().median() < 5

    table.drop(columns="simulated").to_csv(path, index=False)
    (real,) = shared_forewarn.json("analyze", path)
    assert (real["id"], real["model_id"], real["simulated"]) == (None, None, False)
    assert shared_forewarn.json("analyze", path, "--type", flights[0]["type"], status=1) == []
    assert "never mixed" in shared_forewarn.err
