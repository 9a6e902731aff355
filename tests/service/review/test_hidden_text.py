import re
from dataclasses import replace

import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.service.annotating import (
    ConflictError,
    annotate_finding,
    annotate_span,
    edit_annotation,
)
from forewarn.service.annotations import get_annotation, list_annotations
from forewarn.service.corrective_actions import (
    edit_action,
    list_actions,
)
from forewarn.service.review_exports import export_annotations, export_findings

from .helpers import found


def test_free_text_does_not_name_the_crew(workspace, add, recordings, plant, people, tmp_path):
    flight = add(replace(recordings[0], aircraft="N482XP"), span=(0, 1500))
    (finding,) = plant(flight, found(600, 630))
    texts = dict.fromkeys(("note", "comment", "action", "owner"), "N482XP on 2020-03-14")
    annotate_finding(workspace, finding, **texts, due="2030-04-30")
    with pytest.raises(ConflictError):
        annotate_finding(
            people[0], finding, version=0, **texts | {"note": "N482XP"}, due="2030-04-30"
        )
    for export in (export_findings, export_annotations):
        export(people[1], tmp_path / "export.csv")
        assert "N482XP" not in (tmp_path / "export.csv").read_text()
    shown = repr((list_annotations(people[1]), list_actions(people[1])))
    assert [secret for secret in ("N482XP", "2020-03-14") if secret in shown] == []
    assert list_annotations(workspace)[0].note == "N482XP on 2020-03-14"
    own = annotate_span(people[0], flight, 700, 710, note="N482XP again")
    assert (own.note, get_annotation(people[1], own.id).note) == (
        "N482XP again",
        "[aircraft] again",
    )


def test_an_edit_keeps_what_was_hidden_from_the_editor(workspace, flight, people):
    note = "N482XP hit a gull on 2020-03-14. N915KD saw it."
    made = annotate_span(
        workspace, flight, 600, 610, note=note, action="Check N482XP", owner="A", due="2030-04-30"
    )
    edits = {
        "[aircraft] hit two gulls on [a day in 2020-03]. [aircraft] saw it.": note.replace(
            "a gull", "two gulls"
        ),
        "[aircraft] saw it, [a day in 2020-03].": "N915KD saw it, 2020-03-14.",
    }
    for typed, whole in edits.items():
        seen = edit_annotation(people[0], made.id, note=typed)
        assert (seen.note, get_annotation(workspace, made.id).note) == (typed, whole)
    with pytest.raises(ForewarnError, match="hidden from you"):
        edit_annotation(people[0], made.id, note="x[aircraft] saw it.")
    with pytest.raises(ConflictError):
        edit_annotation(people[1], made.id, version=1, note="[aircraft] saw nothing.")
    edit_action(people[1], made.actions[0].id, text="Check [aircraft] twice")
    assert get_annotation(workspace, made.id).actions[0].text == "Check N482XP twice"
    assert not re.search("N482XP|N915KD|03-14", repr([*map(list_annotations, people)]))
