"""Frames drawn over their sentence. Every span is labelled in words, so colour is never needed."""

from raysrl.core.annotation import NUMBERED_ROLES, Argument, Frame, Sentence, base_role
from raysrl.core.lexicon import Lexicon, Roleset, find_roleset, role_of
from raysrl.events.pages.markup import direction_of, faint, inert, isolated, shortened

# A label that scores under this is shown as doubtful.
SURE = 0.6
_KEY = (
    "Predicates are in solid boxes, heads are underlined, and numbers are confidences. "
    f"A question mark flags one under {SURE}."
)
LEGEND = f"<p>{faint(_KEY)}</p>"
# Words shown around a frame's spans. Repeating a long sentence for each frame would bury them.
_CONTEXT = 12


def sentence_block(sentence: Sentence, content: str, origin: str = "") -> str:
    text = f'<p class="text" dir="{direction_of(sentence.text)}">{inert(sentence.text)}</p>'
    return f'<section class="sentence">{text}{faint(origin) if origin else ""}{content}</section>'


def frame_block(
    sentence: Sentence, frame: Frame, lexicon: Lexicon | None = None, *, scored: bool = True
) -> str:
    heading, content = frame_heading(frame, scored), frame_detail(sentence, frame, lexicon, scored)
    return f'<details class="frame" open><summary>{heading}</summary>{content}</details>'


def frame_heading(frame: Frame, scored: bool = True) -> str:
    facts = [frame.kind or "", f"{frame.score:.2f}" * scored]
    if frame.factuality is not None:
        facts.append(f"rated {frame.factuality:+.2f}")
    return (
        f"<b>{isolated(frame.sense or frame.lemma)}</b> {isolated(frame.definition or '')} "
        f"{faint(', '.join(filter(None, facts)))}"
    )


def frame_detail(
    sentence: Sentence, frame: Frame, lexicon: Lexicon | None, scored: bool = True
) -> str:
    roleset = find_roleset(lexicon or {}, frame.sense, frame.kind)
    arguments = "".join(
        _argument_item(a, roleset, scored) for a in frame.arguments if scored or a.definition
    )
    return (
        f'<p class="line" dir="{direction_of(sentence.text)}">{_line(sentence, frame)}</p>'
        f'<ul class="arguments">{arguments}</ul>'
    )


def marked_role(role: str, label: str, content: str = "", *, is_sure: bool = True) -> str:
    base = base_role(role)
    style = (
        base if base in NUMBERED_ROLES[:2] else "numbered" if base in NUMBERED_ROLES else "modifier"
    )
    label, style = (label, style) if is_sure else (f"{label}?", f"{style} doubtful")
    # The space is within the label, where no line can break.
    label = f'<span class="role">{isolated(label)}{" " * bool(content)}</span>'
    return f'<mark class="{style}">{label}{content}</mark>'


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
        role, is_sure = argument.role, argument.score >= SURE
        return marked_role(role, role, f"<bdi>{words}</bdi>", is_sure=is_sure)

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


def _argument_item(argument: Argument, roleset: Roleset | None, scored: bool) -> str:
    role = role_of(roleset, argument)
    names = {"VerbNet": role.verbnet, "FrameNet": role.framenet} if role else {}
    facts = [f"{source} {name}" for source, name in names.items() if name]
    facts += [f"{argument.score:.2f}"] * scored
    words, is_sure = isolated(shortened(argument.text, 60)), argument.score >= SURE
    mark = marked_role(argument.role, argument.role, words, is_sure=is_sure)
    meaning = f"{isolated(argument.definition or '')} {faint(', '.join(facts))}"
    return f"<li>{mark} {meaning}{_profile(argument)}</li>"


def _profile(argument: Argument) -> str:
    """The proto-role properties that probably hold, in a line that opens to show them all."""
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
