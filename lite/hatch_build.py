"""Builds raysrl-lite from the sources of raysrl, with raysrl's own build hook."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# An sdist cannot reach outside itself, so it carries these in a folder.
_CARRIED, _SOURCES = "source", ("raysrl", "tune_spaces", "hatch_build.py", "LICENSE")


class LiteBuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise ValueError("raysrl-lite cannot be editable: run `pip install -e .` in the root")
        root = Path(self.root)
        source = root / _CARRIED if (root / _CARRIED).is_dir() else root.parent
        included = build_data["force_include"]
        if self.target_name == "sdist":
            included.update({str(source / name): f"{_CARRIED}/{name}" for name in _SOURCES})
            return
        included[str(source / "raysrl")] = "raysrl"
        build_data["extra_metadata"][str(source / "LICENSE")] = "LICENSE"
        self._full = runpy.run_path(str(source / "hatch_build.py"))["BuildHook"](
            str(source), {}, self.build_config, self.metadata, self.directory, "wheel", self.app
        )
        self._full.initialize(version, build_data)
        # ONNX Runtime is a third of the size, so it comes only where nothing else runs the model.
        if build_data["pure_python"]:
            build_data["dependencies"] += self.metadata.core.optional_dependencies["onnx"]

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self.target_name == "wheel":
            self._full.finalize(version, build_data, artifact_path)
