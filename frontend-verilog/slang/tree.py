"""The tables of the tree. Nodes refer to each other by their positions in these."""

import os
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pyslang

Place = tuple[str, int]
Node = dict[str, Any]
Entry = TypeVar("Entry")


@dataclass
class Refusal(Exception):
    place: Place | None
    cause: str


@dataclass
class Places:
    manager: pyslang.SourceManager
    # The files that the user has named, which keep that spelling.
    given: set[str]
    numbers: dict[Place | None, int] = field(default_factory=dict)

    def name_of(self, path: str) -> str:
        return path if path in self.given else min(os.path.relpath(path), path, key=len)

    def of(self, location: pyslang.SourceLocation) -> Place | None:
        """The place in a file, which for the text of a macro is where that is used."""
        location = self.manager.getFullyExpandedLoc(location)
        file = self.manager.getFileName(location)
        if not file or (file.startswith("<") and file not in self.given):
            return None
        return self.name_of(file), self.manager.getLineNumber(location)

    def number(self, location: pyslang.SourceLocation) -> int:
        return self.numbers.setdefault(self.of(location), len(self.numbers))

    def remark(self, location: pyslang.SourceLocation, text: str) -> str:
        place = self.of(location)
        return f"{place[0]}:{place[1]}: {text}" if place else text

    def unsupported(self, location: pyslang.SourceLocation, what: str) -> Refusal:
        return Refusal(self.of(location), f"{what} is not supported")


@dataclass
class Tree:
    variables: list[Node] = field(default_factory=list)
    expressions: list[Node] = field(default_factory=list)
    statements: list[Node] = field(default_factory=list)
    subroutines: list[Node] = field(default_factory=list)
    initialisers: list[int] = field(default_factory=list)
    processes: list[Node] = field(default_factory=list)
    assertions: list[Node] = field(default_factory=list)
    ports: list[Node] = field(default_factory=list)
    aliases: list[Node] = field(default_factory=list)


def add(table: list[Entry], node: Entry) -> int:
    table.append(node)
    return len(table) - 1


def words(name: str) -> str:
    """`ProceduralAssign` as `procedural assign`."""
    return "".join(f" {it.lower()}" if it.isupper() else it for it in name).strip()
