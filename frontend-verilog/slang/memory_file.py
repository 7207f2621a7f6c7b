"""The files of `$readmemh` and `$readmemb` (IEEE 1800 21.4)."""

import re
from collections.abc import Iterator
from pathlib import Path

from tree import Refusal

_PIECE = re.compile(r"//.*|/\*(?s:.*?)\*/|(?P<word>[^\s/]+|/)")


def read(
    file: Path, digit_width: int, width: int, span: range, columns: int
) -> Iterator[tuple[int, int, str]]:
    """The address, the column and the bits of each word. Rows follow in the order of `span`."""
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    address, column = span.start, 0
    for piece in _PIECE.finditer(text):
        word = (piece["word"] or "").replace("_", "").lower()
        try:
            if word.startswith("@"):
                address, column = int(word[1:], 16), 0
            elif word:
                bits = "".join(_bits(digit, digit_width) for digit in word)
                # Simulators warn of words beyond the end, and leave them out.
                if address in span:
                    yield address, column, bits.rjust(width, bits[0].replace("1", "0"))[-width:]
                rows, column = divmod(column + 1, columns)
                address += rows * span.step
        except ValueError:
            line = text.count("\n", 0, piece.start()) + 1
            raise Refusal((str(file), line), f"`{word[:40]}` is not a number") from None


def _bits(digit: str, width: int) -> str:
    return digit * width if digit in "xz" else f"{int(digit, 2**width):0{width}b}"
