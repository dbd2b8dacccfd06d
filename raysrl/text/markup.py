"""Finds HTML, Markdown and footnote marks, and masks them in a copy of the document."""

import re

from raysrl.text.lists import mask_inline_bullets, mask_inline_lists, mask_list_marks
from raysrl.text.marks import (
    CLOSE,
    CLOSE_BLOCK,
    CLOSE_SPACE,
    CODE_MARK,
    FILL,
    OPEN,
    OPEN_BLOCK,
    OPEN_SPACE,
    PADDING,
    PARAGRAPH_END,
    masked,
    masked_by_word,
)
from raysrl.text.mojibake import Repair, find_repairs, repaired
from raysrl.text.word_lists import PREPOSITIONS, word_set

_BLOCK_TAGS = word_set(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 head header hr html li main meta nav noscript ol option "
    "p pre script section style summary table tbody td tfoot th thead title tr ul"
)
_INLINE_TAGS = word_set(
    "a abbr b big cite code del dfn em font i ins kbd mark q s samp small span strike strong sub "
    "sup time tt u var wbr"
)
_SPACING_TAGS = word_set("br img")

# Every repeat below is bounded, or stops where the next match could begin, so time is linear.
_PAGE_BREAK_IN_SENTENCE = re.compile(r"(?<=[a-z,])\s{0,4}\f\s{0,4}(?=[a-z])")
# A fence that names a language, the lines up to the next fence, and that fence if it closes them.
_FENCED = re.compile(
    r"^(?P<opening> {0,3}(?P<fence>```|~~~) ?(?!te?xt\b|markdown|md\b|plain)[A-Za-z][^\s`]*+"
    r"(?:[ \t]*+|(?=[^\n`={]*+[={])[^\n`]*+)\n)"
    r"(?P<body>(?:(?! {0,3}(?P=fence)).*+\n?)*+)"
    r"(?P<closing> {0,3}(?P=fence)[`~]*+(?![A-Za-z]))?",
    re.MULTILINE,
)
# Where the code ends if no fence closes it: at a blank line, or one that reads as a sentence.
_END_OF_CODE = re.compile(
    r"^(?:[ \t]*+$|(?:[A-Za-z'’]++,? ){2}[A-Za-z]|[A-Z][a-z]*+ |[^\s#/].*[.?!] *+$)|\Z",
    re.MULTILINE,
)
_SCRIPT = re.compile(
    r"(<(script|style|pre>\s?<code)\b[^<>]*+>)"
    r"((?:[^<]++|<(?!\2\b|/(?:script|style|code)>))*+)(?=</)",
    re.DOTALL | re.IGNORECASE,
)
_RAISED_NOTE = re.compile(r"(?<=[^\W\d]{3}|..[.,;:!?\"”)])<sup>[\d,– -]{1,20}</sup>")
_TAG = re.compile(
    r"<!--(?:[^<-]++|<(?!!--)|-(?!->))*+-->|<(?:!DOCTYPE|\?xml)[^<>]*+>"
    r"|<(?P<closes>/?)(?P<name>[A-Za-z][\w:-]{0,30}+)"
    r"""(?P<attributes>\s[^<>="]*+=(?:"[^"<]*+"|[^<>])*+)?\s?/?>""",
    re.DOTALL | re.IGNORECASE,
)
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w:-]{0,30})>")
_GOES_ON = re.compile(r"\s{0,40}[a-z]")
_LINE_MARK = re.compile(
    r"^[ \t]*+(?:(?P<rule>(?:[-=*_][ \t]*+){3,}+$|(?:```|~~~)\w*+[ \t]*+$|[> ]++$"
    r"|\[[^\]\n]{1,80}\]: ++https?://.*)"
    r"|(?P<heading>#{1,6})(?P<title> .*+)(?P<end>\n?)"
    r"|(?P<row>\|.*\|[ \t]*+$)"
    r"|(?P<quote>(?:> ?)++(?![\d=.:_<])))",
    re.MULTILINE,
)
_MAY_BE_MARKED = r"""[ \t]*+(?:[^A-Za-z\s"“]|[A-Za-z]{1,4}+[.)])"""
_FIRST_LINE, _LATER_LINE = re.compile(_MAY_BE_MARKED), re.compile("\n" + _MAY_BE_MARKED)
_TABLE_MARK = re.compile(r"\|(?:[ :]*+-{2,}+[ :]*+)?")
_LINK = re.compile(
    r"(!?\[)([^\[\]]{0,500}+)(\]\((?:[^\s()\[]|\([^\s()]*+\))++(?: \"[^\"\n]{0,200}\")?\))"
)
_EMPHASES = {
    "`": re.compile(r"(`(?<![\w`]`)`?+)(?!\s)([^`\n]{1,500}+)(?<!\s)(\1)(?!`)"),
    "*": re.compile(r"(\*(?<![\w*]\*)\*{0,2})(?!\s)([^*]{1,2000}+)(?<!\s)(\1)(?!(?<!\*\*)\w|\d)"),
    "_": re.compile(r"(_(?<![\w/]_)_{0,2})(?!\s)([^_]{1,2000}+)(?<!\s)(\1)(?![^\W_])"),
    "~~": re.compile(r"(~~)(?!\s)([^~]{1,2000}+)(?<!\s)(~~)"),
}
_NOTE = re.compile(
    r"\[(?:\d{1,3}(?:[,;–-] ?\d{1,3}){0,30}|\^[\w-]{1,30}|(?:note|nb) \d{1,3}|edit"
    r"|[a-z ]{1,20} needed|(?:who|when|which|by whom)\?|(?<=[.,\]]\[)[a-z](?=\](?![a-z])))\]"
)
_WORD_BEFORE = re.compile(r"([A-Za-z]+)(\.?) $")
_CITING_WORDS = PREPOSITIONS | word_set("and or ref reference references refs see")


def mask_markup(text: str) -> str:
    """The document's masked copy, as `marks` describes it."""
    if text.isascii():
        return _mask(text)
    text = text.replace(PADDING, FILL)
    repairs = [part for repair in find_repairs(text) for part in _keeping_spaces(text, repair)]
    copy = _mask(repaired(text, repairs))
    return _padded(copy, repairs) if repairs else copy


def _keeping_spaces(text: str, repair: Repair) -> list[Repair]:
    """A garbled space becomes markup, so that its visible characters still land in a token."""
    start, end, character = repair
    if not character.isspace():
        return [repair]
    marks = masked(text[start:end], CLOSE_SPACE)
    return [Repair(place, place + 1, mark) for place, mark in enumerate(marks, start)]


def _padded(copy: str, repairs: list[Repair]) -> str:
    """The masked copy of a repaired text, padded to the length of the original."""
    parts: list[str] = []
    done = removed = 0
    for start, end, _ in repairs:
        after_repair = start - removed + 1
        parts += copy[done:after_repair], PADDING * (end - start - 1)
        done, removed = after_repair, removed + end - start - 1
    return "".join([*parts, copy[done:]])


def _mask(text: str) -> str:
    # Most text has no markup, and a test for one character is far quicker than any search.
    if "\r" in text or "\f" in text or "\v" in text or "\x85" in text or "\u2028" in text:
        text = _with_plain_line_breaks(text)
    may_have_fence = "`" in text or "~" in text
    if may_have_fence:
        text = _FENCED.sub(_fenced, text)
    if "<" in text:
        text = _mask_html(text)
    text = _mask_line_marks(text)
    if "[" in text:
        if "](" in text:
            text = _LINK.sub(_link, _LINK.sub(_link, text))
        text = _NOTE.sub(_note, text)
    if may_have_fence or "*" in text or "_" in text:
        # Twice, for one emphasis within another.
        for sign, pattern in 2 * list(_EMPHASES.items()):
            if sign in text:
                text = pattern.sub(_emphasis, text)
    return text


def _with_plain_line_breaks(text: str) -> str:
    text = text.replace("\r\n", " \n")
    for line_break in "\r\v\x85\u2028":
        text = text.replace(line_break, "\n")
    if "\f" in text:
        text = _PAGE_BREAK_IN_SENTENCE.sub(lambda match: "\n".rjust(len(match[0])), text)
    return text.replace("\f", PARAGRAPH_END)


def _fenced(match: re.Match[str]) -> str:
    opening, body, closing = masked(match["opening"], OPEN_BLOCK), match["body"], match["closing"]
    if closing:
        return opening + masked_by_word(body, CODE_MARK) + masked(closing, CLOSE_BLOCK)
    code, *_ = _END_OF_CODE.split(body, maxsplit=1)
    masked_code = masked_by_word(code, CODE_MARK)
    if code.endswith("\n"):
        masked_code = masked_code[:-1] + PARAGRAPH_END
    return opening + masked_code + body[len(code) :]


def _mask_html(text: str) -> str:
    closed = {match[1].lower() for match in _CLOSING_TAG.finditer(text)}

    def tag(match: re.Match[str]) -> str:
        name, closes = (match["name"] or "").lower(), bool(match["closes"])
        if name == "br" and not _GOES_ON.match(match.string, match.end()):
            return masked(match[0], CLOSE_BLOCK)
        if name in _BLOCK_TAGS:
            return masked(match[0], CLOSE_BLOCK if closes else OPEN_BLOCK)
        if name in _INLINE_TAGS:
            return masked(match[0], CLOSE if closes else OPEN)
        # Any other name may be a placeholder, as in "Dear <name>".
        if not name or name in _SPACING_TAGS or name in closed or match["attributes"]:
            return masked(match[0], CLOSE_SPACE if closes else OPEN_SPACE)
        return masked(match[0], CLOSE_SPACE) if match[0].endswith("/>") else match[0]

    if not closed.isdisjoint(("script", "style", "pre")):
        text = _SCRIPT.sub(lambda match: match[1] + masked_by_word(match[3], CODE_MARK), text)
    if "sup" in closed:
        text = _RAISED_NOTE.sub(lambda match: masked(match[0], CLOSE_SPACE), text)
    return _TAG.sub(tag, text)


def _mask_line_marks(text: str) -> str:
    if not text.isascii():
        text = mask_inline_bullets(text)
    if (
        _FIRST_LINE.match(text)
        or ("\n" in text and _LATER_LINE.search(text))
        or PARAGRAPH_END in text
    ):
        return mask_list_marks(_LINE_MARK.sub(_line_mark, mask_inline_lists(text)))
    return mask_inline_lists(text) if ":" in text or ")" in text or "2. " in text else text


def _line_mark(match: re.Match[str]) -> str:
    if match["heading"]:
        opening = masked(match[0][: match.end("heading") - match.start()], OPEN_BLOCK)
        title = match["title"].rstrip("# ")
        title = title if match["title"][len(title) :].startswith(" ") else match["title"]
        closing = masked(match["title"][len(title) :], CLOSE_BLOCK)
        return opening + title + closing + PARAGRAPH_END * len(match["end"])
    if match["row"]:
        return _TABLE_MARK.sub(lambda bar: masked(bar[0], CLOSE_BLOCK), match[0])
    return masked(match[0], CLOSE_BLOCK if match["rule"] else OPEN)


def _link(match: re.Match[str]) -> str:
    if match[1] == "![":
        return masked(match[0], OPEN_SPACE)
    return masked(match[1], OPEN) + match[2] + masked(match[3], CLOSE)


def _emphasis(match: re.Match[str]) -> str:
    return masked(match[1], OPEN) + match[2] + masked(match[3], CLOSE)


def _note(match: re.Match[str]) -> str:
    """Masks a footnote mark, unless it serves as a noun, as in "shown in [4]"."""
    before = match.string[max(0, match.start() - 16) : match.start()]
    word = _WORD_BEFORE.search(before)
    is_noun = (
        word and word[1].lower() in _CITING_WORDS and (not word[2] or "ref" in word[1].lower())
    )
    if is_noun or not before.strip() or before.rstrip().endswith(("=", "(")):
        return match[0]
    return masked_by_word(match[0], CLOSE_SPACE)
