"""Whether some months are too quiet for their register, so that nobody can have filled them in."""

from collections.abc import Mapping
from statistics import fmean
from typing import Final

from forewarn.engine.risk.index import UNLIKELY_SILENCE
from forewarn.engine.risk.months import month_number

Counts = Mapping[str, float]  # events by month

_YEAR: Final = 12
_THIN_SHARE, _HANDFUL = 0.25, 2


def is_lull(quiet: Counts, side: Counts) -> bool:
    """`side` has the months before the quiet ones, or those after them."""
    if sum(side.values()) < UNLIKELY_SILENCE or not are_thin(quiet, side):
        return False
    year = _nearest_year(quiet, side)
    usual = fmean(year.values())
    by_season = {month[5:]: count for month, count in year.items()}
    a_year_off = [by_season.get(month[5:], usual) for month in quiet]
    closed_then_too = fmean(a_year_off) <= _THIN_SHARE * usual
    return not closed_then_too and usual * len(quiet) - sum(quiet.values()) >= UNLIKELY_SILENCE


def are_thin(quiet: Counts, side: Counts) -> bool:
    """Each has no more events than a few mistyped dates would give it."""
    usual = fmean(_nearest_year(quiet, side).values())
    return max(quiet.values()) <= max(_HANDFUL, _THIN_SHARE * usual)


def _nearest_year(quiet: Counts, side: Counts) -> Counts:
    edge = month_number(min(quiet))
    nearest = sorted(side, key=lambda month: abs(month_number(month) - edge))
    return {month: side[month] for month in nearest[:_YEAR]}
