//! Serves one of the practice loan services on loopback.

fn main() -> std::process::ExitCode {
    practice_loans::main(std::env::args_os())
}
