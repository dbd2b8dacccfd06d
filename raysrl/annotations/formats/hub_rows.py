"""OntoNotes as the Hugging Face Hub's `conll2012_ontonotesv5` has it: a document on each row."""

from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any

from pydantic import BaseModel, Field, StrictStr, ValidationError

from raysrl.annotations.formats import columns
from raysrl.annotations.formats.columns import FormatError, ReadSentence
from raysrl.annotations.formats.conll2012 import SPELLINGS
from raysrl.annotations.formats.role_columns import LabelledSpan, frame_of
from raysrl.core.annotation import GoldSentence, sentence_from_words, with_frames
from raysrl.core.errors import first_line

_ROWS_AT_A_TIME = 16
_PARQUET_MAGIC = b"PAR1"


class _Frame(BaseModel):
    frames: list[StrictStr]


class _Sentence(BaseModel):
    words: list[StrictStr] = Field(min_length=1)
    # Numbers stand for other tags in each of the data set's versions, so only names are of use.
    pos_tags: list[int | str] | None = None
    predicate_lemmas: list[str | None] | None = None
    predicate_framenet_ids: list[str | None] | None = None
    srl_frames: list[_Frame]


class _Document(BaseModel):
    document_id: str | int | None = None
    sentences: list[_Sentence]


def is_hub_row(values: Mapping[str, Any]) -> bool:
    """Whether a row is one of the Hub's documents, or a single sentence of one."""
    sentences = values.get("sentences", [values])
    return isinstance(sentences, list) and any(
        isinstance(sentence, dict) and "srl_frames" in sentence for sentence in sentences
    )


def read_row(values: Mapping[str, Any], name: str, line: int) -> Iterator[ReadSentence]:
    try:
        row = _Document.model_validate({"sentences": [values], **values})
    except ValidationError as error:
        raise FormatError(line, columns.first_fault(error)) from None
    document = f"{name}:{line}" if row.document_id is None else str(row.document_id)
    # Some of OntoNotes' documents have every layer but this one.
    is_annotated = "sentences" not in values or any(
        sentence.srl_frames for sentence in row.sentences
    )
    for index, sentence in enumerate(row.sentences):
        try:
            gold = _gold(sentence, document, is_annotated, line)
        except FormatError as error:
            raise FormatError(line, f"sentences.{index}: {error}") from None
        yield ReadSentence(gold, [line] * len(sentence.words))


def read_table(stream: IO[bytes], name: str) -> Iterator[ReadSentence]:
    """Reads Parquet, as the Hub serves it, or the Arrow stream that `save_to_disk` writes."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    is_parquet, number = stream.read(len(_PARQUET_MAGIC)) == _PARQUET_MAGIC, 0
    stream.seek(0)
    try:
        source = pq.ParquetFile(stream) if is_parquet else pa.ipc.open_stream(stream)
        for batch in source.iter_batches(_ROWS_AT_A_TIME) if is_parquet else source:
            for index in range(len(batch)):
                (values,), number = batch.slice(index, 1).to_pylist(), number + 1
                if values.get("sentences") == []:
                    continue
                if not is_hub_row(values):
                    cause = "has no srl_frames, as the Hub's conll2012_ontonotesv5 has"
                    raise FormatError(number, f"{cause}; for silver data, use `raysrl export`")
                yield from read_row(values, name, number)
    except pa.ArrowException as error:
        raise FormatError(number + 1, f"not a whole table: {first_line(error)}") from None


def _gold(row: _Sentence, document: str, is_annotated: bool, line: int) -> GoldSentence:
    size = len(row.words)
    lemmas, numbers, tags = (
        column or [None] * size
        for column in (row.predicate_lemmas, row.predicate_framenet_ids, row.pos_tags)
    )
    if any(
        len(column) != size
        for column in (lemmas, numbers, tags, *(f.frames for f in row.srl_frames))
    ):
        raise FormatError(line, f"its lists of tags and lemmas do not all have its {size} words")
    sentence = sentence_from_words([SPELLINGS.get(word, word) for word in row.words])
    sensed = [word for word, number in enumerate(numbers) if number]
    frames = {}
    for index, tagged in enumerate(row.srl_frames):
        spans = _spans(tagged.frames, line)
        verb_words = [
            word for role, start, end in spans if role == "V" for word in range(start, end)
        ]
        # The rows keep only the outermost span, so a predicate within an argument has no V.
        if not verb_words and len(sensed) == len(row.srl_frames):
            verb_words = [sensed[index]]
        if verb_words:
            word = next((word for word in verb_words if numbers[word]), verb_words[0])
            lemma, number, tag = str(lemmas[word] or ""), numbers[word], tags[word]
            sense = columns.sense_in(f"{lemma}.{number}") if lemma and number else None
            kind = columns.kind_of_tag(tag, sense) if isinstance(tag, str) else None
            frames[word] = frame_of(spans, sentence, word, lemma, sense, kind)
    return GoldSentence(
        document=document,
        sentence=with_frames(sentence, (frames[word] for word in sorted(frames))),
        marks_every_predicate=is_annotated and len(frames) == len(row.srl_frames),
    )


def _spans(tags: Sequence[str], line: int) -> list[LabelledSpan]:
    spans: list[LabelledSpan] = []
    for word, tag in enumerate(tags):
        if tag == "O":
            continue
        if not tag.startswith(("B-", "I-")):
            raise FormatError(line, f"{tag[:40]!r} is not a tag like B-ARG0, I-ARG0 or O")
        # Spans that open on one word are run together, as in ARG1(V. The first is the outermost.
        role = columns.role_in(tag[2:].partition("(")[0], line)
        if tag[0] == "I" and spans and spans[-1][::2] == (role, word):
            spans[-1] = (role, spans[-1][1], word + 1)
        else:
            spans.append((role, word, word + 1))
    return spans
