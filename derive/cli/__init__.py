"""The `derive` command."""

from __future__ import annotations

import gc
import io
import os
import signal
import sys


def main() -> None:
    gc.disable()  # a run frees little, and collecting would be a large share of a short one
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before workers inherit NumPy
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that workers are stopped
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        from derive.cli.app import app

        app(prog_name="derive")
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"derive: {place}{error.strerror or error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # spares the collection at exit
