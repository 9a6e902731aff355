"""Masks what cannot be a measurement. A fault that lasts is left for the detectors to find."""

import math
from collections.abc import Iterator

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.flight.channel import Channel, Channels, Masked
from forewarn.engine.flight.recording import Note
from forewarn.engine.flight.variables import describe
from forewarn.engine.readers.fill import filled, find_bursts
from forewarn.engine.readers.jumps import Jumps, find_jumps, plausible
from forewarn.engine.readers.runs import runs
from forewarn.engine.readers.wording import count

FILL = "fill word"
SPIKE = "impossible spike"
IMPOSSIBLE = "impossible value"
NO_FIX = "no position fix"
_LONGEST_SPIKE = 3  # samples
_BEYOND_DOUBT = 2  # times the largest possible change
_GAPS_LISTED_FOR = ("altitude", "airspeed", "pitch", "roll", "heading", "accel_vert")
_SHORTEST_LISTED_GAP_S = 5.0


@np.errstate(over="ignore", invalid="ignore")  # such values are what it masks
def clean(recorded: Channels) -> tuple[dict[str, Channel], float]:
    """The channels with their masks, and the time from which later samples could change those."""
    channels = dict(recorded)
    jumps = _find_all_jumps(channels)
    undecided_s = math.inf
    if bursts := find_bursts(jumps):
        for name, channel in channels.items():
            where = filled(name, channel, bursts, is_state=describe(name).kind == "state")
            channels[name] = channel.mask(where, FILL)
        jumps = _find_all_jumps(channels)
        if bursts[-1].latest_s == math.inf:
            undecided_s = bursts[-1].earliest_s
    for name, found in jumps.items():
        channel, limits = channels[name], found.limits
        if found.at.size:
            channel = channel.mask(np.isin(channel.time_s, _spike_times(found)), SPIKE)
            if (recent := found.at[found.at >= len(found.values) - _LONGEST_SPIKE]).size:
                undecided_s = min(undecided_s, found.time_s[recent[0]])
        if not found.in_range:
            outside = (channel.values < limits.low) | (channel.values > limits.high)
            channel = channel.mask(outside, IMPOSSIBLE)
        channels[name] = channel
    _mask_missing_fix(channels)
    return channels, undecided_s


def _find_all_jumps(channels: Channels) -> dict[str, Jumps]:
    return {
        name: find_jumps(channel, limits)
        for name, channel in channels.items()
        if (limits := plausible(name))
    }


def _spike_times(jumps: Jumps) -> Floats:
    """A spike leaves and comes back. At either end of the data, leaving is enough."""
    at, last = jumps.at.tolist(), len(jumps.values) - 1
    samples: list[int] = []
    index = 0
    while index < len(at):
        if index + 1 < len(at) and _is_spike(jumps, index):
            samples += range(at[index], at[index + 1])
            index += 1
        elif at[index] in (1, last) and last > 1 and abs(jumps.size[index]) > _BEYOND_DOUBT:
            samples.append(last if at[index] == last else 0)
        index += 1
    return jumps.time_s[samples]


def _is_spike(jumps: Jumps, index: int) -> bool:
    start, end = jumps.at[index : index + 2]
    out, back = jumps.size[index : index + 2]
    if end - start > _LONGEST_SPIKE or out * back > 0:
        return False
    if (size := min(abs(out), abs(back))) > _BEYOND_DOUBT:
        return True
    # So near to what is possible, it could be a violent manoeuvre, unless all around is calm.
    before = np.abs(np.diff(jumps.values[max(0, start - 4) : start])) / jumps.limits.jump
    unrest = max(abs(out + back), before[before < 1].max(initial=0))
    return bool(end - start == 1 and unrest < size / 4)


def _mask_missing_fix(channels: dict[str, Channel]) -> None:
    """Receivers without a fix report the Gulf of Guinea."""
    latitude, longitude = channels.get("latitude"), channels.get("longitude")
    if latitude and longitude and (zero := latitude.values == 0).any():
        lost = np.interp(longitude.time_s, latitude.time_s, zero) > 0
        lost &= np.abs(longitude.values) < 1
        channels["longitude"] = longitude.mask(lost, NO_FIX)
        zero &= np.interp(latitude.time_s, longitude.time_s, lost) > 0
        channels["latitude"] = latitude.mask(zero, NO_FIX)


def quality_notes(channels: Channels) -> Iterator[Note]:
    fills: list[Masked] = []
    for name, channel in channels.items():
        for mask in channel.masked:
            if mask.reason == FILL:
                fills.append(mask)
                continue
            text = (
                f"{describe(name).label}: {count(len(mask.raw), 'sample')} masked "
                f"({mask.reason}), the first "
                f"{f'{mask.raw[0]:,.6g} {channel.unit}'.strip()} at {mask.time_s[0]:,.0f} s."
            )
            yield Note("masked", text, name)
        if name in _GAPS_LISTED_FOR:
            yield from _gap_note(name, channel)
    if fills:
        most = max(fills, key=lambda mask: len(mask.raw))
        text = (
            f"Fill words were masked in {count(len(fills), 'channel')}, up to "
            f"{count(len(most.raw), 'sample')} in each, from {most.time_s[0]:,.0f} s."
        )
        yield Note("masked", text)


def _gap_note(name: str, channel: Channel) -> Iterator[Note]:
    missing = np.isnan(channel.values)
    if np.count_nonzero(missing) < _SHORTEST_LISTED_GAP_S * channel.rate_hz:
        return
    starts, ends = runs(missing)
    inside = (starts > 0) & (ends < len(missing))
    starts, ends = starts[inside], ends[inside]
    lengths_s = channel.time_s[ends] - channel.time_s[starts]
    if gaps := int((lengths_s >= _SHORTEST_LISTED_GAP_S).sum()):
        longest = lengths_s.argmax()
        text = (
            f"{describe(name).label} has {count(gaps, 'gap')}, the longest of "
            f"{lengths_s[longest]:,.0f} s at {channel.time_s[starts[longest]]:,.0f} s."
        )
        yield Note("gap", text, name)
