"""Nets in files: PNML, DICE's `.anm.xmi`, and GreatSPN's `.net` and `.PNPRO`."""

from dicebridge.formats.by_suffix import Written, read_net, write_net

__all__ = ["Written", "read_net", "write_net"]
