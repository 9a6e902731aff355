"""Recorded channels that tell which aircraft flew, under which number, or exactly when."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path

import numpy as np

from forewarn.db.signals import list_signals, read_signals
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.variables import ALL_VARIABLES

_TELLING = re.compile(
    r"\b("
    r"dates?|datum|day|month|year|week|doy|julian|yy(yy)?\w*|gmt|utc|zulu|clock|epoch|unix|tod|tow"
    r"|\w*time|time\w*|\w*stamp|hours?|hrs?|minutes?|seconds"
    r"|acid|tail ?(number|no|num|id)|reg|regn|registration|call ?sign|icao|mode s|squawk"
    r"|(transponder|xpdr|xpndr) code"
    r"|(flight|flt|trip|leg) ?(numbers?|no|num|nr|nbr|id|ident|code|name)"
    r"|(aircraft|acft|ac|a c|airframe|system|fleet|ship) ?(number|no|num|id|ident\w*|code|name)"
    r"|(crew|pilot|captain|capt|student|instructor|staff|employee) ?(number|no|id|name|code)"
    # An engine's serial number and its running totals are in the maintenance log, by date.
    r"|serial|msn|esn|ecyc|ehrs|cycles|hobbs|acmt"
    r")\b|^(tail|flight|flt|aircraft|ident|id|crew|pilot|captain|pic|fn"
    r"|yr|mo|dy|hh|mm|ss|dd|min|sec)( \d+)?$"
)
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# How fast a clock's reading rises: in days, hours, minutes, seconds and their fractions.
_TICKS_A_SECOND = np.array([1 / 86400, 1 / 3600, 1 / 60, 1, 1e3, 1e6, 1e9])
_SPREADSHEET_DAY_0, _UNIX_DAY_0 = datetime(1899, 12, 30), datetime(1970, 1, 1)


def has_telling_name(name: str) -> bool:
    without_unit = re.sub(r"\(.*?\)|\[.*?]|(/| per )(?i:h|hr|hour|min|minute|s|sec)\b", " ", name)
    return bool(_TELLING.search(" ".join(_WORDS.findall(without_unit)).lower()))


@lru_cache(maxsize=256)
def telling_channels(path: Path, aircraft: str | None, flown_at: datetime | None) -> frozenset[str]:
    """By their names, and by their values whatever they are called. Never a known variable."""
    others = {channel.name for channel in list_signals(path)} - set(ALL_VARIABLES)
    named = set(filter(has_telling_name, others))
    numbers = _numbers(aircraft, flown_at)
    rest = read_signals(path, others - named)
    return frozenset(named | {name for name in rest if _tells(rest[name], numbers)})


def _numbers(aircraft: str | None, flown_at: datetime | None) -> set[int]:
    """The aircraft and the day, as a column of numbers could spell them."""
    found = [aircraft] if aircraft and aircraft.isdecimal() else []
    for day in (flown_at + timedelta(days) for days in (-1, 0, 1)) if flown_at else ():
        spellings = ("%Y%m%d", "%y%m%d", "%d%m%Y", "%d%m%y", "%m%d%Y", "%m%d%y", "%Y%j")
        found += [day.strftime(spelling) for spelling in spellings]
        found += [str((day - first).days) for first in (_SPREADSHEET_DAY_0, _UNIX_DAY_0)]
    return {number for number in map(int, found) if number >= 100}  # less would be a switch


def _tells(channel: Channel, numbers: set[int]) -> bool:
    valid = np.isfinite(channel.values)
    time_s, values = channel.time_s[valid], channel.values[valid]
    if not values.size:
        return False
    # What holds for a whole flight, and is no switch, may be a label of it under any name.
    if not np.ptp(values) and (" = " in channel.unit or (values[0] > 1 and not values[0] % 1)):
        return True
    if int(values.min()) in numbers and int(values.max()) in numbers:
        return True
    if values.min() >= 1e8 and np.ptp(values) < 1e-3 * values.min():  # since 1970, or yyyymmddhhmm
        return True
    if values.size < 20 or np.mean(np.diff(values) < 0) > 0.01:
        return False
    # A clock may start again at midnight, so its pace is that of most stretches.
    marks = np.linspace(0, values.size - 1, 11).astype(int)
    paces = np.diff(values[marks]) / np.diff(time_s[marks])
    keeps_time = np.abs(paces[:, None] / _TICKS_A_SECOND - 1) < 0.02
    hhmmss = values.max() < 240_000 and (values % 100 < 60).all() and np.median(paces) > 0.98
    return bool(keeps_time.sum(axis=0).max() >= 8 or hhmmss)
