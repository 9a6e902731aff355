"""Accounts, tokens and the log of disclosures."""

import sys
from datetime import datetime
from typing import Annotated

import typer

from forewarn.cli.options import JsonOption, WorkspaceOption, open_workspace
from forewarn.cli.output import print_json, print_table, remark, say
from forewarn.service.access import Role

app = typer.Typer()
accounts = typer.Typer(
    help="Who may sign in. With one account or more, the server asks everyone to.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
tokens = typer.Typer(help="Tokens for the JSON API.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(accounts, name="accounts")
app.add_typer(tokens, name="tokens")

NameArgument = Annotated[str, typer.Argument(metavar="NAME")]


@accounts.command("add")
def add_account(
    context: typer.Context,
    name: NameArgument,
    role: Annotated[Role, typer.Option(case_sensitive=False, help="What they may do.")],
    folder: WorkspaceOption = None,
) -> None:
    """Add an account. The password is asked for, or read from standard input."""
    from forewarn.service import accounts

    account = accounts.add_account(open_workspace(context, folder), name, role, _password())
    say(f"{account.name} can now sign in, as {role}.")


@accounts.command("list")
def list_accounts(
    context: typer.Context, as_json: JsonOption = False, folder: WorkspaceOption = None
) -> None:
    """List the accounts."""
    from forewarn.service import accounts

    listed = accounts.list_accounts(open_workspace(context, folder))
    if as_json:
        print_json(listed)
    elif listed:
        rows = ((one.name, one.role, _minute(one.signed_in_at)) for one in listed)
        print_table(("Name", "Role", "Last signed in (UTC)"), rows)
    else:
        remark("There are no accounts, so the server serves this machine alone, with no login.")


@accounts.command("role")
def set_role(
    context: typer.Context,
    name: NameArgument,
    role: Annotated[Role, typer.Argument(case_sensitive=False)],
    folder: WorkspaceOption = None,
) -> None:
    """Give an account another role."""
    from forewarn.service import accounts

    accounts.set_role(open_workspace(context, folder), name, role)
    say(f"{name} is now {role}.")


@accounts.command("password")
def reset_password(
    context: typer.Context, name: NameArgument, folder: WorkspaceOption = None
) -> None:
    """Set a new password, end the account's sessions and revoke its tokens."""
    from forewarn.service import accounts

    workspace = open_workspace(context, folder)
    account = accounts.find_account(workspace, name)
    accounts.reset_password(workspace, account.name, _password())
    say(f"{account.name} has a new password, and is signed out everywhere.")


@accounts.command("remove")
def remove_account(
    context: typer.Context, name: NameArgument, folder: WorkspaceOption = None
) -> None:
    """Remove an account. Its name stays on what it wrote."""
    from forewarn.service import accounts

    workspace = open_workspace(context, folder)
    accounts.remove_account(workspace, name)
    say(f"{name} is removed.")
    if not accounts.has_accounts(workspace):
        remark("That was the last one. A running server stays locked until it is restarted.")


@tokens.command("add")
def add_token(
    context: typer.Context,
    name: NameArgument,
    label: Annotated[str, typer.Option(metavar="TEXT", help="What it is for.")] = "API",
    days: Annotated[int, typer.Option(help="How long it works, up to 366.")] = 90,
    folder: WorkspaceOption = None,
) -> None:
    """Print a new token, which acts as the account NAME. It cannot be shown again."""
    from forewarn.service.credentials import create_token

    say(create_token(open_workspace(context, folder), name, label, days))


@tokens.command("list")
def list_tokens(
    context: typer.Context, as_json: JsonOption = False, folder: WorkspaceOption = None
) -> None:
    """List the tokens that still work."""
    from forewarn.service import credentials

    listed = credentials.list_tokens(open_workspace(context, folder))
    if as_json:
        print_json(listed)
    elif listed:
        rows = ((one.id, one.account, one.label, _minute(one.expires_at)) for one in listed)
        print_table(("ID", "Account", "For", "Expires (UTC)"), rows)
    else:
        remark("No token is in use.")


@tokens.command("revoke")
def revoke_token(
    context: typer.Context,
    token_id: Annotated[int, typer.Argument(metavar="ID")],
    folder: WorkspaceOption = None,
) -> None:
    """Revoke a token."""
    from forewarn.service import credentials

    credentials.revoke_token(open_workspace(context, folder), token_id)
    say(f"Token {token_id} is revoked.")


@app.command()
def disclosures(
    context: typer.Context, as_json: JsonOption = False, folder: WorkspaceOption = None
) -> None:
    """List each time that a gatekeeper saw identities, with the reason."""
    from forewarn.service.disclosures import list_disclosures

    listed = list_disclosures(open_workspace(context, folder))
    if as_json:
        print_json(listed)
    elif listed:
        rows = ((_minute(d.started_at), d.name, d.flight_id or "all", d.reason) for d in listed)
        print_table(("When (UTC)", "Gatekeeper", "Flight", "Reason"), rows)
    else:
        remark("Nothing has been disclosed.")


def _password() -> str:
    """Never an argument, which other users of the machine could read."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))


def _minute(when: datetime | None) -> str | None:
    return f"{when:%Y-%m-%d %H:%M}" if when else None
