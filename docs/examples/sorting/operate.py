"""Stand in for the operator: a baseline and a mission, over and over, through the REST API."""

import argparse
import json
import sys
import time
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, Request, build_opener

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--url", default="http://127.0.0.1:8577")
parser.add_argument("--data", type=Path, default=Path("cohelm-data"), help="for its token")
parser.add_argument("--policy", default="random")
parser.add_argument("--people", type=int, default=36)
parser.add_argument("--missions-each", type=int, default=2)
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()

if not (options.data / "token").exists():
    sys.exit(f"{options.data} has no token. Start `cohelm serve` first, with the same --data.")
token = (options.data / "token").read_text(encoding="utf-8").strip()
headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
opener = build_opener(ProxyHandler({}))  # The token is for the daemon alone.


def call(path, **body):
    data = json.dumps(body).encode() if body else None
    try:
        with opener.open(Request(f"{options.url}/api/{path}", data, headers)) as reply:
            return json.load(reply)
    except HTTPError as error:
        sys.exit(json.load(error)["detail"])
    except URLError:
        sys.exit(f"No daemon answers at {options.url}. Start `cohelm serve` first.")


def wait_until_ready():
    while True:
        status = call("status")
        has_streams = all(role["stream"] for role in status["streams"]["roles"])
        if status["phase"] == "idle" and status["game"]["connected"] and has_streams:
            return status
        time.sleep(0.03)


print("Waiting for the game and its streams.", file=sys.stderr)
wait_until_ready()
for number in range(options.people * options.missions_each):
    person = f"S{options.seed}-{number // options.missions_each + 1:02}"
    call("baseline", participant=person)
    wait_until_ready()
    call("start", participant=person, policy=options.policy, seed=1000 * options.seed + number)
    mission = wait_until_ready()["mission"]
    print(f"{person}, {mission['policy']}: {mission['score']:.0f} parcels ({mission['end']})")
