//! The command line: arguments in, an exit code out.

mod adapters;
#[expect(clippy::wildcard_enum_match_arm, reason = "the protocol is fixed")]
mod advance;
mod builtins;
mod code;
mod combine;
mod common_ground;
mod excuses;
mod explore;
mod files;
mod gate;
mod idle;
mod init;
mod names;
mod output;
mod paths;
mod regressions;
mod replay;
mod schema;
mod terminal;
mod traces;
mod units;
mod withdraw;
mod words;

use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use self::paths::Paths;
use crdtkit_harness::report::Status;
use crdtkit_harness::report::render::printable;
use crdtkit_harness::subject::SubjectError;

const AFTER_HELP: &str = "\
Examples:
  crdtkit run --seeds 0..16
  crdtkit init python > adapter.py && crdtkit run --adapter 'python3 adapter.py'

Exit codes: 0 every claim holds, 1 a claim failed, 2 could not run, 3 inconclusive";

/// Gate CRDTs on evidence: seeded simulations, exhaustive search, and a short story of each failure
#[derive(Parser)]
#[command(name = "crdtkit", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the gate: print the evidence matrix, and exit 0 only if every claim holds
    #[command(after_help = "Examples:
  crdtkit run --seeds 0..16 --check evidence/evidence.txt
  crdtkit run --adapter 'python3 adapter.py' --duration 10m --html report.html")]
    Run(gate::GateArgs),
    /// Show that broken merges are caught: block B
    #[command(after_help = "Examples:
  crdtkit mutants --list
  crdtkit mutants ORSetDropsForeignTombstones")]
    Mutants(gate::MutantsArgs),
    /// Compare every read with the specification, or with a second adapter: block C
    #[command(after_help = "Examples:
  crdtkit diff --type ORSet --seeds 0..1000
  crdtkit diff --adapter 'python3 port.py' --against 'node original.js'")]
    Diff(gate::DiffArgs),
    /// Visit every small schedule, and print the count of states or a shortest failure
    #[command(after_help = "Examples:
  crdtkit explore Orswot
  crdtkit explore --adapter 'python3 adapter.py' --replicas 2 --updates 5")]
    Explore(explore::ExploreArgs),
    /// Run saved traces: exit 1 while a fault is there, 0 once it is mended
    #[command(
        after_help = "Example:\n  crdtkit replay crdtkit-traces --adapter 'python3 adapter.py'"
    )]
    Replay(replay::ReplayArgs),
    /// Print what one unsharded run would, from the JSON reports of its shards
    #[command(after_help = "Example:
  crdtkit run --seeds 0..1000 --shard 1/2 --json a.json
  crdtkit run --seeds 0..1000 --shard 2/2 --json b.json
  crdtkit combine a.json b.json")]
    Combine(combine::CombineArgs),
    /// Print a working starter adapter
    #[command(after_help = "Examples:
  crdtkit init python > adapter.py
  crdtkit init node --spec text > adapter.js
  crdtkit init node --stack > stack.mjs
  crdtkit init rust --sync > src/main.rs")]
    Init(init::InitArgs),
    /// Print the JSON Schema of traces, or of the adapter protocol
    #[command(after_help = "Example:\n  crdtkit schema trace > trace.schema.json")]
    Schema { of: schema::Format },
    /// Act as an adapter for a built-in type or mutant
    #[command(after_help = "Example:\n  crdtkit run --adapter 'crdtkit serve ORSet'")]
    Serve {
        #[arg(value_name = "TYPE")]
        name: String,
    },
    /// Model-check the atomic-advance push protocol
    Advance(Box<advance::AdvanceArgs>),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(crdtkit completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// Runs the `crdtkit` command.
pub fn main() -> ExitCode {
    match parse_and_execute() {
        Ok(verdict) => ExitCode::from(exit_code(verdict)),
        Err(error) => {
            terminal::warn(&format!("error: {}", describe(&error)));
            let interrupted = matches!(error.downcast_ref(), Some(SubjectError::Interrupted));
            ExitCode::from(if interrupted { 3 } else { 2 })
        }
    }
}

fn exit_code(verdict: Status) -> u8 {
    match verdict {
        Status::Pass | Status::Known => 0,
        Status::Fail => 1,
        Status::Inconclusive | Status::Skipped | Status::Deferred => 3,
    }
}

fn parse_and_execute() -> Result<Status> {
    let matches = Cli::command().get_matches();
    let command = Cli::from_arg_matches(&matches)?.command;
    let arguments = matches.subcommand().map_or(&matches, |(_, it)| it);
    let makes_shards = matches!(
        command,
        Command::Run(_) | Command::Mutants(_) | Command::Diff(_)
    );
    let paths = Paths::of(arguments, makes_shards);
    let checked = refuse_lone_options(arguments).and_then(|()| paths.check());
    // Now, since a run that is killed could not do it later.
    withdraw::earlier_reports(&paths, "it has not finished, or was killed");
    (checked.and_then(|()| execute(command)))
        .inspect_err(|error| withdraw::earlier_reports(&paths, &format!("{error:#}")))
}

/// clap waives `requires` if the required option conflicts with a third one that is given. So
/// `--type ORSet --against X` would parse, and compare nothing.
fn refuse_lone_options(arguments: &ArgMatches) -> Result<()> {
    let is_given = |id: &str| matches!(arguments.try_get_raw(id), Ok(Some(_)));
    for (id, needed) in [
        ("against", "adapter"),
        ("mixed_with", "adapter"),
        ("regressions", "adapter"),
        ("timeout", "adapter"),
        ("hello_timeout", "adapter"),
        ("log_protocol", "adapter"),
        ("code", "adapter"),
        ("owner", "regressions"),
        ("test_file", "regressions"),
        ("head", "store"),
        ("pusher", "store"),
    ] {
        let option = id.replace('_', "-");
        ensure!(
            !is_given(id) || is_given(needed),
            "--{option} goes only with --{needed}"
        );
    }
    Ok(())
}

/// Escapes line ends, so that quoted text cannot forge a line. An exchange with an adapter ends the
/// message and keeps its layout, as the adapter's text in it is single lines.
fn describe(error: &anyhow::Error) -> String {
    let message = format!("{error:#}");
    let exchange = message
        .rfind("\n  request: ")
        .filter(|_| error.is::<SubjectError>());
    let (cause, exchange) = message.split_at(exchange.unwrap_or(message.len()));
    printable(cause) + exchange
}

fn execute(command: Command) -> Result<Status> {
    match command {
        Command::Run(args) => gate::run(args),
        Command::Mutants(args) => gate::mutants(args),
        Command::Diff(args) => gate::diff(args),
        Command::Explore(args) => explore::explore(args),
        Command::Replay(args) => replay::replay(args),
        Command::Combine(args) => combine::combine(args),
        Command::Init(args) => print(args.starter()?),
        Command::Schema { of } => print(of.schema()),
        Command::Serve { name } => match (builtins::any(&name)?.serve)() {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(Status::Pass),
        },
        Command::Advance(args) => advance::execute(*args),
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
