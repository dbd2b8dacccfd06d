"""What a bundle says about the data that it, and the models before it, learned from."""

from raysrl.annotations.corpus.overlap import SeenSentences
from raysrl.annotations.corpus.splits import is_split
from raysrl.inference.bundle import FINGERPRINTS, STARTER, Bundle, StoredBundle


def bundled_checksums(bundle: Bundle) -> SeenSentences:
    return SeenSentences(bundle.files.get(FINGERPRINTS, b""))


def splits_learned(bundle: Bundle) -> list[str]:
    """The public splits that it trained on."""
    provenance = bundle.provenance
    return list(filter(is_split, provenance.get("splits", provenance.get("sentences", ()))))


def lacks_checksums(bundle: Bundle) -> bool:
    """Whether it trained on sentences whose checksums it does not hold."""
    return FINGERPRINTS not in bundle.files or bool(bundle.provenance.get("has_private_data"))


def has_only_public_checksums(bundle: Bundle) -> bool:
    """False for a bundle from before 0.3 that may hold checksums of private text."""
    provenance = bundle.provenance
    if "has_private_data" in provenance or bundle.digest == _starter_digest():
        return True
    has_other_sources = provenance.get("silver") or provenance.get("started_from")
    return not has_other_sources and all(map(is_split, provenance.get("sentences", ["unknown"])))


def _starter_digest() -> str:
    return str(StoredBundle.at(str(STARTER)).manifest["digest"])
