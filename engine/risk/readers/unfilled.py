"""The rows of a monthly table that nobody has filled in, though a formula gives them zeros."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from statistics import fmean, pvariance
from typing import Final

import scipy

from forewarn.engine.risk.readers.contents import MonthRecord
from forewarn.engine.risk.readers.lulls import Counts, is_lull
from forewarn.engine.risk.readers.values import DASHES

_FEWEST_TO_SCALE: Final = 6
_ZEROS: Final = DASHES | {"0", "0.0"}


def unfilled_runs(
    records: Sequence[MonthRecord], tallies: Mapping[str, list[str]]
) -> list[list[str]]:
    """`tallies` has each month's cells under the categories that are in use."""
    counted = [record for record in records if record.totals]
    counts = _events(counted)
    filled = [one.month for one in counted if any(one.totals or ()) or one.stated_index]
    if not filled:
        return []
    blank = {month for month, cells in tallies.items() if cells and not any(cells)}
    used = [cell for m, cells in tallies.items() if filled[0] <= m <= filled[-1] for cell in cells]
    writes_zeros = all(used) and not _ZEROS.isdisjoint(used)
    found = []
    for is_filled, group in groupby(counts, set(filled).__contains__):
        if is_filled:
            continue
        run = list(group)
        before = {month: counts[month] for month in counts if filled[0] <= month < run[0]}
        after = {month: counts[month] for month in counts if run[-1] < month <= filled[-1]}
        blanks, sides = [month for month in run if month in blank], filter(None, (before, after))
        # Zeros that were written between filled rows are meant, however unlikely.
        inside = bool(before and after)
        quiet = dict.fromkeys(blanks if inside else run, 0)
        if quiet and all(is_lull(quiet, side, left_blank=inside) for side in sides):
            found.append(list(quiet))
        elif blanks and writes_zeros:
            found.append(blanks)
    return found


def _events(records: Sequence[MonthRecord]) -> Counts:
    counts = {record.month: sum(record.totals or ()) for record in records}
    if any(counts.values()):
        return counts
    return _implied({record.month: record.stated_index or 0 for record in records})


def _implied(index: Mapping[str, float]) -> Counts:
    """An index has no unit, but the more events lie behind it, the steadier it is."""
    given = [at for at, value in enumerate(index.values()) if value]
    span = list(index.values())[given[0] : given[-1] + 1] if given else []
    scale = 0.0
    if len(span) >= _FEWEST_TO_SCALE and (variance := pvariance(span)):
        # A few months can be steady by chance, so this is the widest spread that they allow.
        widest = variance * len(span) / float(scipy.special.chdtri(len(span) - 1, 0.95))
        scale = fmean(span) / widest
    return {month: value * scale for month, value in index.items()}
