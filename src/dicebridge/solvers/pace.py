"""Keeps a solver to its time limit, and tells the user how it is getting on."""

from time import monotonic

from dicebridge.solvers.interface import SolverSettings

_SECONDS_BETWEEN_REPORTS = 2.0


class OutOfTime(Exception):
    """Whoever knows what was left undone turns this into a `NetError`."""


class Pace:
    """Solvers work in slices of a fraction of a second, and call `check` between them."""

    def __init__(self, settings: SolverSettings) -> None:
        self.status = "Solving"
        self._settings = settings
        self._started = self._reported = monotonic()
        self._compiling = self._has_compiled = False
        self._cancelled = False

    def announce_compilation(self, line: str) -> None:
        if not self._has_compiled:
            self._tell(line)
        self._compiling = self._has_compiled = True

    def cancel(self) -> None:
        """Stop every thread at its next check."""
        self._cancelled = True

    def check(self) -> None:
        now = monotonic()
        if self._compiling:  # That time does not count against the limit.
            self._compiling, self._started, self._reported = False, now, now
        if self._cancelled or now - self._started > self._settings.timeout:
            raise OutOfTime
        if now - self._reported > _SECONDS_BETWEEN_REPORTS:
            self._reported = now
            self._tell(f"{self.status} ({now - self._started:.0f} s)")

    def _tell(self, line: str) -> None:
        if self._settings.progress:
            self._settings.progress(line)
