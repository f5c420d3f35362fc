"""Someone who follows a page from top to bottom, in the working directory."""

import ast
import json
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import closing
from itertools import count, dropwhile
from pathlib import Path

from cohelm_models import Task, firefighter_task
from cohelm_models.firefighter.original import MessageReader
from cohelm_models.study.definition import Study
from cohelm_offline.meta import Domain
from cohelm_offline.symmetry import Mapping
from cohelm_service.api.schemas import AnswerRequest
from cohelm_service.api.service import running_service
from cohelm_service.api.study_schemas import CommandRequest
from cohelm_service.bridge.config import BridgeConfig
from cohelm_service.cli.serve import lab_config
from cohelm_service.link import protocol
from cohelm_service.link.server import GameLink
from cohelm_service.missions.config import LabConfig
from tests.docs import commands, other_programs
from tests.docs.short_game import ShortGame

TOML_READERS = {
    "lab.toml": LabConfig,
    "task.toml": Task,
    "study.toml": Study,
    "bridge.toml": BridgeConfig,
    "mirror.toml": Mapping,
    "domain.toml": Domain,
}


def read_exchange(text):
    sides = {"game": protocol.GAME_MESSAGE, "controller": protocol.CONTROLLER_MESSAGE}
    for entry in re.split(r"\n(?=\S)", text.replace("...\n", "").strip()):
        side, frame = entry.split(maxsplit=1)
        assert set(json.loads(frame)) <= sides[side].validate_json(frame).model_fields_set


def read_original_message(text):
    reader = MessageReader()
    assert len(reader.feed(text.encode())) == 1
    assert not reader.skipped


def read_diagram(text):
    assert "->" in text
    assert "cohelm " not in text, "a command belongs in a console block"


CHECKS_BY_HEADING = {
    ("json", "Studies"): CommandRequest.model_validate_json,
    ("json", "Questions"): AnswerRequest.model_validate_json,
    ("text", "An exchange"): read_exchange,
    ("text", "Messages"): read_original_message,
    ("text", "The two paths"): read_diagram,
}


class Reader:
    def __init__(self, recorded_study):
        """`recorded_study` makes the data folder of someone who has already run missions."""
        self.only_parsed = []
        self._recorded_study = recorded_study
        self._serve = self._game = None

    def follow(self, block):
        match block.info.split():
            case ["console"] | []:
                for line in block.text.splitlines():
                    self._type(shlex.split(line, comments=True))
            case ["python"]:
                self._execute(block.text)
            case ["toml"]:
                self._save_toml(block.text)
            case ["csv", name]:
                Path(name).write_text(block.text, encoding="utf-8")
            case _ if check := CHECKS_BY_HEADING.get((block.info, block.heading)):
                check(block.text)
            case _:
                raise AssertionError(f"no rule covers a block of {block.info!r}")

    def _type(self, words):
        match list(dropwhile(re.compile(r"[A-Z_]+=").match, words)):
            case []:
                pass
            case ["cohelm", *rest]:
                self._cohelm(*commands.split_name(rest))
            case ["python", "game.py", *arguments]:
                self._game = arguments
            case ["python", "operate.py", *arguments]:
                self._operate(arguments)
            case other:
                other_programs.check(other)

    def _cohelm(self, name, arguments):
        values = commands.parse(name, arguments)
        if name == "serve":
            self._serve = values
        if why := commands.entry_for(commands.ONLY_PARSED, name, arguments):
            self.only_parsed.append(f"cohelm {' '.join([name, *arguments])}: {why}")
        else:
            self._bring(arguments)
            commands.run(name, arguments)

    def _bring(self, arguments):
        """The two things that a page may take its reader to have."""
        if "cohelm-data" in arguments and not Path("cohelm-data").exists():
            shutil.copytree(self._recorded_study(), "cohelm-data")
        if "session.xdf" in arguments and not Path("session.xdf").exists():
            shutil.copy(min(self._recorded_study().glob("recordings/*.xdf")), "session.xdf")

    def _operate(self, arguments):
        """With an operator, the daemon and the game of the lines above have a session that ends."""
        asked = self._serve
        lab = lab_config(Path(asked["config"]), port=0, link="tcp://127.0.0.1:0")
        operator = [sys.executable, "operate.py", *commands.smaller("operate.py", arguments)]
        with running_service(Path(asked["data"]), lab, asked["bundle"]) as service:
            game = [sys.executable, "game.py", *self._game, "--link", service.daemon.link_address]
            with subprocess.Popen(game) as playing:
                try:
                    subprocess.run([*operator, "--url", service.url], check=True)
                finally:
                    playing.kill()
        self.only_parsed.pop()

    def _save_toml(self, text):
        named = re.match(r"# (add to )?(\S+)\n", text)
        assert (named and named[2]) in TOML_READERS, "no rule covers TOML that names no known file"
        path, codes = Path(named[2]), count(1)
        before = path.read_text(encoding="utf-8") if named[1] else ""
        filled_in = re.sub(r"(?<== )\?", lambda _: str(next(codes)), text)
        path.write_text(f"{before}\n{filled_in}", encoding="utf-8")
        TOML_READERS[path.name].read(path)

    def _execute(self, text):
        if named := re.match(r"# (\w+\.py)\n", text):
            Path(named[1]).write_text(text, encoding="utf-8")
        if protocol.DEFAULT_ADDRESS not in text:
            exec(_smaller(text), {})
            return
        with closing(GameLink("tcp://127.0.0.1:0", firefighter_task())) as controller:
            game = ShortGame(controller)
            exec(
                _smaller(text.replace(protocol.DEFAULT_ADDRESS, controller.address)), {"game": game}
            )
            assert game.reported == {"ack", "end"}


def _smaller(snippet):
    tree = ast.parse(snippet)
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
            sizes = commands.SMALLER_CALLS.get(call.func.id, {})
            call.keywords = [each for each in call.keywords if each.arg not in sizes]
            call.keywords += [ast.keyword(name, ast.Constant(n)) for name, n in sizes.items()]
    return compile(ast.fix_missing_locations(tree), "<snippet>", "exec")
