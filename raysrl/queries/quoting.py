"""An event's sentence as HTML, with its agent, verb and patient marked."""

from typing import NamedTuple

from raysrl.events.pages.markup import direction_of, faint, inert, shortened

# Characters shown on each side of the event, and of the document's id.
_CONTEXT, _LONGEST_ID = 240, 100


class Quote(NamedTuple):
    """Columns of `events`. Starts and ends are characters of the sentence."""

    sentence: str
    doc_id: str
    verb_start: int
    verb_end: int
    agent_start: int | None
    agent_end: int | None
    patient_start: int | None
    patient_end: int | None


QUOTE_COLUMNS = Quote._fields
QUOTE_LEGEND = (
    'Sentences mark the <mark class="ARG0">agent</mark>, the <mark class="predicate">verb</mark> '
    'and the <mark class="ARG1">patient</mark>.'
)


def quote_block(quote: Quote, caption: str = "") -> str:
    """`caption` is HTML, which goes before the document's id."""
    text, spans = quote.sentence, [(quote.verb_start, quote.verb_end, "predicate", "verb")]
    for start, end, style, role in (
        (quote.agent_start, quote.agent_end, "ARG0", "agent"),
        (quote.patient_start, quote.patient_end, "ARG1", "patient"),
    ):
        if start is None or end is None:
            continue
        if start < end and all(end <= other[0] or other[1] <= start for other in spans):
            spans.append((start, end, style, role))
    spans.sort()
    offset = text.rfind(" ", 0, max(0, spans[0][0] - _CONTEXT)) + 1
    parts = ["… " * (offset > 0)]
    for start, end, style, role in spans:
        marked = f'<mark class="{style}" title="{role}">{inert(text[start:end])}</mark>'
        parts += [inert(text[offset:start]), marked]
        offset = end
    last = text.find(" ", offset + _CONTEXT)
    parts.append(inert(text[offset:] if last < 0 else f"{text[offset:last]} …"))
    return (
        f'<section class="sentence quote"><p class="text" dir="{direction_of(text)}">'
        f"{''.join(parts)}</p>{caption} {faint(shortened(quote.doc_id, _LONGEST_ID))}</section>"
    )
