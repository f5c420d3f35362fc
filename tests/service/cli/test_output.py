import pandas as pd
import pytest

from cohelm_models.errors import CohelmError
from cohelm_service.cli.output import check_apart, write_output

SCORES = pd.DataFrame({"policy": ["random"], "score": [1]})


@pytest.mark.parametrize("held", ["", "policy,score\nmdp,2\n"])
def test_a_command_replaces_its_own_table(tmp_path, held):
    (out := tmp_path / "out.csv").write_text(held)
    check_apart(out, [], SCORES.columns)
    write_output(SCORES, out)
    assert pd.read_csv(out).equals(SCORES)


@pytest.mark.parametrize("held", [b"mission,mode,fires\n", b"\npolicy,score\n", b"\xff\0"])
def test_another_table_is_refused_before_the_work(tmp_path, held):
    (out := tmp_path / "out.csv").write_bytes(held)
    with pytest.raises(CohelmError, match="other columns"):
        check_apart(out, [], SCORES.columns)


def test_a_table_with_a_further_column_is_kept(tmp_path):
    (out := tmp_path / "out.csv").write_text("policy,score,remark\n")
    with pytest.raises(CohelmError, match="other columns"):
        write_output(SCORES, out)
    assert "remark" in out.read_text()
