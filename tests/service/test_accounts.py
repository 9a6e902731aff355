from datetime import timedelta

import pytest

from forewarn.db.tables.base import now
from forewarn.engine.errors import ForewarnError
from forewarn.service import accounts, credentials, disclosures
from forewarn.service.access import Actor, ForbiddenError
from forewarn.service.credentials import WrongPasswordError, identify, sign_in
from forewarn.service.fleet import get_summary
from forewarn.service.throttle import TooOftenError

PASSWORD, OTHER, HERE = "several plain wörds", "quite different words", "127.0.0.1"


@pytest.fixture(autouse=True)
def _cheap_hashes(monkeypatch):
    from argon2 import PasswordHasher

    monkeypatch.setattr("argon2.PasswordHasher", lambda: PasswordHasher(1, 8, 1))


@pytest.fixture
def as_role(workspace):
    def account(role):
        accounts.add_account(workspace, role, role, PASSWORD)
        return workspace.acting_as(Actor(role, role))

    return account


def later(monkeypatch, module, **delay):
    monkeypatch.setattr(module, "now", lambda: now() + timedelta(**delay))


def test_a_name_and_password_are_taken_however_the_keyboard_spells_them(workspace):
    accounts.add_account(workspace, " Première  équipe ", "analyst", PASSWORD)
    typed = "PREMIE\u0300RE e\u0301quipe", PASSWORD.replace("ö", "o\u0308")
    secret = sign_in(workspace, *typed, HERE)
    assert identify(workspace, "session", secret) == Actor("Première équipe", "analyst")
    assert identify(workspace, "token", secret) is None
    stored = b"".join(path.read_bytes() for path in workspace.root.glob("catalog*"))
    assert secret.encode() not in stored
    assert b"several plain" not in stored


@pytest.mark.parametrize(
    ("name", "role", "password", "cause"),
    [
        ("ANALYST", "manager", PASSWORD, "already"),
        ("owner", "manager", PASSWORD, "without an account"),
        ("ana\u200blyst", "manager", PASSWORD, "invisible"),
        ("", "manager", PASSWORD, "1 to 100"),
        ("new", "pilot", PASSWORD, "A role is one of"),
        ("new", "manager", "short words", "12 to 256"),
        ("new", "manager", "abababababab", "too easy"),
        ("safety office", "manager", "Safety Office", "too easy"),
    ],
)
def test_a_bad_account_is_refused(workspace, as_role, name, role, password, cause):
    as_role("analyst")
    with pytest.raises(ForewarnError, match=cause):
        accounts.add_account(workspace, name, role, password)
    assert len(accounts.list_accounts(workspace)) == 1


def test_wrong_passwords_are_throttled_without_locking_others_out(workspace, as_role):
    as_role("analyst")
    for name in ("analyst", "nobody"):  # alike, so that it tells no names
        for _ in range(5):
            with pytest.raises(WrongPasswordError, match="name or the password"):
                sign_in(workspace, name, OTHER, "192.0.2.1")
        with pytest.raises(TooOftenError, match="5 minutes"):
            sign_in(workspace, name.upper(), PASSWORD, "192.0.2.1")
    for number in range(10):
        with pytest.raises(WrongPasswordError):
            sign_in(workspace, f"guess\0{number}", OTHER, "192.0.2.1")
    with pytest.raises(TooOftenError):
        sign_in(workspace, "one more", OTHER, "192.0.2.1")
    assert all(sign_in(workspace, "analyst", PASSWORD, "192.0.2.2") for _ in range(7))


def test_sessions_and_tokens_end_when_they_should(workspace, as_role, monkeypatch):
    analyst = as_role("analyst")

    def alive():
        return [bool(identify(workspace, kind, secret)) for kind, secret in held]

    held = [("session", sign_in(workspace, "analyst", PASSWORD, HERE)) for _ in range(2)]
    held.append(("token", credentials.create_token(analyst, "analyst", "nightly", days=2)))
    credentials.sign_out(workspace, held[0][1])
    assert alive() == [False, True, True]
    with pytest.raises(WrongPasswordError):
        credentials.change_password(analyst, OTHER, OTHER, HERE)
    held.append(("session", credentials.change_password(analyst, PASSWORD, OTHER, HERE)))
    assert alive() == [False, False, True, True]
    accounts.set_role(workspace, "analyst", "manager")
    assert identify(workspace, *held[2]).role == "manager"
    for hours, expected in ((13, [True, False]), (49, [False, False]), (0, [True, True])):
        later(monkeypatch, credentials, hours=hours)
        assert alive()[2:] == expected
    accounts.reset_password(workspace, "analyst", PASSWORD)
    assert not any(alive())
    held.append(("session", sign_in(workspace, "analyst", PASSWORD, HERE)))
    accounts.remove_account(workspace, "analyst")
    assert not any(alive())


def test_nobody_acts_in_anothers_name_or_locks_the_team_out(workspace, as_role):
    analyst, administrator, _ = map(as_role, ("analyst", "administrator", "gatekeeper"))
    with pytest.raises(ForewarnError, match="from that account"):
        credentials.create_token(administrator, "gatekeeper", "borrowed")
    credentials.create_token(workspace, "gatekeeper", "own")
    (token,) = credentials.list_tokens(administrator)
    with pytest.raises(ForbiddenError):
        credentials.list_tokens(analyst, "gatekeeper")
    with pytest.raises(ForbiddenError):
        credentials.revoke_token(analyst, token.id)
    with pytest.raises(ForewarnError, match="your own role"):
        accounts.set_role(administrator, "Administrator", "gatekeeper")
    with pytest.raises(ForewarnError, match="your own account"):
        accounts.remove_account(administrator, "administrator")


def test_a_disclosure_needs_a_reason_lasts_a_while_and_stays_in_the_log(
    workspace, as_role, add_many, monkeypatch
):
    first, second = add_many(2, aircraft="G-ZZQX")
    gatekeeper, administrator = as_role("gatekeeper"), as_role("administrator")
    secret = sign_in(workspace, "gatekeeper", PASSWORD, HERE)

    def sees():
        asking = workspace.acting_as(identify(workspace, "session", secret))
        return [get_summary(asking, one).aircraft == "G-ZZQX" for one in (first, second)]

    with pytest.raises(ForewarnError, match="Give the reason"):
        disclosures.disclose(gatekeeper, " why " + " " * 20)
    with pytest.raises(ForbiddenError):
        disclosures.disclose(administrator, "Out of curiosity")
    assert sees() == [False, False]
    disclosures.disclose(gatekeeper, "To call the crew of G-ZZQX", second)
    assert sees() == [False, True]
    later(monkeypatch, disclosures, minutes=16)
    assert sees() == [False, False]
    disclosures.disclose(gatekeeper, "To find a flight that a crew reported")
    assert sees() == [True, True]
    accounts.set_role(workspace, "gatekeeper", "analyst")
    assert sees() == [False, False]
    accounts.set_role(workspace, "gatekeeper", "gatekeeper")
    disclosures.end_disclosures(gatekeeper)
    assert sees() == [False, False]

    accounts.remove_account(workspace, "gatekeeper")
    assert [
        (d.name, d.flight_id, d.reason) for d in disclosures.list_disclosures(administrator)
    ] == [
        ("gatekeeper", None, "To find a flight that a crew reported"),
        ("gatekeeper", second, "To call the crew of [aircraft]"),
    ]
