//! The `crdtkit` command.

// A new variant must show every place that has to handle it.
#![warn(clippy::wildcard_enum_match_arm)]

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
