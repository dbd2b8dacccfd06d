"""A sentence, with a line for each event that opens into its frame, and a table of its triples."""

from collections.abc import Iterable, Iterator, Sequence

from raysrl.core.annotation import PRONOUNS, Sentence, base_role
from raysrl.core.lexicon import Lexicon, find_roleset, role_name
from raysrl.core.wording import counted
from raysrl.events import Event, Triple
from raysrl.events.pages.frames import (
    SURE,
    frame_detail,
    frame_heading,
    marked_role,
    sentence_block,
)
from raysrl.events.pages.markup import faint, isolated, shortened, table
from raysrl.events.status.stance import Status
from raysrl.events.triples.triple import Views

_KEY = f"Open a line for its frame. A question mark flags a confidence under {SURE}."
EVENTS_LEGEND = f"<p>{faint(_KEY)}</p>"
# What a line says of each status: when its event is affirmed, and when it is negated.
_VERDICTS: dict[Status, tuple[str, str]] = {
    "asserted": ("", ""),
    "denied": ("✗ denied", "✗ denied"),
    "reported": ("reported", "reported as not so"),
    "uncertain": ("? uncertain", "? uncertain, perhaps not"),
    "conditional": ("conditional", "conditional, negated"),
    "planned": ("planned", "planned not to"),
    "required": ("required", "forbidden"),
    "permitted": ("permitted", "not required"),
}
_MOST_CHARACTERS, _MOST_OTHERS = 44, 3


def sentence_list(sentences: Iterable[tuple[Sentence, Views]], lexicon: Lexicon) -> Iterator[str]:
    yield '<div class="sentences">'
    for sentence, (events, triples) in sentences:
        yield events_block(sentence, events, lexicon, triples)
    yield "</div>"


def events_block(
    sentence: Sentence, events: Sequence[Event], lexicon: Lexicon, triples: Sequence[Triple]
) -> str:
    lines = "".join(
        f'<details class="event"><summary>{" ".join(_parts(event, lexicon))}</summary>'
        f'<div class="frame"><p>{frame_heading(event.frame)}</p>'
        f"{frame_detail(sentence, event.frame, lexicon)}</div></details>"
        for event in events
    )
    reason = "No events." if sentence.english else "Not English, so not labelled."
    return sentence_block(sentence, (lines or faint(reason)) + _triples_table(triples))


def _triples_table(triples: Sequence[Triple]) -> str:
    """The sentence's triples by their names, folded away under their count."""
    if not triples:
        return ""
    rows = (
        (t.subject_name or t.subject, t.relation, t.object_name or t.object or "", t.status)
        for t in triples
    )
    summary = faint(counted(len(triples), "triple"))
    shown = table(["Subject", "Relation", "Object", "Status"], rows)
    return f'<details class="triples"><summary>{summary}</summary>{shown}</details>'


def _parts(event: Event, lexicon: Lexicon) -> Iterator[str]:
    frame = event.frame
    roleset = find_roleset(lexicon, frame.sense, frame.kind)
    doubtful = {base_role(a.role) for a in frame.arguments if a.score < SURE}
    roles = {role_name(roleset, a): base_role(a.role) for a in frame.arguments}

    def mark(role: str, name: str, text: str) -> str:
        words = isolated(shortened(text, _MOST_CHARACTERS))
        return marked_role(
            role, name.replace("co_", "co-").replace("_", " "), words, is_sure=role not in doubtful
        )

    agent = _with_referent(event.agent, event.agent_head)
    patient = _with_referent(event.patient, event.patient_head)
    if agent:
        yield mark("ARG0", "agent", agent)
    # With no agent, the patient is usually the subject, and reads best first.
    elif patient:
        yield mark("ARG1", "patient", patient)
    # After "nobody", a "not" would read as a double negative.
    has_not = event.negated and any(a.role == "ARGM-NEG" for a in frame.arguments)
    words = isolated(" ".join(filter(None, [event.modal, "not" * has_not, event.predicate])))
    style, query = ("", "") if frame.score >= SURE else (" doubtful", "?")
    yield f'<mark class="predicate{style}">{words}{query}</mark>'
    if agent and patient:
        yield mark("ARG1", "patient", patient)
    others = [(roles.get(name, "ARGM"), name, text) for name, text in event.others.items()]
    others += [("ARGM-TMP", "time", event.time or ""), ("ARGM-LOC", "place", event.place or "")]
    shown = [
        (role, name, text)
        for role, name, text in others
        if text and role != "ARGM-DIS" and text != event.condition
    ]
    shown.sort(key=lambda other: other[0].startswith("ARGM"))
    yield from (mark(*other) for other in shown[:_MOST_OTHERS])
    if len(shown) > _MOST_OTHERS:
        yield faint(f"+{len(shown) - _MOST_OTHERS}")
    if event.under:
        yield faint(f"under {event.under}")
    if verdict := _verdict(event):
        yield f'<span class="verdict">{isolated(verdict)}</span>'
    if event.condition:
        yield faint(shortened(event.condition, _MOST_CHARACTERS))


def _with_referent(text: str | None, name: str | None) -> str | None:
    """A resolved pronoun with what it stands for: "she (Ada Reyes)"."""
    is_resolved = text and name and text.lower() in PRONOUNS and name != text
    return f"{text} ({name})" if is_resolved else text


def _verdict(event: Event) -> str:
    """The status in words, or nothing for an assertion."""
    affirmed, negated = _VERDICTS[event.status]
    words = negated if event.negated else affirmed
    if event.attributed_to:
        words += f" by {shortened(event.attributed_to, _MOST_CHARACTERS)}"
    return words
