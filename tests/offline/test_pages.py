import re
from html.parser import HTMLParser

import matplotlib
import pytest

from cohelm_offline.pages import (
    Bullets,
    Details,
    Facts,
    Notice,
    Page,
    Paragraph,
    Section,
    Table,
    chart,
    number,
)

AWKWARD = '<script>alert("x")</script> $\\frac$ & id="a" 被験者'


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.texts, self.attributes = [], [], []
        self.feed(page.html())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data)


def page_of(text):
    def line(top):
        return chart(lambda f: f.subplots(subplot_kw={"title": text}).plot([0, top]), text, text)

    blocks = [Paragraph(text), Bullets([text]), Table(text, [text], [[text]]), line(1), line(2)]
    lead = [Notice(text), Facts({text: text})]
    return Page(text, [Section(text, [Details(text, blocks)])], text, lead)


@pytest.fixture(scope="module")
def parsed():
    return Parsed(page_of(AWKWARD))


def test_text_stays_text(parsed):
    assert "script" not in parsed.tags
    assert parsed.texts.count(AWKWARD) == 18
    assert parsed.attributes.count(("aria-label", AWKWARD)) == 2


def test_every_reference_is_to_one_place_in_the_page(parsed):
    ids = [value for name, value in parsed.attributes if name == "id"]
    links = [value for name, value in parsed.attributes if name.endswith(("href", "src"))]
    links += re.findall(r"url\((.*?)\)", " ".join(value for _, value in parsed.attributes))
    assert len(ids) == len(set(ids))
    assert links
    assert set(links) <= {f"#{name}" for name in ids}


def test_a_page_is_the_same_whatever_the_users_settings():
    plain = page_of("text").encode()
    with matplotlib.rc_context({"lines.linewidth": 9, "font.size": 20}):
        assert page_of("text").encode() == plain
        assert matplotlib.rcParams["font.size"] == 20


def test_figures_are_set_to_the_right():
    table = Table("", ["a", "b", "c"], [["x", number(-1), "y"], ["x", number(None), "2"]])
    assert table.html(2).count('class="figure"') == 3


def test_numbers_have_no_negative_zero():
    assert [number(-0.001), number(-1234.5, 1)] == ["0.00", "\N{MINUS SIGN}1,234.5"]
