"""Immediate assertions, and concurrent ones whose property is a Boolean expression."""

from dataclasses import dataclass

from pyslang import ast

from elaborate import Elaborated
from statements import Assertion, Statements
from tree import Node, add, words

Kind = ast.AssertionKind
ROLES = {
    Kind.Assert: "Assert",
    Kind.Assume: "Assume",
    Kind.Restrict: "Assume",
    Kind.CoverProperty: "Cover",
    Kind.CoverSequence: "Cover",
}
OPERATORS = {"OverlappedImplication": "|->", "NonOverlappedImplication": "|=>"}


@dataclass
class Property:
    condition: ast.Expression
    clock: ast.TimingControl | None = None
    disable: ast.Expression | None = None


class Assertions(Statements):
    def __init__(self, design: Elaborated) -> None:
        super().__init__(design)
        # The event of the process being translated.
        self.timing: ast.TimingControl | None = None

    def assertion(self, statement: Assertion, label: ast.Symbol | None) -> int:
        if statement.assertionKind not in ROLES:
            raise self.unsupported(statement, "`expect`")
        if isinstance(statement, ast.ImmediateAssertionStatement):
            return self._check(statement, label, self.expression(statement.cond))

        property = self.property(statement)
        if property.clock and not self._is_clock_of_process(property.clock):
            raise self.unsupported(statement, "an assertion with another clock than its process")
        check = self._check(statement, label, self.sampled(self.expression(property.condition)))
        disable = self.expression(property.disable) if property.disable else self.default_disable()
        if disable is None:
            return check
        unless = {"condition": self.sampled(disable), "then": None, "otherwise": check}
        return self.emit({"If": unless}, statement)

    def failure(self, call: ast.CallExpression) -> int:
        """`$error` and `$fatal` are assertions that they never run, unless they report on one."""
        place = self.places.number(call.sourceRange.start)
        number = add(self.tree.assertions, {"role": "Report", "name": None, "place": place})
        return self.emit({"Check": {"assertion": number, "condition": self.digits("0")}}, call)

    def property(self, statement: ast.ConcurrentAssertionStatement) -> Property:
        spec, clock, disable = statement.propertySpec, None, None
        while True:
            match spec:
                case ast.ClockingAssertionExpr():
                    clock, spec = spec.clocking, spec.expr
                case ast.DisableIffAssertionExpr():
                    disable, spec = spec.condition, spec.expr
                case ast.SimpleAssertionExpr(repetition=None, expr=condition):
                    if not isinstance(condition, ast.AssertionInstanceExpression):
                        return Property(condition, clock, disable)
                    if condition.isRecursiveProperty or len(condition.localVars):
                        raise self.unsupported(
                            statement, "a property with local variables or recursion"
                        )
                    spec = condition.body
                case _:
                    raise self.unsupported(statement, f"{describe(spec)} in a property")

    def _is_clock_of_process(self, clock: ast.TimingControl) -> bool:
        own = self.events(self.timing) if self.timing else []
        events = self.events(clock)
        return len(events) == len(own) and all(map(ast.TimingControl.isEquivalentTo, events, own))

    def _check(self, statement: Assertion, label: ast.Symbol | None, condition: int) -> int:
        keyword = getattr(statement.syntax, "keyword")  # noqa: B009
        entry: Node = {
            "role": ROLES[statement.assertionKind],
            "name": None if label is None else self.path_of(label),
            "place": self.places.number(keyword.location),
        }
        check: Node = {"assertion": add(self.tree.assertions, entry), "condition": condition}
        for key, action in (("then", statement.ifTrue), ("otherwise", statement.ifFalse)):
            check[key] = self.statement(action) if action else None
        return self.emit({"Check": check}, statement)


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


def describe(spec: ast.AssertionExpr) -> str:
    match spec:
        case ast.UnaryAssertionExpr(op=ast.UnaryAssertionOperator.SEventually):
            return "`s_eventually`"
        case ast.UnaryAssertionExpr() | ast.BinaryAssertionExpr():
            return f"`{OPERATORS.get(spec.op.name, words(spec.op.name))}`"
        case ast.SequenceConcatExpr():
            return "`##`"
        case ast.SimpleAssertionExpr():
            return "a repetition"
    return f"`{words(spec.kind.name)}`"
