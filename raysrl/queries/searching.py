"""Finds and counts events."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from raysrl.core.errors import RaysrlError
from raysrl.core.wording import counted
from raysrl.events.status.stance import STATUSES
from raysrl.queries.database import Database, commonest_spellings, one_row_for_each
from raysrl.queries.deriving import SIDES
from raysrl.queries.names import key_of, keys_to_find
from raysrl.queries.verbs import check_verb, lemmas_of, senses_like
from raysrl.silver.flat_tables import names_apart

_COUNTABLE = ("agent", "verb", "patient", "status")
_ORIGIN = ("doc_id", "doc_key", "sentence_index", "event_index")
_DETAILS = ("negated", "attributed_to", "sense", "predicate", "agent_text", "patient_text")
_SPANS = tuple(f"{word}_{edge}" for word in ("verb", *SIDES) for edge in ("start", "end"))
_LONGEST_NAME = 1000


def listed(values: str | Iterable[str] | None, convert: Callable[[str], str] = str) -> list[str]:
    """The items of `"a,b"` or of `["a", "b,c"]`."""
    texts = [values] if isinstance(values, str) else values or ()
    return [convert(item.strip()) for text in texts for item in text.split(",") if item.strip()]


@dataclass(frozen=True)
class Query:
    """What `raysrl search` takes. With no `statuses`, it is of asserted events."""

    agent: str | None = None
    verb: str | None = None
    like: str | None = None
    patient: str | None = None
    statuses: Sequence[str] = ()
    count: Sequence[str] = ()
    limit: int | None = None

    def __post_init__(self) -> None:
        if self.verb is not None and self.like is not None:
            raise RaysrlError("give --verb or --like, not both")
        if unknown := set(self.statuses) - {*STATUSES, "all"}:
            raise RaysrlError(f"--status {min(unknown)}: choose from {', '.join(STATUSES)}, or all")
        if self.limit is not None and not 0 <= self.limit < 2**62:
            raise RaysrlError(f"--limit {self.limit}: give a number of rows")
        for option in (*SIDES, "verb", "like"):
            words = getattr(self, option)
            if words is not None and not (len(words) <= _LONGEST_NAME and key_of(words)):
                raise RaysrlError(
                    f"--{option}: give some words, in {_LONGEST_NAME:,} characters at most"
                )
            if words and re.search("[\ud800-\udfff]", words):
                raise RaysrlError(f"--{option}: not UTF-8 text")


class Search:
    """A query's answer. `found` counts its events, and `left_out` those of each other status."""

    def __init__(self, database: Database, query: Query) -> None:
        self._database, self._query = database, query
        wanted = STATUSES if "all" in query.statuses else query.statuses or ["asserted"]
        self._parameters: dict[str, object] = {"statuses": _any_of(wanted)}
        self._patterns = {
            side: self._pattern(name) for side in SIDES if (name := getattr(query, side))
        }
        self._parameters |= self._patterns
        names = [f"regexp_matches({side}_keys, ${side})" for side in self._patterns]
        verbs = self._verb_condition()
        self._counted = self._counted_columns()
        matching = " AND ".join([verbs, *names])
        self._condition = f"{matching} AND regexp_full_match(status, $statuses)"
        by_status = self._rows(f"SELECT status, count(*) FROM events WHERE {matching} GROUP BY 1")
        counts = dict(sorted(by_status, key=lambda row: (-row[1], row[0])))
        self.found = sum(count for status, count in counts.items() if status in wanted)
        self.left_out: dict[str, int] = {s: n for s, n in counts.items() if s not in wanted}
        if query.verb and not counts and not self._rows(f"FROM events WHERE {verbs} LIMIT 1"):
            check_verb(query.verb, "--verb")

    @property
    def description(self) -> str:
        query = self._query
        verb = query.verb or (query.like and f"{query.like} and its like")
        return f"{query.agent or 'Anyone'} → {verb or 'any verb'} → {query.patient or 'anything'}"

    def notes(self) -> Iterator[str]:
        """Says what the answer leaves out."""
        if self.left_out:
            statuses = ", ".join(f"{count:,} {status}" for status, count in self.left_out.items())
            events = counted(sum(self.left_out.values()), "event")
            yield f"Left out {events} with another status ({statuses}); --status all takes them in"
        contents = self._database.silver.contents
        for cause in contents.missing:
            yield f"{contents.address} is not whole, so the search is of what it has: {cause}"

    def batches(self, with_spans: bool = False) -> pa.RecordBatchReader:
        """The counts, commonest first, or else the hits in the order of the text.

        `with_spans` adds to each hit the columns that a `Quote` needs.
        """
        return self._counts() if self._counted else self._hits(_SPANS * with_spans)

    def _rows(self, sql: str) -> list[tuple]:
        return self._database.run(sql, **self._parameters)

    def _pattern(self, name: str) -> str:
        """A regular expression for the keys that hold the name's words, or are aliases of one."""
        keys, aliases = keys_to_find(name), self._database.aliases
        groups = {aliases[key] for key in keys if key in aliases}
        groups |= {group for group in aliases.values() if any(k in key_of(group) for k in keys)}
        whole = [re.escape(alias) for alias, group in aliases.items() if group in groups]
        choices = list(map(re.escape, sorted(keys)))
        return "|".join([*choices, *[rf"(?:^|\|)(?:{'|'.join(whole)})(?:\||$)"] * bool(whole)])

    def _verb_condition(self) -> str:
        query, lemmas, senses = self._query, set[str](), set[str]()
        if not (word := query.verb or query.like):
            return "true"
        lemmas, senses = lemmas_of(word)
        if query.like:
            senses |= senses_like(word)
        self._parameters |= {"lemmas": _any_of(lemmas), "senses": _any_of(senses)}
        lists = {"verb": "lemmas", "predicate": "lemmas", "sense": "senses"}
        tests = (f"regexp_full_match({column}, ${n})" for column, n in lists.items())
        return f"({' OR '.join(tests)})"

    def _kept_names(self) -> list[str]:
        taken = [*_ORIGIN, *_COUNTABLE, *_DETAILS, *_SPANS, "sentence", "count"]
        return names_apart(self._database.silver.kept_columns, taken)

    def _counted_columns(self) -> dict[str, str]:
        """The name in the result of each column to count by."""
        kept, columns = self._kept_names(), {}
        for field in self._query.count:
            folded = field.casefold()
            number = self._database.kept_column(field)
            if folded in _COUNTABLE:
                columns[folded] = folded
            elif number is not None or field in kept:
                number = kept.index(field) if number is None else number
                columns[f"kept_{number}"] = kept[number]
            else:
                choices = ", ".join([*_COUNTABLE, *kept])
                hint = "`raysrl label --keep-column` keeps others"
                raise RaysrlError(f"--count {field}: choose from {choices}; {hint}")
        return columns

    def _limit(self) -> str:
        return "" if self._query.limit is None else f"LIMIT {int(self._query.limit)}"

    def _counts(self) -> pa.RecordBatchReader:
        sides = [side for side in SIDES if side in self._counted]
        plain = [column for column in self._counted if column not in sides]
        keys = ", ".join([*plain, *(f"{side}_keys" for side in sides)])
        stored = ", ".join([keys, *(f"{side}_names" for side in sides)])
        source = f"SELECT {stored}, count(*) AS n FROM events WHERE {self._condition} GROUP BY ALL"
        for side in sides:
            source = one_row_for_each(side, source)
            if side in self._patterns:
                source += f" WHERE regexp_matches({side}_keys, ${side})"
        spellings = f", spellings AS ({commonest_spellings(sides, 'named', 'n')})" if sides else ""
        joins = " ".join(f"LEFT JOIN spellings {s}s ON {s}s.key = {s}_keys" for s in sides)
        shown = [f"{column}s.name" if column in sides else column for column in self._counted]
        # Events that lack a counted participant are many, and would head the list.
        is_partial = " OR ".join([f"{side}_keys = ''" for side in sides] or ["n IS NULL"])
        reader = self._database.batches(
            f"""WITH named AS MATERIALIZED ({source}) {spellings}
                SELECT {", ".join(shown)}, n
                FROM (SELECT {keys}, sum(n)::BIGINT AS n FROM named GROUP BY ALL) {joins}
                ORDER BY {is_partial}, n DESC, {", ".join(shown)} {self._limit()}""",
            **self._parameters,
        )
        names = [*self._counted.values(), "count"]
        schema = pa.schema(zip(names, reader.schema.types, strict=True))
        return pa.RecordBatchReader.from_batches(schema, (b.rename_columns(names) for b in reader))

    def _hits(self, spans: Sequence[str]) -> pa.RecordBatchReader:
        kept = self._kept_names()
        agents, patients = (f"{side}_keys || chr(30) || {side}_names" for side in SIDES)
        columns = [agents, "verb", patients, "status", "sentence", *_ORIGIN]
        columns += [*(f"kept_{number}" for number in range(len(kept))), *_DETAILS, *spans]
        reader = self._database.batches(
            f"SELECT {', '.join(columns)} FROM events WHERE {self._condition} {self._limit()}",
            **self._parameters,
        )
        names = [*_COUNTABLE, "sentence", *_ORIGIN, *kept, *_DETAILS, *spans]
        schema = pa.schema(zip(names, reader.schema.types, strict=True))

        def named() -> Iterator[pa.RecordBatch]:
            for batch in reader:
                arrays = dict(zip(names, batch.columns, strict=True))
                for side in SIDES:
                    coded = arrays[side].dictionary_encode()
                    shown = [self._shown(side, value) for value in coded.dictionary.to_pylist()]
                    arrays[side] = pa.array(shown, pa.string()).take(coded.indices)
                yield pa.record_batch(list(arrays.values()), schema=schema)

        return pa.RecordBatchReader.from_batches(schema, named())

    def _shown(self, side: str, keys_and_names: str) -> str | None:
        """The names on one side of a hit, less any that the query did not ask for."""
        keys, names = (values.split("|") for values in keys_and_names.split("\x1e"))
        pattern, aliases = self._patterns.get(side, ""), self._database.aliases
        pairs = zip(keys, names, strict=True)
        shown = (aliases.get(key, name) for key, name in pairs if re.search(pattern, key))
        return "; ".join(dict.fromkeys(shown)) or None


def _any_of(texts: Iterable[str]) -> str:
    """A pattern for these texts. DuckDB makes a join of a list, which loses the hits' order."""
    return "|".join(map(re.escape, sorted(texts))) or "[^\\s\\S]"
