"""Gold sentences and frame files for tests to write out."""

from dataclasses import replace
from pathlib import Path

from raysrl.annotations.corpus.splits import load_split
from raysrl.annotations.corpus.toy import toy_lexicon
from raysrl.annotations.formats.catalogue import written
from raysrl.core.annotation import (
    KINDS,
    Frame,
    GoldSentence,
    argument_over,
    sentence_from_words,
    with_frames,
)

WORDS = ["mill", "#", "_", "-", "*", "(", ")", "1", "é", "😀", "a|b", "Y", "{", "8.1", '"']
ROLES = ["ARG0", "ARG1", "ARG5", "ARGA", "ARGM-TMP", "R-ARG0", "C-ARG1", "R-ARGM-LOC", "ARG1-DSP"]


def random_gold(generator, document="d"):
    size = generator.randint(1, 12)
    sentence = sentence_from_words(generator.choices(WORDS, k=size))
    frames = []
    for predicate in sorted(generator.sample(range(size), generator.randint(0, min(size, 3)))):
        particles, arguments, start = [], [], 0
        while start < size:
            end = generator.randint(start + 1, min(size, start + 3))
            if not start <= predicate < end and (draw := generator.random()) < 0.7:
                if draw < 0.1:
                    particles += range(start, end)
                else:
                    role, head = generator.choice(ROLES), generator.randrange(start, end)
                    arguments.append(argument_over(sentence, role, start, end, head))
            start = end
        lemma = generator.choice(["go", "call_off"])
        frames.append(
            Frame(
                predicate=predicate,
                particles=tuple(particles),
                lemma=lemma,
                sense=generator.choice([None, f"{lemma}.01", f"{lemma}.LV"]),
                kind=generator.choice(KINDS),
                arguments=tuple(arguments),
            )
        )
    return GoldSentence(document=document, sentence=with_frames(sentence, frames))


def write_split(path, split, format_name):
    golds = [replace(gold, document="toy") for gold in load_split(split)]
    Path(path).write_text("".join(written(golds, format_name)))


def frame_file(lemma, roleset, definition, *roles, source=""):
    """In the layout before PropBank 3, which has no aliases."""
    listed = "".join(f'<role n="{number}" descr="{text}"/>' for number, text in roles)
    return (
        f'<!DOCTYPE frameset SYSTEM "frameset.dtd">\n<frameset>\n<predicate lemma="{lemma}">\n'
        f'<roleset id="{roleset}" name="{definition}" source="{source}">\n'
        f"<roles>{listed}</roles>\n</roleset>\n</predicate>\n</frameset>\n"
    )


def write_toy_frames(folder):
    Path(folder).mkdir()
    for sense, roleset in toy_lexicon().items():
        lemma = sense.partition(".")[0]
        roles = [(label[-1], role.definition) for label, role in roleset.roles.items()]
        Path(folder, f"{lemma}.xml").write_text(
            frame_file(lemma, sense, roleset.definition, *roles)
        )
