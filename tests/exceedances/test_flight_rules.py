"""Attitude, speed and stall rules, on scripted flights."""

import numpy as np
import pytest


def stall(script, at_s, speed):
    """The nose comes up, the speed decays and the aircraft sinks."""
    here = script.values["airspeed"][int(at_s * script.rate_hz)]
    script.add(
        "airspeed", (at_s - 25, 0), (at_s, speed - here), (at_s + 5, speed - here), (at_s + 20, 0)
    )
    script.add("pitch", (at_s - 25, 0), (at_s, 14), (at_s + 5, 14), (at_s + 8, 0))
    for name in ("altitude", "radio_height"):
        script.add(name, (at_s - 2, 0), (at_s + 8, -120), (at_s + 40, 0))
    return script


def test_a_routine_flight_has_no_finding(jet, trainer):
    assert jet().knows(vref=130, v2=135, max_speed=300).findings() == []
    assert trainer().findings() == []


@pytest.mark.parametrize(("bank", "severity"), [(32, "low"), (38, "medium"), (47, "high")])
def test_severity_follows_the_peak(jet, bank, severity):
    found = jet().add("roll", (500, 0), (510, -bank), (520, -bank), (530, 0)).found()
    assert found["steep_bank"].severity == severity
    assert found["steep_bank"].raised_s == found["steep_bank"].start_s + 2
    assert f"bank reached {bank}.0°" in found["steep_bank"].summary
    assert ("upset_bank" in found) == (bank > 45)


def test_close_breaches_are_one_finding_that_counts_only_their_time(jet):
    (finding,) = jet().set("roll", 500, 505.5, 33).set("roll", 512, 517.5, -36).findings()
    assert (finding.start_s, finding.end_s) == (500.25, 517.5)
    assert finding.summary == (
        "Steep bank: bank reached 36.0°, above 30.0° for 10 s in all, at an altitude of 10,500 ft."
    )


def test_a_zoom_that_bleeds_speed_is_a_nose_high_upset(jet):
    script = jet().add("pitch", (500, 0), (506, 30), (512, 30), (520, 0))
    script.add("airspeed", (502, 0), (516, -90), (560, 0))
    script.add("altitude", (502, 0), (516, 1800), (600, 0))
    upset = script.found()["upset_nose_up"]
    assert (upset.kind, upset.variables) == ("upset", ("pitch",))
    assert 504 < upset.raised_s < 507


def test_an_iced_pitot_does_not_hide_a_nose_high_upset(jet):
    script = jet().add("pitch", (300, 0), (330, 22), (360, 22), (370, 0))
    script.add("airspeed", (300, 0), (360, 90)).add("ground_speed", (300, 0), (360, -130))
    assert "upset_nose_up" in script.found()


def test_a_pitch_that_the_flight_path_contradicts_is_not_assessed(jet):
    script = jet().scale("pitch", (0, 2.6), (1, 2.6))
    assert not [f for f in script.findings() if f.kind != "exceedance" or f.rule == "pitch_high"]
    coverage = script.coverage()["upset_nose_up"]
    assert not coverage.assessed
    assert "disagrees with the flight path" in coverage.reason


@pytest.mark.parametrize("rate_hz", [1, 8])
@pytest.mark.parametrize("lacking", [(), ("vertical_speed", "radio_height", "on_ground")])
def test_a_stall_on_approach_needs_neither_shaker_nor_vane(jet, rate_hz, lacking):
    found = stall(jet(rate_hz=rate_hz), 1130, 100).drop(*lacking).found()
    assert (found["stall"].kind, found["stall"].severity) == ("stall", "high")
    assert 1115 < found["stall"].raised_s < 1133
    assert found["high_aoa"].start_s < found["stall"].start_s
    assert "estimated angle of attack" in found["stall"].summary
    assert not found["stall"].intentional


def test_a_deep_stall_is_given_no_angle_that_the_pitot_cannot_support(jet):
    script = jet([(0, 35000, 270), (100, 35000, 180), (130, 34000, 60), (250, 23000, 60)])
    finding = script.set("pitch", 100, 300, 15).drop("ground_speed").found()["stall"]
    assert "estimated angle of attack passed 40°" in finding.summary


def test_a_recorded_angle_of_attack_is_enough(jet):
    script = jet().drop("pitch").set("aoa", 0, 2000, 4).add("aoa", (1100, 0), (1110, 20), (1120, 0))
    finding = script.found()["stall"]
    assert finding.variables[0] == "aoa"
    assert "recorded angle of attack reached 24°" in finding.summary


def test_a_broken_vane_is_no_stall(jet):
    assert jet().set("aoa", 1100, 1200, 30).findings() == []
    assert jet().drop("pitch").set("aoa", 450, 650, 30).findings() == []


@pytest.mark.parametrize("lacking", [(), ("vertical_speed",)])
def test_resetting_the_altimeter_is_no_stall(jet, trainer, lacking):
    for script, at_s in ((jet(), 1020), (jet(rate_hz=1), 1020), (trainer(), 900)):
        script.drop(*lacking).add("altitude", (at_s, 0), (at_s + 0.1, -400))
        assert script.findings() == []


def test_a_blocked_pitot_in_a_descent_is_no_stall(jet):
    assert jet().set("airspeed", 750, 900, 40).findings() == []


def test_a_stall_warning_is_a_stall_unless_it_is_one_sample(jet):
    assert jet(rate_hz=1).set("stall_warning", 500, 501, 1).findings() == []
    (finding,) = jet(rate_hz=1).set("stall_warning", 500, 503, 1).findings()
    assert (finding.kind, finding.start_s, finding.raised_s) == ("stall", 500, 501)


def test_a_push_over_is_no_stall(trainer):
    found = trainer().add("pitch", (500, 0), (503, -20), (508, -20), (511, 0)).found()
    assert "stall" not in found


def test_bank_counts_towards_the_angle_of_attack(trainer):
    script = trainer().add("pitch", (500, 0), (505, 8.5), (515, 8.5), (520, 0))
    assert "stall" not in script.found()
    assert "stall" in script.add("roll", (495, 0), (500, 50), (520, 50), (525, 0)).found()


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("balanced", [True, False])
def test_only_a_stall_out_of_balance_is_a_loss_of_control(trainer, side, balanced):
    script = stall(trainer(), 500, 50).set("roll", 440, 560, side * 30)
    true_ft_s = script.values["airspeed"].clip(1) * 1.688 * 1.06
    turn = np.degrees(32.17 * np.tan(np.radians(script.values["roll"])) / true_ft_s)
    script.values["heading"] = np.cumsum(turn * (1 if balanced else 0.3)) % 360
    found = script.found()
    assert "stall" in found
    assert ("control_loss" in found) != balanced


@pytest.mark.parametrize("lacking", [(), ("radio_height",)])
@pytest.mark.parametrize(("at_s", "intentional"), [(500, True), (980, False)])
def test_a_trainer_stalls_on_purpose_only_at_a_safe_height(trainer, at_s, intentional, lacking):
    finding = stall(trainer(), at_s, 45).drop(*lacking).found()["stall"]
    assert finding.intentional == intentional
    assert finding.severity == ("low" if intentional else "high")


def test_an_aircraft_that_stalls_at_over_90_kt_is_not_practising(trainer):
    finding = stall(trainer(), 500, 45).scale("airspeed", (0, 2.4)).found()["stall"]
    assert (finding.intentional, finding.severity) == (False, "high")


def test_a_manoeuvre_that_ends_low_is_not_intentional(trainer):
    script = trainer().set("roll", 900, 920, 50)
    assert script.values["radio_height"][900] > 1500
    assert not script.found()["steep_bank"].intentional


def test_height_over_high_ground_is_not_taken_from_the_departure_field(trainer):
    script = trainer().drop("radio_height").set("roll", 500, 520, 50)
    assert script.found()["steep_bank"].intentional
    script.set("latitude", 0, 2000, 44.04).set("longitude", 0, 2000, -103.06)  # Rapid City
    assert not script.found()["steep_bank"].intentional


def test_a_dive_of_thousands_of_feet_is_not_intentional_however_high(trainer):
    script = trainer().set("roll", 500, 540, 70)
    for name in ("altitude", "radio_height"):
        script.add(name, (100, 0), (400, 5000), (500, 5000), (540, 2000), (900, 0))
    assert script.found()["upset_bank"].severity == "high"


def test_nothing_is_intentional_in_a_type_that_does_not_train(trainer):
    assert not trainer().knows(trainer=False).set("roll", 500, 520, 50).findings()[0].intentional


def test_sinking_after_take_off(jet):
    script = jet().add("altitude", (80, 0), (86, -270), (100, 0))
    assert script.found()["height_loss"].severity == "medium"


@pytest.mark.parametrize("top_s", [40, 110])
def test_a_rejected_take_off_but_not_a_landing_roll(jet, top_s):
    run = [(0, 0, 0), (10, 0, 0), (top_s, 0, 105), (top_s + 25, 0, 0), (200, 0, 0), (240, 0, 140)]
    script = jet([*run, (270, 1000, 160), (400, 4000, 200)])
    assert script.found()["rejected_takeoff"].severity == "high"


def test_a_reference_speed_comes_from_its_channel_before_the_table(jet):
    script = jet()
    coverage = script.coverage()["climb_speed_low"]
    assert (coverage.assessed, coverage.missing) == (False, ("v2",))
    assert script.knows(v2=150).found()["climb_speed_low"].severity == "high"
    assert script.set("v2", 0, 2000, 130).findings() == []


def test_a_rule_without_its_variable_names_it(jet):
    coverage = jet().drop("roll").set("pitch", 0, 2000, np.nan).coverage()
    assert (coverage["upset_bank"].assessed, coverage["upset_bank"].missing) == (False, ("roll",))
    assert coverage["stall"].reason == "Missing: pitch."
    assert coverage["load_high"].assessed


def test_a_variable_that_is_mostly_missing_is_not_assessed(jet):
    assert not jet().set("roll", 200, 1200, np.nan).coverage()["upset_bank"].assessed
    partly = jet().set("roll", 200, 430, np.nan).coverage()["upset_bank"]
    assert (partly.assessed, partly.reason) == (True, "Bank is known for only 80% of the time.")
