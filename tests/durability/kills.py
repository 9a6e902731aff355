"""Kills the server or a worker at seeded moments, and looks at what is left.

`python -m tests.durability.kills FIRST COUNT` runs those moments.
"""

import sys
import threading
import time
import zipfile
from collections import Counter
from contextlib import closing, suppress
from http.client import HTTPException
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from sqlalchemy import func, select

from forewarn.db.tables.analyses import AnalysisRow
from forewarn.db.tables.annotations import AnnotationRow, ChangeRow
from forewarn.db.tables.base import now
from forewarn.db.tables.flights import FlightRow
from forewarn.service.checking import check
from forewarn.service.editing import delete_flights
from forewarn.service.findings import get_analyses
from forewarn.service.groups import Group
from forewarn.service.jobs import get_job, list_jobs, submit
from forewarn.service.tasks import AnalyseTask, TrainTask
from forewarn.service.workspace import Workspace

from .keep_workspace import KEPT
from .samples import as_csv, circuit
from .server import Server, has_ended, wait_for

TURNS = ("import", "analysis", "annotation") * 3 + ("training",)
KEPT_FLIGHTS, UPLOADED = (1, 2, 3, 4, 5), 8


class Annotator(threading.Thread):
    """Someone at work all the while, who remembers each note that the server acknowledged."""

    def __init__(self, server, moment, pause_s):
        super().__init__()
        self.server, self.moment, self.pause_s = server, moment, pause_s
        self.acknowledged, self.stopping = {}, threading.Event()

    def run(self):
        for number in count():
            note = f"Note {number} of moment {self.moment}"
            with suppress(OSError, HTTPException):  # the server has been killed
                made = self.server.api(
                    "POST",
                    "/flights/4/annotations",
                    start_s=60,
                    end_s=70,
                    verdict="follow_up",
                    note=note,
                )
                self.acknowledged[made["id"]] = note
            if self.stopping.wait(self.pause_s):
                return


class Campaign:
    def __init__(self, root):
        self.workspace, self.notes, self.tally = Workspace(root), {}, Counter()
        self.server = Server(root, root.with_name("server.log"))

    def close(self):
        self.server.close()
        self.workspace.catalog.close()

    def strike(self, moment):
        random, activity = Random(moment), TURNS[moment % len(TURNS)]
        victim = "server" if activity == "annotation" else random.choice(["server", "worker"])
        # The next worker to start reads this. A pool takes long to start, so it is the exception.
        (self.workspace.root / "settings.toml").write_text(f"workers = {1 + (moment % 11 == 4)}")
        wait_for(lambda: not list_jobs(self.workspace, active_only=True), every_s=0.1)
        annotator = Annotator(self.server, moment, 0 if activity == "annotation" else 1.5)
        annotator.start()
        try:
            job, is_time = self._begin(activity, moment, random, annotator)
            wait_for(lambda: is_time() or (job and not get_job(self.workspace, job).active))
            time.sleep(random.uniform(0, 0.03))
            shown = self._flights()
            self._kill(victim, "models" if activity == "training" else "flights")
            midway = not job or get_job(self.workspace, job).active
        finally:
            annotator.stopping.set()
            annotator.join()
        self.notes |= annotator.acknowledged
        self._verify(shown)
        if victim == "server":
            self.server = Server(self.workspace.root, self.server.log)
        if job:
            self._verify_resumed(job, activity)
        self.tally[kind := (activity, victim, "midway" if midway else "at its end")] += 1
        return kind

    def _begin(self, activity, moment, random, annotator):
        """The job, and whether the moment has come."""
        if activity == "annotation":
            notes = random.randint(1, 6)
            return None, lambda: len(annotator.acknowledged) >= notes
        if activity == "training":
            method, share = random.choice(["default", "paper"]), random.uniform(0, 0.95)
            job = submit(self.workspace, TrainTask(Group(1), method)).id
            return job, lambda: get_job(self.workspace, job).fraction > share
        since = now()
        if activity == "import":
            seeds = range(100 * (moment + 1), 100 * (moment + 1) + UPLOADED)
            files = {f"{seed}.csv": as_csv(circuit(seed)) for seed in seeds}
            job = self.server.upload(files, "type=Simulated+trainer")
            recent, steps = FlightRow.imported_at > since, random.randrange(UPLOADED)
        else:
            job = submit(self.workspace, AnalyseTask(KEPT_FLIGHTS * 2)).id
            recent, steps = AnalysisRow.analysed_at > since, random.randint(1, len(KEPT_FLIGHTS))
        done = select(func.count()).where(recent)
        return (
            job,
            lambda: (
                get_job(self.workspace, job).status != "queued" and self._all(done)[0][0] >= steps
            ),
        )

    def _kill(self, victim, lane):
        process = self.server.process
        if victim == "worker":
            process = wait_for(lambda: self.server.worker(lane))
        family = [process, *process.children(recursive=True)]
        process.kill()
        wait_for(lambda: all(map(has_ended, family)), 120)

    def _verify(self, shown):
        flights = self._flights()
        assert shown.items() <= flights.items(), "a flight that was on show is gone"
        notes = dict(self._all(select(AnnotationRow.id, AnnotationRow.note)))
        assert self.notes.items() <= notes.items(), "an acknowledged note is gone"
        histories = {one for (one,) in self._all(select(ChangeRow.annotation_id))}
        assert {one for one, note in notes.items() if note} <= histories
        # A kill may leave an original without its row, which nothing shows.
        assert [d for d in check(self.workspace).defects if d.outcome != "harmless"] == []
        analysed = select(FlightRow.id).where(FlightRow.status != "not_analysed")
        ids = [one for (one,) in self._all(analysed)]
        analyses = get_analyses(self.workspace, ids)
        assert all(analyses[one].coverage for one in ids)
        assert "confirmed" in {finding.verdict for finding in analyses[5].findings}

    def _verify_resumed(self, job, activity):
        wait_for(lambda: not get_job(self.workspace, job).active, every_s=0.1)
        assert (ended := get_job(self.workspace, job)).status == "done", ended.message
        flights = self._flights()
        added = [one for one in flights if one not in KEPT_FLIGHTS]
        expected = UPLOADED if activity == "import" else 0
        assert len({flights[one] for one in added}) == len(added) == expected
        assert get_analyses(self.workspace, KEPT_FLIGHTS).keys() == {*KEPT_FLIGHTS}
        assert check(self.workspace).defects == []
        delete_flights(self.workspace, added)

    def _flights(self):
        return dict(self._all(select(FlightRow.id, FlightRow.source)))

    def _all(self, query):
        with self.workspace.catalog.reading() as session:
            return session.execute(query).all()


if __name__ == "__main__":
    first, moments = map(int, sys.argv[1:])
    with TemporaryDirectory() as folder, zipfile.ZipFile(KEPT / "0.1.0.zip") as kept:
        kept.extractall(root := Path(folder, "workspace"))
        with closing(Campaign(root)) as campaign:
            for moment in range(first, first + moments):
                print(moment, *campaign.strike(moment), file=sys.stderr)
    for kind, times in sorted(campaign.tally.items()):
        print(times, *kind)
    print(f"{len(campaign.notes)} acknowledged notes, all kept")
