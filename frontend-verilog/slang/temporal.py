"""Reduces sequences and properties to the few operators of IEEE 1800 annex F."""

from collections.abc import Callable
from dataclasses import dataclass, field

from pyslang import ast

from tree import Node, add, words

Binary = ast.BinaryAssertionOperator
Unary = ast.UnaryAssertionOperator
Repetition = ast.SequenceRepetition.Kind
Spec = ast.AssertionExpr
SEQUENCE_OPERATORS = (Binary.And, Binary.Or, Binary.Intersect, Binary.Throughout, Binary.Within)


class Unsupported(Exception):
    """Its argument names the construct."""


@dataclass
class Formula:
    """The tables of one property. `check_clock` sees each clock that is written inside it."""

    check_clock: Callable[[ast.TimingControl], None]
    # What a sequence is without `strong` or `weak` (IEEE 1800 16.12.2).
    is_strong: bool
    atoms: list[ast.Expression] = field(default_factory=list)
    sequences: list[object] = field(default_factory=list)
    properties: list[object] = field(default_factory=list)

    def translate(self, spec: Spec) -> Node:
        root = self._property(spec)
        return {"sequences": self.sequences, "properties": self.properties, "root": root}

    def _property(self, spec: Spec) -> int:
        if is_sequence(spec):
            return self._match(self._sequence(spec), None, self.is_strong)
        match spec := self._opened(spec):
            case ast.StrongWeakAssertionExpr():
                is_strong = spec.strength == spec.Strength.Strong
                return self._match(self._sequence(spec.expr), None, is_strong)
            case ast.UnaryAssertionExpr():
                return self._unary(spec)
            case ast.BinaryAssertionExpr():
                return self._binary(spec)
            case ast.ConditionalAssertionExpr():
                is_true, is_false = self._tests(spec.condition)
                then = self._implies(is_true, self._property(spec.ifExpr))
                if spec.elseExpr is None:
                    return then
                return self._and(then, self._implies(is_false, self._property(spec.elseExpr)))
            case ast.AbortAssertionExpr():
                raise Unsupported(f"`{'sync_' * spec.isSync}{spec.action.name.lower()}_on`")
        raise Unsupported(f"`{words(spec.kind.name)}` in a property")

    def _unary(self, spec: ast.UnaryAssertionExpr) -> int:
        operand = self._property(spec.expr)
        if spec.op == Unary.Not:
            return self._not(operand)
        is_next = spec.op in (Unary.NextTime, Unary.SNextTime)
        first, last = (spec.range.min, spec.range.max) if spec.range else (int(is_next), None)
        ticks = self._concat(self._ticks(first, first if is_next else last), self._tick())
        is_strong = spec.op in (Unary.SNextTime, Unary.SAlways, Unary.SEventually)
        if spec.op in (Unary.Always, Unary.SAlways):
            return self._implies(ticks, operand, is_strong)
        return self._match(ticks, operand, is_strong)

    def _binary(self, spec: ast.BinaryAssertionExpr) -> int:
        if spec.op.name.endswith(("Implication", "FollowedBy")):
            antecedent = self._sequence(spec.left)
            if spec.op.name.startswith("Non"):
                antecedent = self._concat(antecedent, self._tick())
            if spec.op.name.endswith("Implication"):
                return self._implies(antecedent, self._property(spec.right))
            return self._match(antecedent, self._property(spec.right), is_strong=True)

        left, right = self._property(spec.left), self._property(spec.right)
        match spec.op:
            case Binary.And:
                return self._and(left, right)
            case Binary.Or:
                return self._or(left, right)
            case Binary.Implies:
                return self._or(self._not(left), right)
            case Binary.Iff:
                return self._and(self._or(self._not(left), right), self._or(self._not(right), left))
        goal = self._and(left, right) if spec.op.name.endswith("With") else right
        until = {"held": left, "goal": goal, "is_strong": spec.op.name.startswith("S")}
        return add(self.properties, {"Until": until})

    def _match(self, sequence: int, then: int | None, is_strong: bool) -> int:
        node = {"sequence": sequence, "then": then, "is_strong": is_strong}
        return add(self.properties, {"Match": node})

    def _implies(self, sequence: int, then: int, is_strong: bool = False) -> int:
        return self._not(self._match(sequence, self._not(then), not is_strong))

    def _not(self, operand: int) -> int:
        return add(self.properties, {"Not": operand})

    def _and(self, left: int, right: int) -> int:
        return add(self.properties, {"And": [left, right]})

    def _or(self, left: int, right: int) -> int:
        return self._not(self._and(self._not(left), self._not(right)))

    def _opened(self, spec: Spec) -> Spec:
        while inner := inside(spec):
            if isinstance(spec, ast.ClockingAssertionExpr):
                self.check_clock(spec.clocking)
            spec = inner
        return spec

    def _sequence(self, spec: Spec) -> int:
        match spec := self._opened(spec):
            case ast.SimpleAssertionExpr(expr=ast.AssertionInstanceExpression() as instance):
                return self._repeated(self._sequence(body_of(instance)), spec.repetition)
            case ast.SimpleAssertionExpr():
                return self._boolean(spec.expr, spec.repetition)
            case ast.SequenceWithMatchExpr() | ast.FirstMatchAssertionExpr() if len(
                spec.matchItems
            ):
                raise Unsupported("a sequence with an assignment or a call")
            case ast.SequenceWithMatchExpr():
                return self._repeated(self._sequence(spec.expr), spec.repetition)
            case ast.FirstMatchAssertionExpr():
                return add(self.sequences, {"FirstMatch": [self._sequence(spec.seq)]})
            case ast.SequenceConcatExpr():
                first, *others = spec.elements
                delay = self._ticks(first.delay.min, first.delay.max)
                whole = self._concat(delay, self._sequence(first.sequence))
                for it in others:
                    whole = self._delayed(whole, it.delay, self._sequence(it.sequence))
                return whole
            case ast.BinaryAssertionExpr() if spec.op in SEQUENCE_OPERATORS:
                left, right = self._sequence(spec.left), self._sequence(spec.right)
                if spec.op == Binary.Throughout:
                    left = self._repeat(left, 0, None)
                elif spec.op == Binary.Within:
                    gap = self._ticks(0, None)
                    left = self._concat(gap, self._concat(left, gap))
                operator = spec.op.name if spec.op in (Binary.And, Binary.Or) else "Intersect"
                return add(self.sequences, {operator: [left, right]})
        raise Unsupported(f"`{words(spec.kind.name)}` in a sequence")

    def _boolean(self, condition: ast.Expression, repetition: ast.SequenceRepetition | None) -> int:
        is_true, is_false = self._tests(condition)
        if repetition is None or repetition.kind == Repetition.Consecutive:
            return self._repeated(is_true, repetition)
        wait = self._repeat(is_false, 0, None)
        arrivals = self._repeat(
            self._concat(wait, is_true), repetition.range.min, repetition.range.max
        )
        return arrivals if repetition.kind == Repetition.GoTo else self._concat(arrivals, wait)

    def _repeated(self, body: int, repetition: ast.SequenceRepetition | None) -> int:
        if repetition is None:
            return body
        if repetition.kind != Repetition.Consecutive:
            raise Unsupported("`[->` or `[=` after a sequence")
        return self._repeat(body, repetition.range.min, repetition.range.max)

    def _delayed(self, left: int, delay: ast.SequenceRange, right: int) -> int:
        fused = add(self.sequences, {"Fuse": [left, right]})
        if delay.max == 0:
            return fused
        gap = self._ticks(max(delay.min - 1, 0), None if delay.max is None else delay.max - 1)
        apart = self._concat(left, self._concat(gap, right))
        return apart if delay.min else add(self.sequences, {"Or": [fused, apart]})

    def _tests(self, condition: ast.Expression) -> list[int]:
        """That it is true, and that it is false."""
        atom = add(self.atoms, condition)
        return [add(self.sequences, {"Test": {"atom": atom, "value": it}}) for it in (True, False)]

    def _concat(self, left: int, right: int) -> int:
        return add(self.sequences, {"Concat": [left, right]})

    def _repeat(self, body: int, least: int, most: int | None) -> int:
        return add(self.sequences, {"Repeat": {"body": body, "min": least, "max": most}})

    def _ticks(self, least: int, most: int | None) -> int:
        return self._repeat(self._tick(), least, most)

    def _tick(self) -> int:
        return add(self.sequences, "Tick")


def body_of(instance: ast.AssertionInstanceExpression) -> Spec:
    if instance.isRecursiveProperty or len(instance.localVars):
        raise Unsupported("a property with local variables or recursion")
    return instance.body


def inside(spec: Spec) -> Spec | None:
    """What a clock or a name stands in front of."""
    match spec:
        case ast.ClockingAssertionExpr():
            return spec.expr
        case ast.SimpleAssertionExpr(repetition=None, expr=ast.AssertionInstanceExpression() as it):
            return body_of(it)
    return None


def is_sequence(spec: Spec) -> bool:
    if inner := inside(spec):
        return is_sequence(inner)
    if isinstance(spec, ast.BinaryAssertionExpr):
        return spec.op in SEQUENCE_OPERATORS and is_sequence(spec.left) and is_sequence(spec.right)
    return isinstance(
        spec,
        ast.SimpleAssertionExpr
        | ast.SequenceConcatExpr
        | ast.SequenceWithMatchExpr
        | ast.FirstMatchAssertionExpr,
    )


def clocks_in(spec: Spec) -> list[ast.TimingControl]:
    clocks: list[ast.TimingControl] = []
    Formula(clocks.append, is_strong=False).translate(spec)
    return clocks
