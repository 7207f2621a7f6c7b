"""Has slang elaborate a design, and writes the tree that `src/tree.rs` describes.

Usage: python FOLDER REQUEST. That file and the output are JSON.
"""

import json
import sys
from pathlib import Path

# A long chain of operators is as deep as it is long.
sys.setrecursionlimit(1_000_000)
NEEDED_VERSION = 12


def reply_to(request_file: Path) -> object:
    try:
        import pyslang
    except ImportError:
        return "NoSlang"
    if pyslang.VersionInfo.getMajor() != NEEDED_VERSION:
        return "NoSlang"

    from hierarchy import translate
    from sources import Request
    from tree import Refusal

    try:
        return {"Tree": translate(Request(**json.loads(request_file.read_bytes())))}
    except Refusal as refusal:
        return {"Refusal": {"place": refusal.place, "cause": refusal.cause}}


sys.stdout.write(json.dumps(reply_to(Path(sys.argv[1]))))
