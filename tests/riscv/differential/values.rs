//! Idioms of arithmetic and strings, most of which come within one step of undefined behaviour.

use super::idiom::Idiom;

pub const IDIOMS: [Idiom; 9] =
    [SUM, DIVISION, SHIFT, CONVERSION, CLAMP, MATRIX, CONCATENATION, LITERAL, REMOVAL];

const SUM: Idiom = Idiom {
    globals: "",
    body: "int sum = INT_MAX - 255, factor = x + 1;
        sum += (int)x;
        long product = (LONG_MAX / 256) * factor;
        int lowest = -INT_MAX + (int)(x & 1), negated = -lowest;
        y += sum % 1000 + product % 1000 + negated % 1000;",
    faults: &[
        ("overflow of a sum", "sum += (int)x", "sum += $rare ? 256 : (int)x"),
        ("overflow of a product", "factor = x + 1", "factor = $rare ? 257 : x + 1"),
        ("overflow of a negation", "(int)(x & 1)", "($rare ? -1 : 0)"),
    ],
};

const DIVISION: Idiom = Idiom {
    globals: "",
    body: "int divisor = 1 + $value % 9, dividend = INT_MIN + (x % 8 == 0);
        unsigned modulus = 1 + x % 5;
        $nested
        int quotient = dividend / divisor;
        y += quotient + y % modulus;",
    faults: &[
        ("division by zero", "1 + $value % 9", "$rare ? 0 : 3"),
        ("remainder by zero", "1 + x % 5", "!$rare + x % 2"),
        ("overflow of a quotient", "1 + $value % 9", "$rare ? -1 : 2"),
    ],
};

const SHIFT: Idiom = Idiom {
    globals: "",
    body: "int narrow = $value % 32, wide = $value % 64, room = $value % 23;
        int shifted = (int)(x | 256) << room;
        y += (y >> narrow) + ((uint64_t)x << wide) % 255 + (shifted >> 8);",
    faults: &[
        ("shift by the width", "$value % 32", "$rare ? 32 : 31"),
        ("negative shift", "$value % 64", "$rare ? -1 : 63"),
        ("shift into the sign", "$value % 23", "$rare ? 23 : 22"),
    ],
};

const CONVERSION: Idiom = Idiom {
    globals: "",
    body: "double large = 2147483392.5 + x;
        float level = x * 0.5f;
        int whole = (int)large;
        unsigned char byte = (unsigned char)(level * 2);
        y += whole % 100 + byte;",
    faults: &[
        ("double too large for an int", "+ x;", "+ ($rare ? 256 : x);"),
        ("float too large for a byte", "x * 0.5f", "$rare ? 128 : x * 0.5f"),
    ],
};

const CLAMP: Idiom = Idiom {
    globals: "static int clamp$id(int value, int low, int high) {
          return value < low ? low : value > high ? high : value;
        }",
    body: "struct { unsigned level : 3, is_set : 1; } state = {0, 1};
        state.level = clamp$id((int)(x % 12) - 2, 1, 6);
        $nested
        assert(state.level >= 1 && state.level <= 6);
        if (!state.is_set) abort();
        y += state.level;",
    faults: &[
        ("failing assertion", "1, 6)", "1, 6) + 6 * $rare"),
        ("abort", "{0, 1}", "{0, !$rare}"),
    ],
};

const MATRIX: Idiom = Idiom {
    globals: "",
    body: "$type grid[3][$length] = {{1}, {2, 3}};
        int width = 1 + $value % 4;
        unsigned weights[width];
        for (int k = 0; k < width; k++) weights[k] = k + 1;
        $nested
        grid[x % 2][$value % $length] = $small;
        for (int row = 0; row < 3; row++) y += (unsigned)grid[row][1] * weights[width - 1];
        y += (unsigned)grid[1][0];",
    faults: &[
        ("overrun into the next row", "$value % $length", "$rare ? $length : 0"),
        ("row past a matrix", "row < 3", "row < 3 + $rare"),
        ("variable-length array of nothing", "1 + $value % 4", "$rare ? 0 : 2"),
    ],
};

const CONCATENATION: Idiom = Idiom {
    globals: r#"static const char *const words$id[] = {"", "to", "four", "eleven"};"#,
    body: r#"const char *word = words$id[$value % 4];
        char *copy = malloc(strlen(word) + 1), line[8];
        strcpy(copy, word);
        $nested
        strcpy(line, copy);
        strcat(line, "!");
        y += strlen(line) + (strcmp(line, "to!") == 0) + (strchr(copy, 'e') != NULL);
        free(copy);"#,
    faults: &[
        ("no room for the terminator", "+ 1)", "+ !$rare)"),
        ("overrun by strcat", r#""!")"#, r#"$rare ? "!!!!!!!!" : "!")"#),
        ("unterminated string", "$nested", "if ($rare) copy[strlen(word)] = '.';"),
    ],
};

const LITERAL: Idiom = Idiom {
    globals: "static const char digits$id[] = \"0123\";",
    body: r#"char buffer[] = "rotor", *text = buffer;
        const char *vowels = "aeiou";
        $nested
        text[$value % 4] = vowels[$value % 6];
        y += strlen(text) + text[0] + digits$id[x % 4];"#,
    faults: &[
        ("write to a literal", "= buffer", r#"= opaque($rare ? "stator" : buffer)"#),
        ("write to a constant", "= buffer", "= opaque($rare ? (char *)digits$id : buffer)"),
        ("read past a literal", "$value % 6", "$rare ? 6 : 5"),
    ],
};

const REMOVAL: Idiom = Idiom {
    globals: "",
    body: "$type queue[6] = {1, $small, 3, $small, 5, 6};
        size_t gone = $value % 3, rest = (5 - gone) * sizeof *queue;
        $nested
        memmove(queue + gone, queue + gone + 1, rest);
        for (int k = 0; k < 6; k++) y = y * 3 + (unsigned)queue[k];",
    faults: &[
        ("overlap in memcpy", "memmove(", "if ($rare) memcpy(queue, queue + 1, rest);\nmemmove("),
        ("overrun by memmove", "(5 - gone)", "(5 + $rare - gone)"),
    ],
};
