"""English text to tokens, cut as the English Web Treebank cuts them."""

import re
from collections.abc import Iterator
from functools import lru_cache

from raysrl.annotation import Token

TITLES = (
    "adm|capt|cmdr|col|dr|ft|gen|gov|hon|lt|maj|messrs|mr|mrs|ms|mt|pres|prof|rep|rev|sen|sgt|st"
)
_ABBREVIATIONS = (
    "al|approx|apr|assn|aug|ave|blvd|bros|cf|co|corp|dec|dept|esp|etc|ext|feb|inc|jan|jr|ltd|nov"
    "|oct|ph\\.d|pp|rd|sept?|sr|vol|vs"
)
_BOUND_PREFIXES = (
    "anti|bi|co|counter|de|e|ex|inter|intra|mid|mis|multi|neo|non|post|pre|pro|re|semi|sub|un|vice"
)
# Accents and invisible joiners belong to the word that they are in.
_LETTER = r"[\w\u0300-\u036f\u00ad\u200b-\u200d\u2060]"
_CLITIC = rf"(?:n['’]t|['’](?:s|re|ve|ll|d|m))(?!{_LETTER})"
_WORD = rf"(?:(?!{_CLITIC}){_LETTER})+"
# Repeats that can fail after matching are bounded, which keeps the time linear.
_TOKEN = re.compile(
    "|".join(
        [
            r"""(?:https?://|www\.)[^<>"“”]{0,2000}[\w/=#]""",
            r"\w[\w.+-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63})*",
            r"(?:[\w-]{1,63}\.){1,4}(?:com|org|net|edu|gov|doc|xls|pdf|txt|jpg|html?)\b",
            rf"(?:(?:[a-z]\.){{2,8}}|(?:{TITLES}|{_ABBREVIATIONS})\.)(?!\.\.)",
            r"(?:[a-z]\.){1,7}[a-z]\b",
            r"^(?-i:[A-HJ-Z]|v)\.$",
            r"\d{1,4}([-/])\d{1,4}\1\d{1,4}\b|\d{3}-\d{4}\b|\d{1,2}/\d{1,2}\b|['’]\d\ds?\b",
            r"(?:\d+|^\.\d+)(?:[.,:]\d+)*(?:(?:st|nd|rd|th|s)\b|(?=[ap]m\b)|(?![^\W\d]))",
            _CLITIC,
            r"[a-z]{1,3}&[a-z]{1,2}\b|[bw]/[co]\b",
            rf"(?:(?:{_BOUND_PREFIXES})-(?=[a-z]))?{_WORD}(?:(?!{_CLITIC})['’]{_WORD})*",
            r"^[:;=]-?[()dp]$|[.!?]+|-+|\*+|=+|\++|~+|\$+|''|``",
            r".(?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d[^\w])*",
        ]
    ),
    re.IGNORECASE,
)
_FUSED = {
    "".join(parts): len(parts[0])
    for parts in map(
        str.split,
        "can not,gon na,wan na,got ta,do nt,does nt,did nt,ca nt,is nt,was nt,are nt,were nt,"
        "have nt,has nt,could nt,would nt,should nt,i m,i ve,that s,what s,you re,they re".split(
            ","
        ),
    )
}
_LONGEST_CACHED = 40


def tokenise(text: str) -> Iterator[Token]:
    """Every character but white space lands in exactly one token."""
    for match in re.finditer(r"\S+", text):
        chunk, start = match[0], match.start()
        for word in _cut_cached(chunk) if len(chunk) <= _LONGEST_CACHED else _cut(chunk):
            yield Token(word, start, start := start + len(word))


def _cut(chunk: str) -> Iterator[str]:
    for match in _TOKEN.finditer(chunk):
        word = match[0]
        if cut := _FUSED.get(word.lower()):
            yield from (word[:cut], word[cut:])
        else:
            yield word


@lru_cache(maxsize=100_000)
def _cut_cached(chunk: str) -> tuple[str, ...]:
    return tuple(_cut(chunk))
