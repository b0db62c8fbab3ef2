"""Builds the phone app into the wheel. An editable install leaves that to the first `valetkey serve`."""

import runpy
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AppHook(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":
            return
        root = Path(self.root)
        build = runpy.run_path(str(root / "src/valetkey/server/bundle.py"))["build"]
        build_data["force_include"][str(build(root / "web"))] = "valetkey/server/app_files"
