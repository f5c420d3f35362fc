"""Succeeds if URL answers: healthcheck.py URL [TOKEN_FILE].

The daemon's status comes from its control loop, so a loop that hangs fails the check.
"""

import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

request = Request(sys.argv[1])
try:
    for file in sys.argv[2:]:
        token = Path(file).read_text(encoding="utf-8").strip()
        request.add_header("Authorization", f"Bearer {token}")
    build_opener(ProxyHandler({})).open(request, timeout=5).close()
except OSError as error:
    sys.exit(str(error))
