"""Frames, events and triples as text in columns, for `raysrl parse`."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from tempfile import SpooledTemporaryFile

from raysrl.cli.terminal import aligned, inert
from raysrl.core.annotation import Argument, Frame, Sentence
from raysrl.events import Event, Triple

NOT_LABELLED = "not labelled: taken for code or a language other than English"
_MOST_BYTES_IN_MEMORY, _ROWS_AT_A_TIME = 10_000_000, 1000
_ALWAYS_SHOWN = ("sentence", "agent", "predicate", "patient", "subject", "relation", "object")


def event_table(events: Iterable[Event]) -> Iterator[str]:
    return _table(map(_event_cells, events), "(no events)")


def triple_table(triples: Iterable[Triple]) -> Iterator[str]:
    return _table(map(_triple_cells, triples), "(no triples)")


def _table(rows: Iterable[dict[str, str | None]], if_empty: str) -> Iterator[str]:
    """Lines of aligned columns, without the columns that would be empty.

    The last row may change a column's width, so the rows of a long table wait on disk.
    """
    widest: dict[str, str] = {}
    with SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY, "w+") as waiting:
        for row in rows:
            cells = {name: _one_line(cell) for name, cell in row.items() if cell}
            widest = {n: max(widest.get(n, ""), cells.get(n, ""), key=len) for n in row}
            print(json.dumps(cells), file=waiting)
        names = [name for name, cell in widest.items() if cell or name in _ALWAYS_SHOWN]
        ruler = [max(name, widest[name], key=len) for name in names]
        yield aligned([names, ruler])[0] if names else if_empty
        waiting.seek(0)
        while lines := list(islice(waiting, _ROWS_AT_A_TIME)):
            table = [[row.get(name, "-") for name in names] for row in map(json.loads, lines)]
            yield "\n".join(aligned([ruler, *table])[1:])


def _event_cells(event: Event) -> dict[str, str | None]:
    return {
        "sentence": str(event.sentence_index),
        "agent": event.agent,
        "predicate": event.predicate,
        "patient": event.patient,
        "status": event.status,
        "attributed_to": event.attributed_to,
        "negated": "yes" if event.negated else None,
        "modal": event.modal,
        "factuality": None if event.factuality is None else f"{event.factuality:+.2f}",
        "under": event.under,
        "condition": event.condition,
        "time": event.time,
        "place": event.place,
        "others": "; ".join(f"{name}: {text}" for name, text in event.others.items()),
    }


def _triple_cells(triple: Triple) -> dict[str, str | None]:
    return {
        "sentence": str(triple.sentence_index),
        "subject": triple.subject,
        "relation": triple.relation,
        "object": triple.object,
        "modifiers": "; ".join(triple.modifiers),
        "subject_name": triple.subject_name,
        "object_name": triple.object_name,
        "status": triple.status,
        "negated": "yes" if triple.negated else None,
        "score": f"{triple.score:.2f}",
    }


def frame_table(sentence: Sentence, had_frames: bool = False) -> str:
    """The sentence and its frames, or why it has none. `had_frames` is from before any filter."""
    lines = [_one_line(sentence.text)]
    for frame in sentence.frames:
        lines.append(f"  {_heading(sentence, frame)}")
        rows = [_row(sentence, argument) for argument in frame.arguments]
        lines += [f"    {line}" for line in aligned(rows)]
    if not sentence.english:
        lines.append(f"  ({NOT_LABELLED})")
    elif not sentence.frames:
        lines.append("  (no frames pass the filters)" if had_frames else "  (no predicates)")
    return "\n".join(lines)


def _heading(sentence: Sentence, frame: Frame) -> str:
    words = " ".join(sentence.tokens[i].text for i in (frame.predicate, *frame.particles))
    definition = f": {frame.definition}" if frame.definition else ""
    sense = frame.sense or "no sense"
    rating = "" if frame.factuality is None else f", factuality {frame.factuality:+.2f}"
    return _one_line(f"{words} = {sense}{definition} ({frame.kind}, {frame.score:.2f}{rating})")


def _row(sentence: Sentence, argument: Argument) -> list[str]:
    """An argument's cells: its head is in brackets, and its likely proto-roles come last."""
    assert argument.head is not None, "predictions have heads"
    head, text = sentence.tokens[argument.head], argument.text
    start, end = head.start - argument.char_start, head.end - argument.char_start
    held = [name for name, chance in (argument.proto_roles or {}).items() if chance >= 0.5]
    cells = [
        argument.role,
        f"{text[:start]}[{head.text}]{text[end:]}",
        f"{argument.score:.2f}",
        argument.definition or "",
        " ".join(f"+{name}" for name in held),
    ]
    return list(map(_one_line, cells))


def _one_line(text: str) -> str:
    return inert(" ".join(text.split()))
