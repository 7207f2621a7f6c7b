"""The events that wake a process, and the defaults that a scope gives its assertions."""

from collections.abc import Iterator
from typing import Any

from pyslang import ast, syntax

import dialect
from elaborate import Elaborated
from reals import Reals
from tree import Node

EDGES = {
    ast.EdgeKind.PosEdge: [True],
    ast.EdgeKind.NegEdge: [False],
    ast.EdgeKind.BothEdges: [True, False],
}


class Clocks(Reals):
    def __init__(self, design: Elaborated) -> None:
        super().__init__(design)
        # The instances and generate blocks around what is being translated, the outermost first.
        self.scopes: list[Any] = []

    def events(self, timing: ast.TimingControl) -> list[ast.SignalEventControl]:
        match timing:
            case ast.EventListControl():
                return [event for part in timing.events for event in self.events(part)]
            case ast.SignalEventControl(expr=ast.ArbitrarySymbolExpression(symbol=block)):
                if isinstance(block, ast.ClockingBlockSymbol):
                    return self.events(block.event)
            case ast.SignalEventControl():
                if is_global(timing) and (declared := self._clocking("global", self.scopes)):
                    return self.events(declared)
                return [timing]
        raise self.places.unsupported(timing.sourceRange.start, "a process that waits like this")

    def clock(self, timing: ast.TimingControl) -> Node:
        events = self.events(timing)
        edges: list[Node] = []
        for event in events:
            if not is_edge(event):
                raise self.unsupported(event.expr, "a clock without `posedge` or `negedge`")
            signal = self.part(self.expression(event.expr), 0, 1)
            gate = self.expression(event.iffCondition) if event.iffCondition else None
            for is_rising in EDGES.get(event.edge, [True]):
                edges.append({"signal": signal, "is_rising": is_rising, "gate": gate})
        return {"edges": edges, "place": self.places.number(timing.sourceRange.start)}

    def default_clock(self) -> ast.TimingControl | None:
        return self._clocking("default", self._module_scopes())

    def default_disable(self) -> int | None:
        for scope in reversed(self._module_scopes()):
            if net := scope.find(dialect.DEFAULT_DISABLE):
                return self.read(net)
            if any(isinstance(it, syntax.DefaultDisableDeclarationSyntax) for it in members(scope)):
                raise self.unsupported(scope, "`default disable iff` in several lines or macros")
        return None

    def _module_scopes(self) -> list[Any]:
        bodies = [at for at, it in enumerate(self.scopes) if isinstance(it, ast.InstanceBodySymbol)]
        return self.scopes[bodies[-1] :] if bodies else []

    def _clocking(self, keyword: str, scopes: list[Any]) -> ast.TimingControl | None:
        for scope in reversed(scopes):
            for member in members(scope):
                match member:
                    case syntax.DefaultClockingReferenceSyntax() if keyword == "default":
                        return event_of(scope.lookupName(member.name.valueText))
                    case syntax.ClockingDeclarationSyntax():
                        if member.globalOrDefault.rawText == keyword:
                            return event_of(next(it for it in scope if it.syntax is member))
        return None


def members(scope: Any) -> Iterator[syntax.SyntaxNode]:
    """The items of a module or a generate block, as they are written."""
    pending = list(getattr(scope.syntax, "members", []))
    for member in pending:
        if isinstance(member, syntax.GenerateRegionSyntax):
            pending.extend(member.members)
        yield member


def event_of(block: ast.ClockingBlockSymbol) -> ast.TimingControl:
    return block.event


def is_global(event: ast.SignalEventControl) -> bool:
    call = event.expr
    return isinstance(call, ast.CallExpression) and call.subroutineName == dialect.GLOBAL_CLOCK


def is_edge(event: ast.SignalEventControl) -> bool:
    return event.edge in EDGES or is_global(event)
