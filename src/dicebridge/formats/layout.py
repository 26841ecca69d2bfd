"""Where to draw things: graphs flow from left to right, on a grid whose cells are one unit wide."""

from collections import deque
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple, TypeVar

from fast_sugiyama import from_edges

from dicebridge.net import Net, Node, Place

_Vertex = TypeVar("_Vertex", bound=Hashable)
_Edge = tuple[int, int]

_POLISHED_EDGES = 500  # The best ranking and crossing reduction take quadratic time.
_BENDS_PER_VERTEX = 10


class Point(NamedTuple):
    x: float
    y: float


def layout(net: Net) -> dict[Node, Point]:
    """A position for each node. The flow starts at the marked places, and pools stand in a row above it."""
    pools = _pools(net)
    arcs: list[tuple[Node, Node]] = []
    for transition in net.transitions:
        arcs += [(place, transition) for place in transition.inputs if place not in pools]
        arcs += [(transition, place) for place in transition.outputs if not place.tokens]
    flow = layered([node for node in net.nodes() if node not in pools], arcs)
    positions = {node: Point(x, y + 2 if pools else y) for node, (x, y) in flow.items()}
    middles = {pool: round(fmean(flow[user].x for user in users)) for pool, users in pools.items()}
    column = -1
    for pool in sorted(pools, key=middles.__getitem__):
        column = max(column + 1, middles[pool])
        positions[pool] = Point(column, 0)
    return positions


def layered(vertices: Sequence[_Vertex], edges: Iterable[tuple[_Vertex, _Vertex]]) -> dict[_Vertex, Point]:
    """A position for each vertex, from (0, 0) on. Each edge points rightwards unless it closes a cycle.

    x is a whole number, and vertices of one column are at least 1 apart. The time taken is about linear.
    """
    number = {vertex: index for index, vertex in enumerate(vertices)}
    guides = _guiding_edges(len(vertices), sorted({(number[tail], number[head]) for tail, head in edges}))
    components = _sugiyama(guides) if guides else []
    connected = {index for edge in guides for index in edge}
    components += [{index: Point(0, 0)} for index in range(len(vertices)) if index not in connected]
    positions: dict[int, Point] = {}
    top = 0.0
    for component in sorted(components, key=min):
        positions.update({index: Point(x, top + y) for index, (x, y) in component.items()})
        top += max(point.y for point in component.values()) + 1
    return {vertex: positions[index] for vertex, index in number.items()}


def _pools(net: Net) -> dict[Place, list[Node]]:
    """The marked places that only ever lend tokens to work that comes from elsewhere, with their users."""
    users: dict[Place, list[Node]] = {place: [] for place in net.places if place.tokens}
    starts: set[Place] = set()
    for transition in net.transitions:
        marked = [place for place in transition.inputs if place.tokens]
        if len(marked) == len(transition.inputs):
            starts.update(marked)
        for place in marked:
            users[place].append(transition)
    return {place: takers for place, takers in users.items() if takers and place not in starts}


def _guiding_edges(count: int, edges: Sequence[_Edge]) -> list[_Edge]:
    """The edges that shape the drawing. One bends in each column that it crosses, so the longest may not."""
    depths = _depths(count, edges)
    spans = {(tail, head): depths[head] - depths[tail] for tail, head in edges if depths[head] > depths[tail]}
    bends_left = _BENDS_PER_VERTEX * count
    guides = []
    for edge in sorted(spans, key=spans.__getitem__):
        bends_left -= spans[edge] - 1
        if bends_left < 0:
            break
        guides.append(edge)
    return sorted(guides)


def _depths(count: int, edges: Sequence[_Edge]) -> list[int]:
    """The longest path to each vertex. A cycle is cut where the flow first enters it."""
    successors: list[list[int]] = [[] for _ in range(count)]
    waiting_for = [0] * count
    for tail, head in edges:
        successors[tail].append(head)
        waiting_for[head] += 1
    depths = [0] * count
    placed = [False] * count
    ready = deque(vertex for vertex in range(count) if not waiting_for[vertex])
    entered: deque[int] = deque()
    unreached = deque(range(count))
    while queue := ready or entered or unreached:
        vertex = queue.popleft()
        if placed[vertex]:
            continue
        placed[vertex] = True
        for head in successors[vertex]:
            if not placed[head]:
                depths[head] = max(depths[head], depths[vertex] + 1)
                waiting_for[head] -= 1
                (entered if waiting_for[head] else ready).append(head)
    return depths


def _sugiyama(edges: Sequence[_Edge]) -> list[dict[int, Point]]:
    """The drawing of each connected part of an acyclic graph."""
    # The library numbers its bends from the count of vertices up, so ours must have no gaps.
    vertices = sorted({vertex for edge in edges for vertex in edge})
    number = {vertex: index for index, vertex in enumerate(vertices)}
    polish = len(edges) <= _POLISHED_EDGES
    drawings = from_edges(
        [(number[tail], number[head]) for tail, head in edges],
        vertex_spacing=1,
        dummy_vertices=True,
        ranking_type="minimize" if polish else "up",
        transpose=polish,
    )
    components = []
    for positions, *_ in drawings:
        points = {vertices[int(index)]: point for index, point in positions if int(index) < len(vertices)}
        left = min(across for across, _ in points.values())
        top = max(up for _, up in points.values())
        components.append({vertex: Point(top - up, across - left) for vertex, (across, up) in points.items()})
    return components
