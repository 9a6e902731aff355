import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from forewarn.engine.precursors.explanation import UNFAMILIAR, explain
from forewarn.engine.precursors.masked.scorer import MaskedScorer
from forewarn.engine.precursors.scores import AlarmRule, Scores
from forewarn.engine.precursors.violations import ViolationTracker

VARIABLES = ("airspeed", "pitch", "egt_2")
DEFAULT_RULE = MaskedScorer.alarm_rule
BANDS = np.array([10, 2, 40], np.float32)


def excess_with(*violations, seconds=1200):
    excess = np.zeros((seconds, len(VARIABLES)), np.float32)
    for name, start, end, size in violations:
        excess[start:end, VARIABLES.index(name)] = size
    return excess


def findings_of(excess, cuts=(), global_score=None, rule=None):
    if global_score is None:
        global_score = np.abs(excess).max(axis=1)
    tracker, precursors = ViolationTracker(rule or AlarmRule()), []
    for rows in np.split(np.arange(len(excess)), sorted(cuts)):
        part = excess[rows]
        band = np.broadcast_to(BANDS, part.shape)
        scores = Scores(
            rows * 1.0, VARIABLES, part * band, 0 * part, band, part, global_score[rows]
        )
        precursors += tracker.push(scores, lambda row: "on approach")
    findings = [explain(precursor, delay_s=3) for precursor in precursors + tracker.close()]
    return sorted(findings, key=lambda finding: finding.start_s)


def test_a_finding_says_what_left_its_baseline_and_when_that_could_be_known():
    (finding,) = findings_of(excess_with(("airspeed", 100, 124, -3.1), ("pitch", 110, 120, 3)))
    assert finding.summary == (
        "Airspeed 31 kt below expected for 24 s on approach, while pitch was 6.0° above expected."
    )
    assert (finding.start_s, finding.raised_s, finding.end_s) == (100, 107, 124)
    assert finding.variables == ("airspeed", "pitch")
    assert [(o.variable, o.start_s, o.raised_s) for o in finding.onsets] == [
        ("airspeed", 100, 107),
        ("pitch", 110, 117),
    ]


def test_five_seconds_in_a_row_are_needed():
    assert findings_of(excess_with(("pitch", 10, 14, 9), ("pitch", 15, 19, 9))) == []
    assert len(findings_of(excess_with(("pitch", 10, 15, 1.1)))) == 1


def test_by_default_a_marginal_violation_takes_longer_and_a_dip_is_forgiven():
    def raised_s(*violations):
        return [f.raised_s for f in findings_of(excess_with(*violations), rule=DEFAULT_RULE)]

    assert raised_s(("pitch", 0, 60, 3)) == [7]
    assert raised_s(("pitch", 0, 60, 1.5)) == [12]
    assert raised_s(("pitch", 0, 3, 3), ("pitch", 4, 60, 3)) == [8]


def test_a_finding_is_worded_from_its_departure_and_not_from_the_recovery():
    (finding,) = findings_of(excess_with(("airspeed", 0, 20, -2), ("airspeed", 25, 80, 4)))
    assert finding.summary.startswith("Airspeed 20 kt below expected")


def test_both_baselines_must_be_violated():
    local_only = np.full(1200, 0.9, np.float32)
    assert findings_of(excess_with(("pitch", 10, 60, 2)), global_score=local_only) == []
    assert findings_of(excess_with(("pitch", 10, 60, 0.9)), global_score=local_only * 3) == []


def test_neighbours_merge_and_distant_violations_do_not():
    findings = findings_of(
        excess_with(("pitch", 10, 20, 2), ("pitch", 40, 50, 2), ("pitch", 200, 210, 2))
    )
    assert [(found.start_s, found.end_s) for found in findings] == [(10, 50), (200, 210)]


def test_the_gap_runs_to_a_violations_start_however_long_it_takes_to_confirm():
    def spans(*second):
        findings = findings_of(excess_with(("pitch", 10, 20, 3), second), rule=DEFAULT_RULE)
        return [(found.start_s, found.end_s) for found in findings]

    assert spans("airspeed", 49, 90, 1.2) == [(10, 90)]
    assert spans("airspeed", 50, 90, 1.2) == [(10, 20), (50, 90)]
    assert spans("airspeed", 49, 53, 1.2) == [(10, 20)]


def test_a_failed_sensor_does_not_swallow_what_happens_later():
    sensor, later = findings_of(excess_with(("egt_2", 0, 1200, -9), ("airspeed", 700, 730, -3)))
    assert (sensor.variables, later.variables) == (("egt_2",), ("airspeed",))
    assert later.raised_s == 707


def test_severity_grows_with_size_duration_and_the_threat_to_control():
    cases = [("egt_2", 0, 10, 1.5), ("egt_2", 0, 40, 3), ("airspeed", 0, 40, -3)]
    severities = [findings_of(excess_with(case))[0].severity for case in cases]
    assert severities == ["low", "medium", "high"]


def test_a_flight_outside_the_models_experience_gets_one_statement():
    bursts = [(name, start, start + 190, 4) for name in VARIABLES for start in range(0, 1200, 240)]
    (statement,) = findings_of(excess_with(*bursts), rule=DEFAULT_RULE)
    assert statement.rule == UNFAMILIAR
    assert "outside the model's experience" in statement.summary
    assert len(findings_of(excess_with(*bursts))) == 5


violations = st.lists(
    st.builds(
        lambda name, start, length, size: (name, start, start + length, size),
        st.sampled_from(VARIABLES),
        st.integers(0, 599),
        st.integers(1, 200),
        st.floats(-5, 5),
    ),
    max_size=10,
)


@given(violations, st.lists(st.integers(0, 600), max_size=8))
def test_chunks_change_nothing(violations, cuts):
    excess = excess_with(*violations, seconds=600)
    assert findings_of(excess, cuts, rule=DEFAULT_RULE) == findings_of(excess, rule=DEFAULT_RULE)


@given(violations)
def test_nothing_after_the_raising_is_needed_for_it(violations):
    excess = excess_with(*violations, seconds=600)
    for finding in findings_of(excess, rule=DEFAULT_RULE):
        cut_off = findings_of(excess[: int(finding.raised_s) - 3 + 1], rule=DEFAULT_RULE)
        assert finding.raised_s in [found.raised_s for found in cut_off]
