import re
from datetime import UTC, date, datetime

import numpy as np
import pytest

from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.recording import Note
from forewarn.service.access import Actor
from forewarn.service.aliases import Veil, anonymous
from forewarn.service.editing import delete_flights
from forewarn.service.fleet import get_summary, list_aircraft, list_flights
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.flights import get_flight, load_channels
from forewarn.service.import_reports import get_overview, get_report, list_entries
from forewarn.service.importing import import_files
from forewarn.service.mapping import (
    answer,
    delete_profile,
    list_pending,
    list_profiles,
    save_profile,
)
from forewarn.service.redaction import Names, redact
from forewarn.service.telling_channels import has_telling_name
from forewarn.service.workspace import Workspace

NAMES = Names()
NAMES.add_files(["652200111131616.parquet", "check ride two.csv", "landing.csv"])
NAMES.add_aircraft(["G-ZZQX", "652"])


@pytest.fixture
def analyst(workspace):
    return workspace.acting_as(Actor("analyst", "analyst"))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("G-ZZQX, gzzqx and G ZZQX's crew", "[aircraft], [aircraft] and [aircraft]'s crew"),
        ("Tail 652 again, like N123AB.", "Tail [aircraft] again, like [aircraft]."),
        ("see 652200111131616 or Check Ride Two.CSV", "see [file] or [file]"),
        ("(logs/log_110701_KGFK.csv): damaged", "([file]): damaged"),
        ("/srv/fdm/tail7/today: No space left.", "[file]: No space left."),
        ("on 2001-11-13T16:16:10+00:00.", "on [a day in 2001-11]."),
        ("2001/11/3 at 16:16 UTC, 20011113", "[a day in 2001-11], [a day in 2001-11]"),
        ("13 November 2001 or Nov. 13th, 2001", "[a day in 2001-11] or [a day in 2001-11]"),
        ("13/11/2001, 11.13.01, 13NOV01, the 13th of Nov", "[date], [date], [date], the [date]"),
        ("off blocks 1616Z, 16:16 local", "off blocks [time], [time]"),
        ("BA1234 and DLH400A", "[flight number] and [flight number]"),
        ("AC1234, AS123, VS401, TO3456, BY123A", ", ".join(["[flight number]"] * 5)),
        ("DLH400 failed, KMSP-N123AB", "[flight number] failed, KMSP-[aircraft]"),
        ("EZY45KG on 13/11, again on 14.11.", "[flight number] on [date], again on [date]."),
        (
            "BA 123, DL45, ba1234 and ezy45kg",
            ", ".join(["[flight number]"] * 3) + " and [flight number]",
        ),
        ("D-AIBL, PH-BXA, 9V-SKA, B-1234, JA8089, C-FABC", ", ".join(["[aircraft]"] * 6)),
        ("left at 16:16, 09:05:30, 4:15 pm or 4pm", "left at [time], [time], [time] or [time]"),
        ("as flight BA 12, callsign Speedbird 12", "as [flight number], [flight number]"),
    ],
)
def test_identities_leave_free_text(text, shown):
    assert redact(text, NAMES) == shown


@pytest.mark.parametrize(
    "text",
    [
        "Hard landing at 0:12:30, 652 ft and 1,652 ft/min; 6.52 g; 652 files: 652 imported.",
        "N1 and N2 fell at FL350 on the CRJ200, PA28 and A320, with flaps 18/24/30 for RWY27.",
        "Like Flight 652 and Flight 12 of AC-ABC234, in November 2001 (2001-11).",
        "Flap 30 may be too much, and 2 marginal approaches followed. KMSP-KCLE, 12.5 kt.",
        "QNH1013, HDG270 and RVR550, settling on 1.5 g and on 12.5 kt.",
        "G-LOAD in a GO-AROUND, AP-OFF, LOC-I, SCF-NP, V-NAV, B-737, DC-10, DA40, SR22, MD11.",
        "FL 350, VS 1200, GS 140, EGT 900, CG 250 lb, at140kt, ILS27, RW09L, ch101, 2 amps.",
        '<a href="/">A link</a>, in ft/min and/or kt.',
    ],
)
def test_what_an_investigator_means_stays(text):
    assert redact(text, NAMES) == text


@pytest.mark.parametrize(
    "name",
    [
        *("DATE_DAY", "GMT_SEC", "ACID", "ESN_3", "EHRS_1", "GPS Time of Week (sec)", "Hobbs Time"),
        *("FlightNumber", "FLT_NO", "FLTNUM1", "Flight", "Tail No.", "A/C Ident", "Lcl Date"),
        *("UTCOfst", "timestamp_ms", "Transponder Code", "Captain ID", "HOUR", "Call sign"),
        *("TAILNO", "Flight_Code", "PIC", "Dy"),
    ],
)
def test_a_channel_can_tell_by_its_name(name):
    assert has_telling_name(name)


def test_an_ordinary_name_tells_nothing():
    names = ["Turn Rate (deg/s)", "Fuel lb/hr", "Fuel gal per hour", "Left inbd flight spoiler"]
    names += ["Tail de-ice", "FLT hyd syst fail", "Auto-pilot status", "AIL_1", "Transponder Mode"]
    assert list(filter(has_telling_name, names)) == []


def test_a_date_in_doubt_does_not_give_its_day_as_a_month(analyst, add, recordings):
    doubt = Note(
        "doubtful", "The date is read as 03 July 2024, but could be 07 March 2024. Mend it."
    )
    (note,) = get_flight(analyst, add(recordings[0], notes=(doubt,))).notes
    assert note.text == "The file's day and month could be the other way round. Mend it."


def test_a_channel_can_tell_by_its_values_alone(workspace, analyst, add, recordings):
    started = datetime(2031, 7, 19, 23, 50, tzinfo=UTC)
    time_s = recordings[0].channels["altitude"].time_s
    of_day = (time_s + 85_800) % 86_400
    telling = {
        "W1": started.timestamp() + time_s,
        "W2": of_day,
        "W3": of_day // 3600 * 10_000 + of_day // 60 % 60 * 100 + of_day % 60 // 1,
        "W4": time_s * 0 + 20310719,
        "W5": time_s * 0 + 4711,
        "W6": 48_048.99 + time_s / 86_400,
    }
    plain = {"P1": np.sin(time_s), "P2": time_s * 0, "P3": np.sqrt(time_s), "P4": time_s * np.nan}
    channels = {name: Channel(time_s, values, 1) for name, values in (telling | plain).items()}
    channels["W7"] = Channel(time_s, time_s * 0, 1, unit="0 = BA1234")
    channels["W8"] = Channel(time_s, time_s * 0, 1, unit="0 = G-ABCD")
    channels["W9"] = Channel(time_s, time_s * 0 + 19, 1)
    one = add(
        recordings[0], channels=recordings[0].channels | channels, started=started, aircraft="4711"
    )
    assert channels.keys() & load_channels(analyst, one).keys() == plain.keys()
    assert load_channels(analyst, one, telling) == {}
    assert channels.keys() <= load_channels(workspace, one).keys()


def test_a_dashlink_flight_keeps_its_signals_and_loses_its_words(data, workspace, analyst):
    (one,) = import_files(workspace, [data / "dashlink" / "666200402020631.mat"]).flight_ids
    own, shown = get_flight(workspace, one), get_flight(analyst, one)
    hidden = {channel.name for channel in own.channels} - {c.name for c in shown.channels}
    stems = {re.sub(r"_.*", "", name) for name in hidden}
    telling = {"DATE", "GMT", "ACID", "ACMT", "ESN", "ECYC", "EHRS", "FRMC"}  # a frame count
    assert stems == telling | {"DVER", "FADF", "FADS", "VAR"}  # one whole number throughout
    assert shown.hidden_channels == len(hidden) == 29
    assert (shown.started, shown.summary.flown, shown.summary.source) == (
        None,
        "2004-02",
        "Flight 1",
    )


def test_no_filter_or_order_confirms_a_guess(workspace, analyst, add, recordings):
    flown = [(7, 19, "Z"), (7, 3, "M"), (8, 1, "A"), (7, 11, "K"), (6, 30, "B"), (7, 25, "C")]
    ids = [
        add(
            recordings[n % 3],
            started=datetime(2031, month, day, tzinfo=UTC),
            aircraft=f"G-{letter}ZQX",
            source=f"{letter}-trip.csv",
        )
        for n, (month, day, letter) in enumerate(flown)
    ]

    def found(sort="id", **where):
        listed = list_flights(analyst, FlightFilter(**where), sort=sort, descending=False)
        return [ids.index(flight.id) for flight in listed]

    assert found(since=date(2031, 7, 19), until=date(2031, 7, 19)) == [0, 1, 3, 5]
    assert found("flown_at") == [4, 0, 1, 3, 5, 2]
    assert found("source") == [0, 1, 2, 3, 4, 5]
    assert found(aircraft="G-ZZQX") == found(search="G-ZZ") == found(search="trip") == []
    aliases = [get_summary(analyst, one).aircraft for one in ids]
    assert found("aircraft") == sorted(range(6), key=aliases.__getitem__)
    assert found(aircraft=aliases[3]) == found(search=aliases[3].lower()) == [3]
    assert found(search=f"flight {ids[2]}") == [2]
    assert {one.aircraft for one in list_aircraft(analyst)} == set(aliases)
    assert {one.flown for one in list_aircraft(analyst)} == {"2031-06", "2031-07", "2031-08"}
    assert anonymous(analyst, "G-ZZQX or G-MZQX") == "[aircraft] or [aircraft]"
    assert anonymous(workspace, "G-ZZQX") == "G-ZZQX"


def test_a_deleted_aircraft_stays_hidden_after_a_restart(workspace, analyst, add, recordings):
    for _ in range(2):
        delete_flights(workspace, [add(recordings[0], aircraft="Ship Seven", span=(0, 900))])
    restarted = Workspace(workspace.root).acting_as(analyst.actor)
    assert anonymous(restarted, "ship seven again") == "[aircraft] again"
    restarted.catalog.close()


def test_an_alias_cannot_be_worked_out_in_another_workspace(analyst, add, recordings, tmp_path):
    alias = get_summary(analyst, add(recordings[0], aircraft="G-ZZQX")).aircraft
    with Workspace(tmp_path / "other").acting_as(analyst.actor).catalog.reading() as session:
        assert Veil(session).aircraft("G-ZZQX") not in (alias, "G-ZZQX")


def test_an_import_and_its_mapping_name_no_file(workspace, analyst, write_csv, tmp_path):
    folder = tmp_path / "secret folder"
    write_csv(folder / "a secret.csv")
    write_csv(folder / "same secret.csv", separator=";")
    (folder / "torn secret.mat").write_bytes(b"MATLAB 5.0")
    rows = (f"{n},19/07/2031,{1942216620 + n},ZZQX,{n % 7}.5" for n in range(50))
    (folder / "unclear secret.csv").write_text("\n".join(["t,a,b,c,spd", *rows]))
    number = import_files(workspace, [folder]).id

    report, (pending,) = get_report(analyst, number), list_pending(analyst)
    assert "secret" not in repr((report, pending))
    overview = get_overview(analyst, number)
    paged = [list_entries(analyst, overview, offset=at, limit=3) for at in (0, 3)]
    assert [[entry.outcome for entry in page] for page in paged] == [
        ["failed", "needs_mapping", "duplicate"],
        ["imported"],
    ]
    assert paged[0][1].source == pending.source
    first = [column.samples[0] for column in pending.preview.columns]
    assert first == ["0", "##/##/####", "##########", "####", "0.5"]

    profile = answer(pending.preview, "unclear secret", ["t=time:s", "spd=airspeed:kt"], None)
    save_profile(workspace, profile)
    (listed,) = list_profiles(analyst)
    assert listed.name == "Profile 1"
    delete_profile(analyst, listed.name)
    assert list_profiles(workspace) == []
