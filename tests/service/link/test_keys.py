import pytest

from cohelm_models.errors import CohelmError
from cohelm_service import GameClient
from cohelm_service.link.keys import GAME_KEY_VARIABLE, check_keyed
from cohelm_service.link.server import GameLink
from tests.processes import result_of, serving, wait_until
from tests.streams import TASK


def test_an_encrypted_link_serves_listed_games_and_no_others(tmp_path, monkeypatch):
    def become(game):
        monkeypatch.setenv(GAME_KEY_VARIABLE, str(tmp_path / f"{game}.key"))
        return result_of("key")["public_key"]

    (tmp_path / "lab.toml").write_text(f'allowed_games = ["{become("ours")}"]')
    with serving(tmp_path / "data", "--config", tmp_path / "lab.toml") as served:
        stranger_key = become("stranger")
        with GameClient(served.link) as stranger, GameClient(served.link.split("#")[0]) as plain:

            def is_refused():
                assert (stranger.poll(0.1), plain.poll(0.1)) == (None, None)
                return any(stranger_key in alert for alert in served.get("status")["alerts"])

            wait_until(is_refused)
            become("ours")
            with GameClient(served.link, "ours") as ours:
                assert wait_until(ours.poll).phase == "idle"
                status = served.get("status")
                assert status["game"]["name"] == "ours"
                assert (stranger.poll(), plain.poll()) == (None, None)


def test_the_link_stays_on_this_machine_without_keys():
    with pytest.raises(CohelmError, match="needs encryption"):
        GameLink("tcp://0.0.0.0:0", TASK)


def test_a_mistyped_key_is_refused():
    with pytest.raises(CohelmError, match="64 hexadecimal digits"):
        GameClient("tcp://127.0.0.1:1#abc")


def test_a_game_takes_no_orders_from_another_machine_that_has_no_key():
    with pytest.raises(CohelmError, match="needs the controller's key"):
        check_keyed("tcp://lab-pc:5577")
    check_keyed(f"tcp://lab-pc:5577#{'0' * 64}")
