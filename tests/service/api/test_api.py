"""The API of a real daemon, with no streams and no game."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.processes import run, serving


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    (folder / "bundles/broken").mkdir(parents=True)
    return folder


@pytest.fixture(scope="module")
def served(folder):
    with serving(folder) as running:
        yield running


def test_openapi_lists_every_endpoint(served):
    paths = served.http.get("/openapi.json").json()["paths"]
    names = "status streams bundles baseline start stop override release missions decisions events"
    assert set(paths) >= {f"/api/{name}" for name in names.split()}


def test_bundles_say_whether_they_can_control(served):
    listing = served.get("bundles")
    bundles = {bundle["name"]: bundle for bundle in listing["bundles"]}
    assert bundles["demo"]["simulated"]
    assert "pomdp-0.98" in bundles["demo"]["policies"]
    assert "no classifiers" in bundles["thesis"]["fault"]
    assert bundles["broken"]["fault"]
    assert "random" in listing["policies_without_bundle"]


def test_a_mission_is_started_overridden_released_and_stopped(served):
    with served.http.stream("GET", "/api/events") as stream:
        lines = stream.iter_lines()
        next(lines)
        status = served.post("start", policy="auto-on", participant="P01")
        assert status["game"]["settings"] == {"mode": "auto", "alarms": "on"}
        assert any("No game is on the link" in alert for alert in status["alerts"])
        assert served.http.post("/api/start").status_code == 409
        assert served.http.post("/api/override", json={"action": "warp"}).status_code == 409
        assert served.post("override", action="manual-off")["mission"]["action"] == "manual-off"
        assert served.post("release")["mission"]["action"] == "auto-on"
        assert served.post("stop")["mission"]["end"] == "stopped"
        entries = (json.loads(line[6:]) for line in lines if line.startswith("data: "))
        events = [next(entries)["event"] for _ in range(4)]
    assert events == ["started", "override", "override", "ended"]
    latest = served.get("missions")[-1]
    assert (latest["participant"], latest["end"]) == ("P01", "stopped")
    assert served.get("decisions", mission=latest["id"]) == []


@pytest.mark.parametrize(
    ("path", "body", "code", "complaint"),
    [
        ("stop", {}, 409, "Nothing is running"),
        ("release", {}, 409, "No mission"),
        ("baseline", {}, 409, "needs a heart stream"),
        ("start", {"policy": "pomdp-0.98"}, 409, "needs a bundle"),
        ("start", {"bundle": "demo", "policy": "pomdp-0.98"}, 409, "no heart stream"),
        ("start", {"bundle": "thesis"}, 409, "no classifiers"),
        ("start", {"bundle": "../bundles/broken"}, 409, "No bundle is named"),
        ("start", {"participant": "=1+1"}, 422, "participant"),
        ("start", {"polcy": "random"}, 422, "polcy"),
        ("start", {"policy": "x" * 20_000}, 413, "bytes at most"),
    ],
)
def test_a_request_that_cannot_be_served_says_why(served, path, body, code, complaint):
    reply = served.http.post(f"/api/{path}", json=body)
    assert reply.status_code == code
    assert complaint in reply.json()["detail"]
    assert served.get("status")["phase"] == "idle"


def test_an_unknown_mission_is_not_found(served):
    assert served.http.get("/api/decisions", params={"mission": "' OR 1=1 --"}).status_code == 404


@pytest.mark.parametrize("path", ["/api/status", "/api/events"])
@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"authorization": ""}, 401),
        ({"authorization": "Bearer wrong"}, 401),
        ({"host": "lab.example"}, 403),
        ({"origin": "http://lab.example"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_reads_need_the_token_and_this_origin(served, path, headers, code):
    assert served.http.get(path, headers=headers).status_code == code


def test_two_daemons_cannot_share_a_folder(served, folder):
    second = run("serve", "--data", folder, "--port=0", "--link=tcp://127.0.0.1:0")
    assert second.returncode == 1
    assert "Another cohelm daemon" in second.stderr


def test_a_newer_database_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "cohelm.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    refused = run("serve", "--data", tmp_path, "--port=0", "--link=tcp://127.0.0.1:0")
    assert "a newer cohelm" in refused.stderr
