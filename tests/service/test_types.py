from dataclasses import replace

import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.exceedances.rules import default_rules
from forewarn.service.demo import store_demo
from forewarn.service.editing import delete_flights, relabel, rename_type
from forewarn.service.fleet import get_summary, list_flights
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.groups import find_type, list_groups, list_types
from forewarn.service.rules import get_rules


@pytest.fixture
def type_of(workspace, add):
    def catalogue(recording, type_name=None, *, without=(), **changes):
        channels = {n: c for n, c in recording.channels.items() if not n.endswith(tuple(without))}
        changes = {"type": None, "channels": channels} | changes
        return get_summary(workspace, add(recording, type_name, **changes)).type

    return catalogue


def test_files_that_nearly_match_share_a_provisional_type(workspace, type_of, recordings):
    assert type_of(recordings[0]) == type_of(recordings[1], without=["drift", "egt_2"])
    assert [kind.provisional for kind in list_types(workspace)] == [True]


def test_clearly_different_aircraft_are_not_pooled(type_of, recordings):
    slower = dict(recordings[3].channels)
    slower["airspeed"] = replace(slower["airspeed"], values=slower["airspeed"].values * 0.6)
    names = {
        type_of(recordings[0]),
        type_of(recordings[1], without=["_4"]),
        type_of(recordings[2], format="Another recorder"),
        type_of(recordings[3], channels=slower),
        type_of(recordings[4], without=[f"{s}_{n}" for s in ("egt", "n2", "pla") for n in "1234"]),
    }
    assert len(names) == 5


@pytest.mark.parametrize("in_file", [None, "Jet"])
def test_later_files_follow_a_renamed_type(workspace, type_of, recordings, in_file):
    old = find_type(workspace, type_of(recordings[0], type=in_file))
    assert not rename_type(workspace, old.id, "  Our   fleet ").provisional
    assert type_of(recordings[1], type=in_file) == "Our fleet"
    assert type_of(recordings[2], "OUR FLEET", type=in_file) == "Our fleet"


def test_a_shape_that_people_have_split_goes_by_aircraft_or_stays_apart(type_of, recordings):
    type_of(recordings[0], "Short body", aircraft="A")
    type_of(recordings[1], "Long body", aircraft="B")
    assert type_of(recordings[2], aircraft="B") == "Long body"
    assert type_of(recordings[3], aircraft="C") not in ("Short body", "Long body")


def test_renaming_to_a_taken_name_merges(workspace, add_many):
    add_many(2, "One")
    add_many(1, "Two")
    rename_type(workspace, find_type(workspace, "two").id, "one")
    assert [(g.label, g.flights) for g in list_groups(workspace)] == [
        ("One", 3),
        ("One, KATL-KMEM", 3),
    ]


def test_a_name_of_ones_own_keeps_the_types_limits(workspace, add_many):
    add_many(1, "BAe 146")
    kind = rename_type(workspace, find_type(workspace, "BAe 146").id, "Regional fleet")
    assert get_rules(workspace, kind.id) == default_rules("transport", "BAe 146")
    assert get_rules(workspace, kind.id) != default_rules("transport", "Regional fleet")


def test_relabelling_is_all_or_nothing(workspace, add_many):
    ids = add_many(2)
    for flights, labels in (([*ids, 99], {"type_name": "X"}), (ids, {"plan": "nowhere"})):
        with pytest.raises(ForewarnError, match=r"no flight 99|like KMSP-KCLE"):
            relabel(workspace, flights, **labels)
    assert {(f.type, f.plan) for f in list_flights(workspace)} == {("Jet", "KATL-KMEM")}

    relabel(workspace, ids[:1], type_name="Other", plan="kmsp – kcle")
    relabel(workspace, ids[1:], plan="")
    assert [(f.type, f.origin, f.plan) for f in list_flights(workspace)] == [
        ("Other", "KMSP", "KMSP-KCLE"),
        ("Jet", None, None),
    ]


def test_a_type_goes_with_its_last_flight_and_ids_are_not_reused(workspace, add_many):
    ids = add_many(1, "Mistake")
    delete_flights(workspace, ids)
    with pytest.raises(ForewarnError, match='no type "Mistake"'):
        find_type(workspace, "Mistake")
    assert add_many(1)[0] > ids[0]


def test_real_and_simulated_flights_never_share_a_type(workspace, add_many):
    store_demo(workspace, size=3)
    (real,) = add_many(1)
    demo = list_flights(workspace, FlightFilter(simulated=True))[0]
    for attempt in (
        lambda: add_many(1, demo.type),
        lambda: relabel(workspace, [real], type_name=demo.type),
        lambda: relabel(workspace, [demo.id], type_name="Jet"),
        lambda: rename_type(workspace, demo.type_id, "Jet"),
    ):
        with pytest.raises(ForewarnError, match="never mixed"):
            attempt()


def test_an_airliner_by_name_gets_an_airliners_rules(workspace, add, recordings):
    slow = {n: c for n, c in recordings[0].channels.items() if n in ("altitude", "pitch", "roll")}
    flight_id = add(recordings[0], channels=slow, type=None)
    (kind,) = list_types(workspace)
    assert kind.aircraft_class == "light"
    assert rename_type(workspace, kind.id, "Saab 340B").aircraft_class == "transport"
    relabel(workspace, [flight_id], type_name="Cessna 208")
    assert find_type(workspace, "Cessna 208").aircraft_class == "light"
    relabel(workspace, [flight_id], type_name="ATR 72-600")
    assert find_type(workspace, "ATR 72-600").aircraft_class == "transport"
