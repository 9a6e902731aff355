from dataclasses import replace
from datetime import timedelta
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from forewarn.engine.flight.channel import between
from forewarn.service import identity, sketches
from forewarn.service.analysis import analyse_flights
from forewarn.service.annotating import annotate_finding
from forewarn.service.editing import relabel
from forewarn.service.export import export_flight
from forewarn.service.findings import get_analysis
from forewarn.service.fleet import get_summary, totals
from forewarn.service.flights import load_flight
from forewarn.service.importing import import_files

ANONYMOUS = {"aircraft": None, "started": None}


def changed(recording, change, names=None):
    return {
        name: replace(channel, values=change(channel)) if not names or name in names else channel
        for name, channel in recording.channels.items()
    }


def from_second(recording, start_s):
    """As if the file began there."""
    channels = {
        name: replace(channel, time_s=channel.time_s - start_s, masked=())
        for name, channel in between(recording.channels, start_s, np.inf).items()
    }
    return replace(recording, channels=channels, started=recording.started + timedelta(0, start_s))


@pytest.mark.parametrize("first", [{}, ANONYMOUS])
@pytest.mark.parametrize("second", [{}, {"aircraft": None}, {"started": None}, ANONYMOUS])
def test_a_copy_saved_with_fewer_decimals_is_the_same_flight(add, recordings, first, second):
    rounded = changed(recordings[0], lambda channel: channel.values.round(2), {"pitch", "airspeed"})
    assert add(recordings[0], **first) == add(recordings[0], channels=rounded, **second)


@pytest.mark.parametrize("order", [1, -1])
def test_a_copy_whose_date_is_doubtful_is_the_same_flight(add, recordings, order):
    misdated = {"started": recordings[0].started - timedelta(90), "date_doubtful": True}
    first, second = (add(recordings[0], **labels) for labels in [{}, misdated][::order])
    assert first == second


def test_a_copy_in_local_time_is_the_same_flight(add, recordings):
    local = recordings[0].started.replace(tzinfo=None) - timedelta(hours=5)
    assert add(recordings[0]) == add(recordings[0], started=local)


@pytest.mark.parametrize("labels", [{}, ANONYMOUS])
def test_a_copy_without_its_first_minute_is_the_same_flight(add, recordings, labels):
    assert add(recordings[0], **labels) == add(from_second(recordings[0], 60), **labels)


def test_two_aircraft_with_one_placeholder_tail_at_one_time_are_two_flights(add, recordings):
    labels = {"aircraft": "N0TEST", "started": recordings[0].started}
    assert len({add(recording, **labels) for recording in recordings}) == len(recordings)


def test_an_aircrafts_second_recorder_gives_the_same_flight(add, recordings):
    noise = np.random.default_rng(0)
    other = changed(
        recordings[0],
        lambda channel: channel.values * 1.02 + noise.normal(0, 0.02, len(channel.values)),
        {"altitude", "airspeed", "pitch", "roll"},
    )
    assert add(recordings[0]) == add(recordings[0], channels=other)


def test_flights_of_one_plan_with_no_labels_stay_apart(add, recordings):
    assert len({add(recording, **ANONYMOUS) for recording in recordings}) == len(recordings)


def test_an_undated_flight_does_not_read_each_that_lifts_off_with_it(add, recordings, monkeypatch):
    def scaled(by):
        return changed(recordings[0], lambda channel: channel.values * by, sketches.TELLING)

    ids = [add(recordings[0], channels=scaled(1 + n / 10), **ANONYMOUS) for n in range(4)]
    read = Mock(wraps=identity.read_signals)
    monkeypatch.setattr(identity, "read_signals", read)
    assert add(recordings[0], channels=scaled(0.9), **ANONYMOUS) not in ids
    assert read.call_count == 0
    assert add(recordings[0], channels=scaled(1.2), **ANONYMOUS) == ids[2]


@pytest.mark.parametrize("step", [3, 4, 7])
def test_an_undated_copy_with_fewer_rows_is_the_same_flight(add, recordings, step):
    random, whole = np.random.default_rng(0), recordings[0]
    rough = changed(whole, lambda one: one.values + random.normal(size=len(one.values)), {"roll"})
    thinned = {
        name: replace(
            one, time_s=one.time_s[::step], values=one.values[::step], rate_hz=one.rate_hz / step
        )
        if name in ("roll", "pitch")
        else one
        for name, one in rough.items()
    }
    assert add(whole, channels=rough, **ANONYMOUS) == add(whole, channels=thinned, **ANONYMOUS)


@pytest.mark.parametrize(("weight", "same"), [(6.7 / 6, True), (6 / 6.7, True), (1.05, False)])
def test_a_copy_whose_fuel_was_weighed_otherwise_is_the_same_flight(add, recordings, weight, same):
    fuel = {name for name in recordings[0].channels if name.startswith("fuel")}
    other = changed(recordings[0], lambda channel: channel.values * weight, fuel)
    ids = add(recordings[0], **ANONYMOUS), add(recordings[0], channels=other, **ANONYMOUS)
    assert (ids[0] == ids[1]) == same


def test_another_day_or_aircraft_is_another_flight(add, recordings):
    tomorrow = recordings[0].started + timedelta(days=1)
    others = ({}, {"started": tomorrow}, {"aircraft": "B"})
    assert len({add(recordings[0], **labels) for labels in others}) == 3


def test_without_labels_a_minute_of_difference_is_another_flight(add, recordings):
    def fault(channel):
        return channel.values - 30 * ((channel.time_s > 2000) & (channel.time_s < 2060))

    faulty = changed(recordings[0], fault, {"n1_3"})
    assert add(recordings[0], **ANONYMOUS) != add(recordings[0], channels=faulty, **ANONYMOUS)


@pytest.mark.parametrize("labels", [{}, ANONYMOUS])
def test_the_whole_flight_replaces_a_part_and_not_the_reverse(workspace, add, recordings, labels):
    flight_id = add(recordings[0], span=(0, 2000), **labels)
    assert get_summary(workspace, flight_id).touchdown_s is None
    assert add(recordings[0], **labels) == flight_id
    assert add(recordings[0], span=(0, 1500), **labels) == flight_id
    whole = get_summary(workspace, flight_id)
    assert (whole.touchdown_s > 3000, whole.plan) == (True, "KATL-KMEM")
    assert totals(workspace).flights == 1


def test_a_fuller_copy_keeps_labels_and_verdicts(workspace, add, stalling):
    flight_id = add(from_second(stalling, 1500))
    relabel(workspace, [flight_id], type_name="Ours")
    analyse_flights(workspace, [flight_id])
    stall = next(f for f in get_analysis(workspace, flight_id).findings if f.kind == "stall")
    annotate_finding(workspace, stall.id, verdict="confirmed")

    assert add(stalling) == flight_id
    assert get_analysis(workspace, flight_id) is None
    analyse_flights(workspace, [flight_id])
    confirmed = [f for f in get_analysis(workspace, flight_id).findings if f.verdict]
    assert [(f.kind, f.start_s) for f in confirmed] == [
        ("stall", pytest.approx(stall.start_s + 1500, abs=2))
    ]
    assert get_summary(workspace, flight_id).type == "Ours"


def test_an_exported_frame_is_its_flight_again_unless_it_was_edited(
    workspace, add, recordings, tmp_path
):
    flight_id, path = add(recordings[0]), tmp_path / "frame.csv"
    export_flight(workspace, flight_id, path)
    assert list(import_files(workspace, [path]).flight_ids) == [flight_id]
    table = pd.read_csv(path)
    table.loc[1000:1060, "airspeed"] -= 40
    table.to_csv(path, index=False)
    assert list(import_files(workspace, [path]).flight_ids) == [flight_id + 1]


def test_the_recorded_samples_of_an_uneven_clock_are_their_flight_again(workspace, data, tmp_path):
    (flight_id,) = import_files(workspace, [min((data / "alfa").glob("*.zip"))]).flight_ids
    export_flight(workspace, flight_id, path := tmp_path / "recorded.csv", native=True)
    assert import_files(workspace, [path]).flight_ids == [flight_id]


def test_unnamed_flights_100_ft_apart_are_two(add, recordings):
    higher = changed(recordings[0], lambda channel: channel.values + 100, {"altitude"})
    assert add(recordings[0], **ANONYMOUS) != add(recordings[0], channels=higher, **ANONYMOUS)


@pytest.mark.parametrize("extract_first", [True, False])
def test_the_whole_recording_is_kept_rather_than_an_extract(
    workspace, add, recordings, extract_first
):
    whole = recordings[0]
    extract = replace(whole, channels={"altitude": whole.channels["altitude"]}, type=None)
    (flight_id,) = {add(one) for one in ([extract, whole] if extract_first else [whole, extract])}
    assert load_flight(workspace, flight_id).channels.keys() == whole.channels.keys()
    assert get_summary(workspace, flight_id).type == "Jet"
