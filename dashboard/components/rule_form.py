"""A rule set as a form. Each control's id holds its place in the set."""

import json
from itertools import groupby
from typing import Any

from dash import dcc, html

from forewarn.dashboard.components import ui
from forewarn.engine.exceedances import reference
from forewarn.engine.exceedances.editing import Place
from forewarn.engine.exceedances.rules import Condition, Rule, RuleSet
from forewarn.engine.exceedances.signals import SIGNALS
from forewarn.engine.findings import SEVERITIES
from forewarn.engine.flight.variables import lookup, uncapitalised

ENTRY = "rules-entry"
_UNITS = {"deg": "°", "deg/s": "°/s"}
_PHASES = {
    "air": "in the air",
    "any": "",
    "approach": "on approach",
    "touchdown": "at touch-down, bounces included",
    "go_around": "at the lowest point of an approach that is broken off",
}
_EXPLAINED = {
    "stall_index": "The stall index is the angle of attack over the stall angle, so 1 is a stall.",
    "control_loss_index": "The loss-of-control index nears it as the side force grows.",
}
# Figures that a signal uses, though no rule is measured from them.
_BEHIND_SIGNALS = {
    "stall_index": ("stall_aoa", "stall_vane", "stall_speed"),
    "engines_down": ("lowest_idle_n2", "moving_levers"),
}


def read_form(controls: list[dict[str, Any]]) -> dict[Place, str | bool]:
    """From a callback's states: a tick box gives a list, and a text box its text."""
    return {
        tuple(json.loads(control["id"][ENTRY])): (
            bool(value) if isinstance(value := control.get("value"), list) else value or ""
        )
        for control in controls
    }


def reference_card(ruleset: RuleSet, defaults: RuleSet) -> html.Section:
    used = {"safe_height", "trainer"} if any(rule.practised for rule in ruleset.rules) else set()
    if ruleset.aircraft_class == "transport":
        used.add("wingspan")
    for rule in ruleset.rules:
        used.update(_figures_of(rule), _BEHIND_SIGNALS.get(rule.signal, ()))
    figures, switches = [], []
    for name, value in ruleset.reference:
        if name in used and isinstance(value, bool):
            switches.append(_switch(("reference", name), value, reference.title(name)))
        elif name in used:
            box = _box(("reference", name), value, getattr(defaults.reference, name), "Not set")
            unit = _UNITS.get(reference.UNITS[name], reference.UNITS[name])
            figures.append(ui.field(reference.title(name) + (f" ({unit})" if unit else ""), box))
    return ui.card(
        "Reference figures",
        html.Div(figures, className="rule-figures"),
        html.Div(switches, className="rule-switches"),
        note="From the flight manual. A rule whose figure is not set is reported as not assessed. "
        "Where a flight records its own landing reference or take-off safety speed, that is used.",
    )


def rule_cards(ruleset: RuleSet, defaults: RuleSet) -> list[html.Section]:
    usual = {rule.id: rule for rule in defaults.rules}
    headers = ["Rule", "Raised when", *map(ui.severity_badge, SEVERITIES), "", "Lasting (s)"]
    cards = []
    for group, rules in groupby(enumerate(ruleset.rules), lambda entry: entry[1].group):
        rows = [_row(("rules", n), rule, usual.get(rule.id, rule), ruleset) for n, rule in rules]
        used = {rule.signal for rule in ruleset.rules if rule.group == group}
        note = " ".join(text for signal, text in _EXPLAINED.items() if signal in used)
        table = html.Div(ui.table(headers, rows), className="rule-table")
        cards.append(ui.card(group, table, note=note or None))
    return cards


def _row(place: Place, rule: Rule, default: Rule, ruleset: RuleSet) -> list[ui.Child]:
    signal = SIGNALS[rule.signal]
    badges = [
        ui.badge("Edited") if rule != default else None,
        _unset_figure(rule, ruleset),
    ]
    limits: list[ui.Child] = [
        _labelled(f"{rule.label}, {level} limit", _box((*place, level), *pair))
        for level in SEVERITIES
        for pair in [(getattr(rule, level), getattr(default, level))]
    ]
    if signal.is_state:
        limits = ["Always" if level in rule.levels else None for level in SEVERITIES]
    lasting = _labelled(
        f"{rule.label}, duration", _box((*place, "seconds"), rule.seconds, default.seconds)
    )
    return [
        ui.row(_switch((*place, "enabled"), rule.enabled, rule.label), *badges),
        _definition(place, rule, default),
        *limits,
        ui.muted(_UNITS.get(signal.unit, signal.unit)),
        None if rule.phase in ("touchdown", "go_around") else lasting,
    ]


def _definition(place: Place, rule: Rule, default: Rule) -> html.Div:
    signal = SIGNALS[rule.signal]
    test = "is on" if signal.is_state else f"is {rule.direction} the limit"
    words = f"{signal.label}{_less(rule)} {test}, {_PHASES[rule.phase]}"
    lines: list[ui.Child] = [html.Div(words.strip(", "))]
    for part, joiner in (("when", "and"), ("any_of", "or")):
        pairs = zip(getattr(rule, part), getattr(default, part), strict=False)
        for number, (condition, usual) in enumerate(pairs):
            lead = "and either" if part == "any_of" and not number else joiner
            lines.append(_condition((*place, part, number), condition, usual, lead))
    return html.Div(lines, className="rule-definition")


def _condition(place: Place, condition: Condition, default: Condition, lead: str) -> html.Div:
    signal = SIGNALS[condition.signal]
    name = uncapitalised(signal.label)
    parts: list[ui.Child] = [f"{lead} {name}{_less(condition)} is"]
    if signal.is_state:
        return html.Div(
            f"{lead} {name} is {'off' if condition.above is None else 'on'}", className="muted"
        )
    for side, words in (("above", "above"), ("below", "at most")):
        if (usual := getattr(default, side)) is not None:
            box = _box((*place, side), getattr(condition, side), usual)
            parts += [
                words if len(parts) == 1 else f"and {words}",
                _labelled(f"{name} {words}", box),
            ]
    parts.append(
        _UNITS.get(signal.unit, signal.unit) + (", if known" if condition.optional else "")
    )
    return html.Div([html.Span(p) if isinstance(p, str) else p for p in parts], className="muted")


def _less(part: Rule | Condition) -> str:
    return f" minus the {uncapitalised(reference.title(part.reference))}" if part.reference else ""


def _figures_of(rule: Rule) -> list[str]:
    return [part.reference for part in (rule, *rule.when, *rule.any_of) if part.reference]


def _unset_figure(rule: Rule, ruleset: RuleSet) -> html.Span | None:
    for part in (rule, *rule.when):
        if (name := part.reference) and getattr(ruleset.reference, name) is None:
            unless = ", unless a flight records it" if lookup(name) else ""
            hint = f"Not assessed until the {uncapitalised(reference.title(name))} is set{unless}."
            return ui.badge("Figure not set", "unknown", hint)
    return None


def _box(place: Place, value: float | None, default: float | None, empty: str = "–") -> html.Div:
    # Text, since a number box would hand over a mistyped entry as an empty one.
    box = dcc.Input(
        id={ENTRY: json.dumps(place)}, value=_typed(value), placeholder=empty, autoComplete="off"
    )
    hint = f"Default: {_typed(default) or 'not set'}"
    return html.Div(box, title=hint, className="rule-box" + " edited" * (value != default))


def _typed(value: float | None) -> str:
    return "" if value is None else f"{value:.10g}"


def _labelled(name: str, control: ui.Child) -> html.Label:
    return html.Label([ui.unseen(name), control])


def _switch(place: Place, on: bool, label: str) -> dcc.Checklist:
    options = ui.choices({"on": label})
    return dcc.Checklist(
        options, ["on"] * on, id={ENTRY: json.dumps(place)}, className="rule-switch"
    )
