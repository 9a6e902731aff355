from dataclasses import asdict
from datetime import date

import numpy as np
import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.exceedances.rules import default_rules
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.monitor import analyse
from forewarn.service.analysis import analyse_flights, outstanding
from forewarn.service.annotating import annotate_finding
from forewarn.service.editing import relabel, rename_type
from forewarn.service.findings import get_analysis
from forewarn.service.fleet import SORT_KEYS, get_summary, list_aircraft, list_flights, totals
from forewarn.service.flight_filter import EVERY_FLIGHT, FlightFilter
from forewarn.service.flights import load_flight
from forewarn.service.groups import Group
from forewarn.service.plans import band_variables, count_analysed, count_findings, percentile_bands
from forewarn.service.rules import edit_rules, get_rules, save_rules


@pytest.fixture
def fleet(workspace, add, add_many, stalling):
    """A routine flight, one that is not analysed, and one that stalls."""
    ids = [*add_many(2), add(stalling, aircraft="B_2", source="=Stall%.csv")]
    assert analyse_flights(workspace, ids[::2]).failures == []
    return ids


def listed(workspace, **where):
    ids = [flight.id for flight in list_flights(workspace, FlightFilter(**where))]
    assert totals(workspace, FlightFilter(**where)).flights == len(ids)
    return ids


def test_a_stored_flight_is_the_flight_that_was_read(workspace, add, stalling):
    (flight,) = find_flights(stalling)
    np.testing.assert_equal(asdict(load_flight(workspace, add(stalling))), asdict(flight))


def test_a_stored_analysis_is_the_engines(workspace, fleet, stalling):
    rules = get_rules(workspace, get_summary(workspace, fleet[2]).type_id)
    direct, stored = (
        analyse(find_flights(stalling)[0], None, rules),
        get_analysis(workspace, fleet[2]),
    )
    assert direct.findings
    assert list(stored.coverage) == direct.coverage
    for kept, found in zip(stored.findings, direct.findings, strict=True):
        assert vars(found).items() <= vars(kept).items()


def test_not_analysed_is_not_nothing_found(workspace, fleet):
    quiet, unseen, stalled = fleet
    assert [(f.id, f.status, f.severity) for f in list_flights(workspace)] == [
        (stalled, "analysed", "high"),
        (quiet, "analysed", None),
        (unseen, "not_analysed", None),
    ]
    assert [get_summary(workspace, one).finding_count for one in (quiet, unseen)] == [0, None]
    assert get_analysis(workspace, unseen) is None
    summed = totals(workspace)
    assert (summed.flights, summed.not_analysed, summed.high_severity) == (3, 1, 1)
    assert summed.rules_alone == 2


def test_filters_sorting_and_pages(workspace, fleet):
    quiet, unseen, stalled = fleet
    assert listed(workspace, kind="stall", severity="medium") == [stalled]
    assert listed(workspace, kind="sensor_fault") == []
    assert listed(workspace, aircraft="A", status="analysed") == [quiet]
    assert listed(workspace, since=date(2020, 1, 2), until=date(2020, 1, 2)) == [unseen]
    assert listed(workspace, search="%") == listed(workspace, search="b_") == [stalled]
    assert listed(workspace, plan="KMSP-KCLE") == []
    for key in SORT_KEYS:
        pages = [list_flights(workspace, sort=key, offset=first, limit=2) for first in (0, 2)]
        assert sorted(flight.id for page in pages for flight in page) == fleet
    by_date = list_flights(workspace, sort="flown_at", descending=False)
    assert [flight.id for flight in by_date] == fleet
    assert [(a.aircraft, a.flights) for a in list_aircraft(workspace)] == [("A", 2), ("B_2", 1)]


def test_verdicts_outlive_analysis_and_false_alarms_lose_their_concern(workspace, fleet):
    stalled = fleet[2]
    before = get_analysis(workspace, stalled).findings
    for finding in before:
        annotate_finding(workspace, finding.id, verdict="false_alarm")
    analyse_flights(workspace, [stalled])
    after = get_analysis(workspace, stalled).findings
    assert [finding.verdict for finding in after] == ["false_alarm"] * len(before)
    assert get_summary(workspace, stalled).concern == 0
    assert listed(workspace, verdict="false_alarm") == [stalled]
    assert listed(workspace, verdict="unreviewed") == listed(workspace, verdict="confirmed") == []

    with pytest.raises(ForewarnError, match="analysed again"):
        annotate_finding(workspace, before[0].id, verdict="confirmed")
    stall = next(finding for finding in after if finding.kind == "stall")
    annotate_finding(workspace, stall.id, verdict=None)
    assert [f.id for f in get_analysis(workspace, stalled).findings if not f.verdict] == [stall.id]
    assert get_summary(workspace, stalled).headline == stall.summary


def test_new_rules_or_labels_put_analyses_out_of_date(workspace, fleet):
    quiet, unseen, stalled = fleet
    type_id = get_summary(workspace, quiet).type_id
    rules = get_rules(workspace, type_id)
    save_rules(workspace, type_id, rules)
    assert outstanding(workspace, EVERY_FLIGHT) == [unseen]

    kept = tuple(r.model_copy(update={"enabled": r.kind != "stall"}) for r in rules.rules)
    save_rules(workspace, type_id, rules.model_copy(update={"rules": kept}))
    assert listed(workspace, status="out_of_date") == [stalled, quiet]
    assert get_analysis(workspace, stalled).out_of_date
    analyse_flights(workspace, [stalled])
    assert listed(workspace, kind="stall") == []

    save_rules(workspace, type_id, None)
    assert listed(workspace, status="analysed") == [quiet]
    relabel(workspace, [quiet], plan="KMSP-KCLE")
    assert outstanding(workspace, EVERY_FLIGHT) == fleet


def test_an_edit_of_rules_leaves_the_figures_that_a_new_name_brought(workspace, add_many):
    type_id = get_summary(workspace, *add_many(1, "Own jet")).type_id
    shown = get_rules(workspace, type_id)
    entries = {("reference", "max_speed"): "", ("reference", "vref"): "120"}
    with pytest.raises(ForewarnError, match="list of rules changed"):
        edit_rules(workspace, type_id, entries, default_rules("light", "Of another class"))

    rename_type(workspace, type_id, "BAe 146")
    named = get_rules(workspace, type_id).reference
    assert named.max_speed != shown.reference.max_speed
    assert edit_rules(workspace, type_id, entries, shown)
    assert get_rules(workspace, type_id).reference == named.model_copy(update={"vref": 120})


def test_a_damaged_flight_is_named_and_the_rest_are_analysed(workspace, add_many):
    (damaged,) = add_many(1)
    next(workspace.root.glob("signals/*/*")).write_bytes(b"")
    (sound,) = add_many(1)
    batch = analyse_flights(workspace, [damaged, sound])
    assert batch.analysed == [sound]
    assert batch.failures[0].startswith("flight0.csv (flight 1): ")
    assert get_summary(workspace, damaged).status == "not_analysed"


def test_a_plans_bands_and_findings(workspace, fleet):
    group = Group(get_summary(workspace, fleet[0]).type_id, "KATL-KMEM")
    assert "airspeed" in band_variables(workspace, group)
    assert "heading" not in band_variables(workspace, group)
    altitude, absent = percentile_bands(workspace, group, ["altitude", "torque_1"])
    low, _, median, _, high = altitude.percentiles
    assert (low <= high).all()
    assert median[0] < 2000 < 15000 < median[200]
    np.testing.assert_allclose(median, np.median(altitude.traces, axis=0))
    assert np.isnan(absent.percentiles).all()

    assert [count_analysed(workspace, group, method) for method in ("default", "paper")] == [2, 0]
    counts = count_findings(workspace, group)
    assert sum(count.findings for count in counts) == get_summary(workspace, fleet[2]).finding_count
    assert "stall" in {count.kind for count in counts}
