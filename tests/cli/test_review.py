import hashlib


def test_a_finding_from_queue_to_report_and_deletion(forewarn, write_flight, tmp_path):
    path = write_flight(tmp_path / "steep.csv")
    (flight,) = forewarn.json("import", path)
    forewarn.run("analyze")
    episode, *_ = forewarn.json("review")
    assert forewarn.json("verdict", "Needs follow-up", *episode["finding_ids"], 99, status=1) == {
        "decided": episode["finding_ids"],
        "contested": {},
        "gone": [99],
    }
    made = forewarn.json(
        *("annotate", "--finding", episode["finding_ids"][0], "--verdict", "confirmed"),
        *("--note", "Steep", "--action", "Brief", "--owner", "Training", "--due", "2030-04-30"),
    )
    assert [change["what"] for change in made["history"]] == ["edit", "edit", "action"]

    forewarn.run("import", path)
    forewarn.run("report", flight["id"], "--output", report := tmp_path / "report.html")
    text = report.read_text(encoding="utf-8")
    assert hashlib.sha256(path.read_bytes()).hexdigest() in text
    assert ("Steep" in text, "Simulated data" in text) == (True, False)

    forewarn.run("delete", flight["id"], status=1)
    assert "--with-annotations" in forewarn.err
    assert forewarn.json("delete", flight["id"], "--with-annotations")[0]["id"] == flight["id"]
