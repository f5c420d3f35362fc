import subprocess
import sys

from tests.processes import serving


def test_schemathesis_finds_nothing(tmp_path):
    with serving(tmp_path / "data") as served:
        options = {
            "header": f"Authorization: {served.http.headers['authorization']}",
            # The first never ends, and the second would close the routes that start a mission.
            "exclude-name-regex": "^(GET /api/events|POST /api/study)$",
            "checks": "all",
            "max-examples": 20,
            "seed": 0,
            "generation-database": "none",
            "request-timeout": 60,
            "suppress-health-check": "all",
        }
        command = [sys.executable, "-m", "schemathesis.cli", "run"]
        command += [str(served.http.base_url.join("/openapi.json"))]
        command += [f"--{name}={value}" for name, value in options.items()]
        finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert finished.returncode == 0, finished.stdout + finished.stderr
        assert served.get("missions"), "no generated request started a mission"
