"""GreatSPN is optional, so the tests that run it skip where it is missing, in CI too."""

import pytest

from dicebridge.errors import SolverError
from dicebridge.solvers.greatspn import find_wnsim

try:
    WNSIM = find_wnsim()
except SolverError:
    WNSIM = None

needs_greatspn = pytest.mark.skipif(WNSIM is None, reason="needs GreatSPN's WNSIM (set GREATSPN_HOME)")
