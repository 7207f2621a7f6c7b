"""The libraries whose builds are validated."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import Bench

BUILDS = [(compiler, level) for compiler in ("gcc", "clang") for level in ("-O2", "-Os")]


@dataclass(frozen=True)
class Library:
    repository: str
    commit: str
    sources: tuple[str, ...]
    flags: tuple[str, ...] = ()
    # What its driver needs besides.
    others: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]


LIBRARIES = [
    Library(
        "bminor/musl",
        "v1.2.5",
        ("src/string/w*.c",),
        ("-ffreestanding", "-Dweak_alias(old,new)=", "-D_GNU_SOURCE"),
    ),
    Library(
        "madler/zlib",
        "v1.3.1",
        ("adler32.c", "compress.c", "uncompr.c", "zutil.c", "inflate.c", "trees.c"),
        others=("deflate.c", "crc32.c", "inftrees.c", "inffast.c"),
    ),
    Library(
        "littlefs-project/littlefs",
        "v2.9.3",
        ("lfs.c", "lfs_util.c"),
        ("-DLFS_NO_DEBUG", "-DLFS_NO_WARN", "-DLFS_NO_ERROR", "-DLFS_NO_ASSERT"),
    ),
    Library("kokke/tiny-AES-c", "v1.0.0", ("aes.c",)),
    Library("DaveGamble/cJSON", "v1.7.18", ("cJSON.c",)),
    Library(
        "FreeRTOS/coreMQTT",
        "v2.3.1",
        ("source/core_mqtt_serializer.c", "source/core_mqtt_state.c"),
        ("-Isource/include", "-Isource/interface", "-DMQTT_DO_NOT_USE_CUSTOM_CONFIG"),
    ),
]


@dataclass(frozen=True)
class Build:
    """One file, as one compiler builds it at one level."""

    library: Library
    folder: Path
    source: Path
    compiler: str
    level: str

    def __str__(self) -> str:
        return f"{self.library.name} {self.source.name} {self.compiler} {self.level}"

    def validate(
        self, run: Bench, options: list[str], flags: list[str], tools: Path | None = None
    ) -> dict[str, Any]:
        """Programs in `tools` come before those on the path."""
        command = [run.options.rotor, "validate", self.source, "--json", *options]
        command += ["--compiler", self.compiler, "--", self.level, *self.library.flags, *flags]
        path = {"PATH": f"{tools}:{os.environ['PATH']}"} if tools else {}
        ended = subprocess.run(
            command, cwd=self.folder, env=os.environ | path, stdout=subprocess.PIPE
        )
        table = json.loads(ended.stdout)
        if "error" in table:
            sys.exit(table["error"])
        return dict(table)


def builds(run: Bench) -> Iterator[Build]:
    for library in LIBRARIES:
        folder = run.checkout(library.repository, library.commit)
        for source in (it for pattern in library.sources for it in sorted(folder.glob(pattern))):
            for compiler, level in BUILDS:
                build = Build(library, folder, source.relative_to(folder), compiler, level)
                if re.search(run.options.match, str(build)):
                    yield build
