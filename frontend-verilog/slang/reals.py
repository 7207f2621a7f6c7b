"""Real numbers. Hardware has none, so each must be constant once the loops are unrolled.

A real is a vector of 64 bits, as `$realtobits` gives it.
"""

import math
import struct
from typing import cast

from pyslang import ast

from expressions import Expressions

FUNCTIONS = {
    f"${name.lower()}": name
    for name in ["Sin", "Cos", "Tan", "Atan", "Tanh", "Exp", "Ln", "Log10", "Sqrt", "Floor", "Ceil"]
} | {"$pow": "Power"}
OPERATORS = {"Add", "Subtract", "Multiply", "Divide", "Power"}
# Whether `integer < real` and its kin keep their meaning with the real rounded up, or else down.
ROUNDS_UP = {
    "LessThan": True,
    "GreaterThanEqual": True,
    "GreaterThan": False,
    "LessThanEqual": False,
}


class Reals(Expressions):
    def integer_of(self, real: ast.Expression, type: ast.Type, is_truncated: bool = False) -> int:
        if isinstance(real, ast.ConditionalExpression) and self.value_of(real) is None:
            then, otherwise = (
                self.integer_of(it, type, is_truncated) for it in (real.left, real.right)
            )
            return self.choice(self.condition(real), then, otherwise)
        rounded = self._apply("Truncate" if is_truncated else "Round", [self._real(real)])
        return self.resize(rounded, type, by_sign=True)

    def compare_with_real(self, it: ast.BinaryExpression) -> int:
        """An integer against a constant, as in `count == 50e6 - 1`."""
        name, sides = it.op.name, [it.left, it.right]
        if is_swapped := self.value_of(it.right) is None:
            sides.reverse()
        signal, value = sides[0], self.value_of(sides[1])
        while isinstance(signal, ast.ConversionExpression) and signal.type.isFloating:
            signal = signal.operand
        limit = cast(float, value.convertToReal().value) if value is not None else math.nan
        # Larger integers are rounded as they become reals.
        if not signal.type.isIntegral or not abs(limit) < 2**53:
            return self.folded(it, "a comparison of real numbers")

        width = max(signal.type.bitWidth + 1, 64)
        resize = {"by_sign": signal.type.isSigned, "is_four_state": True}
        wide = self.node({"Resize": {"operand": self.expression(signal), **resize}}, width, True)
        if name in ROUNDS_UP:
            bound = math.ceil(limit) if ROUNDS_UP[name] != is_swapped else math.floor(limit)
        elif name not in ("Equality", "Inequality"):
            return self.folded(it, "this use of a real number")
        elif limit.is_integer():
            bound = int(limit)
        else:
            return self.digits("0" if name == "Equality" else "1")
        number = self.node({"Constant": f"{bound % 2**width:0{width}b}"}, width, True)
        return self.binary(name, *((number, wide) if is_swapped else (wide, number)))

    def _real(self, it: ast.Expression) -> int:
        if (value := self.value_of(it)) is not None:
            bits = int.from_bytes(struct.pack(">d", value.convertToReal().value))
            return self.digits(f"{bits:064b}")
        if it.type.isIntegral:
            return self._apply("FromInteger", [self.expression(it)])
        match it:
            case _ if it.type.bitWidth != 64:
                pass
            case ast.ConversionExpression():
                return self._real(it.operand)
            case ast.UnaryExpression(op=ast.UnaryOperator.Minus):
                return self._apply("Negate", [self._real(it.operand)])
            case ast.BinaryExpression() if it.op.name in OPERATORS:
                return self._apply(it.op.name, [self._real(it.left), self._real(it.right)])
            case ast.CallExpression(subroutineName="$itor"):
                return self._real(it.arguments[0])
            case ast.CallExpression() if it.subroutineName in FUNCTIONS:
                operands = [self._real(argument) for argument in it.arguments]
                return self._apply(FUNCTIONS[it.subroutineName], operands)
        raise self.unsupported(it, f"a value of the type `{it.type}`")

    def _apply(self, function: str, operands: list[int]) -> int:
        return self.node({"Real": [function, operands]}, 64, True)
