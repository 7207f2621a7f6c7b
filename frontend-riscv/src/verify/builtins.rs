//! The functions of the C and C++ libraries whose meaning compilers know. They drop, merge and
//! rewrite calls of these, and know what such a call leaves alone.

use crate::execute::interpreter::Interpreter;
use crate::machine::EventKind;

const EXACT: &str = "abs aligned_alloc bcopy bzero calloc ffs ffsl ffsll fputc fputs free fwrite
    imaxabs isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace
    isupper isxdigit labs llabs malloc mempcpy posix_memalign putc putchar puts realloc stpncpy
    strcasecmp strdup strncasecmp strndup strnlen toascii tolower toupper atoi atol atoll strtol
    strtoll strtoul strtoull";
/// Each also with `f` or `l` after it.
const MATHEMATICAL: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf
    erfc exp exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint
    llround log log10 log1p log2 logb lrint lround modf nearbyint nextafter pow remainder rint round
    scalbn sin sincos sinh sqrt tan tanh tgamma trunc";
/// `new`, `new[]`, `delete` and `delete[]`.
const OPERATORS: [&str; 4] = ["_Znw", "_Zna", "_Zdl", "_Zda"];

fn is_built_in(name: &str) -> bool {
    let is_form = |stem| matches!(name.strip_prefix(stem), Some("" | "f" | "l"));
    EXACT.split_whitespace().any(|it| it == name)
        || MATHEMATICAL.split_whitespace().any(is_form)
        || OPERATORS.iter().any(|it| name.starts_with(it))
}

/// One that these runs call, unless both functions are built alike and so make the same of it.
pub fn called_by_unlike_builds<'a>(runs: &'a [Interpreter]) -> Option<&'a str> {
    let [first, second] =
        [0, 1].map(|it| runs[it].context.side).map(|it| it.program.debug.function_at(it.function));
    let are_alike = first.zip(second).is_some_and(|(a, b)| a.is_built_like(&b));
    let callees = runs.iter().flat_map(|run| &run.events).filter_map(|(it, _)| match &it.kind {
        EventKind::Call { callee, .. } => callee.as_deref(),
        EventKind::Access { .. } => None,
    });
    callees.filter(|_| !are_alike).find(|it| is_built_in(it))
}
