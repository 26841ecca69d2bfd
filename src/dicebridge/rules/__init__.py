"""The layer on which `transformations/` is written, in place of QVTo."""

from dicebridge.rules.engine import Arcs, TaskCount, Transformation, Translation, mapping, query
from dicebridge.rules.options import RuleOptions, TaskTimes, TezScheduling
from dicebridge.rules.properties import Amount
from dicebridge.rules.registry import rule_sets, translate
from dicebridge.rules.trace import Link, Role, Trace

__all__ = [
    "Amount",
    "Arcs",
    "Link",
    "Role",
    "RuleOptions",
    "TaskCount",
    "TaskTimes",
    "TezScheduling",
    "Trace",
    "Transformation",
    "Translation",
    "mapping",
    "query",
    "rule_sets",
    "translate",
]
