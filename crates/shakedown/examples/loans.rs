//! The practice loan services as a program, for the tests whose exported suites start the app themselves.

fn main() -> std::process::ExitCode {
    practice_loans::main(std::env::args_os())
}
