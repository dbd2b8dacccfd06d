"""Adds the search spaces and the CPU kernels to the wheel. Without kernels, ONNX Runtime runs."""

import os
import platform
import re
import runpy
import shlex
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        if version != "editable":
            build_data["force_include"][f"{self.root}/tune_spaces"] = "raysrl/tune_spaces"
        if platform.machine() != "x86_64":
            return
        builds = runpy.run_path(f"{self.root}/raysrl/engines/kernels/builds.py")
        compiler = shlex.split(os.environ.get("CC") or "cc")
        for instruction_set, flags in builds["INSTRUCTION_SETS"].items():
            library = Path(self._folder.name, builds["library_name"](instruction_set) + ".so")
            command = [*compiler, *builds["FLAGS"], *flags, builds["SOURCE"], "-o", library, "-lm"]
            try:
                subprocess.run(command, check=True)
            except (OSError, subprocess.CalledProcessError) as error:
                self.app.display_warning(f"The {instruction_set} kernels were not built: {error}")
                continue
            build_data["force_include"][str(library)] = library.name
            # ctypes loads them, so any version of Python can.
            system = re.sub(r"\W", "_", sysconfig.get_platform())
            build_data.update(pure_python=False, tag=f"py3-none-{system}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
