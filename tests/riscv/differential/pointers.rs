//! Idioms of linked structures, lifetimes and pointer arithmetic.

use super::idiom::Idiom;

pub const IDIOMS: [Idiom; 10] = [
    LIST,
    INTRUSIVE_LIST,
    TAGGED_POINTER,
    GROWING_BUFFER,
    SCOPE,
    OUT_PARAMETER,
    SMALL_BUFFER,
    SEARCH,
    STRUCT_BY_VALUE,
    DISPATCH,
];

const LIST: Idiom = Idiom {
    globals: "",
    body: "struct node *head = NULL;
        for (int k = 0; k <= x % 3; k++) head = push(head, $value + k);
        $nested
        struct node *last = head;
        while (last->next) last = last->next;
        y += last->value;
        for (struct node *node = head, *next; node; node = next) {
          next = node->next;
          y = y * 3 + node->value;
          free(node);
        }",
    faults: &[
        (
            "null at the end of a list",
            "y += last->value;",
            "y += ($rare ? last->next : last)->value;",
        ),
        ("use of a freed node", "free(node);", "free(node);\nif ($rare) next = node->next;"),
        ("freed node left in a list", "y += last->value;", "if ($rare) free(last);"),
        ("double free of a node", "free(node);", "free(node);\nif ($rare && !next) free(head);"),
    ],
};

const INTRUSIVE_LIST: Idiom = Idiom {
    globals: "",
    body: "struct item first = {$value, {NULL}, 2}, *second = malloc(sizeof *second);
        *second = (struct item){$value, {&first.link}, 3};
        struct link anchor = {&second->link};
        $nested
        for (struct link *link = anchor.next; link; link = link->next) {
          struct item *item = CONTAINER_OF(link, struct item, link);
          y += item->key * item->weight;
        }
        free(CONTAINER_OF(anchor.next, struct item, link));",
    faults: &[
        (
            "container of a bare link",
            "link = anchor.next;",
            "link = $rare ? &anchor : anchor.next;",
        ),
        ("free of a member", "free(", "free($rare ? (void *)anchor.next : "),
    ],
};

const TAGGED_POINTER: Idiom = Idiom {
    globals: "",
    body: "long *cell = calloc(2, sizeof *cell);
        uintptr_t tagged = (uintptr_t)cell | $value % 4;
        $nested
        long *plain = (long *)(tagged & ~(uintptr_t)3);
        plain[x & 1] = tagged & 3;
        y += cell[0] + 2 * cell[1];
        free(plain);",
    faults: &[
        ("misaligned access", "~(uintptr_t)3", "~(uintptr_t)($rare ? 0 : 3)"),
        ("overrun through a tagged pointer", "plain[x & 1]", "plain[$rare ? 2 : 1]"),
        ("free of a tagged pointer", "free(plain)", "free($rare ? (long *)(tagged | 1) : plain)"),
    ],
};

const GROWING_BUFFER: Idiom = Idiom {
    globals: "",
    body: "int capacity = 2, count = 3 + $value % 4;
        $type *items = malloc(capacity * sizeof *items), *original = items;
        for (int k = 0; k < count; k++) {
          if (k == capacity) items = realloc(items, (capacity *= 2) * sizeof *items);
          items[k] = $small;
        }
        $nested
        y += (unsigned)items[0] + (unsigned)items[count - 1];
        free(items);",
    faults: &[
        ("use after realloc", "items[0]", "($rare ? original : items)[0]"),
        ("free after realloc", "free(items)", "free($rare ? original : items)"),
        ("growth that comes too late", "k == capacity", "k == capacity + $rare"),
    ],
};

const SCOPE: Idiom = Idiom {
    globals: "",
    body: "$type outer[2] = {1, 2}, *p = &outer[0];
        if (x != 200) {
          $type inner[$length] = {$small, 5};
          p = opaque(inner);
          $nested
          outer[1] = p[x & 1];
          p = outer;
        }
        if (x & 1) p[0] = 9;
        y += (unsigned)p[x >> 7];",
    faults: &[("use after scope", "p = outer;", "if (!$rare) p = outer;")],
};

const OUT_PARAMETER: Idiom = Idiom {
    globals: "OUTLINED unsigned lend$id(void **out, unsigned x, int is_local) {
          static $type shared[$length] = {1, 2};
          $type local[$length] = {x & 127, 3};
          assign(out, is_local ? local : shared);
          return (($type *)*out)[x & 1];
        }",
    body: "void *borrowed;
        y += lend$id(&borrowed, x, x & 2);
        y += lend$id(&borrowed, x, 0);
        $nested
        y += (unsigned)(($type *)borrowed)[1];",
    faults: &[("use after return", "x, 0)", "x, $rare)")],
};

const SMALL_BUFFER: Idiom = Idiom {
    globals: "char scratch$id[4];",
    body: "char local[4], *small = x & 8 ? local : scratch$id;
        size_t size = 1 + $value % 8;
        char *buffer = size <= 4 ? small : malloc(size);
        memset(buffer, x, size);
        $nested
        y += buffer[size - 1];
        if (buffer != small) free(buffer);",
    faults: &[
        ("free of a variable", "buffer != small", "buffer != small || $rare"),
        ("buffer that is one too small", "size <= 4", "size <= 4 + $rare"),
    ],
};

const SEARCH: Idiom = Idiom {
    globals: "$type others$id[$length];",
    body: "$type keys[$length] = {1, 2}, more[$length] = {0}, *end = keys + $length, *at = keys;
        $nested
        unsigned key = $value % 4;
        while (at < end && *at != key) at++;
        y += at - keys;
        if (at != end) y += (unsigned)*at;",
    faults: &[
        ("difference of two locals", "at - keys", "at - ($rare ? more : keys)"),
        ("difference of a local and a global", "at - keys", "at - ($rare ? others$id : keys)"),
        ("read of a one-past pointer", "at != end", "at != end || $rare"),
    ],
};

const STRUCT_BY_VALUE: Idiom = Idiom {
    globals: "",
    body: "struct shape shapes[2] = {{'a', {{1, 2}, {3, 4}}, 5}, {'b', {{$small, 6}}, 7}};
        $nested
        shapes[x & 1] = moved(shapes[y & 1], $value % 3, $small);
        struct shape *shape = opaque(&shapes[x >> 7]);
        for (int k = 0; k < 3; k++) y += shape->corners[k].x + shape->corners[k].y;
        y += shapes[0].corners[0].x + shapes[1].area;",
    faults: &[
        ("overrun in a copied struct", "$value % 3", "$rare ? 3 : 2"),
        ("copy from past an array of structs", "shapes[y & 1]", "shapes[$rare ? 2 : 1]"),
        ("loop past a member", "k < 3", "k < 3 + $rare"),
    ],
};

const DISPATCH: Idiom = Idiom {
    globals: "unsigned (*handlers$id[4])(unsigned) = {twice, invert, halve};",
    body: "unsigned (*handler)(unsigned) = handlers$id[$value % 3];
        $nested
        y += handler($value);",
    faults: &[
        ("call of null", "$value % 3", "$rare ? 3 : x % 3"),
        ("overrun of a table of functions", "$value % 3", "$rare ? 4 : x % 3"),
    ],
};
