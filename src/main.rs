//! The `crdtkit` command.

fn main() -> std::process::ExitCode {
    crdtkit::cli_main()
}
