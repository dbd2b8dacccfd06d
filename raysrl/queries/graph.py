"""Draws who acts on whom, as SVG that is narrow enough for a phone."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from raysrl.events.pages.markup import inert

_WIDTH, _ROW_HEIGHT, _NODE_WIDTH, _VERB_WIDTH = 400, 24, 116, 80
_LONGEST_NAME, _LONGEST_VERB = 18, 13


class Arrow(NamedTuple):
    agent: str
    verb: str
    patient: str
    events: int


def actor_graph(arrows: Sequence[Arrow]) -> str:
    """Agents on the left and patients on the right. Each arrow has a row, which holds its verb.

    An agent's arrows must be next to each other. The nth verb links to the element `arrow-N`.
    """
    agents = _rows_of([arrow.agent for arrow in arrows])
    patients = _rows_of([arrow.patient for arrow in arrows])
    most, middle = max(arrow.events for arrow in arrows), _WIDTH / 2
    parts = []
    for row, arrow in enumerate(arrows):
        y, start, end = _y(row), _y(agents[arrow.agent]), _y(patients[arrow.patient])
        tip = _WIDTH - _NODE_WIDTH
        curves = (
            _curve(_NODE_WIDTH, start, middle - _VERB_WIDTH / 2, y),
            _curve(middle + _VERB_WIDTH / 2, y, tip - 6, end),
        )
        thickness = 0.6 + 2.4 * arrow.events / most
        parts += [
            f'<path class="link" stroke-width="{thickness:.1f}" d="{"".join(curves)}"/>',
            f'<path class="tip" d="M{tip} {end:g}l-7 -4v8z"/>',
            f'<a href="#arrow-{row}">{_label(middle, y, arrow.verb, _LONGEST_VERB)}</a>',
        ]
    for nodes, x, style in ((agents, 1, "ARG0"), (patients, _WIDTH - _NODE_WIDTH, "ARG1")):
        for name, place in nodes.items():
            box = f'x="{x}" y="{_y(place) - 10:g}" width="{_NODE_WIDTH - 1}" height="20" rx="4"'
            parts.append(f'<rect class="{style}" {box}/>')
            parts.append(_label(x + _NODE_WIDTH / 2, _y(place), name, _LONGEST_NAME))
    return (
        f'<svg class="graph" viewBox="0 0 {_WIDTH} {len(arrows) * _ROW_HEIGHT}" role="group" '
        f'aria-label="The main agents, and what they act on">{"".join(parts)}</svg>'
    )


def _rows_of(names: Sequence[str]) -> dict[str, float]:
    """A row for each name, near the middle of the rows that it is in, and clear of the others."""
    rows = defaultdict(list)
    for row, name in enumerate(names):
        rows[name].append(row)
    middles = sorted((sum(found) / len(found), name) for name, found in rows.items())
    placed, last = {}, -1.0
    for index, (middle, name) in enumerate(middles):
        last = placed[name] = min(max(middle, last + 1), len(names) - len(middles) + index)
    return placed


def _y(row: float) -> float:
    return round((row + 0.5) * _ROW_HEIGHT, 1)


def _curve(x1: float, y1: float, x2: float, y2: float) -> str:
    x = (x1 + x2) / 2
    return f"M{x1:g} {y1:g}C{x:g} {y1:g} {x:g} {y2:g} {x2:g} {y2:g}"


def _label(x: float, y: float, text: str, most: int) -> str:
    shown = text if len(text) <= most else f"{text[: most - 1]}…"
    return f'<text x="{x:g}" y="{y + 4:g}"><title>{inert(text)}</title>{inert(shown)}</text>'
