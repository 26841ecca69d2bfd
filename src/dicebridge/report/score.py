"""A graph that flows from left to right, wrapped into bands as the staves of a score are."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import Generic, NamedTuple, TypeVar

from dicebridge.formats.layout import Point, layered

Vertex = TypeVar("Vertex", bound=Hashable)

WIDTH = 1060

_MARGIN = 14  # Neighbouring bands share this much, so that no label is cut.


class Cell(NamedTuple):
    width: float
    height: float


class Arrow(NamedTuple):
    path: str  # As SVG has it.
    label: str
    label_at: Point
    turns_back: bool


@dataclass(frozen=True, slots=True)
class Band(Generic[Vertex]):
    """A window on the whole drawing. An arrow that leaves it goes on in the next."""

    left: float
    top: float
    height: float
    vertices: Sequence[tuple[Vertex, Point]]
    arrows: Sequence[Arrow]
    width: float = WIDTH + 2 * _MARGIN


def wrap(
    reaches: Mapping[Vertex, float], edges: Mapping[tuple[Vertex, Vertex], str], cell: Cell
) -> list[Band[Vertex]]:
    """`reaches` says how far each vertex extends to either side, and `edges` what each arrow is labelled."""
    grid, routes = _with_bends(list(reaches), edges)
    at = {
        key: Point(round((x + 0.5) * cell.width, 1), round((y + 0.5) * cell.height, 1))
        for key, (x, y) in grid.items()
    }
    arrows = {
        (tail, head): _arrow(
            [at[key] for key in route], reaches[tail], reaches[head], edges[tail, head], cell
        )
        for (tail, head), route in routes.items()
    }
    columns = round(WIDTH / cell.width)
    bands = []
    for number in range(ceil((max(point.x for point in grid.values()) + 1) / columns)):
        window = range(number * columns, (number + 1) * columns)
        inside = [vertex for vertex in reaches if grid[vertex].x in window]
        passing = [edge for edge in routes if _overlaps(window, [grid[end].x for end in edge])]
        heights = [at[vertex].y for vertex in inside]
        heights += [
            at[key].y
            for edge in passing
            for key in routes[edge]
            if window.start - 1 <= grid[key].x <= window.stop
        ]
        heights += [arrows[edge].label_at.y for edge in passing if arrows[edge].turns_back]
        top, bottom = min(heights) - cell.height / 2, max(heights) + cell.height / 2
        drawn = [(vertex, at[vertex]) for vertex in inside]
        bands.append(
            Band(
                window.start * cell.width - _MARGIN,
                top,
                bottom - top,
                drawn,
                [arrows[edge] for edge in passing],
            )
        )
    return bands


def _with_bends(
    vertices: Sequence[Vertex], edges: Iterable[tuple[Vertex, Vertex]]
) -> tuple[dict[Hashable, Point], dict[tuple[Vertex, Vertex], list[Hashable]]]:
    """An edge gets a cell of its own in each column that it crosses, so that it runs through no vertex."""
    first = layered(vertices, edges)
    routes: dict[tuple[Vertex, Vertex], list[Hashable]] = {
        (tail, head): [
            tail,
            *((tail, head, x) for x in range(int(first[tail].x) + 1, int(first[head].x))),
            head,
        ]
        for tail, head in edges
    }
    forward = [route for (tail, head), route in routes.items() if first[tail].x < first[head].x]
    keys = list(dict.fromkeys([*vertices, *(key for route in forward for key in route)]))
    return layered(keys, [step for route in forward for step in pairwise(route)]), routes


def _overlaps(window: range, columns: Sequence[float]) -> bool:
    return min(columns) < window.stop and max(columns) >= window.start


def _arrow(points: Sequence[Point], tail_reach: float, head_reach: float, label: str, cell: Cell) -> Arrow:
    tail, *bends, head = points
    start, end = Point(tail.x + tail_reach, tail.y), Point(head.x - head_reach, head.y)
    if head.x <= tail.x:
        below, out = max(tail.y, head.y) + 0.46 * cell.height, 12
        path = f"M{start.x:g} {start.y:g}h{out / 2:g}V{below:g}H{end.x - out:g}V{end.y:g}H{end.x:g}"
        return Arrow(path, label, Point((start.x + end.x) / 2, below - 0.4 * cell.height), turns_back=True)
    path, here = f"M{start.x:g} {start.y:g}", start
    for target, run in [*((Point(bend.x - tail_reach, bend.y), 2 * tail_reach) for bend in bends), (end, 0)]:
        middle = (here.x + target.x) / 2
        path += (
            f"C{middle:g} {here.y:g} {middle:g} {target.y:g} {target.x:g} {target.y:g}"
            + f"h{run:g}" * bool(run)
        )
        here = Point(target.x + run, target.y)
    return Arrow(
        path, label, Point((start.x + points[1].x - head_reach) / 2, (start.y + points[1].y) / 2 - 6), False
    )
