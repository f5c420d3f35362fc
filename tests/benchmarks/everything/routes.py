"""Every route of the REST API, in the groups that share a row of the table, and timing one."""

import re
import time

from tests.benchmarks.everything.stopwatch import FeatureError, best_of, stopwatch

_PERSON = "study/participants/{code}"

LIVE = {
    "live state": ["GET status", "GET streams", "GET sensors", "GET events", "GET baselines"],
    "start a mission": ["POST baseline", "POST start"],
    "steer a mission": ["POST override", "POST release", "POST answer", "POST stop"],
    "begin a study": ["GET study/templates", "POST study"],
    "run a session": ["POST study/participants", "POST study/command", "POST participant/answers"],
}
"""Timed on a new data folder, with a simulated player."""

STORED = {
    "bundles": ["GET bundles", "POST reports"],
    "past missions": [
        "GET missions",
        "GET decisions",
        "GET missions/{mission}/review",
        "GET missions/{mission}/drivers",
        "GET health",
    ],
    "read a study": [
        "GET study",
        "GET study/schedule",
        "GET study/deviations",
        "GET study/forms/{name}",
        "GET study/participant-page",
        "GET study/participants",
        f"GET {_PERSON}",
        f"GET {_PERSON}/check",
        "GET participant",
        "GET participant/game",
    ],
    "amend a study": [
        "POST study/unblind",
        "POST study/blind",
        f"POST {_PERSON}/notes",
        f"POST {_PERSON}/answers",
        f"POST {_PERSON}/verify",
        f"POST {_PERSON}/exclude",
    ],
    "withdraw": [f"POST {_PERSON}/withdraw"],
    "manage a training": ["GET training", "POST training", "POST training/cancel"],
}
"""Timed on a rehearsed study of each size."""

TRAINING = "POST training, until done"


class TimedClient:
    """Keeps each route's slowest use. A GET counts as the best of a few."""

    def __init__(self, served):
        self.served, self.timings = served, {}

    def __call__(self, route, **values):
        """`values` fill in the path's names. The rest are the query, or the body."""
        method, template = route.split()
        path = re.sub(r"\{(\w+)\}", lambda name: values.pop(name[1]), template)
        options = {"params" if method == "GET" else "json": values}
        replies = []

        def ask():
            with stopwatch(self.served.process.pid) as timing:
                replies.append(self.served.http.request(method, f"/api/{path}", **options))
            if not replies[-1].is_success:
                raise FeatureError(f"{route}: {replies[-1].status_code} {replies[-1].text}")
            return timing

        self._keep(route, best_of(ask, most=3 if method == "GET" else 1))
        return replies[-1].json()

    def open_events(self):
        """To the stream's first line."""
        with (
            stopwatch(self.served.process.pid) as timing,
            self.served.http.stream("GET", "/api/events") as reply,
        ):
            next(reply.raise_for_status().iter_lines())
        self._keep("GET events", timing)

    def train(self, **request):
        with stopwatch(self.served.process.pid) as timing:
            run = self("POST training", **request)
            while run["state"] == "running":
                time.sleep(0.25)
                run = self.served.get("training")["runs"][-1]
        if run["state"] != "done":
            raise FeatureError(f"{TRAINING}: {run['error']}")
        self._keep(TRAINING, timing)

    def _keep(self, route, timing):
        self.timings[route] = max(self.timings.get(route, timing), timing, key=lambda t: t.wall_s)
