"""The rules that are relative to a landing, and so need the finished flight."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from forewarn.engine.exceedances.coverage import lacking, never_moved, switched_off
from forewarn.engine.exceedances.events import Event, Peak
from forewarn.engine.exceedances.reference import Reference
from forewarn.engine.exceedances.rules import Rule, RuleSet
from forewarn.engine.exceedances.runways import BOUNCE_S, Approach, Profile, find_approaches
from forewarn.engine.exceedances.signals import ON_APPROACH, SIGNALS, Sources
from forewarn.engine.exceedances.stream import Judge
from forewarn.engine.exceedances.wording import finding_of
from forewarn.engine.findings import Coverage, Finding
from forewarn.engine.flight.channel import Channel, between
from forewarn.engine.flight.flight import Flight

_LEAD_IN_S = 15
_CONTACT_BEFORE_S = 8  # a gear switch reports late, and may miss the contact before a bounce
_CONTACT_AFTER_S = 3
_CREDIBLE_G = 3.5  # an impact may fall in a single sample, but above this it must show in two
_GO_AROUND_SHOWS_FT = 100


def assess(flight: Flight, ruleset: RuleSet) -> tuple[list[Finding], list[Coverage]]:
    profile = Profile(flight)
    approaches = find_approaches(profile)
    rules = [rule for rule in ruleset.rules if not rule.live]
    on_approach = [rule for rule in rules if rule.phase == "approach"]
    events, judge = judge_approaches(profile, approaches, on_approach, ruleset.reference)
    coverage = []
    for rule in rules:
        if not rule.enabled:
            coverage.append(switched_off(rule))
        elif rule.phase == "touchdown":
            found, covered = _hard_landings(profile, approaches, rule)
            events += found
            coverage.append(covered)
        elif not profile.level.time_s.size:
            coverage.append(_without(profile, rule, *SIGNALS["runway_height"].needs))
        elif not any(approach.start_s < approach.end_s for approach in approaches):
            coverage.append(_not_assessed(rule, "No approach to a runway was recorded."))
        elif rule.phase == "go_around":
            found, covered = _go_arounds(profile, approaches, rule)
            events += found
            coverage.append(covered)
        else:
            coverage.append(judge.coverage(rule, profile.unmoved))
    # Nothing here can be known before the approach is over.
    findings = [
        replace(finding_of(event, ruleset.reference), raised_s=_known_s(event, approaches))
        for event in sorted(events, key=lambda event: event.start_s)
    ]
    return findings, coverage


def judge_approaches(
    profile: Profile, approaches: Sequence[Approach], rules: Sequence[Rule], reference: Reference
) -> tuple[list[Event], Judge]:
    judge = Judge(rules, reference, ON_APPROACH)
    if not approaches:
        return [], judge
    start_s, end_s = approaches[0].start_s - _LEAD_IN_S, approaches[-1].end_s
    recorded = profile.channels
    channels = between({n: recorded[n] for n in judge.inputs & set(recorded)}, start_s, end_s)
    level = profile.level.between(start_s, end_s)
    flap = profile["flap"].between(start_s, end_s)
    height, flap_to_go = np.full(len(level.time_s), np.nan), np.full(len(flap.time_s), np.nan)
    # An approach goes on where its height is missing, and that time must count as not judged.
    time_s = np.union1d(level.time_s, np.arange(math.ceil(start_s), end_s))
    on_approach = np.zeros(len(time_s))
    for approach in approaches:
        span = approach.start_s, approach.end_s
        on_approach[slice(*time_s.searchsorted(span))] = math.isfinite(approach.runway_level)
        inside = slice(*level.time_s.searchsorted(span))
        height[inside] = level.values[inside] - approach.runway_level
        inside = slice(*flap.time_s.searchsorted(span))
        final = profile.median("flap", approach.end_s - 4, approach.end_s)
        flap_to_go[inside] = final - flap.values[inside]
    channels["runway_height"] = replace(level, values=height)
    channels["flap_to_go"] = replace(flap, values=flap_to_go)
    channels[ON_APPROACH] = Channel(time_s, on_approach, 1)
    return judge.push(channels, math.inf), judge


def impact(profile: Profile, touchdown_s: float) -> tuple[float, float] | None:
    """When the load peaked, and how high, over the first contact and every bounce."""
    channel = profile.channels.get("accel_vert")
    if channel is None:
        return None
    last_s = touchdown_s
    for up_s, down_s in profile.flight.airborne:
        if 0 <= up_s - last_s < BOUNCE_S and down_s - up_s <= BOUNCE_S:
            last_s = down_s
    window = channel.between(touchdown_s - _CONTACT_BEFORE_S, last_s + BOUNCE_S)
    valid = np.isfinite(window.values)
    time_s, load = window.time_s[valid], window.values[valid]
    if not (np.abs(time_s - touchdown_s) < channel.max_step_s).any():
        return None
    if len(load) > 2 and not np.ptp(load):  # even the softest landing stirs a working sensor
        return None
    beside = np.maximum(np.append(load[1:], 1), np.append(1, load[:-1]))
    load = np.where((load > _CREDIBLE_G) & (beside < 1.5), beside, load)
    return float(time_s[load.argmax()]), float(load.max())


def _hard_landings(
    profile: Profile, approaches: Sequence[Approach], rule: Rule
) -> tuple[list[Event], Coverage]:
    landings = [approach.end_s for approach in approaches if approach.may_have_touched]
    if not landings:
        return [], _not_assessed(rule, "No landing was recorded.")
    channel = profile.channels.get("accel_vert")
    if channel is None or np.isnan(channel.values).all():
        return [], _without(profile, rule, ("accel_vert",))
    impacts = {down_s: found for down_s in landings if (found := impact(profile, down_s))}
    if not impacts:
        return [], _not_assessed(rule, "The load at touch-down is missing, or frozen.")
    events = [
        Event(rule, time_s - 1, time_s + 1, Peak(load, load, ("accel_vert",), {}), time_s)
        for time_s, load in impacts.values()
        if rule.severity_of(load)
    ]
    limits = []
    if (rate_hz := channel.rate_hz) < 4:
        limits.append(
            f"At {rate_hz:.2g} samples a second, the peak of an impact is usually missed."
        )
    if unseen := len(landings) - sum(_unbroken(channel, down_s) for down_s in impacts):
        limits.append(f"The load is not fully known at {unseen} of {len(landings)} touch-downs.")
    return events, Coverage(rule.id, rule.label, True, " ".join(limits))


def _unbroken(channel: Channel, touchdown_s: float) -> bool:
    edges_s = touchdown_s - _CONTACT_BEFORE_S, touchdown_s + _CONTACT_AFTER_S
    window = channel.between(*edges_s)
    time_s = np.concatenate((edges_s[:1], window.time_s[np.isfinite(window.values)], edges_s[1:]))
    return bool(np.diff(time_s).max() <= max(1, 3.5 / channel.rate_hz))


def _without(profile: Profile, rule: Rule, sources: Sources) -> Coverage:
    dead = [name for name in sources if name in profile.unmoved]
    return never_moved(rule, dead, profile.unmoved) if dead else lacking(rule, [sources])


def _go_arounds(
    profile: Profile, approaches: Sequence[Approach], rule: Rule
) -> tuple[list[Event], Coverage]:
    ground = ("radio_height", "height_agl", "latitude")
    if not any(profile[name].time_s.size for name in ground):
        return [], lacking(rule, [ground])
    events = []
    for approach in approaches:
        lowest = profile.at(profile.level_name, approach.end_s)
        height = lowest - approach.runway_level
        if approach.outcome == "go_around" and rule.severity_of(height):
            after = profile.level.between(approach.end_s, math.inf)
            shown_s = float(after.time_s[np.argmax(after.values > lowest + _GO_AROUND_SHOWS_FT)])
            peak = Peak(height, height, (profile.level_name,), {"runway_height": height})
            events.append(Event(rule, approach.end_s, shown_s, peak, shown_s))
    return events, Coverage(rule.id, rule.label, True)


def _known_s(event: Event, approaches: Sequence[Approach]) -> float:
    if event.rule.phase != "approach":
        return event.raised_s
    ends = (approach.end_s for approach in approaches if approach.end_s >= event.start_s)
    return max(event.raised_s, next(ends, event.raised_s))


def _not_assessed(rule: Rule, reason: str) -> Coverage:
    return Coverage(rule.id, rule.label, False, reason)
