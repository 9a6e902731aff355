"""The right end of the bar: who is signed in, and whether a gatekeeper sees identities."""

from dash import html

from forewarn.dashboard.actions import action_for, button, form
from forewarn.dashboard.components import ui
from forewarn.dashboard.page import may, workspace
from forewarn.service.disclosures import (
    LASTS_MINUTES,
    LONGEST_REASON,
    SHORTEST_REASON,
    disclose,
    end_disclosures,
)


@action_for("identities")
def show_identities(reason: str, flight_id: int | None) -> None:
    disclose(workspace(), reason, flight_id)


@action_for("identities")
def hide_identities() -> None:
    end_disclosures(workspace())


def account_menu() -> ui.Child:
    actor = workspace().actor
    if actor.role is None:
        return html.A("Team", href="/accounts", className="button quiet")
    return ui.menu(
        actor.name,
        ui.muted(f"Signed in as {actor.role}"),
        ui.link("Password and API tokens", "/account"),
        ui.link("Accounts", "/accounts") if may("accounts") else None,
        ui.link("Log of disclosures", "/disclosures") if may("audit") else None,
        html.Form(html.Button("Sign out", className="button"), method="post", action="/logout"),
    )


def identities_menu(flight_id: int | None) -> ui.Child:
    """`flight_id` is of the flight on show."""
    actor = workspace().actor
    if actor.role is None or not may("identities"):
        return None
    parts: list[ui.Child] = []
    if actor.disclosed:
        flights = ", ".join(f"Flight {one}" for one in sorted(filter(None, actor.disclosed)))
        seen = "every flight" if actor.knows() else flights
        parts += [html.P(f"You see the identity of {seen}."), button("Hide again", hide_identities)]
    if not actor.knows():
        parts.append(_request(None if actor.knows(flight_id) else flight_id))
    menu = ui.menu("Identities shown" if actor.disclosed else "Identities hidden", *parts)
    return html.Div(menu, className="disclosed" if actor.disclosed else None)


def _request(flight_id: int | None) -> html.Form:
    reason = ui.entry("reason", minLength=SHORTEST_REASON, maxLength=LONGEST_REASON)
    this = button("Show this flight’s", show_identities, look="primary", flight_id=flight_id)
    return form(
        ui.muted(
            f"Registration, file name and exact date show for {LASTS_MINUTES} minutes. Your name "
            "and your reason go into the log of disclosures."
        ),
        ui.field("Reason", reason),
        ui.row(flight_id and this, button("Show every flight’s", show_identities, flight_id=None)),
    )
