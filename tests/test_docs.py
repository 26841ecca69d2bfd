"""Runs the examples in the docs, in a folder that looks like a fresh clone, and follows their links."""

import re
import shlex
import shutil

import pytest

from tests.support import command_line
from tests.support.environment import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    ("page", "written"),
    [
        ("README.md", {"job.uml", "report.html"}),
        ("docs/tutorial.md", {"job.uml", "scaling.csv", "report.html"}),
        ("docs/sweeps.md", {"primes.csv"}),
        ("docs/report.md", {"primes.html"}),
    ],
)
def test_commands_print_what_the_page_shows(tmp_path, page, written):
    for session in "".join(blocks(page, "console")).split("$ dicebridge ")[1:]:
        arguments, _, shown = session.partition("\n")
        outcome = command_line.dicebridge(*shlex.split(arguments), status=int(shown.startswith("No value")))
        assert outcome.stdout.startswith(shown)
    assert {path.name for path in tmp_path.iterdir()} == {"examples", *written}


def test_the_python_example(tmp_path):
    [example] = blocks("docs/python-api.md", "python")
    exec(example, {})
    assert (tmp_path / "primes.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}) |" not in readme] == []
