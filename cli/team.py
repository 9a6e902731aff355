"""Accounts and tokens."""

import typer

app = typer.Typer()
