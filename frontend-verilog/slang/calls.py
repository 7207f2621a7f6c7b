"""Calls of tasks and functions, the user's and the system's."""

from abc import abstractmethod
from functools import reduce
from typing import Any

from pyslang import ast

import dialect
from clocks import Clocks
from effects import has_effects, is_aliased, locals_of
from elaborate import Elaborated
from expressions import FREE
from tree import Node, add
from variables import has_layout

NULLARY = {
    **FREE,
    "$initstate": "InitState",
    "$random": "AnySeq",
    "$urandom": "AnySeq",
    dialect.GLOBAL_CLOCK: "GlobalClock",
    dialect.IN_RESET: "InReset",
}
UNARY = {"$countones": "CountOnes", "$isunknown": "IsUnknown", "$clog2": "CeilLog2"}
CHANGES = {"$stable": "CaseEquality", "$changed": "CaseInequality"}
EDGES = {"$rose": "LessThan", "$fell": "GreaterThan"}
REDUCTIONS = {
    "sum": "Add",
    "product": "Multiply",
    "and": "BinaryAnd",
    "or": "BinaryOr",
    "xor": "BinaryXor",
}


class Calls(Clocks):
    def __init__(self, design: Elaborated) -> None:
        super().__init__(design)
        self.subroutines: dict[ast.SubroutineSymbol, int] = {}
        # The clock that the process being translated gives to `$past`.
        self.inferred_clock: Node | None = None
        # Whether that process is an assertion that applies at every step.
        self.is_clockless = False
        # Whether a concurrent assertion or cover is being translated. An assumption allows more.
        self.is_checked = False
        self._is_in_subroutine = False

    @abstractmethod
    def subroutine_body(self, subroutine: ast.SubroutineSymbol) -> int: ...

    def call(self, call: ast.CallExpression) -> int:
        if not isinstance(call.subroutine, ast.SubroutineSymbol):
            return self._system_call(call)
        subroutine = call.subroutine
        # An input that is a string, say, is refused where it is used.
        passed = [it for it in subroutine.arguments if it.direction != ast.ArgumentDirection.In]
        is_plain = all(has_layout(it.type) for it in subroutine.arguments)
        is_constant = not is_plain and self.value_of(call) is not None
        if call.thisClass or is_constant or not all(has_layout(it.type) for it in passed):
            return self.folded(call, f"this call of `{subroutine.name}`")

        self.effects += 1
        number = self._subroutine(subroutine)
        inputs, outputs = [], []
        for formal, actual in zip(subroutine.arguments, call.arguments, strict=True):
            if not has_layout(formal.type):
                continue
            if formal.direction == ast.ArgumentDirection.Ref and is_aliased(actual, call):
                raise self.unsupported(actual, "a `ref` to what the callee reaches in another way")
            variable, held = self.variable(formal), self.typed("Held", formal.type)
            if isinstance(actual, ast.AssignmentExpression) and actual.isLValueArg:
                outputs.append((variable, self.assign_from(actual, held)))
                if formal.direction == ast.ArgumentDirection.InOut:
                    value = self.resize(self.expression(actual.left), formal.type)
                    inputs.append((variable, value))
                continue
            inputs.append((variable, self.expression(actual)))
            is_constant = formal.flags & ast.VariableFlags.Const
            if formal.direction == ast.ArgumentDirection.Ref and not is_constant:
                outputs.append((variable, self.assign(self.expression(actual), held)))
        node = {"subroutine": number, "inputs": inputs, "outputs": outputs}
        return self.typed({"Call": node}, call.type)

    def _subroutine(self, subroutine: ast.SubroutineSymbol) -> int:
        if subroutine in self.subroutines:
            return self.subroutines[subroutine]
        if subroutine.flags & (ast.MethodFlags.DPIImport | ast.MethodFlags.InterfaceExtern):
            raise self.unsupported(subroutine, f"a call of the imported `{subroutine.name}`")
        self.subroutine_locals |= locals_of(subroutine)

        # It has its number before its body, which may call it.
        formals = [formal for formal in subroutine.arguments if has_layout(formal.type)]
        node: Node = {"arguments": list(map(self.variable, formals))}
        self.subroutines[subroutine] = add(self.tree.subroutines, node)
        has_result = subroutine.returnValVar and not subroutine.returnType.isVoid
        node["result"] = self.variable(subroutine.returnValVar) if has_result else None
        outer, self._is_in_subroutine = self._is_in_subroutine, True
        node["body"] = self.subroutine_body(subroutine)
        self._is_in_subroutine = outer
        return self.subroutines[subroutine]

    def _system_call(self, call: ast.CallExpression) -> int:
        name, arguments = call.subroutineName, list(call.arguments)
        if name in NULLARY and not arguments:
            self.effects += NULLARY[name] in FREE.values()
            self.unsized += name in FREE
            return self.typed(NULLARY[name], call.type)
        if (value := self.value_of(call)) is not None:
            return self.constant(value, call.type)
        if name in ("$signed", "$unsigned"):
            return self.resize(self.self_determined(arguments[0]), call.type)
        if name == "$rtoi":
            return self.integer_of(arguments[0], call.type, is_truncated=True)
        if name in ("$time", "$stime"):
            return self.typed({"Fault": f"`{name}` is not supported"}, call.type)
        if name in ("$test$plusargs", "$value$plusargs"):
            self.effects += 1
            results = [
                self.assign_from(it, self.typed("AnyConst", it.type)) for it in arguments[1:]
            ]
            results.append(self.typed("AnyConst", call.type))
            whole = self.node({"Concat": results}, sum(map(self.width, results)))
            return self.part(whole, 0, call.type.bitWidth, is_signed=True)
        if name in ("next", "prev") and call.type.isEnum:
            return self._neighbour(call)
        if name in UNARY:
            return self.typed({"Unary": [UNARY[name], self.expression(arguments[0])]}, call.type)
        if name in ("$onehot", "$onehot0"):
            operator = "OneHot" if name == "$onehot" else "OneHot0"
            return self.unary(operator, self.expression(arguments[0]))
        if name == "$sampled":
            return self.sampled(self.expression(arguments[0]))
        if name == "$past":
            [_, ticks, gate, clock] = given(arguments, 4)
            past = self.expression(arguments[0])
            return self._past(call, past, self.number_of(ticks) if ticks else 1, gate, clock)
        if name in CHANGES or name in EDGES:
            now = self.expression(arguments[0])
            now = self.part(now, 0, 1) if name in EDGES else now
            return self._change(call, now)
        if name in REDUCTIONS and not has_iterator(call):
            array, width = self.expression(arguments[0]), call.type.bitWidth
            cells = [self.part(array, low, width) for low in range(0, self.width(array), width)]
            total = reduce(lambda a, b: self.binary(REDUCTIONS[name], a, b, width), cells)
            return self.resize(total, call.type)
        raise self.unsupported(call, f"`{name}`")

    def _change(self, call: ast.CallExpression, now: int) -> int:
        """A net is `z` before the first tick (IEEE 1800 16.5.1), so it has changed at that."""
        name, [operand, event] = call.subroutineName, given(list(call.arguments), 2)
        past, sampled = self._past(call, now, 1, None, event), self.sampled(now)
        change = self.binary((CHANGES | EDGES)[name], past, sampled)
        if not self.is_checked or not is_net(operand):
            return change
        zero, one = self.digits("0"), self.digits("1")
        has_ticked = self._past(call, one, 1, None, event, starts_at_zero=True)
        first = one if name in ("$changed", "$rose") else zero
        if name in EDGES:
            first = self.binary("Equality", sampled, first)
        return self.choice(has_ticked, change, first)

    def _neighbour(self, call: ast.CallExpression) -> int:
        """Of a value of an enumeration (IEEE 1800 6.19.5)."""
        [operand, steps] = given(list(call.arguments), 2)
        distance = self.number_of(steps) if steps else 1
        distance *= 1 if call.subroutineName == "next" else -1
        members: Any = call.type.canonicalType
        values = [self.constant(member.value, call.type) for member in members]
        if operand is None or has_effects(operand):
            raise self.unsupported(call, f"this use of `{call.subroutineName}`")
        own, result = self.expression(operand), self.constant(call.type.defaultValue, call.type)
        for position, value in enumerate(values):
            neighbour = values[(position + distance) % len(values)]
            result = self.choice(self.binary("Equality", own, value), neighbour, result)
        return result

    def sampled(self, operand: int) -> int:
        return add(
            self.tree.expressions, self.tree.expressions[operand] | {"kind": {"Sampled": operand}}
        )

    def _past(
        self,
        call: ast.CallExpression,
        operand: int,
        ticks: int,
        gate: ast.Expression | None,
        event: ast.Expression | None,
        starts_at_zero: bool = False,
    ) -> int:
        clock: Node | None
        if isinstance(event, ast.ClockingEventExpression):
            clock = self.clock(event.timingControl)
        elif self._is_in_subroutine:
            clock = None
        elif self.inferred_clock:
            clock = self.inferred_clock
        elif default := self.default_clock():
            clock = self.clock(default)
        elif self.is_clockless:
            clock = None
        else:
            raise self.unsupported(call, f"`{call.subroutineName}` without a clock")
        past = {
            "operand": self.sampled(operand),
            "ticks": ticks,
            "gate": self.sampled(self.expression(gate)) if gate else None,
            "clock": clock,
            "is_clockless": self.is_clockless and not self._is_in_subroutine,
            "starts_at_zero": starts_at_zero,
        }
        return add(self.tree.expressions, self.tree.expressions[operand] | {"kind": {"Past": past}})


def given(arguments: list[ast.Expression], count: int) -> list[ast.Expression | None]:
    present = [None if isinstance(it, ast.EmptyArgumentExpression) else it for it in arguments]
    return present + [None] * (count - len(present))


def is_net(operand: ast.Expression | None) -> bool:
    while isinstance(operand, ast.ElementSelectExpression | ast.RangeSelectExpression):
        operand = operand.value
    return isinstance(getattr(operand, "symbol", None), ast.NetSymbol)


def has_iterator(call: ast.CallExpression) -> bool:
    return isinstance(
        getattr(call.subroutine, "extraInfo", None), ast.CallExpression.IteratorCallInfo
    )
