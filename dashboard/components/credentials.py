"""Passwords and tokens, as one's own page and the administrator's both show them."""

from forewarn.dashboard.actions import action_for, button
from forewarn.dashboard.components import ui
from forewarn.dashboard.page import workspace
from forewarn.dashboard.wording import moment
from forewarn.engine.errors import ForewarnError
from forewarn.service.accounts import SHORTEST_PASSWORD
from forewarn.service.credentials import Token, revoke_token


@action_for("aggregates")
def revoke(token_id: int) -> None:
    revoke_token(workspace(), token_id)


def new_password_fields() -> ui.Child:
    labels = {
        "password": f"New password ({SHORTEST_PASSWORD} characters or more)",
        "again": "The same again",
    }
    hints = {"autoComplete": "new-password", "minLength": SHORTEST_PASSWORD}
    return ui.columns(
        *(ui.field(label, ui.entry(name, "password", **hints)) for name, label in labels.items())
    )


def repeated(password: str, again: str) -> str:
    if password != again:
        raise ForewarnError("The two passwords differ.")
    return password


def token_table(tokens: list[Token]) -> ui.Child:
    rows = [
        [
            token.label,
            moment(token.created_at),
            moment(token.expires_at),
            button(
                "Revoke",
                revoke,
                look="quiet",
                confirm=f"Revoke “{token.label}”? Whatever uses it will be refused.",
                token_id=token.id,
            ),
        ]
        for token in tokens
    ]
    headers = ["For", "Made (UTC)", "Expires (UTC)", ""]
    return ui.table(headers, rows, numeric={1, 2, 3}) if rows else ui.muted("None in use.")
