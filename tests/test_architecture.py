"""Imports run one way, through the layers that docs/architecture.md lists."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter

import pytest

from tests.support.environment import ROOT

PACKAGE = ROOT / "src" / "dicebridge"


@pytest.fixture(scope="module")
def layers():
    section = (ROOT / "docs" / "architecture.md").read_text("utf-8").split("## Layers")[1].split("##")[0]
    rows = re.findall(r"^\| \w+ \| (`.*?) \|", section, re.MULTILINE)
    return {name: level for level, row in enumerate(rows) for name in re.findall(r"`(\w+)`", row)}


@pytest.fixture(scope="module")
def imports():
    """For each top-level module, the others that it imports anywhere, inside functions too."""
    found = defaultdict(set)
    for base, pattern in ((PACKAGE, "**/*.py"), (ROOT, "transformations/**/*.py")):
        for path in base.glob(pattern):
            importer = path.relative_to(base).parts[0].removesuffix(".py")
            if not importer.startswith("__"):
                found[importer] |= set(imported_by(path)) - {importer}
    return found


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                yield from re.findall(r"^dicebridge\.(\w+)", prefix + alias.name)


def test_every_module_has_a_layer(layers, imports):
    assert layers.keys() == imports.keys()


def test_no_module_imports_from_a_later_layer(layers, imports):
    assert [(user, used) for user in imports for used in imports[user] if layers[used] > layers[user]] == []


def test_there_is_no_cycle(imports):
    assert set(TopologicalSorter(imports).static_order()) == imports.keys()
