"""Runs the examples in the docs, in a folder that looks like a fresh clone."""

import re
import shlex
import shutil

import pytest

from tests.support import command_line
from tests.support.environment import EXAMPLES, ROOT


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    ("page", "written"),
    [
        ("tutorial.md", {"job.uml", "scaling.csv", "report.html"}),
        ("sweeps.md", {"primes.csv"}),
        ("report.md", {"primes.html"}),
    ],
)
def test_commands_print_what_the_page_shows(tmp_path, page, written):
    for session in "".join(blocks(page, "console")).split("$ dicebridge ")[1:]:
        arguments, _, shown = session.partition("\n")
        outcome = command_line.dicebridge(*shlex.split(arguments), status=int(shown.startswith("No value")))
        assert outcome.stdout.startswith(shown)
    assert {path.name for path in tmp_path.iterdir()} == {"examples", *written}


def test_the_python_example(tmp_path):
    [example] = blocks("python-api.md", "python")
    exec(example, {})
    assert (tmp_path / "primes.html").exists()
