import pytest

from forewarn.db.tables.analyses import AnalysisRow
from forewarn.db.tables.models import ModelRow
from forewarn.service import training_sets
from forewarn.service.annotating import (
    annotate_finding,
    annotate_span,
)
from forewarn.service.fleet import get_summary
from forewarn.service.groups import Group
from forewarn.service.precision import measure_precision
from forewarn.service.review import decide

from .helpers import found


def test_precision_is_kept_for_each_version_of_a_model(workspace, flight, plant):
    def score_with(version):
        texts = dict.fromkeys(("aircraft_class", "files"), "transport")
        numbers = dict.fromkeys(("seed", "flight_count", "validation_rmse"), 1)
        flags = {"simulated": False, "automatic": False, "flight_ids": [], "variables": []}
        model = ModelRow(
            scope="shared", method="default", version=version, **texts, **numbers, **flags
        )
        with workspace.catalog.writing() as session:
            session.add(model)
            session.flush()
            session.get(AnalysisRow, (flight, "default")).model_id = model.id
        return model.id

    plant(flight)
    old = score_with(1)
    banks = [found(100 * n, 100 * n + 5, "exceedance", rule="bank_high") for n in range(5, 10)]
    ids = plant(flight, found(300, 330), found(400, 430), *banks)
    given = ["confirmed", "false_alarm", "confirmed", "confirmed", "sensor_fault", "intentional"]
    for finding, verdict in zip(ids, given, strict=False):
        annotate_finding(workspace, finding, verdict=verdict)
    (rule,) = measure_precision(workspace).rules
    assert (rule.right, rule.wrong, rule.verdicts["intentional"]) == (2, 1, 1)
    # The exact interval for 2 of 3.
    assert (rule.precision.lower, rule.precision.upper) == pytest.approx((0.0943, 0.9916), abs=1e-4)

    new = score_with(2)
    plant(flight, found(305, 335), banks[0])
    measured = measure_precision(workspace)
    assert [(m.model_id, m.right, m.wrong) for m in measured.models] == [(new, 1, 0), (old, 1, 1)]
    assert [(rule.right, rule.wrong) for rule in measured.rules] == [(1, 0)]
    assert measure_precision(workspace, simulated=True).models == []


def test_verdicts_choose_the_next_training_set(workspace, add_many, plant, monkeypatch):
    flights = add_many(7, span=(0, 1200))
    for flight_id, verdict in zip(
        flights, ("confirmed", "sensor_fault", "follow_up"), strict=False
    ):
        annotate_span(workspace, flight_id, 600, 610, verdict=verdict)

    def chosen():
        group = Group(get_summary(workspace, flights[0]).type_id)
        with workspace.catalog.reading() as session:
            return training_sets.training_set(session, group)

    assert chosen() == flights[3:]
    monkeypatch.setattr(training_sets, "MAX_FLIGHTS", 2)
    assert flights[-1] not in chosen()
    decide(workspace, plant(flights[-1], found(600, 630)), "false_alarm")
    assert chosen() == [flights[3], flights[-1]]
