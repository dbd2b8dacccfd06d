import shutil
import subprocess

from raysrl.engines.kernels.builds import FLAGS, INSTRUCTION_SETS, SOURCE
from tests.support.environment import need


def compiled(source, instruction_set, folder, *flags):
    need(shutil.which("cc"), "needs a C compiler")
    library = folder / f"{source.stem}.so"
    flags = [*FLAGS, *INSTRUCTION_SETS[instruction_set], *flags, "-I", SOURCE.parent]
    subprocess.run(["cc", *flags, source, "-o", library, "-lm"], check=True)
    return str(library)
