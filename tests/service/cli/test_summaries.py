import pytest
from typer.testing import CliRunner

from cohelm_service.cli.main import app


@pytest.mark.parametrize("group", ["", "bundle", "explain", "study"])
def test_no_command_s_summary_is_cut_off(group):
    printed = CliRunner().invoke(app, [*group.split(), "--help"], terminal_width=60).output
    listed = printed.partition("Commands:")[2]
    assert listed.strip()
    assert "..." not in listed
