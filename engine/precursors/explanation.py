"""Turns a precursor into a finding: ranked variables, a severity and one plain sentence."""

import math
from collections import defaultdict

from forewarn.engine.findings import Finding, Onset, Severity
from forewarn.engine.flight.frame import Frame
from forewarn.engine.flight.variables import describe, in_sentence, quantity
from forewarn.engine.precursors.violations import Precursor, Violation

UNFAMILIAR = "outside_experience"  # the `rule` of the statement that replaces single findings
SITUATION_VARIABLES = ("vertical_speed", "radio_height", "height_agl")
# A departure in these is a threat to control, and not only to an engine or a sensor.
_FLIGHT_PATH = frozenset({"airspeed", "aoa", "pitch", "roll", "vertical_speed", "accel_vert"})


def situation(frame: Frame, row: int) -> str:
    """What the aircraft was doing, as far as that row can tell."""
    climb, *heights = (frame.column(name)[row] for name in SITUATION_VARIABLES)
    if climb < -300:
        return "on approach" if any(height < 2000 for height in heights) else "in the descent"
    if climb > 300:
        return "in the climb"
    return "in flight" if math.isnan(climb) else "in level flight"


def explain(precursor: Precursor, delay_s: float) -> Finding:
    evidence: dict[str, float] = defaultdict(float)
    for violation in precursor.violations:
        evidence[violation.variable] += violation.evidence
    variables = sorted(evidence, key=evidence.__getitem__, reverse=True)
    strongest = {v.variable: v for v in sorted(precursor.violations, key=lambda v: v.evidence)}
    worst = [strongest[name] for name in variables]

    onsets: dict[str, Onset] = {}
    for violation in precursor.violations:
        raised_s = (violation.confirmed_s or precursor.confirmed_s) + delay_s
        onset = Onset(violation.variable, violation.start_s, raised_s)
        onsets.setdefault(violation.variable, onset)
    return Finding(
        kind="precursor",
        start_s=precursor.start_s,
        end_s=precursor.last_s + 1,
        raised_s=precursor.confirmed_s + delay_s,
        severity="medium" if precursor.unfamiliar else _severity(worst),
        variables=tuple(variables),
        summary=_statement(variables) if precursor.unfamiliar else _sentence(precursor, worst),
        rule=UNFAMILIAR if precursor.unfamiliar else None,
        onsets=tuple(onsets.values()),
    )


def _severity(violations: list[Violation]) -> Severity:
    """Evidence is size times duration: 30 is two bands for 15 s. The flight path counts double."""
    weight = sum(
        min(violation.evidence, 60 * violation.evidence / violation.seconds)
        * (2 if violation.variable in _FLIGHT_PATH else 1)
        for violation in violations[:3]
    )
    return "high" if weight >= 180 else "medium" if weight >= 45 else "low"


def _sentence(precursor: Precursor, worst: list[Violation]) -> str:
    first, *others = worst
    seconds = first.last_s + 1 - first.start_s
    lasting = f"{seconds:.0f} s" if seconds < 180 else f"{seconds / 60:.0f} min, beginning"
    label = describe(first.variable).label
    sentence = f"{label} {_departure(first)} for {lasting} {precursor.situation}"
    if others:
        sentence += f", while {in_sentence(others[0].variable)} was {_departure(others[0])}"
    return sentence + "."


def _statement(variables: list[str]) -> str:
    return (
        "This flight is far outside the model's experience, above all in "
        f"{', '.join(map(in_sentence, variables[:3]))}, so no further precursors are reported: "
        "check its type, or train on flights like it."
    )


def _departure(violation: Violation) -> str:
    error = violation.typical_error
    side = "above" if error > 0 else "below"
    return f"{quantity(violation.variable, abs(error))} {side} expected"
