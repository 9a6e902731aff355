"""ALFA's real failures, through the whole monitor, with a model that saw no cut of them."""

import math
from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from forewarn.engine.exceedances.rules import default_rules
from forewarn.engine.faults.response.axes import with_commands
from forewarn.engine.flight.channel import between
from forewarn.engine.monitor import analyse
from forewarn.engine.precursors.model import load_model

ENGINE = "07-30-16-39-00_1_engine_failure"
SOUND = "07-30-16-39-00_3_no_failure"
PARTS = {"engine": 1.5, "rudder": 1.0, "elevator": 2.0, "aileron": 6.0}  # and the longest delay


def test_each_failure_is_raised_after_its_onset_and_named(sequences, held_out, drone_model):
    tried = []
    for name, (flight, onset_s) in sequences.items():
        if name[:14] in held_out:
            findings = analyse(flight, drone_model, default_rules("uav", None)).findings
            assert all(found.raised_s > onset_s for found in findings), name
            for part in (part for part in PARTS if part in name):
                first = min(findings, key=lambda found: found.raised_s)
                assert (first.kind, first.severity) == ("precursor", "high")
                assert first.summary.endswith(f"{part} fails."), name
                assert first.raised_s - onset_s < PARTS[part], name
                command = "pitch_command" if part in ("engine", "elevator") else "roll_command"
                assert command in with_commands(first)
                assert with_commands(replace(first, rule=None)) == list(first.variables)
                tried.append(part)
    assert set(tried) == set(PARTS)


@settings(max_examples=8)
@given(
    name=st.sampled_from((ENGINE, "10-05-14-37-22_3_left_aileron_failure")),
    cuts=st.lists(st.floats(-10, 12), max_size=20),
)
def test_chunks_change_nothing_and_a_cut_off_recording_still_raises_it(
    sequences, drone_model, monitored, name, cuts
):
    flight, onset_s = sequences[name]
    whole = monitored(drone_model, flight.channels)
    findings, coverage = monitored(drone_model, flight.channels, [onset_s + cut for cut in cuts])
    assert (findings, coverage) == whole
    raised_s = min(found.raised_s for found in findings)
    kept = between(flight.channels, 0, np.nextafter(raised_s, math.inf))
    assert [found.raised_s for found in monitored(drone_model, kept)[0]] == [raised_s]


def test_a_precursor_that_a_failed_sensor_explains_says_so_and_stays(
    sequences, drone_model, monitored, altered
):
    channels = altered(sequences[SOUND][0].channels, 30, 55, pitch=lambda v, _: 12)
    findings, _ = monitored(drone_model, channels)
    assert [f.rule for f in findings if f.kind == "sensor_fault"] == ["sensor_stuck"]
    (precursor,) = (found for found in findings if found.variables[0] == "pitch" and not found.rule)
    assert precursor.summary.endswith("A failed pitch sensor explains this.")
    assert monitored(drone_model, channels, range(25, 79, 3))[0] == findings


def test_without_the_commands_the_response_is_not_assessed(sequences, drone_model, monitored):
    channels = {n: c for n, c in sequences[ENGINE][0].channels.items() if "command" not in n}
    check = next(c for c in monitored(drone_model, channels)[1] if c.check == "control_response")
    assert (check.assessed, set(check.missing)) == (False, {"pitch_command", "roll_command"})


def test_a_stored_model_finds_the_same(sequences, drone_model, tmp_path):
    flight, _ = sequences[ENGINE]
    drone_model.save(tmp_path)
    found = analyse(flight, drone_model, None).findings
    assert found
    assert analyse(flight, load_model(tmp_path), None).findings == found


def test_a_model_without_the_part_opens_and_says_not_assessed(sequences, drone_model, tmp_path):
    drone_model.save(tmp_path)
    replace(drone_model, faults=None).save(tmp_path)
    analysis = analyse(sequences[ENGINE][0], load_model(tmp_path), None)
    assessed = {check.check: check.assessed for check in analysis.coverage}
    assert assessed == {"precursors": True, "sensor_faults": False, "control_response": False}
