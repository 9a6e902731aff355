import math
from dataclasses import replace

import numpy as np
import pytest

from forewarn.engine.episodes import group_episodes
from forewarn.engine.evaluation.faults import STANDARD_FAULTS
from forewarn.engine.evaluation.trials import run_trials
from forewarn.engine.exceedances.rules import default_rules
from forewarn.engine.flight.channel import between
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.monitor import Monitor, analyse
from forewarn.engine.precursors.explanation import UNFAMILIAR
from forewarn.engine.precursors.masked.features import Layout
from forewarn.engine.precursors.masked.tolerances import CONTEXT, SCORED
from forewarn.engine.precursors.scores import join
from forewarn.engine.precursors.training import train_precursors
from forewarn.engine.readers import read

FAULTS = {fault.name: fault for fault in STANDARD_FAULTS}


def event_flight(simulated, kind):
    return next((flight, event) for flight, event in simulated if event and event.kind == kind)


def overlapping(findings, start_s, end_s):
    return [found for found in findings if found.start_s < end_s and found.end_s > start_s]


def test_no_head_can_copy_its_own_variable():
    layout = Layout((*SCORED, *CONTEXT))
    random = np.random.default_rng(0)
    rows = 100 + random.normal(size=(200, len(layout.inputs))).cumsum(axis=0)
    before = layout.features_of(rows, np.ones(200, bool))[-1]
    for head in layout.heads:
        faulty = rows.copy()
        faulty[-1, layout.inputs.index(head.variable)] += 50
        after = layout.features_of(faulty, np.ones(200, bool))[-1]
        wired = [layout.features.index(name) for name in head.features if name in layout.features]
        # The remembered wind and the thinness of the air may feel it faintly.
        assert after[wired] == pytest.approx(before[wired], rel=0.01), head


def test_position_and_raw_heading_are_no_inputs(simulated_model, routine, changed):
    flight = routine[0]
    heading = flight.channels["heading"]
    turned = replace(heading, values=(heading.values + 180) % 360)
    elsewhere = changed(flight, heading=turned, latitude=None, longitude=None)
    here, there = (analyse(f, simulated_model, None).scores for f in (flight, elsewhere))
    np.testing.assert_allclose(there.excess, here.excess, atol=1e-3)


def test_routine_simulated_flights_are_quiet(simulated_model, routine):
    assert sum(len(analyse(flight, simulated_model, None).findings) for flight in routine) <= 2


def test_the_simulated_speed_decay_is_raised_30_s_before_the_stall_warning(
    simulated, simulated_model
):
    flight, event = event_flight(simulated, "speed_decay")
    findings = analyse(flight, simulated_model, default_rules("transport", None)).findings
    (episode,) = [episode for episode in group_episodes(findings) if episode.outcome]
    precursor = next(found for found in episode.findings if found.kind == "precursor")
    assert event.onset_s < precursor.raised_s <= event.stall_warning_s - 30
    assert episode.lead_times[0].variable in ("aoa", "airspeed")


def test_a_fault_in_a_training_flight_is_still_found_in_it(simulated, simulated_model):
    flight, event = event_flight(simulated, "engine_rollback")
    first = analyse(flight, simulated_model, None).findings[0]
    assert event.onset_s < first.raised_s < event.onset_s + 15
    assert first.variables[0].endswith("_3")
    assert first.end_s > event.onset_s + 120

    flight, event = event_flight(simulated, "spiral")
    (spiral,) = analyse(flight, simulated_model, None).findings
    assert event.onset_s < spiral.start_s < event.onset_s + 60
    assert "roll" in spiral.variables


@pytest.mark.parametrize("kind", ["spiral", "speed_decay", "engine_rollback"])
def test_a_real_event_and_its_recovery_are_blamed_on_no_sensor(simulated, simulated_model, kind):
    findings = analyse(event_flight(simulated, kind)[0], simulated_model, None).findings
    assert {found.kind for found in findings} == {"precursor"}


def test_another_real_airframe_is_quiet_and_its_planted_faults_are_found(airline, airline_model):
    result = run_trials(airline[4], airline_model, STANDARD_FAULTS, seed=(1,))
    assert len(result.false_alarms) <= 1
    assert np.mean([trial.localised for trial in result.trials]) >= 0.9


def test_faults_in_real_training_flights_neither_hide_nor_blind(airline, changed):
    def planted(flight, name):
        return changed(flight, **FAULTS[name].plant(flight.channels, 1800, engine=2))

    names = ["Engine rollback", "Airspeed error", "Spiral"]
    dirty = [planted(flight, name) for flight, name in zip(airline, names, strict=False)]
    model = train_precursors([*dirty, airline[3]])
    for flight in [*dirty, *(planted(airline[4], name) for name in names)]:
        (found,) = overlapping(analyse(flight, model, None).findings, 1800, 1860)
        assert found.end_s - found.start_s >= 30


@pytest.mark.parametrize("lost", ["n1_2", "aoa", "ground_speed", "heading", "pla_1"])
def test_a_missing_channel_does_not_stop_the_others(airline, airline_model, changed, lost):
    flight = airline[4]
    faulty = FAULTS["Pitch error"].plant(flight.channels, 3000, engine=1)
    analysis = analyse(changed(flight, **faulty, **{lost: None}), airline_model, None)
    assert [found.variables[0] for found in analysis.findings] == ["pitch"]
    assert analysis.coverage[0].assessed


def test_a_sensor_dead_from_the_start_is_named_and_makes_no_finding(
    airline, airline_model, changed
):
    oil = airline[4].channels["oil_pressure_1"]
    dead = changed(airline[4], oil_pressure_1=replace(oil, values=np.full_like(oil.values, 15)))
    analysis = analyse(dead, airline_model, None)
    assert analysis.coverage[0].missing == ("oil_pressure_1",)
    assert not any("oil_pressure_1" in found.variables for found in analysis.findings)


def test_a_sensor_that_dies_in_flight_is_one_finding_and_hides_no_other(
    airline, airline_model, changed
):
    flight = airline[4]
    fan = flight.channels["n1_3"]
    dead = replace(fan, values=np.where(fan.time_s < 1500, fan.values, 0))
    faulty = FAULTS["Airspeed error"].plant(flight.channels, 4000, engine=1)
    findings = analyse(changed(flight, n1_3=dead, **faulty), airline_model, None).findings
    assert [found.variables[0] for found in findings] == ["n1_3", "airspeed"]


def test_a_gap_makes_no_finding(airline, airline_model, changed):
    pitch = airline[4].channels["pitch"]
    gapped = pitch.mask((pitch.time_s >= 900) & (pitch.time_s < 930), "empty")
    analysis = analyse(changed(airline[4], pitch=gapped), airline_model, None)
    assert overlapping(analysis.findings, 880, 1000) == []
    assert np.isnan(analysis.scores.excess[900:930, analysis.scores.variables.index("pitch")]).all()


def test_a_flight_of_another_type_gets_one_statement(data, airline_model):
    (flight,) = find_flights(read(data / "garmin" / "c172s_a.zip"))
    analysis = analyse(flight, airline_model, None)
    assert [found.rule for found in analysis.findings] == [UNFAMILIAR]
    assert not analysis.coverage[0].assessed


@pytest.mark.parametrize("seed", range(3))
def test_chunks_give_the_same_scores_and_findings(simulated, simulated_model, seed):
    flight, _ = [pair for pair in simulated if pair[1]][seed]
    whole = analyse(flight, simulated_model, None)
    cuts = np.sort(np.random.default_rng(seed).uniform(flight.start_s, flight.end_s, 150))
    monitor = Monitor(flight.aircraft_class, simulated_model, None)
    updates = [
        monitor.push(between(flight.channels, start_s, end_s), end_s)
        for start_s, end_s in zip([-math.inf, *cuts], cuts, strict=False)
    ]
    updates.append(monitor.close(between(flight.channels, cuts[-1], math.inf)))
    assert {found for update in updates for found in update.ended} == set(whole.findings)
    streamed = join([update.scores for update in updates])
    np.testing.assert_allclose(streamed.excess, whole.scores.excess, atol=1e-3)


def test_setting_the_altimeter_changes_no_feature_and_no_altitude_error():
    layout = Layout(("altitude", "vertical_speed", "airspeed", "pitch", "altimeter_setting"))
    climbing = np.tile([5000.0, 600, 120, 5, 29.92], (200, 1))
    climbing[:, 0] += 10 * np.arange(200)
    reset = climbing.copy()
    reset[100:] += [0.6 * 925, 0, 0, 0, 0.6]
    airborne = np.ones(200, bool)
    features = [layout.features_of(rows, airborne) for rows in (climbing, reset)]
    np.testing.assert_allclose(*features, atol=1e-6)
    assert layout.anchors_of(reset, airborne)[20:, 0] == pytest.approx(reset[20:, 0])
