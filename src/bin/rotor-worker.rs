//! The process in which rotor runs Bitwuzla or Z3.

fn main() -> std::process::ExitCode {
    worker::main()
}
