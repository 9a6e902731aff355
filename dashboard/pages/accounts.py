"""For the administrator: who has an account, and in which role."""

from dash import html

from forewarn.dashboard.actions import action_for, button, form
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.credentials import new_password_fields, repeated, token_table
from forewarn.dashboard.page import REVISION, Page, Query, navigate, notify, workspace
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import moment
from forewarn.service.access import ROLES, Role
from forewarn.service.accounts import (
    add_account,
    get_account,
    list_accounts,
    remove_account,
    reset_password,
    set_role,
)
from forewarn.service.credentials import list_tokens

_DUTIES: dict[Role, str] = {
    "analyst": "Imports, trains, edits rules, reviews and annotates.",
    "investigator": "Reads flights, annotates and reports. Changes no flight, model or rule.",
    "manager": "Sees rates and the risk index, and no single flight.",
    "gatekeeper": "Works on flights as an analyst does, and alone can give a reason to see whose "
    "they were.",
    "administrator": "As an analyst, and manages accounts. Sees no identities.",
}


@action_for("accounts")
def add(name: str, role: Role, password: str, again: str) -> None:
    account = add_account(workspace(), name, role, repeated(password, again))
    notify(f"{account.name} can now sign in.")
    if workspace().actor.role:  # after the first account, the login comes by itself
        navigate()


@action_for("accounts")
def give_role(name: str, role: Role) -> None:
    set_role(workspace(), name, role)


@action_for("accounts")
def reset(name: str, password: str, again: str) -> None:
    reset_password(workspace(), name, repeated(password, again))
    notify(f"{name} has a new password, and is signed out everywhere.")
    navigate()


@action_for("accounts")
def remove(name: str) -> None:
    remove_account(workspace(), name)
    navigate("/accounts")


def layout(query: Query) -> html.Div:
    duties = ui.card("Roles", ui.facts({role.capitalize(): _DUTIES[role] for role in ROLES}))
    if workspace().actor.role is None:
        note = "There are none, so this computer’s users can do everything without signing in."
        return ui.page(ui.heading("Accounts", note=note), ui.columns(_first(), duties))
    roles = html.Select([html.Option(role.capitalize(), value=role) for role in ROLES], name="role")
    new = form(
        ui.columns(ui.field("Name", ui.entry("name")), ui.field("Role", roles)),
        new_password_fields(),
        ui.row(button("Add the account", add, look="primary")),
    )
    side = ui.stack(ui.card("New account", new), duties)
    return ui.page(ui.heading("Accounts"), ui.columns(_accounts(query), side))


def account_layout(query: Query, account_id: int) -> html.Div:
    name = get_account(workspace(), account_id).name
    if name == workspace().actor.name:
        advice = "Another administrator can change your role or remove your account."
        own = ui.link("Password and API tokens", "/account", as_button=True)
        return ui.page(ui.heading(name), ui.card(None, ui.empty("This is you", advice, own)))
    question = f"Remove the account of {name}? Their name stays on what they wrote."
    password = form(new_password_fields(), ui.row(button("Set the password", reset, name=name)))
    note = "It signs them out everywhere, and revokes their tokens."
    return ui.page(
        ui.heading(name, button("Remove", remove, look="danger", confirm=question, name=name)),
        ui.columns(
            _rights(query, account_id=account_id),
            ui.stack(ui.card("New password", password, note=note)),
        ),
    )


PAGE = Page("/accounts", "Accounts", layout, right="accounts")
ACCOUNT = Page("/accounts/<int:account_id>", "Account", account_layout, right="accounts")


def _first() -> html.Section:
    fields = form(
        ui.field("Name", ui.entry("name")),
        new_password_fields(),
        ui.row(button("Add the account", add, look="primary", role="administrator")),
    )
    note = (
        "From then on everyone signs in, you too, and aliases and the month replace registrations, "
        "file names and dates for all but a gatekeeper."
    )
    return ui.card("Start a team with its administrator", fields, note=note)


@region("accounts", REVISION)
def _accounts(_query: Query) -> ui.Child:
    rows = [
        [
            ui.link(one.name, f"/accounts/{one.id}"),
            one.role.capitalize(),
            moment(one.signed_in_at) if one.signed_in_at else ui.muted("Never"),
        ]
        for one in list_accounts(workspace())
    ]
    return ui.card(None, ui.table(["Name", "Role", "Last signed in (UTC)"], rows, numeric={2}))


@region("account-rights", REVISION)
def _rights(_query: Query, account_id: int) -> ui.Child:
    account = get_account(workspace(), account_id)
    roles = (
        button(
            role.capitalize(), give_role, pressed=role == account.role, name=account.name, role=role
        )
        for role in ROLES
    )
    return [
        ui.card("Role", ui.row(*roles), ui.muted(_DUTIES[account.role])),
        ui.card("API tokens", token_table(list_tokens(workspace(), account.name))),
    ]
