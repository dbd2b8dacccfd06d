"""Reads, labels and stages a shard, in constant memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from raysrl.core.errors import RaysrlError
from raysrl.core.lexicon import Lexicon
from raysrl.files.readers.rows import Reject, Row
from raysrl.inference.bundle import Bundle
from raysrl.inference.labeler import make_predictor
from raysrl.labelling.documents import DocumentLabeler, Rows, row_groups
from raysrl.labelling.isolation import IsolatedLabeler
from raysrl.labelling.publishing import Staged, Stager
from raysrl.labelling.scratch import scratch_files
from raysrl.labelling.shards import Shard
from raysrl.labelling.tally import Account, Tally, size_of
from raysrl.silver.distributions import Distributions, empty_distributions
from raysrl.silver.manifest import StoredShard
from raysrl.silver.records import add_to_footer
from raysrl.silver.schema import silver_schema, silver_writer
from raysrl.text.segmenting import SEGMENTATION_VERSION

# Documents are labelled this many together, and so are suspected together after a crash.
_CHARACTERS_TOGETHER, _CHARACTERS_PER_ROW = 2**19, 128


class Assignment(NamedTuple):
    """What every worker of a run needs."""

    bundle: Bundle
    lexicon: Lexicon | None
    stager: Stager

    def schema(self) -> pa.Schema:
        settings, properties = self.stager.settings, self.bundle.spec.abilities.properties
        return silver_schema(properties, settings.options.keep_columns, settings.distributions)

    def labeler(self, device: str) -> DocumentLabeler:
        predictor = make_predictor(self.bundle, self.lexicon, device, threads=1)
        settings = self.stager.settings
        return DocumentLabeler(predictor, self.schema(), settings.model, settings.split)


@dataclass
class Outcome:
    """What became of a shard. Extents with `failures` stay pending."""

    staged: Staged | None = None
    failures: list[RaysrlError] = field(default_factory=list)
    first_rejects: list[str] = field(default_factory=list)
    distributions: Distributions = field(default_factory=empty_distributions)


class ShardLabeler:
    """Labels shards in this process until something goes wrong, and in a child from then on.

    It calls `beat` with True at each sign of progress, and with False before a wait on the store.
    """

    def __init__(
        self,
        assignment: Assignment,
        device: str,
        isolated: bool = False,
        beat: Callable[[bool], None] = lambda _: None,
    ) -> None:
        self._assignment, self._device = assignment, device
        self._isolated, self._beat = isolated, beat
        self._labeler: DocumentLabeler | IsolatedLabeler | None = None

    def __call__(self, shard: Shard) -> Outcome:
        try:
            return self._label(shard)
        except RaysrlError as error:
            return Outcome(failures=[error])
        except Exception:
            if self._isolated:
                raise
            self._isolated, self._labeler = True, None
        finally:
            self._beat(False)
        return self(shard)

    def close(self) -> None:
        if isinstance(self._labeler, IsolatedLabeler):
            self._labeler.close()

    def _label(self, shard: Shard) -> Outcome:
        stager, make = self._assignment.stager, partial(self._assignment.labeler, self._device)
        self._beat(True)
        if self._labeler is None:
            beat = partial(self._beat, True)
            self._labeler = IsolatedLabeler(make, beat) if self._isolated else make()
        with scratch_files() as (rows, rejects):
            with rejects.open("w") as lines, silver_writer(rows, self._assignment.schema()) as part:
                tally = Tally(stager.settings.options, lines)
                outcome = Outcome(failures=tally.failures, first_rejects=tally.first_rejects)
                for table in row_groups(self._rows(self._labeler, shard, tally, outcome)):
                    part.write_table(table)
                add_to_footer(part, record := tally.record())
            self._beat(False)
            if record:
                made_by = StoredShard(
                    counts={},
                    segmentation=SEGMENTATION_VERSION,
                    engine=self._labeler.engine,
                    precision=self._labeler.precision,
                    has_definitions=self._assignment.lexicon is not None,
                )
                outcome.staged = stager.stage(rows, rejects, record, made_by)
        return outcome

    def _rows(
        self, label: DocumentLabeler | IsolatedLabeler, shard: Shard, tally: Tally, outcome: Outcome
    ) -> Iterator[Rows]:
        for group in _groups(tally.read(shard, partial(self._beat, True))):
            documents = [tally.document(account, row) for account, row in group]
            blamed: dict[int, str] = {}
            counts = np.zeros((3, len(group)), int)
            is_isolated = isinstance(label, IsolatedLabeler)
            for rows in label(documents, *[blamed.__setitem__] * is_isolated):
                self._beat(True)
                of_rows = np.ones_like(rows.words), rows.words, ~rows.english
                for total, values in zip(counts, of_rows, strict=True):
                    np.add.at(total, rows.documents, values)
                for name, labels in rows.distributions.items():
                    outcome.distributions[name].update(labels)
                yield rows
            for index, (account, row) in enumerate(group):
                if index in blamed:
                    reason = f"document {documents[index].origin.doc_id!r}: {blamed[index]}"
                    tally.reject(account, Reject(row.position, reason, size=size_of(row)))
                else:
                    account.count(row, *counts[:, index].tolist())


def _groups(rows: Iterator[tuple[Account, Row]]) -> Iterator[list[tuple[Account, Row]]]:
    group, size = [], 0
    for account, row in rows:
        group.append((account, row))
        size += _CHARACTERS_PER_ROW + max(row.size, len(row.text))
        if size >= _CHARACTERS_TOGETHER:
            yield group
            group, size = [], 0
    if group:
        yield group
