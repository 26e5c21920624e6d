//! `replay`: saved traces as a regression suite.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use walkdir::WalkDir;

use super::adapters::{AdapterArgs, AgainstArg, MixedArg};
use super::excuses::ExcuseArgs;
use super::files::read_text;
use super::output::OutputArgs;
use super::{builtins, terminal};
use crdtkit_harness::campaign::suite::Suite;
use crdtkit_harness::history::Side;
use crdtkit_harness::interrupt::Watch;
use crdtkit_harness::report::Status;
use crdtkit_harness::report::replay::Replay;
use crdtkit_harness::saved::check_fit;
use crdtkit_harness::schedule::{Origin, Schedule, TraceFile};
use crdtkit_harness::subject::SubjectError;

#[derive(Args)]
pub struct ReplayArgs {
    /// Trace files, or folders to search for .json files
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
}

pub fn replay(args: ReplayArgs) -> Result<Status> {
    let excuses = args.excuses.open()?;
    let output = args.output.open()?;
    let mut traces = Vec::new();
    for path in &args.paths {
        for file in files_in(path)? {
            let name = file.display().to_string();
            let trace = TraceFile::from_json(&read_text(&file, TraceFile::LARGEST_MIB)?);
            traces.push((trace.map_err(|cause| anyhow!("{name}: {cause}"))?, name));
        }
    }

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
    let mut shared = chosen.map(|suite| (suite.factory)());
    for ((trace, file), mut suite) in traces.iter().zip(suites) {
        suite.profile.skip(&excuses.skipped);
        ensure!(!watch.is_raised(), SubjectError::Interrupted);
        let mut own = None;
        let subject = shared
            .as_mut()
            .unwrap_or_else(|| own.insert((suite.factory)()));
        for (label, schedule) in arrangements(file, trace.schedule(), &suite) {
            replay.run(
                &label,
                &suite.name,
                schedule,
                &suite.profile,
                &mut **subject,
            )?;
        }
    }
    excuses.accept(&replay.learnt)?;
    output.deliver(&replay.report(&excuses.skipped))
}

/// In a mixed cluster, a trace with no sides of its own runs on the new side alone, where it may
/// have been found, and then with its replicas taking turns, both ways round.
fn arrangements(file: &str, schedule: Schedule, suite: &Suite) -> Vec<(String, Schedule)> {
    if suite.origin != Origin::Mixed || !schedule.sides.is_empty() {
        return vec![(file.into(), schedule)];
    }
    let arrange = |turns: [Side; 2]| {
        let label = format!("{file} ({}, {}, …)", turns[0], turns[1]);
        (label, schedule.with_sides(|place| turns[place % 2]))
    };
    [[Side::New; 2], Side::BOTH, [Side::Old, Side::New]]
        .map(arrange)
        .into()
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
    // Editors and file managers leave hidden files beside the real ones.
    let is_hidden = |depth: usize, path: &Path| {
        let name = path.file_name().unwrap_or_default();
        depth > 0 && name.as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !is_hidden(entry.depth(), entry.path()))
    {
        let entry = match entry {
            // A lock file is often a link to nowhere, which fails before it can be filtered.
            Err(error) if error.path().is_some_and(|it| is_hidden(error.depth(), it)) => continue,
            entry => entry?,
        };
        if entry.file_type().is_file()
            && entry
                .path()
                .extension()
                .is_some_and(|end| end.eq_ignore_ascii_case("json"))
        {
            files.push(entry.into_path());
        }
    }
    ensure!(
        !files.is_empty(),
        "{} holds no .json traces",
        path.display()
    );
    Ok(files)
}
