"""Immediate and concurrent assertions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from pyslang import ast

from effects import has_writes
from elaborate import Elaborated
from statements import Assertion, Statements
from temporal import Formula, Unsupported, clocks_in, inside
from tree import Node, add

Kind = ast.AssertionKind
ROLES = {
    Kind.Assert: "Assert",
    Kind.Assume: "Assume",
    Kind.Restrict: "Assume",
    Kind.CoverProperty: "Cover",
    Kind.CoverSequence: "Cover",
}


@dataclass
class Property:
    spec: ast.AssertionExpr
    clock: ast.TimingControl | None = None
    disable: ast.Expression | None = None

    @property
    def boolean(self) -> ast.Expression | None:
        match self.spec:
            case ast.SimpleAssertionExpr(repetition=None):
                return self.spec.expr
        return None


class Assertions(Statements):
    def __init__(self, design: Elaborated) -> None:
        super().__init__(design)
        # The event of the process being translated.
        self.timing: ast.TimingControl | None = None
        # Whether that process stands for an assertion in an `initial` block.
        self.is_once = False

    def assertion(self, statement: Assertion, label: ast.Symbol | None) -> int:
        if statement.assertionKind not in ROLES:
            raise self.unsupported(statement, "`expect`")
        if isinstance(statement, ast.ImmediateAssertionStatement):
            return self._check(statement, label, self.expression(statement.cond))

        property = self.property(statement)
        disable = self.expression(property.disable) if property.disable else self.default_disable()
        disable = None if disable is None else self.sampled(disable)
        if property.clock:
            self._check_clock(statement, property.clock)
        if property.boolean is None or self.is_once:
            return self._monitor(statement, label, property.spec, disable)
        check = self._check(statement, label, self.sampled(self.expression(property.boolean)))
        if disable is None:
            return check
        unless = {"condition": disable, "then": None, "otherwise": check}
        return self.emit({"If": unless}, statement)

    def failure(self, call: ast.CallExpression) -> int:
        """`$error` and `$fatal` are assertions that they never run, unless they report on one."""
        place = self.places.number(call.sourceRange.start)
        number = add(self.tree.assertions, {"role": "Report", "name": None, "place": place})
        return self.emit({"Check": {"assertion": number, "condition": self.digits("0")}}, call)

    def property(self, statement: ast.ConcurrentAssertionStatement) -> Property:
        it = Property(statement.propertySpec)
        with self._refusing(statement):
            while True:
                if isinstance(it.spec, ast.ClockingAssertionExpr):
                    it.clock = it.spec.clocking
                if isinstance(it.spec, ast.DisableIffAssertionExpr):
                    it.disable, it.spec = it.spec.condition, it.spec.expr
                elif inner := inside(it.spec):
                    it.spec = inner
                else:
                    return it

    def clock_of(self, statement: ast.ConcurrentAssertionStatement) -> ast.TimingControl | None:
        """The clock of one outside a process. Any other clock in it has to be the same."""
        it = self.property(statement)
        if clock := it.clock or self.default_clock():
            return clock
        with self._refusing(statement):
            return next(iter(clocks_in(it.spec)), None)

    @contextmanager
    def _refusing(self, statement: Assertion) -> Iterator[None]:
        try:
            yield
        except Unsupported as construct:
            raise self.unsupported(statement, str(construct)) from None

    def _check_clock(self, statement: Assertion, clock: ast.TimingControl) -> None:
        own = self.events(self.timing) if self.timing else []
        events = self.events(clock)
        if len(events) != len(own) or not all(map(ast.TimingControl.isEquivalentTo, events, own)):
            what = "an assertion with several clocks, or with another clock than its process"
            raise self.unsupported(statement, what)

    def _number(self, statement: Assertion, label: ast.Symbol | None) -> int:
        keyword = getattr(statement.syntax, "keyword")  # noqa: B009
        entry: Node = {
            "role": ROLES[statement.assertionKind],
            "name": None if label is None else self.path_of(label),
            "place": self.places.number(keyword.location),
        }
        return add(self.tree.assertions, entry)

    def _check(self, statement: Assertion, label: ast.Symbol | None, condition: int) -> int:
        check: Node = {"assertion": self._number(statement, label), "condition": condition}
        for key, action in (("then", statement.ifTrue), ("otherwise", statement.ifFalse)):
            check[key] = self.statement(action) if action else None
        return self.emit({"Check": check}, statement)

    def _monitor(
        self,
        statement: ast.ConcurrentAssertionStatement,
        label: ast.Symbol | None,
        spec: ast.AssertionExpr,
        disable: int | None,
    ) -> int:
        if self.inferred_clock and len(self.inferred_clock["edges"]) > 1:
            raise self.unsupported(statement, "a temporal property on several clock edges")
        if not self.inferred_clock and (default := self.default_clock()):
            self._check_clock(statement, default)
        is_cover = ROLES[statement.assertionKind] == "Cover"
        formula = Formula(lambda clock: self._check_clock(statement, clock), is_strong=is_cover)
        with self._refusing(statement):
            tables = formula.translate(spec)
        monitor = {
            "assertion": self._number(statement, label),
            "formula": tables,
            "atoms": [self.sampled(self.expression(atom)) for atom in formula.atoms],
            "captured": [self.expression(it) for atom in formula.atoms for it in captured(atom)],
            "disable": disable,
            "is_once": self.is_once,
        }
        for action in filter(None, (statement.ifTrue, statement.ifFalse)):
            if count_assertions([action]) or has_writes(action):
                raise self.unsupported(action, "an action of a temporal property that has effects")
        return self.emit({"Monitor": monitor}, statement)


def captured(atom: ast.Expression) -> Iterator[ast.Expression]:
    """The parts that keep their values from the start of an attempt (IEEE 1800 16.14.6.1)."""
    nodes: list[object] = []
    atom.visit(nodes.append)
    for it in nodes:
        match it:
            case ast.ConversionExpression(isConstCast=True):
                yield it
            case ast.NamedValueExpression(symbol=ast.VariableSymbol() as variable):
                if variable.lifetime == ast.VariableLifetime.Automatic:
                    yield it


def count_assertions(roots: list[ast.Symbol | ast.Statement]) -> int:
    """By slang's own walk, which does not depend on what the translation has looked at."""
    found: list[ast.Statement] = []
    visitors = {
        ast.StatementKind.ImmediateAssertion: found.append,
        ast.StatementKind.ConcurrentAssertion: found.append,
        ast.SymbolKind.GenerateBlock: enter,
        # Those that are called are among the roots.
        ast.SymbolKind.Subroutine: lambda _: ast.VisitAction.Skip,
    }
    for root in roots:
        root.visit(lookup_table=visitors)
    return len(found)


def enter(block: ast.GenerateBlockSymbol) -> ast.VisitAction:
    return ast.VisitAction.Skip if block.isUninstantiated else ast.VisitAction.Advance
