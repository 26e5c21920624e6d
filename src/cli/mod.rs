//! The command line: arguments in, an exit code out.

mod files;
mod names;
mod output;
mod terminal;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::evidence::report::Status;

const AFTER_HELP: &str = "\
Examples:
  crdtkit run --seeds 0..16
  crdtkit init python > adapter.py && crdtkit run --adapter 'python3 adapter.py'

Exit codes: 0 every claim holds, 1 a claim failed, 2 could not run, 3 inconclusive";

/// Gate CRDTs on evidence: seeded gossip simulations, exhaustive search, short counterexamples
#[derive(Parser)]
#[command(name = "crdtkit", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(crdtkit completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// Runs the `crdtkit` command.
pub fn main() -> ExitCode {
    match execute(Cli::parse().command) {
        Ok(Status::Pass | Status::Skipped) => ExitCode::SUCCESS,
        Ok(Status::Fail) => ExitCode::from(1),
        Ok(Status::Inconclusive) => ExitCode::from(3),
        Err(error) => {
            terminal::warn(&format!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}

fn execute(command: Command) -> Result<Status> {
    match command {
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "crdtkit", &mut script);
            print(&String::from_utf8(script)?)
        }
    }
}

/// For commands that only inform.
fn print(text: &str) -> Result<Status> {
    terminal::print(text).map(|()| Status::Pass)
}
