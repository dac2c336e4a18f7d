"""Finds the YoWASP tools, whether or not their scripts are on the PATH."""

import sys
from importlib.metadata import entry_points


def yowasp_command(tool: str) -> list[str]:
    """Raises KeyError if the tool is not installed. YoWASP hides some absolute paths, so give it relative ones."""
    script = entry_points(group="console_scripts")[f"yowasp-{tool}"]
    return [sys.executable, "-c", f"import {script.module}; {script.module}.{script.attr}()"]
