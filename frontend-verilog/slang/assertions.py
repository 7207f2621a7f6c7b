"""Immediate and concurrent assertions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from pyslang import ast

from effects import has_writes
from elaborate import Elaborated
from statements import Assertion, Statements
from temporal import Atom, Formula, Unsupported, clocks_in, expressions_of, inside, locals_in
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
    # What is left of it without its names, its clock and its `disable iff`.
    core: ast.AssertionExpr
    clock: ast.TimingControl | None = None
    disable: ast.DisableIffAssertionExpr | None = None

    @property
    def boolean(self) -> ast.Expression | None:
        match self.core:
            case ast.SimpleAssertionExpr(repetition=None) if not locals_in([self.core.expr]):
                return self.core.expr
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
        self.is_checked = ROLES[statement.assertionKind] != "Assume"
        translated = self._temporal(statement, label)
        self.is_checked = False
        return translated

    def _temporal(
        self, statement: ast.ConcurrentAssertionStatement, label: ast.Symbol | None
    ) -> int:
        property = self.property(statement)
        own = property.disable
        disable = self.expression(own.condition) if own else self.default_disable()
        disable = None if disable is None else self.sampled(disable)
        if property.clock:
            self._check_clock(statement, property.clock)
        if property.boolean is None or self.is_once:
            return self._monitor(statement, label, property, disable)
        check = self._check(statement, label, self.sampled(self.expression(property.boolean)))
        if disable is None:
            return check
        # It stays a property, even if constants always disable it.
        number = self.tree.statements[check]["kind"]["Check"]["assertion"]
        outcome = self.digits("0" if ROLES[statement.assertionKind] == "Cover" else "1")
        idle = self.emit({"Check": {"assertion": number, "condition": outcome}}, statement)
        unless = {"condition": disable, "then": idle, "otherwise": check}
        return self.emit({"If": unless}, statement)

    def failure(self, call: ast.CallExpression) -> int:
        """`$error` and `$fatal` are assertions that they never run, unless they report on one."""
        place = self.places.number(call.sourceRange.start)
        number = add(self.tree.assertions, {"role": "Report", "place": place} | self._whereabouts())
        return self.emit({"Check": {"assertion": number, "condition": self.digits("0")}}, call)

    def property(self, statement: ast.ConcurrentAssertionStatement) -> Property:
        it = Property(statement.propertySpec, statement.propertySpec)
        with self._refusing(statement):
            while True:
                if isinstance(it.core, ast.ClockingAssertionExpr):
                    it.clock = it.core.clocking
                if isinstance(it.core, ast.DisableIffAssertionExpr):
                    it.disable, it.core = it.core, it.core.expr
                elif inner := inside(it.core, past_locals=True):
                    it.core = inner
                else:
                    return it

    def clock_of(self, statement: ast.ConcurrentAssertionStatement) -> ast.TimingControl | None:
        """The clock of one outside a process. Any other clock in it has to be the same."""
        it = self.property(statement)
        if clock := it.clock or self.default_clock():
            return clock
        with self._refusing(statement):
            return next(iter(clocks_in(it.spec, it.disable)), None)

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
        return add(self.tree.assertions, entry | self._whereabouts())

    def _whereabouts(self) -> Node:
        is_below_top = bool(self.scopes) and self.scopes[-1] is not self.design.top.body
        return {"instance": self.path_of(self.scopes[-1])} if is_below_top else {}

    def _check(self, statement: Assertion, label: ast.Symbol | None, condition: int) -> int:
        check: Node = {"assertion": self._number(statement, label), "condition": condition}
        for key, action in (("then", statement.ifTrue), ("otherwise", statement.ifFalse)):
            check[key] = self.statement(action) if action else None
        return self.emit({"Check": check}, statement)

    def _monitor(
        self,
        statement: ast.ConcurrentAssertionStatement,
        label: ast.Symbol | None,
        property: Property,
        disable: int | None,
    ) -> int:
        if self.inferred_clock and len(self.inferred_clock["edges"]) > 1:
            raise self.unsupported(statement, "a temporal property on several clock edges")
        if not self.inferred_clock and (default := self.default_clock()):
            self._check_clock(statement, default)
        role = ROLES[statement.assertionKind]
        check_clock = partial(self._check_clock, statement)
        formula = Formula(check_clock, is_strong=role == "Cover", disable=property.disable)
        with self._refusing(statement):
            tables = formula.translate(property.spec)
        tested = [it for atom in formula.atoms for it in expressions_of(atom)]
        tested += [it for it in formula.assignments if isinstance(it, ast.Expression)]
        monitor = {
            "assertion": (number := self._number(statement, label)),
            "formula": tables,
            "atoms": [self.sampled(self._atom(it)) for it in formula.atoms],
            "locals": list(map(self.variable, formula.locals)),
            "assignments": [self.sampled(self._item(it)) for it in formula.assignments],
            "captured": [self.expression(it) for part in tested for it in captured(part)],
            "disable": disable,
            "is_once": self.is_once,
            "has_asynchronous_abort": formula.has_asynchronous_abort,
        }
        if role == "Assert" and "antecedent" in tables:
            entry = self.tree.assertions[number]
            entry["antecedent"] = add(self.tree.assertions, entry | {"role": "Antecedent"})
        for action in filter(None, (statement.ifTrue, statement.ifFalse)):
            if count_assertions([action]) or has_writes(action):
                raise self.unsupported(action, "an action of a temporal property that has effects")
        return self.emit({"Monitor": monitor}, statement)

    def _atom(self, atom: Atom) -> int:
        if not isinstance(atom, tuple):
            return self.expression(atom)
        selector, *items = map(self.expression, expressions_of(atom))
        matches = [self.binary("CaseEquality", selector, item) for item in items]
        return self.node({"Concat": matches}, len(matches))

    def _item(self, it: ast.Expression | ast.ValueSymbol) -> int:
        if isinstance(it, ast.Expression):
            return self.expression(it)
        return self.assign(self.read(it), self.expression(it.initializer))


def captured(atom: ast.Expression) -> Iterator[ast.Expression]:
    """The parts that keep their values from the start of an attempt (IEEE 1800 16.14.6.1)."""
    nodes: list[object] = []
    atom.visit(nodes.append)
    for it in nodes:
        match it:
            case ast.ConversionExpression(isConstCast=True):
                yield it
            case ast.NamedValueExpression(symbol=ast.LocalAssertionVarSymbol()):
                pass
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
