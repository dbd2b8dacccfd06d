"""The builds of the kernels. Installation runs this file too, so it imports nothing of ours."""

import hashlib
from pathlib import Path

SOURCE = Path(__file__).parent / "kernels.c"
# The fastest first.
INSTRUCTION_SETS = {
    "avx512": ["-mavx512vnni", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mfma"],
    "avx2": ["-mavx2", "-mfma"],
}
FLAGS = ["-O3", "-shared", "-fPIC", "-fvisibility=hidden", "-ffp-contract=off", "-fno-math-errno"]


def library_name(instruction_set: str) -> str:
    """It lies beside the package, and is named for its source.

    So a copy of the package uploaded with a job finds it, and an edited one never runs stale code.
    """
    source = b"".join(path.read_bytes() for path in sorted(SOURCE.parent.glob("*.[ch]")))
    return f"_raysrl_{instruction_set}_{hashlib.sha256(source).hexdigest()[:12]}"
