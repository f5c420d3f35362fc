"""What an operator does at a daemon, so that each route is asked when it can answer."""

from cohelm_models import firefighter_task
from cohelm_service import GameClient
from cohelm_service.game.simulated import SimulatedGame
from cohelm_service.game.source import Broadcast
from tests.benchmarks.everything.routes import STORED, TimedClient
from tests.benchmarks.everything.stopwatch import FeatureError
from tests.processes import serving, wait_until

TASK = firefighter_task()
EAGER = "[supervision]\nquestion_cost = 0\nsteering_cost = 0\n"
REASON = "To time it."
_PERSON = "study/participants/{code}"
_TIMEOUT_S = 300


def visit_live(inputs, folder):
    """A supervised mission, and then the start of a study."""
    game = SimulatedGame(inputs.seed, "lab")
    (folder / "lab.toml").write_text(EAGER, encoding="utf-8")
    with serving(folder / "data", "--bundle=demo", "--config", folder / "lab.toml") as served:
        served.http.timeout = _TIMEOUT_S
        ask, broadcast = TimedClient(served), Broadcast(game.streams, TASK)
        served.wait_for_streams("heart", "gaze", "nodejsFloat", "nodejsString")
        broadcast.wait_for_readers()
        with GameClient(served.link) as link:
            wait_until(lambda: link.poll(1))
            _supervise(ask, game, broadcast, link, inputs.seed)
        _open_a_session(ask, inputs.seed)
    return ask.timings


def _supervise(ask, game, broadcast, link, seed):
    served = ask.served
    ask("POST baseline", participant="P01")
    game.start_rest()
    broadcast.send(game.rest(TASK.rest_s))
    served.wait_for(lambda status: link.poll() is None and status["phase"] == "idle")
    # A mission can end before it has a question, or never have one.
    for attempt in range(10):
        ask("POST start", policy="supervised", participant="P01", seed=(seed + attempt) % 2**32)
        if mission := _play_until_asked(served, game, broadcast, link):
            break
        served.post("stop")
    else:
        raise FeatureError("supervised never asked")
    question = mission["question"]
    answer = question["options"][0]
    ask("POST answer", mission=mission["id"], window=question["window"], answer=answer)
    for route in ("GET status", "GET streams", "GET sensors"):
        ask(route)
    ask("GET baselines", participant="P01")
    ask.open_events()
    ask("POST override", action="auto-on")
    ask("POST release")
    ask("POST stop")


def _play_until_asked(served, game, broadcast, link):
    command = wait_until(lambda: (heard := link.poll(1)) and heard.phase == "mission" and heard)
    game.start_mission()
    while True:
        link.acknowledge(command, elapsed_s=game.elapsed_s)
        chunks = game.play(TASK.window_s, command.settings)
        broadcast.send(chunks)
        if game.end:
            return None
        command = wait_until(lambda: link.poll(1))
        if (mission := served.get("status")["mission"])["question"]:
            return mission


def _open_a_session(ask, seed):
    """As far as the first form, skipping what takes time."""
    ask("GET study/templates")
    ask("POST study", template="thesis", bundle="demo", pilot=True, seed=seed)
    session = ask("POST study/participants", code="P02")["session"]
    while session["step"]["kind"] != "form":
        verb = "skip" if session["step"]["kind"] in ("rest", "mission") else "next"
        reply = ask("POST study/command", expect=session["expect"], verb=verb, reason=REASON)
        session = reply["session"]
    screen = ask.served.get("participant")
    ask("POST participant/answers", key=screen["key"], ratings=_ratings(screen["form"]))


def visit_stored(inputs):
    """It ends with a withdrawal, which changes the study: so it comes after all else."""
    with serving(inputs.study, "--bundle=demo") as served:
        served.http.timeout = _TIMEOUT_S
        ask = TimedClient(served)
        code = served.get("study/participants")[-1]["code"]
        names = {"code": code, "name": "kss", "mission": served.get("missions")[-1]["id"]}
        for route in STORED["read a study"]:
            ask(route, **_named_in(route, names))
        ask("POST study/unblind", reason=REASON)
        for route in STORED["past missions"]:
            ask(route, **_named_in(route, names))
        ask("GET bundles")
        ask("GET training")
        if inputs.size == "small":
            ask.train(name="timed", seed=inputs.seed)
            ask("POST reports", bundle="timed")
        else:
            ask("POST reports", bundle="demo")
        ask("POST training", name="cancelled")
        ask("POST training/cancel")
        ask("POST study/blind")
        ask(f"POST {_PERSON}/notes", code=code, text=REASON)
        ratings = _ratings(served.get("study/forms/kss"))
        ask(f"POST {_PERSON}/answers", code=code, step="kss-after", ratings=ratings, reason=REASON)
        ask(f"POST {_PERSON}/verify", code=code)
        ask(f"POST {_PERSON}/exclude", code=code, reason=REASON)
        ask(f"POST {_PERSON}/withdraw", code=code, confirm=code)
    return ask.timings


def _named_in(route, names):
    return {name: value for name, value in names.items() if f"{{{name}}}" in route}


def _ratings(form):
    return {item["id"]: item["points"][0] for item in form["items"]}
