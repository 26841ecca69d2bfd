"""The layer on which `transformations/` is written, in place of QVTo."""

from dicebridge.rules.diagnostics import saturation
from dicebridge.rules.engine import Scope, TaskCount, Transformation, Translation, mapping, query
from dicebridge.rules.options import RuleOptions, TaskTimes, TezScheduling
from dicebridge.rules.properties import Amount
from dicebridge.rules.registry import rule_sets, translate
from dicebridge.rules.target import Arcs, Target
from dicebridge.rules.trace import Link, Role, Trace

__all__ = [
    "Amount",
    "Arcs",
    "Link",
    "Role",
    "RuleOptions",
    "Scope",
    "Target",
    "TaskCount",
    "TaskTimes",
    "TezScheduling",
    "Trace",
    "Transformation",
    "Translation",
    "mapping",
    "query",
    "rule_sets",
    "saturation",
    "translate",
]
