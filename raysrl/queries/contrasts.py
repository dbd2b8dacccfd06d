"""What sets each group of documents apart from the rest, beyond chance.

A term's rate in a group is tested against its rate elsewhere by Dunning's log-likelihood ratio.
Terms come in bursts, so the ratio is divided by the term's dispersion among the documents of each
group, as in a quasi-Poisson model. Benjamini and Hochberg's rule then allows for the many tests.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from raysrl.queries.terms import Kind, Term, Terms, has_all

MOST_GROUPS, FALSE_DISCOVERY_RATE = 100, 0.05
_FEWEST_EVENTS, _MOST_TERMS, _LEAST_Z = 5, 2000, 2


class Group(NamedTuple):
    """`events` counts the asserted ones. `name` is None for all the groups past MOST_GROUPS."""

    name: str | None
    documents: int
    events: int


# A group, its events with some term, and the sum over its documents of count² / size.
_Count = tuple[Group, int, float]


class Contrast(NamedTuple):
    """A term is in `events` of a group's events. Rates are per 1,000 asserted events."""

    group: str
    term: Term
    events: int
    rate: float
    rate_elsewhere: float
    z: float
    is_significant: bool = False


def groups_of(terms: Terms) -> list[Group]:
    """The groups, largest first. It makes the table `documents`, which `contrasts` reads."""
    terms.database.run(
        f"""CREATE TABLE documents AS
            WITH sized AS (SELECT document_id, {terms.group_sql} AS name, count(*) AS size
                           FROM events WHERE status = 'asserted' GROUP BY ALL),
                 largest AS (SELECT name FROM sized GROUP BY name
                             ORDER BY sum(size) DESC, name LIMIT {MOST_GROUPS})
            SELECT document_id, largest.name, size FROM sized LEFT JOIN largest USING (name)"""
    )
    sizes = "SELECT name, count(*), sum(size) FROM documents GROUP BY name ORDER BY 3 DESC, 1"
    return [Group(*row) for row in terms.database.run(sizes)]


def contrasts(terms: Terms, kinds: Iterable[Kind], groups: Sequence[Group]) -> list[Contrast]:
    """The terms of those kinds that are clearly commoner in some group, strongest first."""
    by_term = {term: n for kind in kinds for term, n in _counts(terms, kind, groups).items()}
    all_events = sum(group.events for group in groups)
    found = [c for term, counts in by_term.items() for c in _tested(term, counts, all_events)]
    found.sort(key=lambda contrast: (-contrast.z, contrast.term, contrast.group))
    tests = len(by_term) * len(groups)
    passing = (
        rank
        for rank, contrast in enumerate(found, 1)
        if math.erfc(contrast.z / math.sqrt(2)) / 2 <= FALSE_DISCOVERY_RATE * rank / tests
    )
    significant = max(passing, default=0)
    return [
        contrast._replace(is_significant=rank < significant)
        for rank, contrast in enumerate(found)
        if contrast.z >= _LEAST_Z and contrast.events >= _FEWEST_EVENTS
    ]


def _counts(terms: Terms, kind: Kind, groups: Sequence[Group]) -> dict[Term, list[_Count]]:
    """The commonest terms of that kind, each with a count for every group that has it."""
    columns = ", ".join(kind)
    rows = terms.database.run(
        f"""WITH in_documents AS MATERIALIZED (
                   SELECT {columns}, document_id, count(DISTINCT id) AS n FROM statements
                   WHERE {has_all(kind)} GROUP BY ALL),
                 common AS (
                   SELECT {columns} FROM in_documents GROUP BY ALL HAVING sum(n) >= {_FEWEST_EVENTS}
                   ORDER BY sum(n) DESC, {columns} LIMIT {_MOST_TERMS})
            SELECT {columns}, name, sum(n), sum(n * n / size)
            FROM in_documents JOIN common USING ({columns}) JOIN documents USING (document_id)
            GROUP BY ALL"""
    )
    by_name = {group.name: group for group in groups}
    by_term: dict[Term, list[_Count]] = defaultdict(list)
    for *parts, name, events, squares in rows:
        by_term[Term(kind, tuple(parts))].append((by_name[name], events, squares))
    return by_term


def _tested(term: Term, counts: Sequence[_Count], all_events: int) -> Iterator[Contrast]:
    total = sum(events for _, events, _ in counts)
    pearson = math.fsum(squares * group.events / n - n for group, n, squares in counts)
    freedom = sum(group.documents - 1 for group, _, _ in counts)
    dispersion = max(1.0, pearson / freedom) if freedom else 1.0
    for group, here, _ in counts:
        elsewhere, other_events = total - here, all_events - group.events
        if group.name is not None and here * other_events > elsewhere * group.events:
            cells = ((here, group.events), (elsewhere, other_events))
            ratio = 2 * sum(n * math.log(n * all_events / (total * size)) for n, size in cells if n)
            rates = (1000 * n / size for n, size in cells)
            # Rounding hides the last digits of DuckDB's sums, which vary with its threads.
            z = round(math.sqrt(max(0.0, ratio) / dispersion), 6)
            yield Contrast(group.name, term, here, next(rates), next(rates), z)
