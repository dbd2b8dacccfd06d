"""Spans by their marginal probability over all legal paths of tags, from forward-backward."""

from types import ModuleType

import numpy as np

from raysrl.engines.kernels.library import Library, fastest_library
from raysrl.engines.kernels.structures import SpanSearch
from raysrl.models.decoding.spans import RoleRules, Spans, heads_of
from raysrl.models.decoding.viterbi import LOWEST_SCORE
from raysrl.models.engine import OnDevice


def span_marginals(
    tag_scores: np.ndarray | OnDevice,
    head_scores: np.ndarray,
    closed: np.ndarray,
    least: float | np.ndarray,
) -> Spans:
    """Every span of at least that probability, from [rows, words, tags] log-probabilities.

    `least` is one number, or one for each row. Scores that are on a GPU are decoded there.
    """
    floors = np.full(len(closed), least, np.float64)
    if not isinstance(tag_scores, np.ndarray):
        places, chances = tag_scores.compute(spans_by_arrays, closed, floors)
    elif library := fastest_library():
        places, chances = spans_by_kernel(library, tag_scores, closed, floors)
    else:
        places, chances = spans_by_arrays(np, tag_scores, closed, floors)
    rows, roles, starts, ends = places.T.copy()
    heads = heads_of(head_scores, rows, starts, ends)
    return Spans(rows, roles, starts, ends, heads, np.minimum(chances, 1))


def spans_by_arrays(
    xp: ModuleType, tag_scores: np.ndarray, closed: np.ndarray, floors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each likely span's row, role, start and end, and its probability. `xp` is NumPy or torch."""
    chances = xp.exp(tag_scores.clip(LOWEST_SCORE, None)) * ~closed[..., None]
    outside = (chances[..., 0] + closed).T
    begins, insides = (xp.stack(list(chances[..., tag::2].swapaxes(0, 1))) for tag in (1, 2))
    _normalise_forward(xp, outside, begins, insides)
    after_ending, begin_marginals = _backward(xp, outside, begins, insides)

    rows, starts, roles = xp.where(begin_marginals.swapaxes(0, 1) >= floors[:, None, None])
    # For each likely beginning, the chance of running on to each later word and ending there.
    offsets = xp.arange(len(outside), device=outside.device) - starts[:, None]
    running = xp.where(offsets > 0, insides[:, rows, roles].T, 1).cumprod(1, dtype=xp.float64)
    marginals = begins[starts, rows, roles][:, None] * running * after_ending[:, rows].T
    which, lasts = xp.where((marginals >= floors[rows, None]) & (offsets >= 0))
    places = xp.stack([rows[which], roles[which], starts[which], lasts + 1], 1)
    return places, marginals[which, lasts]


def spans_by_kernel(
    library: Library, tag_scores: np.ndarray, closed: np.ndarray, floors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What `spans_by_arrays` gives, several times sooner."""
    rows, words, tags = tag_scores.shape
    if closed.shape != (rows, words) or floors.shape != (rows,) or tags % 2 == 0:
        raise ValueError("the scores must be of BIO tags, and fit `closed` and `floors`")
    room = 16 * rows
    while True:
        places, chances = np.empty((room, 4), np.int64), np.empty(room)
        search = SpanSearch(
            rows=rows,
            words=words,
            roles=tags // 2,
            room=room,
            scores=tag_scores.astype(np.float32, copy=False),
            closed=closed.astype(bool, copy=False),
            floors=floors.astype(np.float64, copy=False),
            places=places,
            chances=chances,
            lowest_score=LOWEST_SCORE,
        )
        library.call("find_spans", search)
        if search.count <= room:
            return places[: search.count], chances[: search.count]
        room = search.count


def well_formed_spans(spans: Spans, roles: RoleRules) -> Spans:
    """Drops spans that clash with a likelier one, and `C-` spans with no base. Sorts the rest."""
    spans = spans.take(np.lexsort((-spans.scores, spans.rows)))
    is_beaten = np.zeros(len(spans.rows), bool)
    for distance in range(1, int(np.bincount(spans.rows, minlength=1).max())):
        better, worse = spans.take(slice(-distance)), spans.take(slice(distance, None))
        overlap = (better.starts < worse.ends) & (worse.starts < better.ends)
        repeat = (better.roles == worse.roles) & roles.is_unique[worse.roles]
        is_beaten[distance:] |= (better.rows == worse.rows) & (overlap | repeat)
    spans = spans.take(~is_beaten)
    spans = spans.take(spans.order())
    return spans.take(~roles.are_orphans(spans))


def _normalise_forward(
    xp: ModuleType, outside: np.ndarray, begins: np.ndarray, insides: np.ndarray
) -> None:
    """Scales each word's weights, so that the paths that reach it weigh 1 in all."""
    within, totals = xp.zeros_like(begins[0]), xp.empty_like(outside)
    for word, total in enumerate(totals):
        within *= insides[word]
        within += begins[word]
        xp.add(xp.einsum("rt->r", within), outside[word], out=total)
        within /= total[:, None]
    outside /= totals
    begins /= totals[..., None]
    insides /= totals[..., None]


def _backward(
    xp: ModuleType, outside: np.ndarray, begins: np.ndarray, insides: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weight of what may follow a span that ends at each word, and each B tag's marginal."""
    after_ending, marginals = xp.ones_like(outside), xp.empty_like(begins)
    after_role = xp.ones_like(begins[0])
    for word in range(len(outside) - 1, -1, -1):
        xp.multiply(begins[word], after_role, out=marginals[word])
        if word:
            free = outside[word] * after_ending[word] + xp.einsum("rt->r", marginals[word])
            after_ending[word - 1] = free
            after_role *= insides[word]
            after_role += free[:, None]
    return after_ending, marginals
