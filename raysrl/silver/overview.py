"""One page about a labelled corpus: commonest events, counts, rejects and sample frames."""

import heapq
from collections import Counter
from itertools import islice

from raysrl.core.annotation import Frame
from raysrl.core.lexicon import Lexicon
from raysrl.events.pages.frames import LEGEND, frame_block, sentence_block
from raysrl.events.pages.markup import faint, page, table
from raysrl.silver.commonest import Commonest
from raysrl.silver.distributions import count_labels, empty_distributions
from raysrl.silver.reading import Silver, SilverRow

_SAMPLED_FRAMES, _COMMONEST, _QUOTED_REJECTS = 10, 25, 100

# A rank, a tie-breaker, and the frame in its row.
Ranked = tuple[float, int, SilverRow, Frame]


def overview_page(silver: Silver, lexicon: Lexicon) -> str:
    contents, commonest = silver.contents, Commonest(lexicon)
    distributions, kinds, seen = empty_distributions(), Counter[str](), 0
    surest: list[Ranked] = []
    least_sure: list[Ranked] = []
    for row in silver.rows():
        commonest.count(row)
        count_labels(distributions, [row.sentence])
        for frame in row.sentence.frames:
            kinds[frame.kind or "none"] += 1
            if frame.arguments:
                seen, confidence = seen + 1, min(frame.score, *(a.score for a in frame.arguments))
                _keep(surest, (confidence, -seen, row, frame))
                _keep(least_sure, (-confidence, -seen, row, frame))

    counts = {n: contents.totals[n] for n in ("documents", "sentences", "words", "rejects")}
    counts |= {"frames": kinds.total(), "arguments": distributions["roles"].total()}
    counts["events"] = commonest.statuses.total()
    bands = {
        f"{band} to {float(band) + 0.1:.1f}": n for band, n in distributions["confidence"].items()
    }
    model = contents.model[:12] if contents.model else "none yet"
    rejects = [
        (r["file"], r["line"], r["reason"]) for r in islice(silver.rejects(), _QUOTED_REJECTS)
    ]
    sections = {
        "Counts": table(["", "Count"], ((name.title(), count) for name, count in counts.items())),
        "Statuses of events": _shares("Status", commonest.statuses.most_common()),
        "Kinds of predicate": _shares("Kind", kinds.most_common()),
        "Commonest roles": _shares("Role", distributions["roles"].most_common()),
        "Commonest senses": _shares("Sense", distributions["senses"].most_common()),
        "Confidence of arguments": _shares("Score", sorted(bands.items())),
        "First rejects": table(["File", "Line", "Reason"], rejects) if rejects else "<p>None.</p>",
        "Most confident frames": LEGEND + _sample(surest, lexicon),
        "Least confident frames": _sample(least_sure, lexicon),
    }
    about = [f"Model {model}. The last run is {contents.state}.", *contents.missing]
    parts = [f"<p>{faint(line)}</p>" for line in about] + [commonest.html(silver.rows())]
    parts += [f"<h2>{heading}</h2>{content}" for heading, content in sections.items()]
    return page(contents.address, parts)


def _keep(heap: list[Ranked], ranked: Ranked) -> None:
    (heapq.heappush if len(heap) < _SAMPLED_FRAMES else heapq.heappushpop)(heap, ranked)


def _shares(heading: str, counts: list[tuple[str, int]]) -> str:
    whole = sum(count for _, count in counts)
    return table([heading, "Count", "Share"], ((n, c, c / whole) for n, c in counts[:_COMMONEST]))


def _sample(heap: list[Ranked], lexicon: Lexicon) -> str:
    blocks = (
        sentence_block(sentence, frame_block(sentence, frame, lexicon), str(origin["doc_id"]))
        for _, _, (origin, sentence), frame in sorted(heap, reverse=True)
    )
    return f'<div class="sentences">{"".join(blocks)}</div>'
