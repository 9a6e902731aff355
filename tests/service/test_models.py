import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.precursors.inputs import FLIGHT_DYNAMICS
from forewarn.service import routine
from forewarn.service.analysis import analyse_flights
from forewarn.service.annotating import annotate_finding
from forewarn.service.choice import choice_for
from forewarn.service.demo import create_demo, remove_demo
from forewarn.service.editing import delete_flights
from forewarn.service.findings import get_analysis, load_scores
from forewarn.service.fleet import get_summary, list_flights, totals
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.groups import Group, find_type, list_groups
from forewarn.service.jobs import cancel, list_jobs
from forewarn.service.models import get_model, list_models
from forewarn.service.training import train_model
from forewarn.service.training_sets import Shared, asked_targets
from forewarn.service.worker import work


def group(workspace, name="Jet", plan=None):
    return Group(find_type(workspace, name).id, plan)


def scored_by(workspace, flight_id):
    assert analyse_flights(workspace, [flight_id]).failures == []
    analysis = get_analysis(workspace, flight_id)
    return analysis.model and analysis.model.scope, analysis.why


def test_the_fallback_runs_from_rules_to_shared_to_type(workspace, add_many, trainer):
    add_many(3)
    (rare,) = add_many(1, "Rare")
    scope, why = scored_by(workspace, rare)
    assert (scope, "rules alone" in why) == (None, True)
    assert not get_summary(workspace, rare).precursors_assessed
    assert load_scores(workspace, rare) is None

    train_model(workspace, group(workspace))
    assert get_summary(workspace, rare).status == "analysed"

    train_model(workspace, Shared("transport"))
    assert trainer.calls[-1] == (4, FLIGHT_DYNAMICS)
    assert get_summary(workspace, rare).status == "out_of_date"
    scope, why = scored_by(workspace, rare)
    assert (scope, "flight dynamics alone" in why) == ("shared", True)

    add_many(1, "Rare")
    train_model(workspace, group(workspace, "Rare"))
    assert scored_by(workspace, rare) == ("type", "Scored by its type's model.")
    assert get_summary(workspace, rare).precursors_assessed
    assert load_scores(workspace, rare).variables == trainer.good.card.variables


@pytest.mark.parametrize("plan_first", [False, True])
def test_a_plans_model_is_used_only_where_it_does_better(workspace, add_many, trainer, plan_first):
    on_plan, (elsewhere,) = add_many(5), add_many(1, plan="KMSP-KCLE")
    plan = group(workspace, plan="KATL-KMEM")

    def train_both(of_type, of_plan):
        steps = [(group(workspace), of_type), (plan, of_plan)]
        for target, trainer.model in steps[::-1] if plan_first else steps:
            made = train_model(workspace, target)
            assert on_plan[4] not in [flight.id for flight in get_model(workspace, made.id).flights]

    train_both(trainer.bad, trainer.good)
    scope, why = scored_by(workspace, on_plan[0])
    assert (scope, "smaller than those of its type's on 1 held-out flight" in why) == ("plan", True)
    assert scored_by(workspace, elsewhere)[0] == "type"

    train_both(trainer.good, trainer.bad)
    scope, why = scored_by(workspace, on_plan[0])
    assert (scope, "larger on 1 held-out flight" in why) == ("type", True)


def test_a_plans_model_that_cannot_be_compared_is_not_preferred(workspace, add_many, trainer):
    add_many(3)
    plan = group(workspace, plan="KATL-KMEM")
    train_model(workspace, plan)
    assert choice_for(workspace, plan).model.scope == "plan"
    train_model(workspace, group(workspace))
    assert choice_for(workspace, plan).model.scope == "type"
    assert len(trainer.calls) == 2


def test_models_are_versioned_and_outlive_their_flights(workspace, add_many, trainer):
    ids = add_many(3)
    first = train_model(workspace, group(workspace))
    files = {path: path.read_bytes() for path in workspace.root.glob("models/*/*")}
    delete_flights(workspace, ids[:1])
    train_model(workspace, group(workspace), seed=7)
    train_model(workspace, group(workspace), method="paper")
    assert [(m.method, m.version, m.seed, m.newest) for m in list_models(workspace)] == [
        ("paper", 1, 0, True),
        ("default", 2, 7, True),
        ("default", 1, 0, False),
    ]
    assert [count for count, _ in trainer.calls] == [3, 2, 2]
    assert [flight.source for flight in get_model(workspace, first.id).flights][:2] == [
        None,
        "flight1.csv",
    ]
    assert files
    assert all(path.read_bytes() == content for path, content in files.items())


@pytest.mark.usefixtures("trainer")
def test_a_confirmed_finding_takes_its_flight_out_of_training(workspace, add, add_many, stalling):
    routine_ids, stalled = add_many(3), add(stalling)

    def trained_on():
        made = train_model(workspace, group(workspace))
        return [flight.id for flight in get_model(workspace, made.id).flights]

    def judge(verdict):
        analyse_flights(workspace, [stalled])
        stall = next(f for f in get_analysis(workspace, stalled).findings if f.kind == "stall")
        annotate_finding(workspace, stall.id, verdict=verdict)

    judge("confirmed")
    assert trained_on() == routine_ids
    judge("false_alarm")
    assert trained_on() == [*routine_ids, stalled]


@pytest.mark.usefixtures("trainer")
def test_the_papers_analysis_stands_beside_the_default(workspace, add, add_many, stalling):
    add_many(2)
    stalled = add(stalling)
    (failure,) = analyse_flights(workspace, [stalled], "paper").failures
    assert "forewarn train --method paper" in failure

    train_model(workspace, group(workspace), method="paper")
    analyse_flights(workspace, [stalled], "paper")
    assert get_summary(workspace, stalled).status == "not_analysed"
    assert scored_by(workspace, stalled)[0] is None
    kinds = {
        method: {finding.kind for finding in get_analysis(workspace, stalled, method).findings}
        for method in ("default", "paper")
    }
    assert kinds["paper"] == {"precursor"}
    assert "stall" in kinds["default"]
    assert "precursor" not in kinds["default"]


@pytest.mark.usefixtures("trainer")
def test_the_demo_keeps_to_itself_and_leaves_no_trace(workspace, add_many):
    create_demo(workspace, size=3)
    assert {(f.simulated, f.status) for f in list_flights(workspace)} == {(True, "analysed")}

    (real,) = add_many(1)
    assert scored_by(workspace, real)[0] is None
    assert [flight.id for flight in list_flights(workspace)] == [real]
    assert totals(workspace).flights == 1
    assert {summary.type.name for summary in list_groups(workspace)} == {"Jet"}
    with pytest.raises(ForewarnError, match="No group has the 3 flights"):
        asked_targets(workspace, None, None)

    remove_demo(workspace)
    assert list_flights(workspace, FlightFilter(simulated=True)) == list_models(workspace) == []
    left = [path.parts[-3] for path in workspace.root.glob("*/*/*")]
    assert left == ["signals"]
    assert get_analysis(workspace, real)


def test_train_with_no_group_takes_every_group_of_three(workspace, add_many):
    add_many(3)
    assert asked_targets(workspace, None, None) == [group(workspace), Shared("transport")]
    add_many(2, plan="KMSP-KCLE")
    add_many(2, "Rare")
    assert asked_targets(workspace, None, None) == [
        group(workspace),
        group(workspace, plan="KATL-KMEM"),
        Shared("transport"),
    ]
    assert asked_targets(workspace, "rare", None) == [group(workspace, "Rare")]
    assert asked_targets(workspace, None, "kmsp-kcle") == [group(workspace, plan="KMSP-KCLE")]


def test_seconds_in_the_air_are_not_enough_to_train_on(workspace, add, recordings):
    for recording in recordings[:3]:
        add(recording, span=(0, find_flights(recording)[0].liftoff_s + 20))
    with pytest.raises(ForewarnError, match="No group has the 3 flights"):
        asked_targets(workspace, None, None)


class TestTheServersRoutine:
    @pytest.fixture
    def settle(self, workspace, monkeypatch):
        monkeypatch.setattr(routine, "QUIET", routine.QUIET * 0)

        def run():
            assert routine.queue_routine_work(workspace)
            for lane in ("flights", "models"):
                work(workspace, lane, idle_s=0)
            return [model.flight_count for model in list_models(workspace)]

        return run

    @pytest.mark.usefixtures("trainer")
    def test_it_trains_at_three_flights_and_again_at_six(self, workspace, add_many, settle):
        add_many(1)
        assert settle() == []
        assert [flight.status for flight in list_flights(workspace)] == ["analysed"]
        add_many(2)
        assert settle() == [3]
        add_many(2)
        assert settle() == [3]
        add_many(1)
        assert settle() == [6, 3]
        assert {(f.status, f.precursors_assessed) for f in list_flights(workspace)} == {
            ("analysed", True)
        }

    @pytest.mark.usefixtures("trainer")
    def test_it_leaves_a_model_that_someone_made(self, workspace, add_many, settle):
        add_many(2)
        train_model(workspace, group(workspace))
        add_many(2)
        assert settle() == [2]

    @pytest.mark.usefixtures("trainer")
    def test_three_flights_of_three_types_get_a_shared_model(self, workspace, add_many, settle):
        ids = [flight_id for name in "ABC" for flight_id in add_many(1, name)]
        assert settle() == [3]
        assert [get_analysis(workspace, one).model.scope for one in ids] == ["shared"] * 3

    def test_it_waits_while_flights_arrive(self, workspace, add_many, monkeypatch):
        monkeypatch.setattr(routine, "QUIET", routine.QUIET * 100)
        add_many(1)
        assert not routine.queue_routine_work(workspace)
        assert list_jobs(workspace) == []

    def test_it_does_not_ask_again_for_what_was_cancelled(self, workspace, add_many, settle):
        add_many(3)
        routine.queue_routine_work(workspace)
        for job in list_jobs(workspace):
            cancel(workspace, job.id)
        assert settle() == []
        assert [(job.kind, job.status) for job in list_jobs(workspace)] == [
            ("train", "cancelled"),
            ("analyse", "cancelled"),
        ]
