"""Turns an event into a finding: its severity, its variables and one plain sentence."""

import math
from collections.abc import Sequence

from forewarn.engine.exceedances import reference
from forewarn.engine.exceedances.events import Event, Peak
from forewarn.engine.exceedances.reference import Reference
from forewarn.engine.exceedances.rules import Condition, Rule
from forewarn.engine.exceedances.signals import SIGNALS
from forewarn.engine.findings import Finding, Severity
from forewarn.engine.flight.airports import nearest_airport
from forewarn.engine.flight.variables import describe, uncapitalised, with_unit

_OF_A_WHOLE_MANOEUVRE = ("best_rotation_rate", "rejected_speed", "height_lost")
_TERRAIN_WITHIN_KM = 60
_PRACTICE_CEILING_FT = 14_000
_PRACTICE_LOSS_FT = 2000
_PRACTICE_STALL_KT = 90  # what stalls faster is no trainer, or is being mishandled
_LARGEST_ESTIMATE_DEG = 40  # beyond it the pitot, and so the flight path, cannot be trusted


def finding_of(event: Event, figures: Reference) -> Finding:
    rule = event.rule
    severity: Severity = rule.severity_of(event.peak.excess) or "low"
    lead_in = "down to " if rule.signal == "runway_height" and rule.phase == "approach" else ""
    sentence = f"{rule.label}: {_what(event, figures)}{_where(event.peak, lead_in)}"
    intentional = rule.practised and figures.trainer and _like_practice(event, figures)
    if intentional:
        severity = "medium" if rule.kind == "upset" else "low"
        sentence += ", probably on purpose"
    return Finding(
        kind=rule.kind,
        start_s=event.start_s - SIGNALS[rule.signal].lag_s,
        end_s=event.end_s,
        raised_s=event.raised_s,
        severity=severity,
        variables=event.peak.variables,
        summary=sentence + ".",
        rule=rule.id,
        intentional=intentional,
    )


def amount(value: float, unit: str, decimals: int = 0) -> str:
    number = f"{round(value, decimals) + 0:,.{decimals}f}".replace("-", "−")
    return with_unit(number, unit)


def amount_of(signal: str, value: float) -> str:
    return amount(value, SIGNALS[signal].unit, SIGNALS[signal].decimals)


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def _like_practice(event: Event, figures: Reference) -> bool:
    level = event.peak.situation["level"]
    if level > _PRACTICE_CEILING_FT or level - event.lowest["level"] > _PRACTICE_LOSS_FT:
        return False
    if event.rule.group == "Stalls" and event.peak.situation["airspeed"] > _PRACTICE_STALL_KT:
        return False
    return _clearance(event) >= figures.safe_height


def _clearance(event: Event) -> float:
    """The least height during it. Unknown is NaN, which is never a safe height."""
    lowest, at = event.lowest, event.peak.situation
    if not math.isnan(lowest["height"]) and not math.isnan(at["height"]):
        return lowest["height"]
    # Unmeasured, the ground is taken to be as high as the departure field or the nearest airport.
    if math.isnan(at["latitude"] + at["longitude"]):
        return lowest["above_field"]
    nearby = nearest_airport(at["latitude"], at["longitude"], _TERRAIN_WITHIN_KM)
    if nearby is None:
        return math.nan
    above_airport = lowest["level"] - nearby.elevation_ft
    return lowest["above_field"] if lowest["above_field"] < above_airport else above_airport


def _what(event: Event, figures: Reference) -> str:
    rule, peak = event.rule, event.peak
    signal = SIGNALS[rule.signal]
    seconds = event.end_s - event.start_s - event.paused_s + signal.lag_s
    lasting = f"for {amount(seconds, 's', int(seconds < 3))}" + " in all" * (event.paused_s > 0)
    if rule.phase == "go_around":
        return "the approach was broken off"
    if rule.phase == "touchdown" or rule.signal in _OF_A_WHOLE_MANOEUVRE:
        return f"{uncapitalised(signal.label)} was {amount_of(rule.signal, peak.value)}"
    if signal.is_state:
        return f"it was on {lasting}{_at_speed(peak)}"
    if event.causes:
        causes = [
            _cause(cause, event.causes[cause]) for cause in rule.any_of if cause in event.causes
        ]
        return listed(causes)
    if rule.signal == "runway_height":
        return lasting
    if rule.signal == "engines_down":
        return f"{_engines(peak)} lost power without being throttled back, {lasting}"
    if rule.signal == "cruise_power_lost":
        lost = f"N1 fell by {amount(peak.value, 'points')} or more on every engine"
        return f"{lost}, and no lever shows whether that was meant"
    if rule.signal in ("stall_index", "control_loss_index"):
        return f"{_angle_of_attack(rule, peak, figures)}{_at_speed(peak)}, {lasting}"
    verb = "reached" if rule.sign > 0 else "fell to"
    reading = f"{uncapitalised(signal.label)} {verb} {amount_of(rule.signal, peak.value)}"
    return f"{reading}, {_against(rule, peak)} {lasting}"


def _against(rule: Rule, peak: Peak) -> str:
    if rule.reference is None:
        return f"{rule.direction} {amount_of(rule.signal, next(iter(rule.levels.values())))}"
    side = "above" if peak.excess > 0 else "below"
    figure = uncapitalised(reference.title(rule.reference))
    return f"{amount_of(rule.signal, abs(peak.excess))} {side} the {figure},"


def _cause(cause: Condition, value: float) -> str:
    signal = SIGNALS[cause.signal]
    if signal.is_state:
        return f"there was {'no ' * (value < 0.5)}{uncapitalised(signal.label)} signal"
    return f"{uncapitalised(signal.label)} was {amount_of(cause.signal, value)}"


def _engines(peak: Peak) -> str:
    numbers = sorted({str(describe(name).engine) for name in peak.variables})
    return f"engine{'s' * (len(numbers) > 1)} {listed(numbers)}"


def _angle_of_attack(rule: Rule, peak: Peak, figures: Reference) -> str:
    at = peak.situation
    if at["aoa"] / figures.stall_vane >= at["estimated_stall_index"] or math.isnan(
        at["estimated_stall_index"]
    ):
        text = f"recorded angle of attack reached {amount(at['aoa'], 'deg')}"
    elif at["aoa_from_path"] > _LARGEST_ESTIMATE_DEG:
        text = f"estimated angle of attack passed {amount(_LARGEST_ESTIMATE_DEG, 'deg')}"
    else:
        text = f"estimated angle of attack reached {amount(at['aoa_from_path'], 'deg')}"
    if rule.signal == "control_loss_index":
        text += f" with {amount(at['side_force'], 'g', 2)} sideways"
    return text


def _at_speed(peak: Peak) -> str:
    speed = peak.situation["airspeed"]
    return "" if math.isnan(speed) else f" at {amount(speed, 'kt')}"


def _where(peak: Peak, lead_in: str) -> str:
    for name, above in (("runway_height", "the runway"), ("height", "the ground")):
        if (height := peak.situation.get(name, math.nan)) < 5000:
            return (
                f", {lead_in}{amount(height, 'ft')} above {above}"
                if height >= 1
                else ", at ground level"
            )
    level = peak.situation.get("level", math.nan)
    return "" if math.isnan(level) else f", at an altitude of {amount(round(level, -1), 'ft')}"
