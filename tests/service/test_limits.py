"""Each stated limit on what people type takes a value at it, and refuses the next."""

from datetime import date

import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.service.access import Actor
from forewarn.service.accounts import add_account, hashed
from forewarn.service.annotation_fields import clean_fields
from forewarn.service.credentials import create_token
from forewarn.service.disclosures import disclose
from forewarn.service.groups import clean_name
from forewarn.service.review import decide
from forewarn.service.risk.history import mark_months, set_weights
from forewarn.service.risk.register import add_occurrence


def text(length):
    return ("abcdefg" * length)[:length]


def gatekeeper(workspace):
    return workspace.acting_as(Actor("Gatekeeper", "gatekeeper"))


def event(workspace, day=date(2020, 1, 1), **more):
    return add_occurrence(workspace, day, "other", "incident", **more)


# The last value allowed, the first that is not, the attempt, and what the refusal says.
LIMITS = {
    "short password": (12, 11, lambda _, n: hashed(text(n), "A"), "12 to 256"),
    "long password": (256, 257, lambda _, n: hashed(text(n), "A"), "12 to 256"),
    "name": (100, 101, lambda _, n: clean_name(text(n)), "1 to 100"),
    "token": (366, 367, lambda w, n: create_token(w, "Gatekeeper", "A", n), "1 to 366"),
    "short reason": (10, 9, lambda w, n: disclose(gatekeeper(w), text(n)), "10 to 1,000"),
    "long reason": (1000, 1001, lambda w, n: disclose(gatekeeper(w), text(n)), "10 to 1,000"),
    "note": (10_000, 10_001, lambda _, n: clean_fields({"note": text(n)}), "may have 10,000"),
    "verdicts": (5000, 5001, lambda w, n: decide(w, [1] * n, "confirmed"), "at most 5,000"),
    "description": (2000, 2001, lambda w, n: event(w, description=text(n)), "limit of 2,000"),
    "year": (1919, 1918, lambda w, n: event(w, date(n, 6, 1)), "between 1919"),
    "weight": (10**6, 10**6 + 1, lambda w, n: set_weights(w, [1, 1, 1, n]), "to 1,000,000"),
    "months": ("2019-12", "2020-01", lambda w, m: mark_months(w, "1920-01", m, hours=1), "century"),
}


def test_at_each_limit_and_just_past_it(workspace):
    add_account(workspace, "Gatekeeper", "gatekeeper", text(12))
    for allowed, refused, attempt, cause in LIMITS.values():
        attempt(workspace, allowed)
        with pytest.raises(ForewarnError, match=cause):
            attempt(workspace, refused)
