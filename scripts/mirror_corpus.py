"""Downloads the open corpus's sources into a folder that `raysrl data fetch --from` can read."""

import argparse
import io
import os
import tarfile
from pathlib import Path

from raysrl.annotations.corpus.pronouns import CORPORA
from raysrl.annotations.corpus.sources import SOURCES, download


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for source in [*SOURCES, *(source for source, _ in CORPORA.values())]:
        if (path := folder / source.archive_name).exists():
            continue
        files = download(source, os.environ.get("RAYSRL_CORPUS_MIRROR") or None)
        with tarfile.open(partial := path.with_suffix(".partial"), "w:gz", compresslevel=1) as tar:
            for name, content in files.items():
                member = tarfile.TarInfo(f"{source.commit}/{name}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
        partial.rename(path)


if __name__ == "__main__":
    main()
