"""Reads a table of names that count as one."""

import csv
import io
from collections import Counter, defaultdict

from raysrl.core.errors import RaysrlError
from raysrl.files.readers.rows import NOT_UTF8
from raysrl.files.storage.opening import opened
from raysrl.queries.names import key_of, spelling_of
from raysrl.text.word_lists import word_set

_MOST_BYTES = 2**25
_ALIAS_HEADINGS = word_set("alias aliases from spelling variant synonym source old mention")
_NAME_HEADINGS = word_set("name canonical to target new entity group preferred")

# For the key of each name in the table, the spelling of its group.
Aliases = dict[str, str]


def read_aliases(location: str) -> Aliases:
    """Each row joins two names. A group goes by the name that the rows lead to."""
    pairs = _pairs(location)
    if pairs:
        first, second = (set(key_of(cell).split()) for cell in pairs[0])
        headings = _ALIAS_HEADINGS | _NAME_HEADINGS
        if first <= headings and second <= headings:
            is_reversed = bool(second & _ALIAS_HEADINGS)
            pairs = [(b, a) if is_reversed else (a, b) for a, b in pairs[1:]]
    neighbours: dict[str, list[str]] = defaultdict(list)
    for alias, name in pairs:
        neighbours[key_of(alias)].append(key_of(name))
        neighbours[key_of(name)].append(key_of(alias))
    spellings = {
        key_of(name): spelling_of(name) for column in zip(*pairs, strict=True) for name in column
    }
    leaving = Counter(key_of(alias) for alias, name in pairs if key_of(alias) != key_of(name))
    aliases: Aliases = {}
    for start in neighbours:
        if start in aliases:
            continue
        group, seen = [start], {start}
        for key in group:
            group += (unseen := sorted(set(neighbours[key]) - seen))
            seen.update(unseen)
        # A name that is in the first column several times shows that the columns are swapped.
        best = max(group, key=lambda k: (leaving[k] > 1, not leaving[k], len(neighbours[k])))
        aliases |= dict.fromkeys(group, spellings[best])
    return aliases


def _pairs(location: str) -> list[tuple[str, str]]:
    with opened(location) as stream:
        content = stream.read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise RaysrlError(f"{location}: larger than the limit of {_MOST_BYTES // 2**20} MiB")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise RaysrlError(f"{location}:{line}: {NOT_UTF8}") from None
    if "\0" in text:
        raise RaysrlError(f"{location}:1: {NOT_UTF8}")
    readings = (_rows(text, separator) for separator in "\t,;|")
    rows = max(readings, key=lambda rows: sum(len(cells) == 2 for _, cells in rows))
    # Lines with one cell above the table are its title.
    first = next((i for i, (_, cells) in enumerate(rows) if len(cells) != 1), 0)
    for line, cells in rows[first:]:
        if len(cells) != 2 or not all(map(key_of, cells)) or "\n" in "".join(cells):
            hint = "give an alias and its name, with quotes around one that holds a comma"
            raise RaysrlError(f"{location}:{line}: not two names; {hint}")
    return [(cells[0], cells[1]) for _, cells in rows[first:]]


def _rows(text: str, separator: str) -> list[tuple[int, list[str]]]:
    """The line and the filled cells of each row, less blank rows and `# ` comments."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for row in reader:
            cells = [cell.strip() for cell in row if cell.strip()]
            if cells and not cells[0].startswith("# "):
                rows.append((reader.line_num, cells))
    except csv.Error:
        rows.append((reader.line_num, []))
    return rows
