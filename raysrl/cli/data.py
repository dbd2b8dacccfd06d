"""`raysrl data fetch`."""

from typing import Annotated

from typer import Option

from raysrl.cli.terminal import aligned, say, show


def fetch(
    mirror: Annotated[
        str | None,
        Option("--from", metavar="URL_OR_FOLDER", help="Where the archives are. Default: GitHub."),
    ] = None,
) -> None:
    """Download, verify and join the open corpus."""
    from raysrl.corpus.fetch import fetch_corpus
    from raysrl.corpus.store import corpus_folder

    report = fetch_corpus(mirror, say)
    counts = report["counts"]
    rows = [[split, *(f"{n:,}" for n in each.values())] for split, each in counts.items()]
    show("\n".join(aligned([["split", *counts["ewt:train"]], *rows], numbers=True)))
    show(f"\nNot joined: {len(report['unjoined_sentences'])} sentences")
    show(f"Predicates with no roleset in the frames: {report['predicates_without_roleset']:,}")
    show(
        f"Frames: {report['rolesets']:,} rolesets and {report['examples']:,} examples; left out, "
        f"{report['inconsistent_examples']:,} that are inconsistent and "
        f"{report['examples_quoting_held_out_text']:,} that quote held-out text"
    )
    show(f"Stored in {corpus_folder()}, where manifest.json lists each sentence not joined")
