"""Links that turn the pages of a long list, whose place is `skip` in the address."""

from forewarn.dashboard.components import ui
from forewarn.dashboard.page import Query, row_id, url


def skipped(query: Query) -> int:
    return query.get("skip", 0, row_id)


def turns(path: str, query: Query, per_page: int, *, more: bool, **kept: object) -> list[ui.Child]:
    skip = skipped(query)
    return [
        ui.link("Previous", url(path, **kept, skip=max(skip - per_page, 0))) if skip else None,
        ui.link("Next", url(path, **kept, skip=skip + per_page)) if more else None,
    ]
