//! Tells `rotor-worker` where Z3's library is: where `make install` puts it, or where it is now.

use std::env;

const Z3_FOLDER: &str = "Z3_LIBRARY_PATH_OVERRIDE";

fn main() {
    println!("cargo::rerun-if-env-changed={Z3_FOLDER}");
    if let (Ok(_), Ok(folder)) = (env::var("CARGO_FEATURE_Z3"), env::var(Z3_FOLDER)) {
        for place in ["$ORIGIN/../lib/rotor", &folder] {
            println!("cargo::rustc-link-arg-bin=rotor-worker=-Wl,-rpath,{place}");
        }
    }
}
