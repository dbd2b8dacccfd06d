"""Frames drawn over their sentence. Every span is labelled in words, so colour is never needed."""

from collections.abc import Iterator, Sequence

from raysrl.annotation import NUMBERED_ROLES, Argument, Frame, Sentence, base_role
from raysrl.pages.markup import direction_of, faint, inert, isolated

_KEY = "Predicates are in solid boxes, heads are underlined, and numbers are confidences."
LEGEND = f"<p>{faint(_KEY)}</p>"
# Words shown around a frame's spans. Repeating a long sentence for each frame would bury them.
_CONTEXT = 12


def sentence_blocks(sentences: Sequence[Sentence]) -> Iterator[str]:
    for sentence in sentences:
        frames = "".join(frame_block(sentence, frame) for frame in sentence.frames)
        yield sentence_block(sentence, frames or f"<p>{faint('No predicates.')}</p>")


def sentence_block(sentence: Sentence, content: str, origin: str = "") -> str:
    text = f'<p class="text" dir="{direction_of(sentence.text)}">{inert(sentence.text)}</p>'
    return f'<section class="sentence">{text}{faint(origin) if origin else ""}{content}</section>'


def frame_block(sentence: Sentence, frame: Frame, *, scored: bool = True) -> str:
    facts = [frame.kind or "", f"{frame.score:.2f}" * scored]
    heading = (
        f"<b>{isolated(frame.sense or frame.lemma)}</b> {isolated(frame.definition or '')} "
        f"{faint(', '.join(filter(None, facts)))}"
    )
    arguments = "".join(
        _argument_item(a, scored) for a in frame.arguments if scored or a.definition
    )
    return (
        f'<details class="frame" open><summary>{heading}</summary>'
        f'<p class="line" dir="{direction_of(sentence.text)}">{_line(sentence, frame)}</p>'
        f'<ul class="arguments">{arguments}</ul></details>'
    )


def _line(sentence: Sentence, frame: Frame) -> str:
    tokens = sentence.tokens

    def text(start: int, end: int) -> str:
        return inert(sentence.text[start - sentence.start : end - sentence.start])

    def marked(argument: Argument) -> str:
        words = text(argument.char_start, argument.char_end)
        if argument.head is not None:
            head = tokens[argument.head]
            before, after = text(argument.char_start, head.start), text(head.end, argument.char_end)
            words = f"{before}<u>{inert(head.text)}</u>{after}"
        return _mark(argument.role, f"<bdi>{words}</bdi>")

    spans = [(a.start, a.end, marked(a)) for a in frame.arguments] + [
        (word, word + 1, f'<mark class="predicate">{isolated(tokens[word].text)}</mark>')
        for word in (frame.predicate, *frame.particles)
    ]
    spans.sort(key=lambda span: span[:2])
    first, last = max(0, spans[0][0] - _CONTEXT), min(len(tokens), spans[-1][1] + _CONTEXT)
    parts, offset = ["… " * (first > 0)], tokens[first].start
    for start, end, markup in spans:
        # Gold may overlap, as where a noun is its own argument. Both are then shown in turn.
        parts += [text(offset, tokens[start].start), markup]
        offset = max(offset, tokens[end - 1].end)
    return "".join([*parts, text(offset, tokens[last - 1].end), " …" * (last < len(tokens))])


def _mark(role: str, content: str = "") -> str:
    base = base_role(role)
    style = (
        base if base in NUMBERED_ROLES[:2] else "numbered" if base in NUMBERED_ROLES else "modifier"
    )
    # The space is within the label, where no line can break.
    label = f'<span class="role">{isolated(role)}{" " * bool(content)}</span>'
    return f'<mark class="{style}">{label}{content}</mark>'


def _argument_item(argument: Argument, scored: bool) -> str:
    score = faint(f"{argument.score:.2f}") if scored else ""
    meaning = f"{_mark(argument.role)} {isolated(argument.definition or '')} {score}"
    return f"<li>{meaning}{_profile(argument)}</li>"


def _profile(argument: Argument) -> str:
    """Names the properties that probably hold, and opens to show them all."""
    if not argument.proto_roles:
        return ""
    chances = {name.replace("_", " "): chance for name, chance in argument.proto_roles.items()}
    held = ", ".join(name for name, chance in chances.items() if chance >= 0.5)
    bars = "".join(
        f'<li>{isolated(name)}<meter value="{chance:.2f}" aria-label="{inert(name)}"></meter>'
        f'<span class="number">{chance:.2f}</span></li>'
        for name, chance in chances.items()
    )
    summary = f"<summary>{faint(held or 'no proto-role property is likely')}</summary>"
    return f'<details class="profile">{summary}<ul class="bars">{bars}</ul></details>'
