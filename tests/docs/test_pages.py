"""Every page, followed as its reader would. `pytest -rP` shows the lines that were only parsed."""

import re
import shutil
from functools import cache
from unittest import mock

import pytest

from cohelm_models import bundle
from cohelm_models.signals import registry
from cohelm_offline.pages import charts
from cohelm_service.game import source
from cohelm_service.link.keys import GAME_KEY_VARIABLE
from tests.benchmarks.many_models import with_models
from tests.docs import commands
from tests.docs.pages import PAGES, ROOT, Block
from tests.docs.reader import Reader
from tests.studies import copy_of_study

NEEDS = {"docs/solver.md": "pomdp_py"}


class UnrenderedFigure(charts.Figure):
    """Rendering is a third of a small training. The reports' own tests do it."""

    def savefig(self, file, **_):
        file.write("<svg/>")


def copy_shortened_example(folder):
    """tests/end_to_end/test_own_task.py plays its missions in full."""
    shutil.copytree(ROOT / "docs/examples/sorting", folder, dirs_exist_ok=True)
    task = (folder / "task.toml").read_text(encoding="utf-8")
    shortened = re.sub(r"(?m)^(horizon|rest_s) = .*", r"\1 = 8", task)
    (folder / "task.toml").write_text(shortened, encoding="utf-8")


def use_a_demo_of_few_models(folder, monkeypatch):
    """`personal` and `supervised` first plan in every posterior model."""
    with_models(bundle.load_bundle("demo"), 4).save(folder / "demo")
    monkeypatch.setattr(bundle, "BUILTIN_FOLDER", folder)


@pytest.fixture
def reader(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(GAME_KEY_VARIABLE, str(tmp_path / "game.key"))
    monkeypatch.setattr(charts, "Figure", UnrenderedFigure)
    monkeypatch.setattr(source, "READER_TIMEOUT_S", 0)  # Nobody reads what `play` publishes.
    with mock.patch.dict(registry._registered):
        yield Reader(cache(lambda: copy_of_study(tmp_path_factory, "collection", people=1)))


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if page.blocks])
def test_a_page_can_be_followed(name, reader, tmp_path, monkeypatch):
    if name in NEEDS:
        pytest.importorskip(NEEDS[name])
    if name == "docs/own-task.md":
        copy_shortened_example(tmp_path)
    if name == "docs/personal.md":
        use_a_demo_of_few_models(tmp_path / "built-in", monkeypatch)
    for block in PAGES[name].blocks:
        try:
            reader.follow(block)
        except Exception as error:
            error.add_note(f"In the block at {name}:{block.line}")
            raise
    for line in reader.only_parsed:
        print(f"Only parsed: {line}")


@pytest.mark.parametrize(
    ("info", "text", "complaint"),
    [
        ("yaml", "a: 1", "no rule covers"),
        ("indented", "cohelm key", "no rule covers"),
        ("text", "cohelm key", "no rule covers"),
        ("json", "{}", "no rule covers"),
        ("toml", "port = 1", "no rule covers"),
        ("console", "rm data", "no rule covers"),
        ("console", "make coffee", "not in the repository"),
        ("console", "cohelm brew", "no command"),
        ("console", "cohelm serve --colour red", "No such option"),
        ("console", "cohelm study show absent.toml", "absent.toml"),
        ("toml", "# lab.toml\nprot = 1", "prot"),
        ("python", "from cohelm_models import Nothing", "Nothing"),
    ],
)
def test_a_block_that_is_wrong_or_under_no_rule_fails(reader, info, text, complaint):
    with pytest.raises(Exception, match=complaint):
        reader.follow(Block(info, text, "A new heading", 1))


def test_commands_in_the_prose_exist_with_their_options():
    for name, page in PAGES.items():
        for span in page.spans:
            if re.match(r"cohelm [a-z]", span):
                command, rest = commands.split_name(span.split()[1:])
                options = {word for word in rest if word.startswith("--")}
                assert options <= commands.options_of(command), f"{name}: {span}"


def test_every_link_and_image_resolves():
    broken = []
    for name, page in PAGES.items():
        for link in page.links:
            if not link.startswith("https://"):
                file, _, anchor = link.partition("#")
                path = (page.path.parent / (file or page.path.name)).resolve()
                target = PAGES.get(path.relative_to(ROOT.resolve()).as_posix())
                if not path.exists() or (anchor and not (target and anchor in target.anchors)):
                    broken.append(f"{name}: {link}")
    assert not broken


def test_the_readme_leads_to_every_page_and_every_image_is_shown():
    assert set(PAGES) - {"README.md"} <= set(PAGES["README.md"].links)
    shown = {(page.path.parent / link) for page in PAGES.values() for link in page.links}
    assert set(ROOT.glob("docs/images/*")) <= shown
