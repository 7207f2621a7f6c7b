//! The truth about a program: the inputs on which it fails on the host, under the sanitizers.

use std::collections::BTreeSet;

use crate::{Folder, fixture};

/// `char` is unsigned, as on RISC-V. Without optimisation, no faulty access is removed.
const CLANG: &str = "clang -O0 -w -funsigned-char -DNATIVE -Dmain=program \
    -fsanitize=address,undefined,float-cast-overflow,pointer-subtract \
    -fsanitize-address-use-after-scope -fno-sanitize-recover=all";

/// Holds the compiled driver, which all programs share.
pub struct Oracle(Folder);

impl Oracle {
    pub fn new() -> Self {
        let folder = Folder::new();
        folder.compile(&fixture("differential.c"), "clang -c -o driver.o");
        Self(folder)
    }

    /// Runs the `a.c` of `folder` on all 256 inputs.
    pub fn failing_inputs(&self, folder: &Folder) -> BTreeSet<u8> {
        folder.compile(&self.0.path("driver.o"), &format!("{CLANG} a.c -o native"));
        folder.tool("./native").lines().map(|input| input.parse().unwrap()).collect()
    }
}
