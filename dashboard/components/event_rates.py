"""How often rules are broken: by rule, month, aircraft and airport."""

from collections.abc import Callable, Sequence

from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.figures.events import monthly_rates
from forewarn.dashboard.page import url
from forewarn.dashboard.wording import UNKNOWN, percent
from forewarn.service.events import EventRates, Rate
from forewarn.service.views import counted

_SHOWN = 12  # rows of a table, before the rest are folded away


def rates_view(rates: EventRates, subject: str, link_to: Callable[[str], str]) -> list[ui.Child]:
    overall, share = rates.overall, rates.overall.share
    tiles = ui.stats(
        ui.stat("Flights assessed", f"{overall.assessed:,}", subject),
        ui.stat("With an event", f"{overall.with_event:,}", "each flight counts once"),
        ui.stat(
            "Rate",
            percent(share.value) if share else UNKNOWN,
            _interval(overall) and f"95% interval {_interval(overall)}",
        ),
        ui.stat("Not assessed", f"{overall.not_assessed:,}", "left out of every rate"),
    )
    months = rates.by["month"]
    dated = any(rate.key and rate.assessed for rate in months)
    by_month = ui.card(
        "By month",
        ui.graph(monthly_rates(months)) if dated else None,
        ui.details("Counts", _table("Month", months), start_open=not dated or len(months) < 5),
        note="With 95% intervals. A month that has flights and no events shows as 0%.",
    )
    by_rule = ui.card(
        "By rule",
        _table(
            "Rule",
            rates.by_rule,
            lambda rate: ui.link(rate.label, link_to(rate.key or "")),
            unfold_events=True,
        ),
        note="Choose a rule to see it alone. What was dismissed does not count, nor do manoeuvres "
        "suggested as intentional unless they are confirmed.",
    )
    withheld = (
        f"Left out for your role: {counted(rates.withheld, 'flight')}, of types so small that a "
        "rate would point to single flights."
    )
    return [
        ui.callout(withheld, tone="unknown") if rates.withheld else None,
        tiles,
        ui.columns(
            ui.stack(by_rule, _worst(rates)),
            ui.stack(
                by_month,
                ui.card("By aircraft", _table("Aircraft", rates.by["aircraft"]))
                if "aircraft" in rates.by
                else None,
                ui.card("By arrival airport", _table("Airport", rates.by["destination"])),
                ui.card("By departure airport", _table("Airport", rates.by["origin"])),
            ),
        ),
    ]


def _worst(rates: EventRates) -> html.Section | None:
    rows = [
        [
            ui.severity_badge(event.severity),
            [
                ui.link(
                    event.summary, url(f"/flights/{event.flight_id}", finding=event.finding_id)
                ),
                html.Div(event.source, className="muted"),
            ],
        ]
        for event in rates.worst
    ]
    return ui.card("Most severe events", ui.table(["Severity", "Event"], rows)) if rows else None


def _table(
    title: str,
    rates: Sequence[Rate],
    name: Callable[[Rate], ui.Child] = lambda rate: rate.label or ui.muted("Unknown"),
    unfold_events: bool = False,
) -> html.Div:
    headers = [title, "With event", "Not assessed", "Rate", "95% interval", ""]
    rows = [[name(rate), *_cells(rate)] for rate in rates]
    # A rare rule is often a grave one, so none that was broken is folded away.
    last_event = max((number for number, rate in enumerate(rates, 1) if rate.with_event), default=0)
    shown = rows if len(rows) <= _SHOWN + 3 else rows[: max(_SHOWN, last_event * unfold_events)]
    tables: list[ui.Child] = [ui.table(headers, shown, numeric=range(1, 5))]
    if rest := rows[len(shown) :]:
        tables.append(ui.details(f"{len(rest)} more", ui.table(headers, rest, numeric=range(1, 5))))
    return html.Div(tables, className="rate-table")


def _cells(rate: Rate) -> list[ui.Child]:
    left_out = f"{rate.not_assessed:,}"
    if (share := rate.share) is None:
        return [UNKNOWN, left_out, UNKNOWN, ui.badge("Not assessed", "unknown"), None]
    bar = ui.interval(share.lower, share.value, share.upper)
    counts = f"{rate.with_event:,} of {rate.assessed:,}", left_out
    return [*counts, html.Strong(percent(share.value)), ui.muted(_interval(rate)), bar]


def _interval(rate: Rate) -> str | None:
    share = rate.share
    return f"{percent(share.lower)[:-1]}–{percent(share.upper)}" if share else None
