def test_from_another_register_s_file_to_a_forecast(forewarn, tmp_path):
    rows = [f"28/{month}/2023;Wx;Low" for month in (1, 2, 4, 5, 6, 7, 8) for _ in range(month)]
    (path := tmp_path / "own.csv").write_text("\n".join(["When;Cause;Level", *rows, "soon;Wx;Low"]))
    forewarn.run("risk", "import", path, status=1)
    assert "own.csv: no column is known to hold the date" in forewarn.err

    columns = [f"--column={one}" for one in ("When=date", "Cause=category", "Level=severity")]
    forewarn.run("risk", "import", path, *columns, "--means=Wx=weather", "--means=Low=incident")
    assert "Added 33 events. 1 row could not be read." in forewarn.out
    assert "line 35: “soon” is not a date" in forewarn.err

    months = forewarn.json("risk", "index")
    assert [(one["month"], one["events"], one["index"]) for one in months[1:4]] == [
        ("2023-02", 2, 2),
        ("2023-03", 0, 0),
        ("2023-04", 4, 4),
    ]
    ahead, modules = forewarn.json_and_modules("risk", "forecast", "--months=2", "--until=2023-07")
    assert [one["month"] for one in ahead] == ["2023-08", "2023-09"]
    assert all(one["lower"] <= one["lower_80"] < one["index"] < one["upper"] for one in ahead)
    assert not {"tensorflow", "dash"} & modules

    assert forewarn.run("risk", "forecast", "--until=2023-03", "--json", status=1) == ""
    assert "too short" in forewarn.err

    path.write_text("When;Cause;Level\n28/1/2023;Wx;Accident")
    forewarn.run("risk", "import", path, status=1)
    assert "--overlap replace" in forewarn.err
    assert forewarn.json("risk", "import", path, "--overlap=replace")["updated"] == 1
