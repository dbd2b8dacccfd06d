"""A corpus's commonest events, agents and patients, each with example sentences."""

from collections import Counter
from collections.abc import Iterable

from raysrl.core.lexicon import Lexicon
from raysrl.events import Event, events_in
from raysrl.events.pages.events import events_block
from raysrl.events.pages.markup import faint, isolated
from raysrl.silver.reading import SilverRow

_COMMONEST, _EXAMPLES = 15, 3
_FIELDS = {"events": "predicate", "agents": "agent_head", "patients": "patient_head"}
# They would fill every corpus's lists, and stand for someone else in each sentence.
_PRONOUNS = frozenset(
    "he her him his i it its me my one our she that their them these they this those us we what "
    "which who you your".split()
)


class Commonest:
    """Counts asserted events in one pass, and finds examples in a second to save memory."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._counts = lexicon, Counter[tuple[str, str]]()
        self.statuses = Counter[str]()

    def count(self, row: SilverRow) -> None:
        for event in events_in(row.sentence):
            self.statuses[event.status] += 1
            self._counts.update(_keys(event).keys())

    def html(self, rows: Iterable[SilverRow]) -> str:
        listed = {
            key: count
            for kind in _FIELDS
            for counts in [Counter({k: n for k, n in self._counts.items() if k[0] == kind})]
            for key, count in counts.most_common(_COMMONEST)
        }
        names, examples = self._examples(rows, listed)
        sections = (
            f"<section><h2>Commonest {kind}</h2>"
            + "".join(
                f'<details class="commonest"><summary>{isolated(names.get(key, key[1]))} '
                f'<span class="number">{count:,}</span></summary>{"".join(examples[key])}</details>'
                for key, count in listed.items()
                if key[0] == kind
            )
            + "</section>"
            for kind in _FIELDS
        )
        note = faint("Open one for examples. Only what is asserted counts, and no pronoun.")
        return f'<div class="columns">{"".join(sections)}</div><p>{note}</p>'

    def _examples(
        self, rows: Iterable[SilverRow], counts: dict[tuple[str, str], int]
    ) -> tuple[dict[tuple[str, str], str], dict[tuple[str, str], list[str]]]:
        """For each key: its first spelling, and its first few events, drawn as HTML."""
        names: dict[tuple[str, str], str] = {}
        examples: dict[tuple[str, str], list[str]] = {key: [] for key in counts}
        unseen, shown = dict(counts), set()
        for origin, sentence in rows:
            for event in events_in(sentence, 0, self._lexicon):
                for key, name in _keys(event).items():
                    if key in unseen and (key, sentence.text) not in shown:
                        shown.add((key, sentence.text))
                        names.setdefault(key, name)
                        source = str(origin["doc_id"])
                        examples[key].append(events_block(sentence, [event], self._lexicon, source))
                    if key in unseen:
                        unseen[key] -= 1
                        if not unseen[key] or len(examples[key]) == _EXAMPLES:
                            del unseen[key]
            if not unseen:
                break
        return names, examples


def _keys(event: Event) -> dict[tuple[str, str], str]:
    """The event's name in each list, under a key that ignores letter case."""
    if event.status != "asserted":
        return {}
    names = ((kind, getattr(event, field)) for kind, field in _FIELDS.items())
    return {
        (kind, name.lower()): name for kind, name in names if name and name.lower() not in _PRONOUNS
    }
