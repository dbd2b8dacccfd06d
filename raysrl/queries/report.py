"""One page on what a labelled corpus says, and then on its labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from raysrl.core.errors import RaysrlError
from raysrl.core.lexicon import Lexicon
from raysrl.core.wording import counted
from raysrl.events.pages.markup import faint, isolated, page, shortened
from raysrl.files.storage.addresses import file_name
from raysrl.queries.contrasts import (
    FALSE_DISCOVERY_RATE,
    MOST_GROUPS,
    Contrast,
    contrasts,
    groups_of,
)
from raysrl.queries.database import Database
from raysrl.queries.graph import Arrow, actor_graph
from raysrl.queries.labels import label_sections
from raysrl.queries.quoting import QUOTE_LEGEND, quote_block
from raysrl.queries.terms import ACTION, AGENT, PATIENT, TRIPLE, VERB, Kind, Term, Terms
from raysrl.silver.executing import Executor

_TRIPLES, _COMMONEST, _ACTORS, _ARROWS_PER_ACTOR, _CONTRASTS, _LONGEST_NAME = 20, 15, 8, 3, 8, 60
_LISTS: dict[str, Kind] = {"verbs": VERB, "agents": AGENT, "patients": PATIENT}
_COMPARED: dict[str, Kind] = {**_LISTS, "verbs with their patients": ACTION}
_SCOPE = (
    "Only events that the text asserts are counted, and not those that it denies, reports, plans "
    "or asks for. Unresolved pronouns are left out, and so are verbs that say little, such as be, "
    "have and make. A noun counts under its verb. The labels are a model's, so open a line and "
    "read its examples."
)
_METHOD = (
    "Rates are per 1,000 asserted events, in the group and in all the rest. z is the square root "
    "of the log-likelihood ratio, once that is divided by how much the term varies among a group's "
    "own documents. Terms with z of 2 or more are listed, and among so many, some get there by "
    f"chance. Those with a star pass a false discovery rate of {FALSE_DISCOVERY_RATE:.0%}."
)


def report_page(database: Database, by: str | None, lexicon: Lexicon, execute: Executor) -> str:
    """With `by`, it compares the groups that this kept column makes."""
    silver, contents = database.silver, database.silver.contents
    column = None if by is None else database.kept_column(by)
    if by is not None and column is None:
        kept = ", ".join(silver.kept_columns) or "none"
        hint = "`raysrl label --keep-column` keeps others"
        raise RaysrlError(f"--by {by}: not a kept column (they are: {kept}); {hint}")
    by_status = "SELECT status, count(*) FROM events GROUP BY 1 ORDER BY 2 DESC, 1"
    statuses = Counter(dict(database.run(by_status)))
    sizes = (counted(contents.totals[f"{unit}s"], unit) for unit in ("document", "word"))
    events = f"{counted(statuses.total(), 'event')}, of which {statuses['asserted']:,} are asserted"
    model = contents.model[:12] if contents.model else "none yet"
    about = f"{contents.address}. Model {model}. The last run is {contents.state}."
    parts = [f"<p>{', '.join(sizes)} and {events}.</p>"]
    parts += [f"<p>{faint(line)}</p>" for line in (*contents.missing, _SCOPE)]
    parts += [
        f'<p class="faint on-screen">{QUOTE_LEGEND}</p>',
        *_Findings(database, column).html(by),
    ]
    parts += ['<h2 class="appendix">About the labels</h2>', f"<p>{faint(about)}</p>"]
    sections = label_sections(silver, statuses, lexicon, execute)
    parts += [f"<h3>{heading}</h3>{content}" for heading, content in sections.items()]
    return page(f"Who did what to whom in {file_name(contents.address)}", parts)


class _Findings:
    """Every list on the page. All are counted first, so that one pass finds their examples."""

    def __init__(self, database: Database, column: int | None) -> None:
        terms = Terms(database, column)
        self._triples = terms.commonest(TRIPLE, _TRIPLES)
        self._lists = {name: terms.commonest(kind, _COMMONEST) for name, kind in _LISTS.items()}
        actors = [term.parts[0] for term in terms.commonest(AGENT, 3 * _ACTORS)]
        arrows = terms.commonest(TRIPLE, _ARROWS_PER_ACTOR, actors) if actors else {}
        # What is said once is drawn only in a corpus that repeats nothing.
        arrows = {term: count for term, count in arrows.items() if count > 1} or arrows
        actors = [key for key in actors if any(term.parts[0] == key for term in arrows)][:_ACTORS]
        self._arrows = {t: n for key in actors for t, n in arrows.items() if t.parts[0] == key}
        self._groups = [] if column is None else groups_of(terms)
        self._contrasts: dict[str, dict[Kind, list[Contrast]]] = defaultdict(dict)
        for contrast in contrasts(terms, _COMPARED.values(), self._groups) if self._groups else ():
            listed = self._contrasts[contrast.group].setdefault(contrast.term.kind, [])
            if len(listed) < _CONTRASTS:
                listed.append(contrast)
        lists = (self._triples, self._arrows, *self._lists.values())
        shown: list[tuple[Term, str | None]] = [(term, None) for found in lists for term in found]
        for by_kind in self._contrasts.values():
            shown += [(c.term, c.group) for found in by_kind.values() for c in found]
        self._examples = terms.examples(shown)
        self._spellings = terms.spellings(term for term, _ in shown)

    def html(self, by: str | None) -> list[str]:
        triples = _section("Commonest triples", self._counted(self._triples))
        lists = (_section(f"Commonest {n}", self._counted(c)) for n, c in self._lists.items())
        return [
            _columns([triples, _section("Main actors", self._graph())], "lead"),
            *(self._comparison(by) if by is not None else ()),
            _columns(lists, "lists"),
        ]

    def _graph(self) -> str:
        if not self._arrows:
            return ""
        arrows = [Arrow._make([*self._words(term), count]) for term, count in self._arrows.items()]
        lines = "".join(
            self._line(term, f"{count:,}", anchor=f"arrow-{index}")
            for index, (term, count) in enumerate(self._arrows.items())
        )
        key = faint("The commonest agents, each with its commonest triples. Thicker is more often.")
        summary = "<summary>The sentences behind each arrow</summary>"
        examples = f'<details class="on-screen">{summary}{lines}</details>'
        return f"<p>{key}</p>{actor_graph(arrows)}{examples}"

    def _comparison(self, by: str) -> list[str]:
        sections, plain = [], []
        for name, documents, events in sorted(self._groups, key=lambda group: group.name or ""):
            title = isolated(_group_title(name))
            size = f"{counted(documents, 'document')}, {counted(events, 'asserted event')}"
            found = {} if name is None else self._contrasts.get(name, {})
            lists = "".join(
                self._contrast_list(heading, found[kind])
                for heading, kind in _COMPARED.items()
                if kind in found
            )
            if lists:
                sections.append(f"<section><h3>{title}</h3><p>{faint(size)}</p>{lists}</section>")
            else:
                plain.append(f"{title} {faint(f'({size})')}")
        heading = f"<h2>What sets each {isolated(by)} apart</h2><p>{faint(_METHOD)}</p>"
        rest = f"<p>Nothing sets these apart by more than chance: {'; '.join(plain)}.</p>"
        return [heading, _columns(sections, "groups"), rest * bool(plain)]

    def _contrast_list(self, kind: str, listed: Sequence[Contrast]) -> str:
        headings = _figures("events", "rate", "rest", "z")
        lines = [f'<p class="heading"><b>{kind.capitalize()}</b>{headings}</p>']
        for group, term, events, rate, rate_elsewhere, z, is_significant in listed:
            score = f"<b>*{z:.1f}</b>" if is_significant else f"{z:.1f}"
            figures = _figures(f"{events:,}", f"{rate:.1f}", f"{rate_elsewhere:.1f}", score)
            lines.append(self._line(term, figures, group))
        return f'<div class="list">{"".join(lines)}</div>'

    def _counted(self, counts: dict[Term, int]) -> str:
        return "".join(self._line(term, f"{count:,}") for term, count in counts.items())

    def _line(self, term: Term, figures: str, group: str | None = None, anchor: str = "") -> str:
        """A term and its figures, which open into its examples."""
        words = (
            f"<b>{isolated(word)}</b>"
            if column == "verb" and len(term.kind) > 1
            else isolated(word)
            for column, word in zip(term.kind, self._words(term), strict=True)
        )
        quotes = "".join(map(quote_block, self._examples[term, group]))
        identity = f' id="{anchor}"' if anchor else ""
        summary = f'<span>{" ".join(words)}</span> <span class="number">{figures}</span>'
        content = f"<summary>{summary}</summary><div{identity}>{quotes}</div>"
        return f'<details class="commonest">{content}</details>'

    def _words(self, term: Term) -> list[str]:
        return [shortened(self._spellings.get(part, part), _LONGEST_NAME) for part in term.parts]


def _group_title(name: str | None) -> str:
    if name is None:
        return f"(all but the largest {MOST_GROUPS})"
    return shortened(name, _LONGEST_NAME) or "(empty)"


def _figures(*cells: str) -> str:
    return f'<span class="figures">{" ".join(f"<span>{cell}</span>" for cell in cells)}</span>'


def _section(heading: str, content: str) -> str:
    return f"<section><h2>{heading}</h2>{content or '<p>None.</p>'}</section>"


def _columns(sections: Iterable[str], style: str) -> str:
    return f'<div class="columns {style}">{"".join(sections)}</div>'
