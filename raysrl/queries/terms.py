"""What a corpus asserts, counted as terms: verbs, agents, patients and their combinations."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from raysrl.queries.database import (
    Database,
    commonest_spellings,
    is_listed,
    joined,
    one_row_for_each,
)
from raysrl.queries.names import key_of
from raysrl.queries.quoting import QUOTE_COLUMNS, Quote

# A kind of term is the columns of `statements` that it is made of.
Kind = tuple[str, ...]
VERB, AGENT, PATIENT = ("verb",), ("agent_keys",), ("patient_keys",)
TRIPLE, ACTION = AGENT + VERB + PATIENT, VERB + PATIENT
# These would head the list of every corpus.
_VAGUE_VERBS = (
    "able appear be become begin come continue do effort get give go have include keep know let "
    "like look make mean need put remain say see seem take tell thing think try use want way"
).split()
# These stand for something else in each sentence.
_VAGUE_NAMES = (
    "all another any anybody anyone anything both each either everybody everyone everything few he "
    "her here hers herself him himself his i it its itself lot many me more most much my myself "
    "neither nobody none nothing one ones other others our ours ourselves she some somebody "
    "someone something that their them themselves there these they thing things this those two us "
    "way we what whatever which who whoever whom you your yourself yourselves 's"
).split()
_EXAMPLES, _LONGEST_EASY_SENTENCE = 3, 240


class Term(NamedTuple):
    """`parts` has a verb or a name's key for each column of its kind."""

    kind: Kind
    parts: tuple[str, ...]


class Terms:
    """Counts over the table `statements`: a row for each agent and patient of an asserted event.

    A noun's event needs both, which leaves out such scraps as "economic growth".
    Vague verbs and names are "" there. `group_name` is the event's value of one kept column.
    """

    def __init__(self, database: Database, kept_column: int | None) -> None:
        self.database = database
        self.group_sql = "''" if kept_column is None else f"coalesce(kept_{kept_column}, '')"
        asserted = f"""
            SELECT id, document_id, {self.group_sql} AS group_name, verb,
                   agent_keys, agent_names, patient_keys, patient_names,
                   (greatest(verb_end, agent_end, patient_end) > {_LONGEST_EASY_SENTENCE})::INT
                     + (kind <> 'verb')::INT + (agent_keys = '')::INT + (patient_keys = '')::INT
                     - score AS awkwardness
            FROM events
            WHERE status = 'asserted' AND CASE kind
                WHEN 'adjective' THEN false
                WHEN 'noun' THEN agent_keys <> '' AND patient_keys <> ''
                ELSE agent_keys <> '' OR patient_keys <> '' END"""
        vague_lists = {"verb": "verbs", "agent_keys": "names", "patient_keys": "names"}
        columns = [
            f"if({is_listed(column, vague)}, '', {column}) AS {column}"
            for column, vague in vague_lists.items()
        ]
        database.run(
            f"""CREATE TABLE statements AS
                SELECT * REPLACE ({", ".join(columns)})
                FROM ({one_row_for_each("patient", one_row_for_each("agent", asserted))})""",
            verbs=joined(_VAGUE_VERBS),
            names=joined(map(key_of, _VAGUE_NAMES)),
        )

    def commonest(self, kind: Kind, limit: int, agents: Sequence[str] = ()) -> dict[Term, int]:
        """The terms in the most events; with `agents`, the `limit` commonest of each of those."""
        columns = ", ".join(kind)
        order = f"count(DISTINCT id) DESC, count(DISTINCT document_id) DESC, {columns}"
        among, cut = "true", f"ORDER BY {order} LIMIT {limit}"
        if kind == TRIPLE:
            among = "agent_keys <> patient_keys"
        if agents:
            among += f" AND {is_listed('agent_keys', 'agents')}"
            rank = f"row_number() OVER (PARTITION BY agent_keys ORDER BY {order})"
            cut = f"QUALIFY {rank} <= {limit} ORDER BY {order}"
        rows = self.database.run(
            f"""SELECT {columns}, count(DISTINCT id) FROM statements
                WHERE {has_all(kind)} AND {among} GROUP BY {columns} {cut}""",
            agents=joined(agents),
        )
        return {Term(kind, row[:-1]): row[-1] for row in rows}

    def spellings(self, terms: Iterable[Term]) -> dict[str, str]:
        """The commonest spelling of each name in the terms, by its key."""
        is_wanted = is_listed("key", "keys")
        spellings = commonest_spellings(["agent", "patient"], "statements", "1")
        keys = joined({part for term in terms for part in term.parts})
        return dict(self.database.run(f"FROM ({spellings}) WHERE {is_wanted}", keys=keys))

    def examples(
        self, wanted: Iterable[tuple[Term, str | None]]
    ) -> dict[tuple[Term, str | None], list[Quote]]:
        """A few clear sentences for each term, from the group that is named with it, or any."""
        by_columns: dict[Kind, dict[str, tuple[Term, str | None]]] = defaultdict(dict)
        for term, group in wanted:
            columns = term.kind if group is None else (*term.kind, "md5(group_name)")
            by_columns[columns]["|".join(term.parts) + _group_suffix(group)] = term, group
        ids: dict[tuple[Term, str | None], list[int]] = {}
        for columns, by_text in by_columns.items():
            rows = self.database.run(
                f"""SELECT term, arg_min(id, (awkwardness, id), {3 * _EXAMPLES})
                    FROM (SELECT concat_ws('|', {", ".join(columns)}) AS term, id, awkwardness
                          FROM statements WHERE {has_all(columns)})
                    WHERE {is_listed("term", "terms")} GROUP BY term""",
                terms=joined(by_text),
            )
            ids |= {by_text[text]: found for text, found in rows}
        rows = self.database.run(
            f"""SELECT id, {", ".join(QUOTE_COLUMNS)} FROM events
                WHERE id IN (SELECT unnest(string_split($ids, chr(30)))::BIGINT)""",
            ids=joined(str(id_) for found in ids.values() for id_ in found) or "-1",
        )
        quotes = {row[0]: Quote(*row[1:]) for row in rows}
        return {key: _distinct(quotes[id_] for id_ in found) for key, found in ids.items()}


def has_all(columns: Sequence[str]) -> str:
    return " AND ".join(f"{column} <> ''" for column in columns)


def _group_suffix(group: str | None) -> str:
    """A group's name may hold any character, so its digest stands for it."""
    return (
        ""
        if group is None
        else f"|{hashlib.md5(group.encode(), usedforsecurity=False).hexdigest()}"
    )


def _distinct(quotes: Iterable[Quote]) -> list[Quote]:
    by_sentence: dict[str, Quote] = {}
    for quote in quotes:
        by_sentence.setdefault(quote.sentence, quote)
    return list(by_sentence.values())[:_EXAMPLES]
