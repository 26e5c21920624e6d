//! `replay`: saved traces as a regression suite.

use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use clap::Args;

use super::adapters::{AdapterArgs, AgainstArg, MixedArg};
use super::code::CodeArg;
use super::excuses::ExcuseArgs;
use super::output::OutputArgs;
use super::{builtins, terminal};
use crdtkit_harness::campaign::suite::Suite;
use crdtkit_harness::interrupt::Watch;
use crdtkit_harness::report::Status;
use crdtkit_harness::report::replay::Replay;
use crdtkit_harness::saved::{check_fit, has_other_format, read_trace, trace_files};
use crdtkit_harness::schedule::{Origin, TraceFile};
use crdtkit_harness::subject::SubjectError;

#[derive(Args)]
pub struct ReplayArgs {
    /// Trace files, or folders to search for them
    #[arg(value_name = "FILE", required = true)]
    paths: Vec<PathBuf>,
    /// Replay on this built-in type or mutant, whatever the trace names
    #[arg(
        long = "type",
        visible_alias = "inject",
        value_name = "NAME",
        conflicts_with = "adapter"
    )]
    subject: Option<String>,
    #[command(flatten)]
    adapter: AdapterArgs,
    #[command(flatten)]
    against: AgainstArg,
    #[command(flatten)]
    mixed: MixedArg,
    #[command(flatten)]
    excuses: ExcuseArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    code: CodeArg,
}

pub fn replay(args: ReplayArgs) -> Result<Status> {
    let excuses = args.excuses.open()?;
    let output = args.output.open()?;
    args.code.check()?;
    let mut traces = Vec::new();
    for path in args.paths.iter().filter(|it| !args.output.is_json(it)) {
        let earlier = traces.len();
        for file in files_in(path)? {
            let name = file.display().to_string();
            match read_trace(&file) {
                Err(_) if path.is_dir() && has_other_format(&file) => {}
                trace => traces.push((trace.map_err(Error::msg)?, name)),
            }
        }
        ensure!(
            traces.len() > earlier,
            "{} holds no .json traces",
            path.display()
        );
    }

    ensure!(!traces.is_empty(), "no trace is named");
    terminal::catch_interrupts()?;
    let watch = Watch::start();
    let chosen = match &args.subject {
        Some(name) => Some(builtins::any(name)?.suite()),
        None => args.adapter.suite(
            args.against.against.as_deref(),
            args.mixed.mixed_with.as_deref(),
        )?,
    };
    let suites = traces
        .iter()
        .map(|(trace, file)| suite_for(trace, chosen.as_ref()).with_context(|| file.clone()));
    let suites = suites.collect::<Result<Vec<_>>>()?;

    let mut replay = Replay::new(excuses.known.clone().unwrap_or_default());
    let mut shared = chosen.as_ref().map(|suite| (suite.factory)());
    for ((trace, file), mut suite) in traces.iter().zip(suites) {
        excuses.apply(&mut suite)?;
        ensure!(!watch.is_raised(), SubjectError::Interrupted);
        let mut own = None;
        let subject = shared
            .as_mut()
            .unwrap_or_else(|| own.insert((suite.factory)()));
        replay.run(file, trace, &suite, &mut **subject)?;
    }
    drop(shared); // For its last words.
    excuses.accept(&replay.proposed)?;
    let report = replay.report(&excuses.skipped);
    output.deliver(&args.code.add_to(report, chosen.as_ref()))
}

fn suite_for(trace: &TraceFile, chosen: Option<&Suite>) -> Result<Suite> {
    let suite = match (chosen, trace.origin) {
        (Some(suite), Origin::Pair) if suite.origin == Origin::Pair => suite.clone(),
        (_, Origin::Pair) => bail!(
            "this trace compares two adapters ({}); give both --adapter and --against",
            trace.subject
        ),
        (Some(suite), Origin::Mixed) if suite.origin == Origin::Mixed => suite.clone(),
        (_, Origin::Mixed) => bail!(
            "this trace runs two releases in one cluster ({}); give the new one with --adapter and the old one with --mixed-with",
            trace.subject
        ),
        (Some(suite), _) => suite.clone(),
        (None, Origin::BuiltIn) => builtins::any(&trace.subject).context("`subject`")?.suite(),
        (None, Origin::Adapter) => bail!(
            "this trace is of the adapter \"{}\"; say how to start it with --adapter 'COMMAND'",
            trace.subject
        ),
    };
    check_fit(trace, &suite.name, &suite.profile).map_err(|cause| anyhow!(cause))?;
    Ok(suite)
}

pub fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    trace_files(path).map_err(Error::msg)
}
