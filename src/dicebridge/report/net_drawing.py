"""The Petri net. Nearly every step uses a pool, so arcs to the marked places are written instead of drawn."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from dicebridge.net import Net, Node, Place, Timed
from dicebridge.readable import shortened, span
from dicebridge.report.score import WIDTH, Band, Cell, wrap
from dicebridge.rules import Trace
from dicebridge.uml import Element

_CELL = Cell(WIDTH / 14, 104)
_REACHES = {"place": 13, "timed": 7, "immediate": 3}
_WHOLE_UP_TO = 300  # Nodes.
_EXCERPT = 56
_NEIGHBOURS_IN_EXCERPT = 4
_LABEL_WIDTH = 13
_MOST_POOL_ARCS = 2


@dataclass(frozen=True, eq=False, slots=True)
class Glyph:
    kind: str
    owner: str  # The model's element that it was made from.
    label: str
    title: str
    pool_arcs: Sequence[str]


@dataclass(frozen=True, slots=True)
class NetDrawing:
    bands: Sequence[Band[Glyph]]
    marked: Sequence[Place]
    is_excerpt: bool


def draw_net(net: Net, trace: Trace, focus: Element | None) -> NetDrawing:
    """Of a large net, only the part around `focus`."""
    arcs: dict[tuple[Node, Node], str] = {}
    for transition in net.transitions:
        arcs |= {(place, transition): f"< {count:,}" for place, count in transition.inhibitors.items()}
        arcs |= {(place, transition): _weight(count) for place, count in transition.inputs.items()}
        arcs |= {(transition, place): _weight(count) for place, count in transition.outputs.items()}
    nodes: list[Node] = [*(place for place in net.places if not place.tokens), *net.transitions]
    sources = {link.target: link.source for link in trace.links}
    if is_excerpt := len(nodes) > _WHOLE_UP_TO:
        nodes = _around([node for node in nodes if sources[node] is focus] or nodes[:1], set(nodes), arcs)
    glyphs = {node: _glyph(node, sources) for node in nodes}
    drawn = {
        (glyphs[tail], glyphs[head]): text
        for (tail, head), text in arcs.items()
        if {tail, head} <= glyphs.keys()
    }
    bands = wrap({glyph: _REACHES[glyph.kind] for glyph in glyphs.values()}, drawn, _CELL)
    return NetDrawing(bands, [place for place in net.places if place.tokens], is_excerpt)


def _around(start: Sequence[Node], drawable: set[Node], arcs: Mapping[tuple[Node, Node], str]) -> list[Node]:
    neighbours: dict[Node, list[Node]] = defaultdict(list)
    for tail, head in arcs:
        if {tail, head} <= drawable:
            neighbours[tail].append(head)
            neighbours[head].append(tail)
    found = list(start[:_EXCERPT])
    for node in islice(found, _EXCERPT):  # Grows as it goes.
        found += [each for each in neighbours[node][:_NEIGHBOURS_IN_EXCERPT] if each not in found]
    return found[:_EXCERPT]


def _glyph(node: Node, sources: Mapping[Node, Element]) -> Glyph:
    owner = "" if sources[node].is_a("ActivityEdge") else shortened(sources[node].name, _LABEL_WIDTH)
    label = _label(node, sources)
    if isinstance(node, Place):
        return Glyph("place", owner, label if owner else "", node.name, ())
    changes = [
        f"{sign}{count:,} {_label(place, sources)}"
        for sign, side in (("−", node.inputs), ("+", node.outputs))
        for place, count in side.items()
        if place.tokens
    ]
    shown = changes if len(changes) <= _MOST_POOL_ARCS else [changes[0], f"and {len(changes) - 1} more"]
    title = "\n".join([node.name, *changes])
    if not isinstance(node.timing, Timed):
        return Glyph("immediate", owner, label, title, shown)
    delay = node.timing.delay
    return Glyph("timed", owner, span(delay.mean), f"{title}\n{type(delay).__name__} delay", shown)


def _label(node: Node, sources: Mapping[Node, Element]) -> str:
    return shortened(node.name.removeprefix(f"{sources[node].name}_"), _LABEL_WIDTH)


def _weight(count: int) -> str:
    return f"{count:,}" if count > 1 else ""
