"""What a manifest remembers of an output's nights, so that the next one can be judged."""

from collections import Counter
from typing import Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt

from raysrl.silver.distributions import Distributions, empty_distributions

# The manifest is written every few seconds, so the rarer senses are counted together.
_KEPT_LABELS = 200
RARE_LABELS = "(others)"


class Profile(BaseModel):
    """The counts of one night's text and labels, or of several nights'.

    `labels` are from `labelled` sentences, which are the English ones that today's model read.
    """

    model_config = ConfigDict(extra="forbid")

    records: NonNegativeInt = 0
    empty: NonNegativeInt = 0
    rejected: NonNegativeInt = 0
    sentences: NonNegativeInt = 0
    not_english: NonNegativeInt = 0
    labelled: NonNegativeInt = 0
    labels: dict[str, dict[str, NonNegativeInt]] = {}
    is_accepted: bool = False

    @classmethod
    def of(cls, counts: Counter[str], labels: Distributions) -> Self:
        return cls(
            records=counts["documents"] + counts["empty"] + counts["rows_lost"],
            empty=counts["empty"],
            rejected=counts["rows_lost"],
            sentences=counts["sentences"],
            not_english=counts["not_english"],
            labelled=counts["sentences"] - counts["not_english"],
            labels={name: dict(counted) for name, counted in labels.items()},
        )

    def distribution(self, name: str) -> Counter[str]:
        return Counter(self.labels.get(name))

    def add(self, other: "Profile") -> None:
        for name in ("records", "empty", "rejected", "sentences", "not_english", "labelled"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for name in empty_distributions():
            both = self.distribution(name) + other.distribution(name)
            kept = Counter(dict(both.most_common(_KEPT_LABELS)))
            kept[RARE_LABELS] += both.total() - kept.total()
            self.labels[name] = dict(+kept)


class History(BaseModel):
    """docs/protocol.md describes each field."""

    model_config = ConfigDict(extra="forbid")

    healthy: list[Profile] = []
    unjudged: Profile = Profile()
    suspect: Profile | None = None
    reasons: list[str] = []
    labelled_by: str | None = None
    last_text_time: float | None = None
    quiet_runs: NonNegativeInt = 0
    quiet_limit: PositiveInt = 3

    @property
    def health(self) -> str:
        return "suspect" if self.reasons else "ok"
