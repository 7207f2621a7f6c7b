//! Fragments that access an array: any storage, by any route of the pointer, in any way.
//!
//! The array has `n` elements. A route leads from it to the pointer `p`, and the access reaches
//! element `i`.

use fastrand::Rng;

use super::template::{Fragment, pick};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Region {
    Stack,
    Global,
    ThreadLocal,
    Heap,
    /// Part of a larger object, wherever that is.
    Member,
}

#[derive(Clone, Copy)]
struct Storage {
    region: Region,
    globals: &'static str,
    setup: &'static str,
    array: &'static str,
    /// What to free in the end.
    block: Option<&'static str>,
}

impl Storage {
    const fn new(region: Region, setup: &'static str, array: &'static str) -> Self {
        Self { region, globals: "", setup, array, block: None }
    }

    const fn with(self, globals: &'static str) -> Self {
        Self { globals, ..self }
    }

    const fn freeing(self, block: &'static str) -> Self {
        Self { block: Some(block), ..self }
    }
}

const RECORD: &str = "struct record$id { long head; $type items[$length]; long tail; };";

#[rustfmt::skip]
const STORAGES: [Storage; 16] = {
    use Region::*;
    [
        Storage::new(Stack, "$type a[$length];", "a"),
        Storage::new(Stack, "$type left[3] = {1}, a[$length], right[2] = {2};
                             y += left[x % 3] < right[x % 2];", "a"),
        Storage::new(Stack, "n += x % 3;\n$type a[n];", "a"),
        Storage::new(Stack, "$type *a = ($type[$length]){0};", "a"),
        Storage::new(Global, "", "table$id").with("$type table$id[$length];"),
        Storage::new(Global, "static $type a[$length] = {4, 2};\ny += a[1] > 3;", "a"),
        Storage::new(ThreadLocal, "", "own$id").with("_Thread_local $type own$id[$length];"),
        Storage::new(ThreadLocal, "static _Thread_local $type a[$length] = {7};", "a"),
        Storage::new(Heap, "$type *a = malloc(n * sizeof *a);", "a").freeing("a"),
        Storage::new(Heap, "n += x % 3;\n$type *a = calloc(n, sizeof *a);
                            y += a[n - 1] == 0;", "a").freeing("a"),
        Storage::new(Heap, "$type *a = malloc(4 * sizeof *a);\na = realloc(a, n * sizeof *a);", "a")
            .freeing("a"),
        Storage::new(Heap, "struct vector$id *v = malloc(sizeof *v + n * sizeof *v->items);
                            v->length = n;", "v->items")
            .with("struct vector$id { long length; $type items[]; };").freeing("v"),
        Storage::new(Member, "struct record$id r = {0};", "r.items").with(RECORD),
        Storage::new(Member, "static struct record$id rs[3];", "rs[x % 3].items").with(RECORD),
        Storage::new(Member, "struct record$id *r = malloc(sizeof *r);", "r->items")
            .with(RECORD).freeing("r"),
        Storage::new(Member, "struct { int id; struct record$id inner; } r = {1};", "r.inner.items")
            .with(RECORD),
    ]
};

/// Ways from `$array` to `p` on which the pointer stays a pointer.
const TYPED_ROUTES: [&str; 10] = [
    "$type *p = $array;",
    "$type *p = identity($array);",
    "$type *p = opaque($array);",
    "void *out;\nassign(&out, $array);\n$type *p = out;",
    "$type *p = slice_of($array, n).start;",
    "$type *p = unwrap((struct parcel){.content = $array});",
    "static $type *saved;\nsaved = $array;\n$type *p = *($type **)opaque(&saved);",
    "$type *end = opaque($array + n), *p = end - n;",
    "$type *slots[2] = {NULL, NULL};\nslots[x & 1] = $array;\n$type *p = slots[x % 2];",
    "void *(*pass)(void *) = x & 4 ? identity : opaque;\n$type *p = pass($array);",
];

/// Ways on which it is bytes or a number. C does not say if a member's bounds survive those.
const UNTYPED_ROUTES: [&str; 4] = [
    "$type *from = $array, *p;\nmemcpy(&p, &from, sizeof p);",
    "$type *from = $array, *p;\ncopy_bytes(&p, &from, sizeof p);",
    "uintptr_t address = (uintptr_t)$array;\n$type *p = ($type *)address;",
    "$type **cell = malloc(sizeof *cell);
     *cell = $array;
     cell = realloc(cell, 2 * sizeof *cell);
     $type *p = *cell;
     free(cell);",
];

/// These touch element `i` of `$base` and no other.
const ELEMENT_ACCESSES: [&str; 7] = [
    "y += (unsigned)$base[i];",
    "y ^= (unsigned)*($base + i);",
    "$base[i] = $small;",
    "$base[i] = $base[i] > 9 ? 1 : 10;",
    "$type *past = $base + n;\npast[i - n] = $small;",
    "$type *middle = opaque($base + n / 2);\ny += (unsigned)middle[i - n / 2];",
    "$type element;\nmemcpy(&element, &$base[i], sizeof element);\ny += (unsigned)element;",
];

/// These touch the elements from 0 to `i`.
const PREFIX_ACCESSES: [&str; 5] = [
    "for (int k = 0; k <= i; k++) $base[k] = k;",
    "for ($type *q = $base; q != $base + i + 1; q++) y += (unsigned)*q;",
    "memset($base, 0, (i + 1) * sizeof *$base);",
    "$type source[16] = {3, 1, 4};\nmemcpy($base, source, (i + 1) * sizeof *source);",
    "$type copy[16];\nmemmove(copy, $base, (i + 1) * sizeof *copy);\ny += (unsigned)copy[i];",
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Overrun,
    Underrun,
    FarAccess,
    NullDereference,
    UseAfterFree,
    DoubleFree,
    InvalidFree,
}

impl Fault {
    fn choose(random: &mut Rng, storage: Storage) -> Self {
        use Fault::*;
        match storage.block {
            Some(_) if random.bool() => pick(random, &[UseAfterFree, DoubleFree, InvalidFree]),
            _ if random.u32(..12) == 0 => NullDereference,
            _ => pick(random, &[Overrun, Overrun, Underrun, FarAccess]),
        }
    }

    /// Whether the access can miss the red zones. Thread-locals and members have none, a global has
    /// one only behind it, and a header may lie before an array in a heap block.
    fn evades_red_zones(self, region: Region) -> bool {
        match self {
            Self::Overrun => matches!(region, Region::ThreadLocal | Region::Member),
            Self::Underrun => region != Region::Stack,
            Self::FarAccess => true,
            _ => false,
        }
    }
}

pub fn generate(random: &mut Rng, is_faulty: bool) -> Fragment {
    let storage @ Storage { region, globals, setup, array, block } = pick(random, &STORAGES);
    let fault = is_faulty.then(|| Fault::choose(random, storage));

    let is_direct = fault != Some(Fault::NullDereference) && random.u32(..4) == 0;
    let (route, base) = if is_direct { ("", array) } else { (route(random, region), "p") };
    let sabotage = match fault {
        Some(Fault::NullDereference) => "if ($rare) p = NULL;",
        Some(Fault::UseAfterFree) => "if ($rare) free($block);",
        _ => "",
    };
    let release = match fault {
        Some(Fault::DoubleFree) => "if ($rare) free($block);\nfree($block);",
        Some(Fault::InvalidFree) => "free($rare ? (void *)($array + 1) : $block);",
        _ => block.map_or("", |_| "free($block);"),
    };
    let (index, access) = (index(random, fault, region), access(random, fault));
    let body = format!(
        "int n = $length;
        {setup}
        for (int k = 0; k < n; k++) $array[k] = ($value + k) & 127;
        {route}
        $nested
        {sabotage}
        int i = {index};
        {access}
        for (int k = 0; k < n; k++) y = y * 3 + (unsigned)$array[k];
        {release}"
    );
    let holes = [("$base", base), ("$array", array), ("$block", block.unwrap_or_default())];
    Fragment {
        globals: globals.into(),
        body: holes.iter().fold(body, |body, (hole, text)| body.replace(hole, text)),
        fault: fault.map(|fault| format!("{fault:?} ({region:?})")),
    }
}

fn route(random: &mut Rng, region: Region) -> &'static str {
    let is_typed = region == Region::Member || random.u32(..4) > 0;
    pick(random, if is_typed { &TYPED_ROUTES } else { &UNTYPED_ROUTES })
}

fn index(random: &mut Rng, fault: Option<Fault>, region: Region) -> String {
    let valid = pick(random, &["(int)($value % n)", "(int)($value % n)", "n - 1", "0"]);
    let index = match fault {
        Some(Fault::Overrun) if random.u32(..4) == 0 => "$value % (n + 1)".into(),
        Some(Fault::Overrun) => format!("$rare ? n : {valid}"),
        Some(Fault::Underrun) => format!("$rare ? -1 : {valid}"),
        Some(Fault::FarAccess) => {
            let distance = random.i32(10..40) * pick(random, &[-8, -1, 1, 1, 8, 1024]);
            format!("$rare ? {distance} : {valid}")
        }
        _ => format!("$rare ? {} : {valid}", pick(random, &["0", "n - 1"])),
    };
    let needs_check = fault.is_some_and(|fault| fault.evades_red_zones(region));
    if needs_check { format!("BOUNDED({index}, n)") } else { index }
}

fn access(random: &mut Rng, fault: Option<Fault>) -> &'static str {
    let may_sweep = !matches!(fault, Some(Fault::Underrun | Fault::FarAccess));
    let sweeps = may_sweep && random.u32(..3) == 0;
    pick(random, if sweeps { &PREFIX_ACCESSES } else { &ELEMENT_ACCESSES })
}
