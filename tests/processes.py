"""Running cohelm as its users do: in processes of its own, reached over HTTP, LSL and ZeroMQ."""

import csv
import json
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

COHELM = [sys.executable, "-m", "cohelm_service"]


def wait_until(check, timeout_s=90):
    """The first truthy result. The limit is only there to turn a hang into a failure."""
    deadline = time.monotonic() + timeout_s
    while not (result := check()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def run(*arguments, cwd=None):
    return subprocess.run([*COHELM, *map(str, arguments)], capture_output=True, text=True, cwd=cwd)


def result_of(*arguments):
    """The JSON that a command prints when it succeeds."""
    finished = run(*arguments, "--json")
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def replayed(source, *options):
    """The columns that `cohelm replay` writes."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "replayed.csv")
        result_of("replay", source, *options, "--out", out)
        rows = list(csv.DictReader(out.read_text().splitlines()))
    beliefs = [float(row["belief"]) if row["belief"] else None for row in rows]
    return {"belief": beliefs, "action": [row["action"] for row in rows]}


@contextmanager
def started(*arguments):
    """A command that runs beside the test, and is asked to stop after it."""
    command = [*COHELM, *map(str, arguments), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()


class Served:
    """A running `cohelm serve`, and a client of its API."""

    def __init__(self, process, announcement, http):
        self.process = process
        self.link = announcement["link"]
        self.console = announcement["console"]
        self.http = http

    def get(self, path, **query):
        return self.http.get(f"/api/{path}", params=query).raise_for_status().json()

    def post(self, path, **body):
        reply = self.http.post(f"/api/{path}", json=body)
        assert reply.is_success, reply.text
        return reply.json()

    def wait_for(self, holds):
        """The first status of which `holds` is true."""
        return wait_until(lambda: holds(status := self.get("status")) and status)

    def wait_for_streams(self, *roles):
        def are_found(status):
            return set(roles) <= {s["role"] for s in status["streams"]["roles"] if s["stream"]}

        return self.wait_for(are_found)

    def wait_for_idle(self):
        return self.wait_for(lambda status: status["phase"] == "idle")


@contextmanager
def serving(folder, *options):
    with started(
        "serve", "--data", folder, "--port=0", "--link=tcp://127.0.0.1:0", *options
    ) as run:
        announcement = json.loads(run.stdout.readline())
        headers = {"authorization": f"Bearer {announcement['token']}"}
        with httpx.Client(
            base_url=announcement["url"], headers=headers, timeout=60, trust_env=False
        ) as http:
            yield Served(run, announcement, http)
