"""Whether some months are too quiet for their register, so that nobody can have filled them in."""

from collections.abc import Mapping
from statistics import fmean
from typing import Final

from forewarn.engine.risk.index import UNLIKELY_SILENCE
from forewarn.engine.risk.months import month_number, shifted

Counts = Mapping[str, float]  # events by month

# Events expected, where no other year shows whether a small operator just closes for a season.
NO_MERE_SEASON: Final = 4 * UNLIKELY_SILENCE
_YEAR: Final = 12
_THIN_SHARE, _HANDFUL = 0.25, 2


def is_lull(quiet: Counts, side: Counts, *, left_blank: bool = False) -> bool:
    """`side` has the months before the quiet ones, or those after them."""
    if sum(side.values()) < UNLIKELY_SILENCE or not are_thin(quiet, side):
        return False
    year = _nearest_year(quiet, side)
    usual = fmean(year.values())
    by_season = {month[5:]: count for month, count in year.items()}
    a_year_off = [by_season[month[5:]] for month in quiet if month[5:] in by_season]
    if a_year_off and fmean(a_year_off) <= _THIN_SHARE * usual:
        return False
    least = UNLIKELY_SILENCE if a_year_off or left_blank else NO_MERE_SEASON
    return usual * len(quiet) - sum(quiet.values()) >= least


def is_seasonal(quiet: Counts, counts: Counts, usual: float) -> bool:
    """The same months were as quiet a year before or a year after."""
    years = ([counts.get(shifted(month, by)) for month in quiet] for by in (-_YEAR, _YEAR))
    seen = ([count for count in year if count is not None] for year in years)
    return len(quiet) < _YEAR and any(one and fmean(one) <= _THIN_SHARE * usual for one in seen)


def are_thin(quiet: Counts, side: Counts) -> bool:
    """Each has no more events than a few mistyped dates would give it."""
    usual = fmean(_nearest_year(quiet, side).values())
    return max(quiet.values()) <= max(_HANDFUL, _THIN_SHARE * usual)


def _nearest_year(quiet: Counts, side: Counts) -> Counts:
    edge = month_number(min(quiet))
    nearest = sorted(side, key=lambda month: abs(month_number(month) - edge))
    return {month: side[month] for month in nearest[:_YEAR]}
