"""Where the tests find things, and what happens when one is missing."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
CORPUS = Path(os.environ.get("DICEBRIDGE_CORPUS", ROOT.parent / "shared" / "corpus"))


def require(available, what):
    """Skip for a user who lacks `what`; in CI, where it must be there, fail."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
