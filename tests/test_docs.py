import re

import pytest

from mofox_site.limits import Limits
from tests.support.server import ROOT, Server, eventually
from tests.web.support import Login

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def read(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_tutorial_works_step_by_step(tmp_path):
    steps = read("tutorial.md").split("\n## ")[1:]
    checked = 0
    with Server(tmp_path) as server:
        (server.plugins / "pantry").mkdir()
        for number, step in enumerate(steps):
            for name, code in re.findall(r"^`([\w.]+)`\n\n```\w+\n(.*?)^```", step, re.MULTILINE | re.DOTALL):
                (server.plugins / "pantry" / name).write_text(code, encoding="utf-8")
            if number:
                server.api.post("plugins/pantry/reload").raise_for_status()
            else:
                server.restart()
            platform = "web"
            if chosen := re.search(r"choose the platform `(\w+)`", step):
                platform = chosen[1]
                playground = Login(server).get("/playground/", follow_redirects=True).text
                assert f"<option>{platform}</option>" in playground
            chat = server.chat(platform)
            for written, expected in re.findall(r"^\| (.+) \| `(.+)` \|$", step, re.MULTILINE):
                if written == "(approve the call)":
                    server.api.post(f"calls/{chat.calls(status='pending')[0]['id']}/approve")
                    eventually(lambda chat=chat: len(chat.texts()) == 2)
                else:
                    chat.say(written.strip("`"))
                assert expected in chat.texts()[-1]
                checked += 1
    assert checked == 4


def test_the_table_of_limits_has_every_limit_with_its_default():
    documented = dict(re.findall(r"^\| `MOFOX_(\w+)` \| (\d+) \|", read("operating.md"), re.MULTILINE))
    assert documented == {name.upper(): f"{value:.0f}" for name, value in Limits()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            }
