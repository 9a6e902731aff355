"""The risk index and its forecast."""

import typer

app = typer.Typer()
