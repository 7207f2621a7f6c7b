"""What an expression may do, with everything that it calls."""

from collections.abc import Iterator

from pyslang import ast

from expressions import STEPS

FAILURES = ("$error", "$fatal")


def nodes_of(root: ast.Expression | ast.Statement) -> Iterator[object]:
    """The nodes of `root`, and those of each subroutine that it may call."""
    nodes: list[object] = []
    root.visit(nodes.append)
    called: set[ast.SubroutineSymbol] = set()
    for node in nodes:
        yield node
        match node:
            case ast.CallExpression(subroutine=ast.SubroutineSymbol() as callee):
                if callee not in called:
                    called.add(callee)
                    nodes.append(callee)
                    callee.body.visit(nodes.append)


def locals_of(subroutine: ast.SubroutineSymbol) -> set[ast.Symbol]:
    found: set[ast.Symbol] = set(subroutine.arguments)
    subroutine.visit(lookup_table={ast.SymbolKind.Variable: found.add})
    return found


def has_effects(expression: ast.Expression) -> bool:
    """Whether it checks or writes anything."""
    return has_writes(expression) or any(
        isinstance(node, ast.ImmediateAssertionStatement)
        or (isinstance(node, ast.CallExpression) and node.subroutineName in FAILURES)
        for node in nodes_of(expression)
    )


def has_writes(root: ast.Expression | ast.Statement) -> bool:
    """Whether it assigns anything but the variables of what it calls."""
    own: set[ast.Symbol] = set()
    targets: list[ast.Expression] = []
    for node in nodes_of(root):
        match node:
            case ast.SubroutineSymbol():
                own |= locals_of(node)
            case ast.AssignmentExpression():
                targets.append(node.left)
            case ast.UnaryExpression() if node.op in STEPS:
                targets.append(node.operand)
    return any(target.getSymbolReference() not in own for target in targets)


def is_aliased(reference: ast.Expression, call: ast.CallExpression) -> bool:
    """Whether the callee may reach what a `ref` argument stands for in another way too."""
    subroutine, symbol = call.subroutine, reference.getSymbolReference()
    assert isinstance(subroutine, ast.SubroutineSymbol)
    for formal, other in zip(subroutine.arguments, call.arguments, strict=True):
        is_shared = formal.direction == ast.ArgumentDirection.Ref and other is not reference
        if is_shared and other.getSymbolReference() == symbol and not _are_apart(reference, other):
            return True
    return symbol not in locals_of(subroutine) and any(
        isinstance(node, ast.ValueExpressionBase) and node.symbol == symbol
        for node in nodes_of(subroutine.body)
    )


def _are_apart(a: ast.Expression, b: ast.Expression) -> bool:
    match a, b:
        case ast.ElementSelectExpression(), ast.ElementSelectExpression():
            i, j = a.selector.constant, b.selector.constant
            is_same_array = a.value.isEquivalentTo(b.value)
            return is_same_array and i is not None and j is not None and i.value != j.value
    return False
