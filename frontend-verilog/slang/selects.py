"""Keeps part-selects that are reversed where they are never evaluated.

In `W > 1 ? a[W-1:1] : 0` with `W` = 1, slang reports nothing, but marks all that holds the select
as invalid: a whole process, or a generate block. The translation refuses that. The design then gets
another try, with each select under a condition in the `+:` form, which has no direction.
"""

from collections import defaultdict

from pyslang import syntax

Kind = syntax.SyntaxKind
CONDITIONS = {
    Kind.ConditionalExpression,
    Kind.ConditionalStatement,
    Kind.LogicalAndExpression,
    Kind.LogicalImplicationExpression,
    Kind.LogicalOrExpression,
}
_A, _B = "int'(a)", "int'(b)"
_LOWEST, _DISTANCE = f"{_A} < {_B} ? {_A} : {_B}", f"{_A} < {_B} ? {_B} - {_A} : {_A} - {_B}"
MACRO = f"rotor_range(a, b)=({_LOWEST}) +: ({_DISTANCE}) + 1"

# For each file, what takes the place of the byte at an offset.
Edits = dict[str, dict[int, bytes]]


def without_directions(tree: syntax.SyntaxTree) -> Edits:
    selects: list[syntax.RangeSelectSyntax] = []
    tree.root.visit(lookup_table={Kind.SimpleRangeSelect: selects.append})
    manager, edits = tree.sourceManager, defaultdict[str, dict[int, bytes]](dict)
    for select in filter(_is_under_a_condition, selects):
        if not isinstance(brackets := select.parent, syntax.ElementSelectSyntax):
            continue
        tokens = brackets.openBracket, select.range, brackets.closeBracket
        if len({token.location.buffer for token in tokens}) > 1:
            continue
        for token, text in zip(tokens, (b"[`rotor_range(", b",", b")]"), strict=True):
            location = manager.getFullyOriginalLoc(token.location)
            edits[manager.getRawFileName(location.buffer)][location.offset] = text
    return edits


def edited(text: str, edits: dict[int, bytes]) -> str:
    changed = bytearray(text.encode())
    for offset in sorted(edits, reverse=True):
        changed[offset : offset + 1] = edits[offset]
    return changed.decode()


def _is_under_a_condition(select: syntax.SyntaxNode) -> bool:
    node: syntax.SyntaxNode | None = select
    while node is not None and node.kind not in CONDITIONS:
        node = node.parent
    return node is not None
