"""Writes `.frames`: each frame on a line, with its roleset's meanings below it as comments."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from raysrl.annotations.formats.bracket_reader import NOTES, UNKNOWN
from raysrl.annotations.formats.bracket_syntax import HEAD_MARK, escaped, role_label
from raysrl.annotations.formats.columns import in_order
from raysrl.core.annotation import NUMBERED_ROLES, Frame, GoldSentence, words_of
from raysrl.core.lexicon import Lexicon, Roleset, find_roleset
from raysrl.text.inflection import base_forms
from raysrl.text.spelling import spelling_key

GUIDE = """\
# A line that starts with > is a sentence. Below it, each frame takes a line:
#   SENSE KIND: the same words, with [V predicate], [C-V particle] and [ROLE an *argument]
# Move brackets, change roles and senses, and add or delete lines, but keep the words as they are.
# KIND is verb, auxiliary, noun or adjective, and ? stands for a sense or kind that is not known.
# A * marks an argument's head, and may be left out. Write \\[ and \\] for brackets in the text.
# Roles: ARG0 to ARG5, as each sense defines them, and ARGM- with TMP (when), LOC, MNR (how),
#   DIR, GOL, EXT, PRP (purpose), CAU, COM (with whom), PRD, MOD, NEG, DIS, ADV, ADJ, LVB or PRR.
#   C-ARG1 continues an ARG1, and R-ARG1 is a "which" or "who" that refers to one.
# Delete any sentence that you have not checked.
"""
_MOST_OTHER_SENSES, _LONGEST_GLOSS = 12, 60
# These would make a frame's heading mean something else.
_RESERVED = ":#>@?"


def begin(document: str) -> str:
    """The `@document` line, with all white space escaped but for single spaces between words."""
    parts = re.split(r"(?<=[^ ]) (?=[^ ])", document)
    return f"\n@document {' '.join(map(escaped, parts))}\n"


class Writer:
    """Writes a sentence. Meanings come from the lexicon, or else from the frames themselves."""

    def __init__(self, lexicon: Lexicon | None = None) -> None:
        self._lexicon = lexicon or {}
        self._evoked: dict[str, list[tuple[list[str], Roleset]]] = defaultdict(list)
        for roleset in self._lexicon.values():
            for alias in roleset.aliases:
                lemma, *rest = alias.words.lower().split("_")
                self._evoked[spelling_key(lemma)].append((rest, roleset))

    def __call__(self, gold: GoldSentence) -> str:
        words = words_of(gold.sentence)
        spelled = list(map(escaped, words))
        lines = [f"> {' '.join(spelled)}"]
        lines += [note for note, flag in NOTES.items() if not getattr(gold, flag)]
        for frame in in_order(gold.sentence.frames).values():
            lines.append(f"{_heading(frame)}: {_bracketed(frame, spelled)}")
            comments = ("; ".join(self._meanings(frame)), self._other_senses(frame, words))
            lines += [f"    # {_printable(comment)}" for comment in comments if comment]
        return "\n" + "\n".join(lines) + "\n"

    def _meanings(self, frame: Frame) -> Iterator[str]:
        if roleset := find_roleset(self._lexicon, frame.sense, frame.kind):
            definition: str | None = roleset.definition
            roles = {label: role.definition for label, role in roleset.roles.items()}
        else:
            definition = frame.definition
            roles = {
                a.role: a.definition or "" for a in frame.arguments if a.role in NUMBERED_ROLES
            }
        if definition:
            yield f"{frame.sense} = {definition}"
        yield from (f"{label} = {meaning}" for label, meaning in roles.items() if meaning)

    def _other_senses(self, frame: Frame, words: Sequence[str]) -> str:
        if frame.kind == "auxiliary" or not self._evoked:
            return ""
        after = {word.lower() for word in words[frame.predicate + 1 :]}
        others = {
            roleset.id: roleset.definition[:_LONGEST_GLOSS]
            for lemma, _ in base_forms(words[frame.predicate].lower())
            for rest, roleset in self._evoked.get(spelling_key(lemma), ())
            if roleset.id != frame.sense and after.issuperset(rest)
        }
        # A phrasal sense whose particle is there is the likeliest to have been missed.
        senses = sorted(others, key=lambda sense: ("_" not in sense, sense))
        listed = [f"{sense} = {others[sense]}" for sense in senses[:_MOST_OTHER_SENSES]]
        listed += [", ".join(senses[_MOST_OTHER_SENSES:])] * (len(senses) > _MOST_OTHER_SENSES)
        return f"or {'; '.join(listed)}" if listed else ""


def _heading(frame: Frame) -> str:
    sense = UNKNOWN if frame.sense is None else escaped(frame.sense, _RESERVED)
    if frame.sense is not None and not re.fullmatch(r".+\.\w+", sense):
        # An escape tells the reader that an odd sense is meant.
        sense += "\\u{}"
    lemma = frame.lemma and escaped(frame.lemma, _RESERVED)
    return f"{sense} {frame.kind or UNKNOWN} {lemma}".strip()


def _bracketed(frame: Frame, spelled: Sequence[str]) -> str:
    cells = list(spelled)
    for head in {argument.head for argument in frame.arguments if argument.head is not None}:
        cells[head] = HEAD_MARK + cells[head]
    spans = [("V", frame.predicate, frame.predicate + 1)]
    spans += [("C-V", word, word + 1) for word in frame.particles]
    for role, start, end in spans + [(a.role, a.start, a.end) for a in frame.arguments]:
        cells[start] = f"[{role_label(role)} {cells[start]}"
        cells[end - 1] += "]"
    return " ".join(cells)


def _printable(text: str) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())
