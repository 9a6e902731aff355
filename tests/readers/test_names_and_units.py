import pickle

import numpy as np
import pint
import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.variables import lookup
from forewarn.engine.readers import units
from forewarn.engine.readers.mapping import Choice, NeedsMapping, Profile

METRIC = {
    "Altitude": 0.3048,
    "Airspeed": 0.514444,
    "Ground speed": 0.514444,
    "Vertical speed": 0.00508,
}
POSITION = ["Latitude", "Longitude"]


def bare(flight, **scales):
    table = flight.drop(columns="Oil temp (°C)").rename(columns=lambda c: c.split(" (")[0])
    return table.assign(**{name: table[name] * scale for name, scale in scales.items()})


def question(load, table):
    with pytest.raises(NeedsMapping) as caught:
        load(table)
    return pickle.loads(pickle.dumps(caught.value)).preview


@pytest.mark.parametrize(
    ("header", "variable", "cell", "value"),
    [
        ("IAS", "airspeed", 100, 100),
        ("Airspeed [km/h]", "airspeed", 185.2, 100),
        ("airspeed_m_s", "airspeed", 1852 / 36, 100),
        ("Airspeed Comp (kts)", "airspeed", 100, 100),
        ("Airspeed (yard/second)", "airspeed", 100, 177.745),
        ("alt_m", "altitude", 304.8, 1000),
        ("Altitude in m", "altitude", 304.8, 1000),
        ("Oil Temp (ºF)", "oil_temp_1", 212, 100),
        ("AltitudeFt", "altitude", 1000, 1000),
        ("Altitude Press", "altitude", 1000, 1000),
        ("Altitude Radio-L (ft)", "radio_height", 50, 50),
        ("VerticalG", "accel_vert", 1.1, 1.1),
        ("Accel Vert", "accel_vert", 9.80665, 1),
        ("az", "accel_vert", -9.80665, 1),
        ("NormAc (g)", "accel_vert", 0.05, 1.05),
        ("pitch_rad", "pitch", 0.1, 5.72958),
        ("Roll Angle-Capt", "roll", 350, -10),
        ("HDG", "heading", -90, 270),
        ("Eng1 N1", "n1_1", 90, 90),
        ("N1 R (%)", "n1_2", 90, 90),
        ("Eng2 EGT (deg F)", "egt_2", 932, 500),
        ("Eng2 Fuel Flow (kg/h)", "fuel_flow_2", 453.59237, 1000),
        ("Gross Weight (kg)", "weight", 45359.237, 100_000),
        ("Air/Ground", "on_ground", "Grnd", 1),
        ("Airborne", "on_ground", "true", 0),
        ("Stick Shaker-L", "stall_warning", "-", 0),
    ],
)
def test_usual_names(load, header, variable, cell, value):
    channels = load(f"time,{header}\n" + "".join(f"{t},{cell}\n" for t in range(4))).channels
    assert list(channels) == [variable]
    assert channels[variable].values[0] == pytest.approx(value, rel=1e-5)


def test_names_that_only_look_like_variables(flight, load):
    alike = ["Pitch Trim Pos", "Selected Altitude", "Heading Sel", "N1 Target", "AOA Norm", "yaw"]
    alike += ["pitch_reconstructed", "Roll Cmd (deg)", "Cabin Altitude (ft)", "AOA (%)", "weight"]
    channels = load(
        flight[["Time (s)", "Airspeed (kt)"]].assign(**dict.fromkeys(alike, 5))
    ).channels
    assert [name for name in channels if lookup(name)] == ["airspeed"]
    assert len(channels) == len(alike) + 1


def test_the_table_of_units_agrees_with_pint():
    registry = pint.UnitRegistry()
    names = {"kt": "knot", "g": "gravity", "°C": "degC", "°F": "degF", "t": "tonne", "d": "day"}
    for target in (
        "ft",
        "kt",
        "ft/min",
        "deg",
        "deg/s",
        "g",
        "°C",
        "lb",
        "lb/h",
        "psi",
        "inHg",
        "s",
    ):
        for unit in units.choices(target):
            if unit != "FL" and not unit.startswith(("gal", "L")):
                scale, offset = units.conversion(unit, target)
                expected = registry.Quantity(7.0, names.get(unit, unit)).m_as(
                    names.get(target, target)
                )
                assert 7 * scale + offset == pytest.approx(expected, rel=1e-5), unit


@pytest.mark.parametrize(
    "scales",
    [
        {},
        METRIC,
        {"Airspeed": 1.852, "Ground speed": 1.852},
        {"Airspeed": 1.150779, "Ground speed": 1.150779},
        {"Vertical speed": 0.00508},
        {"Vertical speed": -1},
        dict.fromkeys(("Pitch", "Roll", "Heading"), np.pi / 180),
    ],
    ids=str,
)
def test_physics_finds_unstated_units_and_says_so(flight, load, assert_same, scales):
    recording = load(bare(flight, **scales))
    assert_same(recording, load(flight.drop(columns="Oil temp (°C)")), rtol=1e-5)
    told = {note.channel for note in recording.notes if note.kind == "assumed"}
    assert set(recording.channels) - told == {"latitude", "longitude"}


def test_turns_give_the_speed_without_a_position(flight, load):
    table = bare(flight, Airspeed=0.514444).drop(columns=[*POSITION, "Ground speed"])
    np.testing.assert_allclose(
        load(table).channels["airspeed"].values, flight["Airspeed (kt)"], 1e-5
    )


def test_a_stated_unit_that_physics_contradicts_is_asked_about(flight, load):
    flight["Vertical speed (ft/min)"] *= 0.00508
    preview = question(load, flight)
    assert "given in ft/min, but the altitude says m/s" in preview.questions[0]
    assert preview.suggestions["Vertical speed (ft/min)"] == Choice(
        variable="vertical_speed", unit="m/s"
    )


def test_an_unclear_name_or_unit_is_asked_about(flight, load):
    preview = question(load, flight.rename(columns={"Airspeed (kt)": "Speed (kt)"}))
    assert preview.suggestions["Speed (kt)"] == Choice(variable="airspeed", unit="kt")
    assert question(load, flight.rename(columns={"Altitude (ft)": "Altitude (counts)"})).questions
    assert "time" in question(load, flight.drop(columns="Time (s)")).questions[0]
    heights = bare(flight, **METRIC)[["Time", "Altitude", "Vertical speed"]]
    assert "metres as well as feet" in question(load, heights).questions[0]


def test_a_profile_applies_to_later_files_of_its_shape(flight, load):
    names = {"Time": "Zeit", "Altitude": "Höhe", "Airspeed": "Fahrt", "Pitch": "Nick"}
    table = bare(flight, **METRIC)[list(names)].rename(columns=names)
    preview = question(load, table.to_csv(index=False).encode("latin-1"))
    assert [column.name for column in preview.columns] == list(names.values())
    assert preview.suggestions["Zeit"].variable == "time"
    assert preview.columns[0].samples[-1] == "599"
    answers = {
        "Zeit": Choice(variable="time", unit="s"),
        "Höhe": Choice(variable="altitude", unit="m"),
        "Fahrt": Choice(variable="airspeed", unit="m/s"),
    }
    profile = Profile.model_validate_json(preview.profile("Glider", answers).model_dump_json())
    later = table[table.columns[::-1]].rename(columns=str.upper)
    channels = load(later, profiles=[profile]).channels
    assert set(channels) == {"altitude", "airspeed", "NICK"}
    np.testing.assert_allclose(channels["altitude"].values, flight["Altitude (ft)"])
    other_units = table.to_csv(index=False).replace("\n", "\ns,ft,kt,deg\n", 1)
    for other in (table.assign(Extra=1), other_units):
        with pytest.raises(NeedsMapping):
            load(other, profiles=[profile])


def test_a_profile_can_give_the_rate_and_must_add_up(flight, load):
    table = flight[["Pitch (deg)", "Roll (deg)"]]
    preview = question(load, table)
    profile = preview.profile("Bench", preview.suggestions, rate_hz=4)
    assert load(table, profiles=[profile]).channels["roll"].time_s[-1] == 599 / 4
    for answers, rate_hz, complaint in [
        (preview.suggestions, None, "Choose the time column"),
        ({"Pitch (deg)": Choice(variable="pitch", unit="kt")}, 1, "Choose the unit"),
        (dict.fromkeys(table, Choice(variable="pitch", unit="deg")), 1, "More than one"),
    ]:
        with pytest.raises(ForewarnError, match=complaint):
            preview.profile("Bench", answers, rate_hz)


def test_a_switch_that_is_recorded_the_other_way_round(flight, load, notes):
    rolling = flight.index < 100
    table = flight[["Time (s)"]].assign(IAS=np.minimum(flight.index * 1.4, 140), WOW=1 - rolling)
    recording = load(table)
    np.testing.assert_array_equal(recording.channels["on_ground"].values, rolling)
    assert "other way round" in notes(recording, "assumed")


def test_a_sparse_airliner_docket_with_state_tables(load):
    head = (
        "NTSB DCA00MA000, Attachment 1\nSource of Data: Boeing 757-200\nDATA\n"
        "Time,Air Grnd,Airspeed Comp,Altitude Press,Eng1 N1,Accel Vert,Gear Down\n"
        "(EDT),(),(kts),(ft),(%),(g),()\n"
        ',"%N(0:0=""Grnd"",1:1=""Air"")",NUMBER,NUMBER,NUMBER,NUMBER,"%N(0:0=""Down"",1:1=""-"")"\n'
    )
    rows = []
    for second in range(40):
        clock = f"23:59:{40 + second}" if second < 20 else f"00:00:{second - 20:02}"
        switch = "Grnd" if second < 30 else "Air"
        rows += [
            f"{clock}.000,{switch},{384 if second < 9 else 4 * second},,,1.0,",
            f"{clock}.250,,,700,{95 if second % 4 == 0 else ''},1.0,0",
            f"{clock}.500,,,,,1.0,",
            f"{clock}.750,,,,,1.0,",
        ]
    recording = load(head + "\n".join(rows))
    channels = recording.channels
    assert (recording.format, recording.type) == ("NTSB docket table", "Boeing 757-200")
    assert [channels[n].rate_hz for n in ("accel_vert", "altitude", "n1_1")] == [4, 1, 0.25]
    assert channels["on_ground"].values.tolist() == [1] * 30 + [0] * 10
    assert channels["gear_down"].values.all()
    assert np.nanmax(channels["airspeed"].values) == 156
    assert channels["accel_vert"].time_s[-1] == 39.75


def test_exports_read_back_dense_or_sparse(flight, load, assert_same):
    channels = load(flight).channels
    export = flight[[]].assign(
        time_s=flight["Time (s)"], **{n: c.values for n, c in channels.items()}
    )
    export = export.assign(weight=2400, pitch_reconstructed=0, CAS=20, simulated=1)
    recording = load(export)
    assert (recording.format, recording.simulated) == ("Forewarn export", True)
    assert recording.channels["weight"].values[0] == 2400
    assert_same(load(export.drop(columns="weight")), load(flight))
    export.loc[export.index % 4 > 0, "altitude"] = np.nan
    altitude = load(export).channels["altitude"]
    assert (altitude.rate_hz, altitude.values.tolist()) == (
        0.25,
        flight["Altitude (ft)"][::4].tolist(),
    )


def test_knots_beside_metres_and_a_straight_flight_in_degrees(load, notes):
    def table(speed):
        rows = (f'{t * 250},{speed},900,{np.sin(t / 30):.2f},90,"45.1,7.2"\n' for t in range(600))
        return "timestamp,IAS,alt_m,roll,heading,Place\n" + "".join(rows)

    recording = load(table(110))
    assert recording.channels["airspeed"].values[0] == 110
    assert recording.channels["roll"].values.max() == 1
    assert "Airspeed is taken to be in kt" in notes(recording, "assumed")
    assert "other columns are metric" in question(load, table(50)).questions[0]


def test_a_position_in_radians_is_told_from_one_off_west_africa(load, flight, assert_same):
    in_radians = flight.assign(**np.radians(flight[POSITION]))
    assert_same(load(in_radians), load(flight))
    shifted = flight.assign(Latitude=flight["Latitude"] - 44, Longitude=flight["Longitude"] - 5)
    assert load(shifted).channels["latitude"].values[0] == pytest.approx(1, abs=0.01)


def test_an_altitude_under_an_unknown_name_is_asked_about(load, flight):
    renamed = flight.rename(columns={"Altitude (ft)": "Altitude above the sea (ft)"})
    assert "could be altitude" in question(load, renamed).questions[0]


def test_a_column_with_an_unknown_unit_is_named(load, flight):
    recording = load(flight.rename(columns={"Oil temp (°C)": "Oil temp (counts)"}))
    assert any("unit is not known: 'Oil temp (counts)'" in note.text for note in recording.notes)


@pytest.mark.parametrize("without", [[], POSITION])
def test_minutes_without_a_unit_are_not_taken_for_seconds(load, flight, without):
    table = flight.drop(columns=without).rename(columns={"Time (s)": "Time"})
    assert load(table).channels["pitch"].time_s[-1] == 599
    preview = question(load, table.assign(Time=table["Time"] / 60))
    assert preview.suggestions["Time"] == Choice(variable="time", unit="min")
