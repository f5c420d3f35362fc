import re
from pathlib import Path

import pytest

from cohelm_models.errors import CohelmError
from cohelm_service.bridge.config import BridgeConfig

TABLE = "[actions.codes]\nmanual-on = 0\nmanual-off = 1\nauto-on = 2\n"


def read(folder, text):
    (folder / "bridge.toml").write_text(text, encoding="utf-8")
    return BridgeConfig.read(folder / "bridge.toml")


def test_the_manual_s_example_is_read_and_steers_nothing_until_it_is_edited(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/original-game.md").read_text(encoding="utf-8")
    [example] = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    with pytest.raises(CohelmError, match="not valid TOML"):
        read(tmp_path, example)
    numbers = iter("91234")
    config = read(tmp_path, re.sub(r"\?", lambda _: next(numbers), example))
    assert config.actions.codes["auto-off"] == 4
    assert config.model_copy(update={"actions": None}) == BridgeConfig()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[actions]\nport = 1340", "actions.codes: Field required"),
        (TABLE, "no code for auto-off"),
        (TABLE + "auto-of = 3", "auto-of is none of manual-on"),
        (TABLE + "auto-off = 2", "of its own, unlike auto-on, auto-off"),
        (TABLE + "auto-off = 128", "less than or equal to 127"),
        (TABLE + "auto-off = true", "valid integer"),
        ("message_port = 70000", "message_port"),
        ("mesage_port = 1337", "mesage_port"),
        ('link = "tcp://lab-pc:5577"', "not an address on this machine"),
        ('link = "tcp://127.0.0.1:"', "not an address like"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, complaint):
    with pytest.raises(CohelmError, match=complaint):
        read(tmp_path, text)
