"""A sentence, with a line for each event that opens into its frame."""

from collections.abc import Iterable, Iterator, Sequence

from raysrl.core.annotation import Sentence, base_role
from raysrl.core.lexicon import Lexicon, find_roleset, role_name
from raysrl.events import Event
from raysrl.events.pages.frames import (
    SURE,
    frame_detail,
    frame_heading,
    marked_role,
    sentence_block,
)
from raysrl.events.pages.markup import faint, isolated, shortened

_KEY = f"Open a line for its frame. A question mark flags a confidence under {SURE}."
EVENTS_LEGEND = f"<p>{faint(_KEY)}</p>"
# A factuality nearer to 0 than this says neither that it happened nor that it did not.
_UNDECIDED = 0.25
_MOST_CHARACTERS, _MOST_OTHERS = 44, 3


def sentence_list(sentences: Iterable[tuple[Sentence, Sequence[Event]]], lexicon: Lexicon) -> str:
    blocks = (events_block(sentence, events, lexicon) for sentence, events in sentences)
    return f'<div class="sentences">{"".join(blocks)}</div>'


def events_block(
    sentence: Sentence, events: Sequence[Event], lexicon: Lexicon, origin: str = ""
) -> str:
    lines = "".join(
        f'<details class="event"><summary>{" ".join(_parts(event, lexicon))}</summary>'
        f'<div class="frame"><p>{frame_heading(event.frame)}</p>'
        f"{frame_detail(sentence, event.frame, lexicon)}</div></details>"
        for event in events
    )
    reason = "No events." if sentence.english else "Not English, so not labelled."
    return sentence_block(sentence, lines or faint(reason), origin)


def _parts(event: Event, lexicon: Lexicon) -> Iterator[str]:
    frame = event.frame
    roleset = find_roleset(lexicon, frame.sense, frame.kind)
    doubtful = {base_role(each.role) for each in frame.arguments if each.score < SURE}
    roles = {role_name(roleset, each): base_role(each.role) for each in frame.arguments}

    def mark(role: str, name: str, text: str) -> str:
        words = isolated(shortened(text, _MOST_CHARACTERS))
        return marked_role(
            role, name.replace("co_", "co-").replace("_", " "), words, is_sure=role not in doubtful
        )

    if event.agent:
        yield mark("ARG0", "agent", event.agent)
    # With no agent, the patient is usually the subject, and reads best first.
    elif event.patient:
        yield mark("ARG1", "patient", event.patient)
    # After "nobody", a "not" would read as a double negative.
    verdict = _verdict(event)
    has_not = event.negated and any(each.role == "ARGM-NEG" for each in frame.arguments)
    words = isolated(" ".join(filter(None, [event.modal, "not" * has_not, event.predicate])))
    style, query = ("", "") if frame.score >= SURE else (" doubtful", "?")
    yield f'<mark class="predicate{style}">{words}{query}</mark>'
    if event.agent and event.patient:
        yield mark("ARG1", "patient", event.patient)
    others = [(roles.get(name, "ARGM"), name, text) for name, text in event.others.items()]
    others += [("ARGM-TMP", "time", event.time or ""), ("ARGM-LOC", "place", event.place or "")]
    shown = [each for each in others if each[2] and each[0] != "ARGM-DIS"]
    shown.sort(key=lambda each: each[0].startswith("ARGM"))
    yield from (mark(*each) for each in shown[:_MOST_OTHERS])
    if len(shown) > _MOST_OTHERS:
        yield faint(f"+{len(shown) - _MOST_OTHERS}")
    if event.under:
        yield faint(f"under {event.under}")
    if verdict:
        yield f'<span class="verdict">{verdict}</span>'


def _verdict(event: Event) -> str:
    """Without a rating, only a negation says so. A rating is of the past: the future is low too."""
    if event.factuality is None or event.factuality > _UNDECIDED:
        return "✗ negated" * event.negated
    if event.factuality >= -_UNDECIDED and not event.negated:
        return "? may not have happened"
    return "✗ has not happened" if event.modal else "✗ did not happen"
