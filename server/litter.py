"""Importing pyjabber, as SPADE does, makes a temporary folder for uploads that nothing ever removes."""

import sys
from contextlib import suppress
from pathlib import Path


def remove_upload_folder() -> None:
    """Call it after the import. No server of ours takes uploads, and a folder that holds any is left."""
    if uploads := sys.modules.get("pyjabber.plugins.xep_0363.upload_server"):
        with suppress(OSError):
            Path(uploads.TEMP_DIR).rmdir()
