//! A name in an expression means what it means in the function's source, or is an error.

use super::cases::cases;
use super::*;

/// `meanings.c`, linked after two files that define its names otherwise.
fn linked() -> Folder {
    let folder = Folder::new();
    let first =
        "enum { LIMIT = 1000, SHARED = 256 } one; typedef unsigned char index_t; index_t two;";
    std::fs::write(folder.path("first.c"), first).unwrap();
    std::fs::write(
        folder.path("second.c"),
        "enum { SHARED = 256 } three; int apart(void) { return 0; }
         typedef int result, total, TOP; result four; total five; TOP six;",
    )
    .unwrap();
    folder.compile(
        &fixture("meanings.c"),
        &format!("{GCC} {BARE} {RV64_O2} -o a.elf first.c second.c"),
    );
    folder
}

#[test]
fn names_have_their_meaning_in_c() {
    let folder = linked();
    cases("meanings.c").iter().for_each(|case| case.check(&folder, ""));
}

#[test]
fn what_has_no_one_meaning_is_an_error() {
    let folder = linked();
    for (function, expression, message) in [
        ("apart", "result < LIMIT", "several definitions"),
        ("apart", "(index_t) result", "several definitions"),
        ("takes_rows", "rows[1][0]", "is not known"),
        ("takes_rows", "sizeof *rows", "is not known"),
        ("takes_rows", "s1 == s1", "the register is `$s1`"),
        ("is_no_cast", "bytes[0] == old(bytes)[0]", "no whole array"),
        ("clears_its_copy", "old(s.more)[0]", "no whole array"),
        ("clears_its_copy", "s.more[i]", "only inside `old`"),
    ] {
        let question = format!("verify a.elf --function {function} --ensures '{expression}'");
        folder.expect_error(&question, message);
    }
    folder.expect("verify a.elf --function takes_rows --ensures '$s1 == old($s1)'", "proved");
}

#[test]
fn a_reference_means_what_it_refers_to() {
    let folder = Folder::new();
    let source = "struct Box { int &inner; }; void clear(int &x) { x = 0; } int &open(Box &box) { return box.inner; }";
    std::fs::write(folder.path("a.cpp"), source).unwrap();
    folder.tool(&format!("{GCC} {RV64_O2} -g -c a.cpp"));
    folder.expect("verify a.o --function clear --assume 'x != 0' --ensures 'x != 0'", "reachable");
    folder.expect(
        "verify a.o --function clear --assume 'x == 3' --ensures 'x + 3 == old(x)'",
        "proved",
    );
    folder.expect(
        "verify a.o --function open --ensures '&result == &box.inner && result == box.inner'",
        "proved",
    );
}
