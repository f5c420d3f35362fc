"""A blind study over the real daemon, its API and a simulated game."""

import json
import re
from contextlib import contextmanager

import psutil

from cohelm_models.journal import Decided, Incident
from cohelm_models.study.reading import read_study
from cohelm_service.streams.lsl import lsl
from cohelm_service.study.rig import STEP_STREAM
from tests.processes import serving, started, wait_until

SETTINGS = re.compile(
    r"(manual|auto)-o[nf]|fallback,|prediction|mdp|"
    r': \[?"(manual|auto|on|off|adaptive|random|automatic)"'
)
CATALOGUES = ("/api/bundles", "/api/study/templates")
"""Like a reply's `task`, they list all that could run, whatever does."""


class Operator:
    def __init__(self, served):
        self.served = served

    @property
    def session(self):
        return self.served.get("study")["session"]

    def do(self, verb, reason=None):
        return self.served.post(
            "study/command", expect=self.session["expect"], verb=verb, reason=reason
        )

    def rest(self):
        self.do("start", "A test")
        wait_until(lambda: self.session["stage"] == "review")
        self.do("next")


@contextmanager
def game_for(served):
    faults = ["--fault=heart-flatline@20", "--fault=gaze-flatline@20"]
    options = ["--headless", f"--link={served.link}", "--speed=60", "--seed=3", "--fast-rest"]
    with started("game", *options, *faults) as game:
        served.wait_for(lambda status: status["game"]["connected"])
        served.wait_for_streams("heart", "gaze", "nodejsFloat", "nodejsString")
        yield psutil.Process(game.pid)


def routes(served, **names):
    paths = served.http.get("/openapi.json").json()["paths"]
    return [(method, path.format(**names)) for path, methods in paths.items() for method in methods]


def read_all(served, paths):
    replies = {path: served.http.get(path, params={"participant": "P01"}) for path in paths}
    assert {reply.status_code for reply in replies.values()} <= {200, 409}
    return {path: without_task(r.json()) for path, r in replies.items() if r.is_success}


def without_task(reply):
    return json.dumps(reply | {"task": None} if isinstance(reply, dict) else reply)


def test_a_blind_session_reveals_nothing_and_outlives_a_crash(tmp_path):
    data, config = tmp_path / "data", tmp_path / "lab.toml"
    config.write_text("publish_decisions = true")
    with serving(data, "--config", config) as served, game_for(served) as game:
        assert served.get("study") is None
        # Under this seed the first condition is `mdp`, which falls back when both sensors fail.
        wish = {"template": "thesis", "bundle": "demo", "longest_s": 60, "seed": 0}
        assert "only a pilot" in served.http.post("/api/study", json=wish).json()["detail"]
        served.post("study", **wish, pilot=True)
        for path in ("start", "baseline"):
            assert "In a study" in served.http.post(f"/api/{path}").json()["detail"]

        (found,) = lsl().resolve_byprop("name", STEP_STREAM, timeout=60)
        markers = lsl().StreamInlet(found, recover=False)
        markers.open_stream()
        operator = Operator(served)
        served.post("study/participants", code="P01", language="fr")
        assert json.loads(markers.pull_sample(60)[0][0])["step"] == "consent"
        markers.close_stream()
        while (step := operator.session["step"]["id"]) != "kss-before":
            operator.do("next" if step in ("consent", "briefing", "sensors") else "skip", "A test")

        token = served.get("study/participant-page")["token"]
        theirs = {"authorization": f"Bearer {token}"}
        screen = served.http.get("/api/participant", headers=theirs).json()
        assert (screen["screen"], screen["form"]["title"]) == ("form", "Somnolence")
        answers = {"key": screen["key"], "ratings": {"sleepiness": 2}}
        served.http.post(
            "/api/participant/answers", json=answers, headers=theirs
        ).raise_for_status()
        for method, path in routes(served, code="P01", mission="m", name="kss"):
            if not path.startswith("/api/participant"):
                assert served.http.request(method, path, headers=theirs).status_code == 401, path

        operator.rest()
        (found,) = lsl().resolve_byprop("type", "Decisions", timeout=60)
        published = lsl().StreamInlet(found, recover=False)
        published.open_stream()
        with served.http.stream("GET", "/api/events") as stream:
            lines = stream.iter_lines()
            next(lines)
            operator.do("start", "A test")
            events, statuses = [], []
            while not events or events[-1]["event"] != "ended":
                events += [json.loads(line[6:])] if (line := next(lines)).startswith("data") else []
                statuses.append(served.get("status"))
        assert operator.session["step"]["id"] == "block1-nasa-tlx"
        names = {"code": "P01", "mission": events[0]["mission"], "name": "kss"}
        readable = {path for method, path in routes(served, **names) if method == "get"}
        blind = read_all(served, readable - {"/api/events", *CATALOGUES})
        meanwhile = "".join(map(without_task, [*events, *statuses]))
        assert sum(event["event"] == "decision" for event in events) == 6

        journal = read_study(data).journal(names["mission"])
        assert any(isinstance(e, Incident) and "fallback," in e.message for e in journal)
        figures = [x for e in journal if isinstance(e, Decided) for x in (e.belief, e.evidence)]
        secrets = re.compile("|".join([SETTINGS.pattern, *(repr(x) for x in figures if x)]))
        assert [(path, m[0]) for path, text in blind.items() for m in secrets.finditer(text)] == []

        assert secrets.findall(meanwhile) == []
        assert published.pull_chunk()[0] == []
        published.close_stream()
        refusal = served.http.post("/api/training", json={"name": "peek"}).json()
        assert "would reveal the conditions" in refusal["detail"]

        served.post("study/unblind", reason="An adverse event")
        shown = read_all(served, blind)
        telling = {path.rpartition("/")[2] for path, text in shown.items() if secrets.search(text)}
        assert telling >= {"status", "missions", "decisions", "review", "schedule", "P01"}
        served.post("study/blind")
        operator.do("redo", "The sensors fell off")
        operator.rest()
        game.suspend()  # So that the mission is still running when the daemon dies.
        served.post(
            "study/command",
            expect=operator.session["expect"],
            verb="start",
            reason="A test",
            without=["gaze"],
        )
        served.post("override", action="auto-on")
        served.process.kill()
        served.process.wait()
        game.resume()

    with serving(data) as served:
        session = Operator(served).session
        assert (session["step"]["id"], session["stage"]) == ("block1-mission", "broken")
        assert (session["attempt"]["outcome"], session["next"]["verb"]) == ("interrupted", "redo")
        assert served.get("status")["blinded"]
        assert served.http.get("/api/participant", headers=theirs).json()["screen"] == "waiting"
        kinds = {deviation["kind"] for deviation in served.get("study/deviations")}
        assert kinds >= {"skip", "unblinding", "redo", "without", "override", "interrupted"}
        assert served.post("study/participants/P01/withdraw", confirm="P01")["remaining"] == []
        assert (served.get("missions"), list(data.rglob("*.xdf"))) == ([], [])
