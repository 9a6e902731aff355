"""The failures that a user can act on."""


class ForewarnError(Exception):
    """A failure whose message names the cause, and is shown to the user as it stands."""
