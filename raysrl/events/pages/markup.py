"""The parts that every page is made of. Users' text enters them through `inert` alone."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

# Control characters, lone surrogates, and the marks that would reorder the words around them.
_UNSAFE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def inert(text: str) -> str:
    return html.escape(_UNSAFE.sub("\ufffd", text))


def isolated(text: str) -> str:
    """Escaped text whose writing direction does not affect its neighbours."""
    return f"<bdi>{inert(text)}</bdi>"


def direction_of(text: str) -> str:
    """The writing direction of most of its letters. A browser would go by the first alone."""
    kinds = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def shortened(text: str, most: int) -> str:
    """The text on one line, cut to about `most` characters, between words if possible."""
    text = " ".join(text[: 4 * most].split())
    return text if len(text) <= most else f"{text[:most].rsplit(' ', 1)[0]} …"


def faint(text: str) -> str:
    return f'<span class="faint">{isolated(text)}</span>'


def table(headings: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    """An HTML table. An int is shown as a count, and a float as a percentage."""
    listed = list(rows)
    kinds = ["" if isinstance(cell, str) else "number" for cell in next(iter(listed), headings)]
    head = "".join(f'<th class="{k}">{inert(h)}</th>' for h, k in zip(headings, kinds, strict=True))
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in listed)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return f"<td>{isolated(value)}</td>"
    return f'<td class="number">{format(value, "," if isinstance(value, int) else ".1%")}</td>'


def fragment(parts: Iterable[str]) -> str:
    """HTML for a notebook, with styles that apply only within it."""
    return f'<style>{_style()}</style><div class="raysrl">{"".join(parts)}</div>'


def page(title: str, parts: Iterable[str]) -> str:
    return "".join(page_parts(title, parts))


def page_parts(title: str, parts: Iterable[str]) -> Iterator[str]:
    """A whole HTML page, in ASCII so that it survives any terminal or redirection."""
    opening = (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta name="color-scheme" content="light dark"><title>{inert(title)}</title>'
        f'<style>{_style()}</style></head><body><main class="raysrl">'
        f"<h1>{isolated(title)}</h1>"
    )
    for part in chain([opening], parts, ["</main></body></html>\n"]):
        yield part.encode("ascii", "xmlcharrefreplace").decode()


@cache
def _style() -> str:
    return Path(__file__).with_name("style.css").read_text()
