"""Expressions. slang has made every conversion explicit, so operands have their final widths."""

from abc import abstractmethod
from itertools import groupby
from typing import cast

import pyslang
from pyslang import ast

from elaborate import Elaborated
from tree import Node, add, words
from variables import Variables, bounds_of, digits_of, fields_of, has_layout, offset_of

Unary = ast.UnaryOperator
STEPS = {
    Unary.Preincrement: ("Add", False),
    Unary.Predecrement: ("Subtract", False),
    Unary.Postincrement: ("Add", True),
    Unary.Postdecrement: ("Subtract", True),
}
FREE = {"$anyconst": "AnyConst", "$anyseq": "AnySeq"}


class Expressions(Variables):
    def __init__(self, design: Elaborated) -> None:
        super().__init__(design)
        # How many calls and assignments there have been, to tell which operands have any.
        self.effects = 0
        # What stands for the port or the argument in the assignment that slang makes of an output.
        self.output: int | None = None
        # How many `$anyconst` and `$anyseq` there have been that no context has given a width.
        self.unsized = 0
        self._parameters: dict[ast.Symbol, int] = {}

    @abstractmethod
    def call(self, call: ast.CallExpression) -> int: ...

    @abstractmethod
    def integer_of(self, real: ast.Expression, type: ast.Type) -> int: ...

    @abstractmethod
    def compare_with_real(self, it: ast.BinaryExpression) -> int: ...

    def node(self, kind: object, width: int, is_signed: bool = False) -> int:
        return add(self.tree.expressions, {"kind": kind, "width": width, "is_signed": is_signed})

    def typed(self, kind: object, type: ast.Type) -> int:
        return self.node(kind, max(type.bitstreamWidth, 1), type.isSigned)

    def width(self, expression: int) -> int:
        return int(self.tree.expressions[expression]["width"])

    def digits(self, digits: str) -> int:
        return self.node({"Constant": digits}, len(digits))

    def integer(self, number: int) -> int:
        return self.node({"Constant": f"{number % 2**64:064b}"}, 64, True)

    def unary(self, operator: str, operand: int, width: int = 1) -> int:
        return self.node({"Unary": [operator, operand]}, width)

    def binary(self, operator: str, left: int, right: int, width: int = 1) -> int:
        return self.node({"Binary": [operator, left, right]}, width)

    def part(self, base: int, low: int, width: int, is_signed: bool = False) -> int:
        return self.node({"Member": {"base": base, "low": low}}, width, is_signed)

    def resize(self, operand: int, to: ast.Type, by_sign: bool | None = None) -> int:
        if by_sign is None:
            by_sign = self.tree.expressions[operand]["is_signed"]
        resize = {"operand": operand, "by_sign": by_sign, "is_four_state": to.isFourState}
        return self.typed({"Resize": resize}, to)

    def assign(self, target: int, value: int, **manner: bool) -> int:
        self.effects += 1
        node = self.tree.expressions[target]
        kind = {"Assign": {"target": target, "value": value, **manner}}
        return self.node(kind, node["width"], node["is_signed"])

    def assign_from(self, connection: ast.Expression, value: int) -> int:
        """The assignment of `value` to what an output port or argument is connected to."""
        outer, self.output = self.output, value
        assignment = self.expression(connection)
        self.output = outer
        return assignment

    def read(self, symbol: ast.ValueSymbol) -> int:
        return self.typed({"Variable": self.variable(symbol)}, symbol.type)

    def value_of(self, expression: ast.Expression) -> pyslang.ConstantValue | None:
        value = expression.eval(ast.EvalContext(self.design.top))
        return value if value.value is not None else None

    def number_of(self, expression: ast.Expression) -> int:
        value = self.value_of(expression)
        if value is None or value.hasUnknown():
            raise self.unsupported(expression, "a count or a bound that is not constant")
        return int(cast(pyslang.SVInt, value.convertToInt().value))

    def constant(self, value: pyslang.ConstantValue, type: ast.Type) -> int:
        digits = digits_of(value) or "0"
        return self.node({"Constant": digits}, len(digits), type.isSigned)

    def folded(self, expression: ast.Expression, what: str) -> int:
        """What has no meaning in hardware must be constant."""
        value = self.value_of(expression)
        if value is None or expression.type.isFloating:
            raise self.unsupported(expression, what)
        return self.constant(value, expression.type)

    def expression(self, it: ast.Expression) -> int:
        if not has_layout(it.type) and not it.type.isVoid:
            return self.folded(it, f"a value of the type `{it.type}`")
        match it:
            case ast.ValueExpressionBase():
                return self._named(it)
            case ast.IntegerLiteral() | ast.UnbasedUnsizedIntegerLiteral() | ast.StringLiteral():
                return self.folded(it, "this literal")
            case ast.ConversionExpression():
                return self._conversion(it)
            case ast.BinaryExpression():
                return self._binary(it)
            case ast.ElementSelectExpression() | ast.RangeSelectExpression():
                return self._select(it)
            case ast.AssignmentExpression():
                return self._assignment(it)
            case ast.UnaryExpression():
                return self._unary(it)
            case ast.MemberAccessExpression(value=base, member=ast.FieldSymbol() as member):
                low, width = offset_of(member, base.type), it.type.bitstreamWidth
                return self.part(self.expression(base), low, width, it.type.isSigned)
            case ast.ConditionalExpression():
                return self._conditional(it)
            case ast.ConcatenationExpression():
                parts = [part for part in it.operands if not part.type.isVoid]
                return self.typed({"Concat": list(map(self.self_determined, parts))}, it.type)
            case ast.ReplicationExpression():
                return self.typed({"Replicate": self.expression(it.concat)}, it.type)
            case ast.AssignmentPatternExpressionBase():
                return self._pattern(it)
            case ast.StreamingConcatenationExpression():
                return self._stream(it)
            case ast.InsideExpression():
                operand, items = self.expression(it.left), self.items(list(it.rangeList), it.left)
                return self.typed({"Inside": {"operand": operand, "items": items}}, it.type)
            case ast.CallExpression():
                return self.call(it)
            case ast.EmptyArgumentExpression() if self.output is not None:
                return self.output
            case ast.LValueReferenceExpression():
                return self.typed("Held", it.type)
            case ast.MinTypMaxExpression():
                return self.expression(it.selected)
        return self.folded(it, f"an expression of the kind `{words(it.kind.name)}`")

    def self_determined(self, it: ast.Expression) -> int:
        """An operand that takes no width from its context (IEEE 1800 11.6.1)."""
        before, node = self.unsized, self.expression(it)
        if self.unsized != before and self.width(node) == 1:
            raise self.unsupported(it, "a free value whose context gives it no width")
        return node

    def default_of(self, type: ast.Type) -> int | None:
        """Only a structure that is not packed can start with anything but all `x` or all 0."""
        element = bounds_of(type)[1]
        if not element.isUnpackedStruct:
            return None
        parts = []
        for member in fields_of(element):
            if member.initializer:
                parts.append(self.expression(member.initializer))
            elif (nested := self.default_of(member.type)) is not None:
                parts.append(nested)
            else:
                digit = self.digits("x" if member.type.isFourState else "0")
                parts.append(self.typed({"Replicate": digit}, member.type))
        return self.typed({"Replicate": self.typed({"Concat": parts}, element)}, type)

    def condition(self, it: ast.ConditionalExpression | ast.ConditionalStatement) -> int:
        [first, *others] = it.conditions
        if others or first.pattern:
            raise self.unsupported(it, "pattern matching")
        return self.expression(first.expr)

    def items(self, items: list[ast.Expression], selector: ast.Expression) -> list[Node]:
        """What a selector is compared with, by `inside` or by a `case`."""
        nodes: list[Node] = []
        for item in items:
            if isinstance(item, ast.ValueRangeExpression):
                if item.syntax and "+" in getattr(item.syntax, "op").rawText:  # noqa: B009
                    raise self.unsupported(item, "a range with a tolerance")
                nodes.append({"Range": [self._bound(item.left), self._bound(item.right)]})
            elif item.type.isUnpackedArray and selector.type.isIntegral:
                array, element = self.expression(item), bounds_of(item.type)[1]
                for low in range(0, item.type.bitstreamWidth, element.bitstreamWidth):
                    cell = self.part(array, low, element.bitstreamWidth)
                    nodes.append(
                        {"Value": self.resize(cell, selector.type, selector.type.isSigned)}
                    )
            else:
                nodes.append({"Value": self.expression(item)})
        return nodes

    def _bound(self, bound: ast.Expression) -> int | None:
        is_open = isinstance(unconverted(bound), ast.UnboundedLiteral)
        return None if is_open else self.expression(bound)

    def _named(self, it: ast.ValueExpressionBase) -> int:
        match it.symbol:
            case ast.ParameterSymbol() | ast.EnumValueSymbol() | ast.SpecparamSymbol() as symbol:
                if symbol.value.value is None:
                    raise self.unsupported(symbol, f"the value of `{symbol.name}`")
                if symbol not in self._parameters:
                    self._parameters[symbol] = self.constant(symbol.value, it.type)
                return self._parameters[symbol]
            case ast.ModportPortSymbol(internalSymbol=ast.ValueSymbol() as symbol):
                return self.read(symbol)
            case ast.ModportPortSymbol(explicitConnection=ast.Expression() as connection):
                return self.expression(connection)
            case ast.ClockVarSymbol():
                raise self.unsupported(it, "a signal of a clocking block")
            case ast.NetSymbol() | ast.VariableSymbol() as symbol:
                return self.read(symbol)
        return self.folded(it, f"this use of `{it.symbol.name}`")

    def _conversion(self, it: ast.ConversionExpression) -> int:
        source, innermost = it.operand, unconverted(it)
        if isinstance(source, ast.CallExpression) and source.subroutineName in FREE:
            # These are as wide as their context.
            self.effects += 1
            return self.typed(FREE[source.subroutineName], it.type)
        if it.conversionKind == ast.ConversionKind.StreamingConcat:
            stream = self.expression(source)
            padding = it.type.bitstreamWidth - self.width(stream)
            parts = [stream, self.digits("0" * padding)] if padding else [stream]
            return self.resize(self.typed({"Concat": parts}, it.type), it.type)
        if source.type.isFloating and self.value_of(it) is None:
            return self.integer_of(source, it.type)
        if not has_layout(source.type):
            return self.folded(it, f"a value of the type `{source.type}`")
        if it.constant is not None and isinstance(innermost, ast.IntegerLiteral):
            return self.constant(it.constant, it.type)
        # IEEE 1800 11.8.2: an operand is extended by the sign of the whole expression.
        is_propagated = it.conversionKind == ast.ConversionKind.Propagated
        by_sign = (it if is_propagated else source).type.isSigned
        return self.resize(self.expression(source), it.type, by_sign)

    def _unary(self, it: ast.UnaryExpression) -> int:
        if it.op not in STEPS:
            is_reduction = it.op not in (
                Unary.Plus,
                Unary.Minus,
                Unary.BitwiseNot,
                Unary.LogicalNot,
            )
            operand = (self.self_determined if is_reduction else self.expression)(it.operand)
            return self.typed({"Unary": [it.op.name, operand]}, it.type)
        operator, is_postfix = STEPS[it.op]
        width = it.type.bitWidth
        value = self.binary(operator, self.node("Held", width), self.digits(f"{1:0{width}}"), width)
        return self.assign(self._updated(it.operand), value, is_update=True, is_postfix=is_postfix)

    def _binary(self, it: ast.BinaryExpression) -> int:
        if it.left.type.isFloating and self.value_of(it) is None:
            return self.compare_with_real(it)
        for operand in (it.left, it.right):
            if not has_layout(operand.type):
                return self.folded(it, f"a value of the type `{operand.type}`")
        left, before = self.expression(it.left), self.effects
        is_count = "Shift" in it.op.name or it.op == ast.BinaryOperator.Power
        right = (self.self_determined if is_count else self.expression)(it.right)
        if self.effects != before and it.op.name.removeprefix("Logical") in SHORT_CIRCUITS:
            truth, known = self.unary("BitwiseOr", right), self.digits
            arms = SHORT_CIRCUITS[it.op.name.removeprefix("Logical")]
            then, otherwise = (truth if arm is None else known(arm) for arm in arms)
            return self.choice(left, then, otherwise, has_effects=True)
        return self.typed({"Binary": [it.op.name, left, right]}, it.type)

    def choice(self, condition: int, then: int, otherwise: int, has_effects: bool = False) -> int:
        parts = {"condition": condition, "then": then, "otherwise": otherwise}
        node = self.tree.expressions[then]
        kind = {"Conditional": {**parts, "has_effects": has_effects}}
        return self.node(kind, node["width"], node["is_signed"])

    def _conditional(self, it: ast.ConditionalExpression) -> int:
        condition, before = self.condition(it), self.effects
        then, otherwise = self.expression(it.left), self.expression(it.right)
        choice = self.choice(condition, then, otherwise, self.effects != before)
        self.tree.expressions[choice]["is_signed"] = it.type.isSigned
        return choice

    def _select(self, it: ast.ElementSelectExpression | ast.RangeSelectExpression) -> int:
        if not has_layout(it.value.type):
            return self.folded(it, f"a value of the type `{it.value.type}`")
        base, bounds = self.expression(it.value), it.value.type.fixedRange
        stride = it.value.type.bitstreamWidth // bounds.width
        count = it.type.bitstreamWidth // stride
        lowest = 0
        if isinstance(it, ast.ElementSelectExpression):
            index = self.self_determined(it.selector)
        elif it.selectionKind == ast.RangeSelectionKind.Simple:
            index = self.integer(min(self.number_of(it.left), self.number_of(it.right)))
        else:
            index = self.self_determined(it.left)
            lowest = 0 if it.selectionKind == ast.RangeSelectionKind.IndexedUp else 1 - count
        return self.select(base, index, lowest, (bounds.left, bounds.right), it.type)

    def select(
        self, base: int, index: int, lowest: int, bounds: tuple[int, int], type: ast.Type
    ) -> int:
        select = {"base": base, "index": index, "lowest": lowest, "bounds": bounds}
        return self.typed({"Select": {**select, "is_four_state": type.isFourState}}, type)

    def _pattern(self, it: ast.AssignmentPatternExpressionBase) -> int:
        parts, start = [], self.effects
        # A `default` is one node for all its elements, and there may be millions.
        for element, run in groupby(it.elements):
            if isinstance(element, ast.AssignmentExpression) and element.isLValueArg:
                raise self.unsupported(it, "an assignment to a pattern")
            before = self.effects
            parts.append(self._copies(self.expression(element), len(list(run)), before))
        once = self.node({"Concat": parts}, sum(map(self.width, parts)))
        whole = self._copies(once, it.type.bitstreamWidth // self.width(once), start)
        self.tree.expressions[whole]["is_signed"] = it.type.isSigned
        return whole

    def _copies(self, part: int, count: int, effects_before: int) -> int:
        """Unlike a replication, a pattern may evaluate a call for each element."""
        kind = {"Replicate": part} if self.effects == effects_before else {"Concat": [part] * count}
        return self.node(kind, count * self.width(part))

    def _stream(self, it: ast.StreamingConcatenationExpression) -> int:
        if any(stream.withExpr for stream in it.streams):
            raise self.unsupported(it, "a stream with `with`")
        parts = [self.expression(stream.operand) for stream in it.streams]
        whole = self.node({"Concat": parts}, it.bitstreamWidth)
        reverse = {"Reverse": {"operand": whole, "block": it.sliceSize}}
        return self.node(reverse, it.bitstreamWidth) if it.sliceSize else whole

    def _assignment(self, it: ast.AssignmentExpression) -> int:
        match it.timingControl:
            case None:
                pass
            case ast.DelayControl() if it.isNonBlocking:
                pass
            case _:
                raise self.unsupported(it, "an assignment that waits")
        target = self._updated(it.left) if it.isCompound else self.expression(it.left)
        value = self.expression(it.right)
        if (surplus := self.width(value) - self.width(target)) > 0:
            # A stream takes the leftmost bits.
            value = self.part(value, surplus, self.width(target))
        return self.assign(target, value, is_update=it.isCompound, is_nonblocking=it.isNonBlocking)

    def _updated(self, target: ast.Expression) -> int:
        """A target that is read as well as written."""
        before = self.effects
        node = self.expression(target)
        if self.effects != before and has_assignment(target):
            raise self.unsupported(target, "an update of a target that has an assignment in it")
        return node


# The arms of the `?:` that skips the right operand, for which `None` stands.
SHORT_CIRCUITS = {"And": (None, "0"), "Or": ("1", None), "Implication": (None, "1")}


def unconverted(expression: ast.Expression) -> ast.Expression:
    while isinstance(expression, ast.ConversionExpression):
        expression = expression.operand
    return expression


def has_assignment(expression: ast.Expression) -> bool:
    nodes: list[object] = []
    expression.visit(nodes.append)
    return any(
        isinstance(it, ast.AssignmentExpression)
        or (isinstance(it, ast.UnaryExpression) and it.op in STEPS)
        for it in nodes
    )
