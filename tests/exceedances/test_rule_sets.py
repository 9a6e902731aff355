import re
import shutil
from pathlib import Path
from typing import get_args

import pytest

from forewarn.engine.exceedances import rules
from forewarn.engine.exceedances.editing import InvalidRulesError, edited
from forewarn.engine.exceedances.measurements import MEASURES
from forewarn.engine.exceedances.rules import RuleSet, completed, default_rules, known_type
from forewarn.engine.flight.flight import AircraftClass

CLASSES = get_args(AircraftClass)
MANUAL = Path(__file__).parents[2] / "docs" / "rules.md"
JET = default_rules("transport")
BANK = ("rules", [rule.id for rule in JET.rules].index("steep_bank"))


@pytest.mark.parametrize("aircraft_class", CLASSES)
def test_the_manual_gives_every_rule_with_its_limits(aircraft_class):
    text = re.sub(r"(?s)## Adding a rule.*?\n## ", "", MANUAL.read_text("utf-8"))
    rows = re.findall(r"^\| `(\w+)` \|(.*)\|$", text, re.MULTILINE)
    cells = {name: [cell.strip() for cell in rest.split("|")] for name, rest in rows}
    every_rule = {rule.id for name in CLASSES for rule in default_rules(name).rules}
    assert cells.keys() == every_rule | MEASURES.keys()
    for rule in default_rules(aircraft_class).rules:
        limits = ("–" if at is None else f"{at:g}" for at in (rule.low, rule.medium, rule.high))
        documented = cells[rule.id][1 + CLASSES.index(aircraft_class)].replace("−", "-")
        assert documented == " / ".join(limits), rule.id


@pytest.mark.parametrize("aircraft_class", CLASSES)
def test_a_rule_set_survives_json(aircraft_class):
    ruleset = default_rules(aircraft_class)
    assert RuleSet.model_validate_json(ruleset.model_dump_json()) == ruleset


@pytest.mark.parametrize(
    ("aircraft_class", "name", "known"),
    [
        ("light", "Cessna 172S", "Cessna 172"),
        ("light", "c172", "Cessna 172"),
        ("light", "Piper PA-46-350P", "Piper PA-46"),
        ("light", "pa_28_181", "Piper PA-28"),
        ("light", "Garmin Flight Display", None),
        ("transport", "Gulfstream G-IV", "Gulfstream G-IV"),
        ("transport", "GVI", "Gulfstream G650"),
        ("transport", "Avro RJ85", "BAe 146 and Avro RJ"),
        ("transport", "CRJ 100", None),
        ("transport", "Cessna 172S", None),
    ],
)
def test_a_type_is_known_however_it_is_spelt(aircraft_class, name, known):
    assert known_type(aircraft_class, name) == known
    assert (default_rules(aircraft_class, name).reference.max_speed is None) == (known is None)


NEW_RULES = """
[hot_oil]
label = "Hot oil"
group = "Engines"
signal = "oil_temp_2"
for.transport = { low = 120, high = 140 }

[windy]
label = "Strong wind on approach"
group = "Weather"
signal = "wind_speed"
phase = "approach"
for.transport = { medium = 30 }
"""


def test_a_rule_is_one_file_and_reaches_a_set_that_was_edited_before(jet, tmp_path, monkeypatch):
    stored = edited(JET, {(*BANK, "low"): "25"})
    assert completed(stored, None) == stored
    shutil.copytree(rules._DEFAULTS, tmp_path, dirs_exist_ok=True)
    (tmp_path / "ours.toml").write_text(NEW_RULES)
    monkeypatch.setattr(rules, "_DEFAULTS", tmp_path)
    for cached in ("_entries", "default_rules"):
        monkeypatch.setattr(rules, cached, getattr(rules, cached).__wrapped__)

    script = jet().set("oil_temp_2", 500, 520, 150).set("wind_speed", 0, 2000, 35)
    script.rules = completed(stored, None)
    found = script.set("roll", 600, 610, 27).found()
    assert set(found) == {"hot_oil", "windy", "steep_bank"}
    assert found["hot_oil"].summary.startswith("Hot oil: engine 2 oil temperature reached 150 °C")
    ids = [rule.id for rule in script.rules.rules]
    assert ids[ids.index("thrust_split") + 1] == "hot_oil"


def test_an_edited_limit_and_a_switch_change_the_findings(jet):
    script = jet().set("roll", 500, 510, 27)
    assert script.findings() == []
    script.rules = edited(JET, {(*BANK, "low"): "", (*BANK, "medium"): " 25.0"})
    assert script.found()["steep_bank"].severity == "medium"
    script.rules = edited(script.rules, {(*BANK, "enabled"): False})
    assert script.findings() == []
    assert not script.coverage()["steep_bank"].assessed


@pytest.mark.parametrize(
    ("place", "typed", "message"),
    [
        ((*BANK, "low"), "40", "Steep bank: The limits must rise from low to high severity."),
        ((*BANK, "low"), "2,5", "Steep bank, low limit: “2,5” is not a number."),
        ((*BANK, "high"), "inf", "Steep bank, high limit: “inf” is not a number."),
        ((*BANK, "seconds"), "", "Steep bank, duration: It cannot be left empty."),
        ((*BANK, "when", 0, "above"), "", "Steep bank, condition: A condition needs a limit."),
        (("reference", "vref"), "1350", "Landing reference speed: It must be at most 250."),
    ],
)
def test_a_mistake_is_named(place, typed, message):
    with pytest.raises(InvalidRulesError, match=re.escape(message)):
        edited(JET, {place: typed})
