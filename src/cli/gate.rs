//! `run`, `mutants` and `diff`: three views of one campaign.

use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use clap::Args;

use super::adapters::{AdapterArgs, AgainstArg, MixedArg};
use super::code::CodeArg;
use super::excuses::ExcuseArgs;
use super::output::OutputArgs;
use super::regressions::RegressionArgs;
use super::terminal::{self, Jobs, Progress};
use super::traces::TracesArg;
use super::units::duration;
use super::{builtins, idle, names};
use crdtkit_harness::campaign::Campaign;
use crdtkit_harness::campaign::measurements::Scope;
use crdtkit_harness::campaign::shard::Shard;
use crdtkit_harness::campaign::suite::{Suite, Variant};
use crdtkit_harness::report::{Status, matrix};
use crdtkit_harness::schedule::{Fault, Seeds, Workload};
use crdtkit_specimens::catalogue::{self, BuiltIn};

const MOST_SEEDS: u64 = 1 << 32;

/// The options that mean nothing where no schedule is run.
#[rustfmt::skip]
const OF_A_RUN: [&str; 20] = [
    "seeds", "replicas", "ops", "rounds", "elements", "faults", "duration", "shard", "fail_fast",
    "regressions", "traces", "known", "accept", "skip", "check", "out", "json", "junit", "html", "code",
];

#[derive(Args)]
pub struct GateArgs {
    /// Such as 0..16 (end excluded), 0..=15, 7, or a comma list of these [default: 0..16]
    #[arg(long, allow_hyphen_values = true)]
    seeds: Option<Seeds>,
    /// Only these built-in types. The default is the core types: ORSet, PNCounter, LWWRegister,
    /// Orswot, MVRegister and ORMap. Those of --all, such as Text, can be named too
    #[arg(
        long = "type",
        value_name = "TYPE",
        value_delimiter = ',',
        conflicts_with = "adapter"
    )]
    types: Vec<String>,
    /// Also run the subjects that test crdtkit's own rules for text, trees, apps and sync layers
    #[arg(long, conflicts_with_all = ["adapter", "types"])]
    all: bool,
    /// Put this mutant in the place of its real type, to see the gate go red
    #[arg(long, value_name = "MUTANT", conflicts_with = "adapter")]
    inject: Option<String>,
    /// Replicas in the schedule without faults. It is no bound: from 3 up, other schedules may have
    /// more, a sync layer has at least 2, and the ensemble always has 5
    #[arg(long, value_name = "N", default_value_t = Workload::default().replicas)]
    replicas: usize,
    /// Updates by each replica in the schedule without faults; also scales the others
    #[arg(long, value_name = "N", default_value_t = Workload::default().ops)]
    ops: usize,
    /// Rounds of exchanging states in the schedule without faults
    #[arg(long, value_name = "N", default_value_t = Workload::default().rounds)]
    rounds: usize,
    /// Distinct elements and keys in the schedule without faults; also scales the others
    #[arg(long, value_name = "N", default_value_t = Workload::default().elements)]
    elements: usize,
    /// A comma list of delay, reorder, duplicate, loss, partition, restart, join, skew, tie and
    /// stale-restart; or none; `default` stands for all but stale-restart
    #[arg(
        long,
        value_name = "KINDS",
        value_delimiter = ',',
        default_value = "default"
    )]
    faults: Vec<String>,
    /// Keep drawing seeds, upwards from the one that --seeds gives, for this long (such as 10m)
    #[arg(long, value_name = "TIME", value_parser = duration, conflicts_with = "shard")]
    duration: Option<Duration>,
    /// Run share K of N of the seeds, counting from 1; `crdtkit combine` joins the JSON reports
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Run short schedules first, and end at the first failure
    #[arg(long, conflicts_with = "accept")]
    fail_fast: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    adapter: AdapterArgs,
    #[command(flatten)]
    mixed: MixedArg,
    #[command(flatten)]
    regressions: RegressionArgs,
    #[command(flatten)]
    excuses: ExcuseArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    code: CodeArg,
    #[command(flatten)]
    traces: TracesArg,
}

#[derive(Args)]
pub struct MutantsArgs {
    /// Only these mutants, each with the story of how it is caught
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Describe the mutants, and run nothing
    #[arg(long, conflicts_with_all = OF_A_RUN)]
    list: bool,
    #[command(flatten)]
    gate: GateArgs,
}

#[derive(Args)]
pub struct DiffArgs {
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    against: AgainstArg,
}

pub fn run(args: GateArgs) -> Result<Status> {
    args.execute(Scope::Run, &[], None)
}

pub fn diff(args: DiffArgs) -> Result<Status> {
    args.gate
        .execute(Scope::Diff, &[], args.against.against.as_deref())
}

pub fn mutants(args: MutantsArgs) -> Result<Status> {
    if !args.list {
        return args.gate.execute(Scope::Mutants, &args.names, None);
    }
    let (suites, order) = args.gate.suites(None, true)?;
    let catalogue = catalogue::all();
    let mut text = String::new();
    for name in pick(order, &args.names)? {
        let entry = catalogue.iter().find(|entry| entry.name == name);
        let source = entry
            .and_then(|entry| entry.source)
            .map(|source| format!(" (source: {source})"));
        for variant in suites
            .iter()
            .flat_map(|suite| &suite.variants)
            .filter(|variant| variant.name == name)
        {
            text += &format!(
                "{name:28} {}{}\n",
                variant.about,
                source.as_deref().unwrap_or_default()
            );
        }
    }
    super::print(&text)
}

impl GateArgs {
    fn execute(mut self, scope: Scope, names: &[String], against: Option<&str>) -> Result<Status> {
        let ((workload, named_faults), seeds) = (self.workload()?, self.seeds()?);
        ensure!(
            !(self.adapter.is_parent() && self.jobs.asks_for_several()),
            "a class in a test runs in one job; for more, `serve` it and give that to --adapter"
        );
        let excuses = self.excuses.open()?;
        let output = self.output.open()?;
        self.traces.check()?;
        self.code.check()?;
        terminal::catch_interrupts()?;
        let (mut suites, order) = self.suites(against, self.all || !names.is_empty())?;
        idle::refuse(&workload, &named_faults, &suites)?;

        let wanted = if scope == Scope::Diff {
            Vec::new()
        } else {
            pick(order, names)?
        };
        for suite in &mut suites {
            excuses.apply(suite)?;
            suite.variants.retain(|it| wanted.contains(&it.name));
        }
        let running: usize = suites.iter().map(|suite| suite.variants.len()).sum();
        ensure!(
            running >= wanted.len() || names.is_empty(),
            "--type rules out a mutant that is named"
        );
        ensure!(
            names.is_empty()
                || self.types.is_empty()
                || suites
                    .iter()
                    .all(|it| !it.variants.is_empty() || it.is_mutant),
            "--type names a type that none of these mutants is of"
        );
        if scope == Scope::Mutants {
            suites.retain(|suite| !suite.variants.is_empty() || suite.is_mutant);
        }

        let (replayed, regressions) =
            self.regressions
                .replay(&suites, excuses.known.as_ref(), self.adapter.is_parent())?;
        if let Some(report) = replayed.failing().filter(|_| !excuses.accepts()) {
            let mut report = self.code.add_to(report.clone(), suites.first());
            report.shard = self.shard;
            return output.deliver(&report);
        }
        self.traces.regressions = regressions;

        let total = seeds
            .count()
            .div_ceil(self.shard.map_or(1, |shard| shard.of.into()));
        let progress = Progress::new("seeds", self.duration.is_none().then_some(total));
        let campaign = Campaign {
            scope,
            suites,
            left_out: wanted.len() - running,
            variant_order: wanted,
            tells_stories: !names.is_empty(),
            known: excuses.known.clone(),
            seeds,
            workload,
            shard: self.shard,
            duration: self.duration,
            jobs: self.jobs.count(),
            fails_fast: self.fail_fast,
            monitor: None,
        };
        let mut measurements = campaign.run(&|done| progress.show(done, ""))?;
        measurements.saved.clone_from(&replayed.tally);
        drop(progress);
        excuses.accept(&[&replayed.proposed[..], &measurements.tally.known.proposed].concat())?;
        let report = replayed.add_to(matrix::report(&measurements, &self.traces));
        let report = self.code.add_to(report, campaign.suites.first());
        output.deliver_with(&report, Some(&measurements))
    }

    /// The subjects with their variants, and the names of all variants in the order of the matrix.
    /// `all` admits the reference subjects.
    fn suites(&self, against: Option<&str>, all: bool) -> Result<(Vec<Suite>, Vec<String>)> {
        let name = |variant: &Variant| variant.name.clone();
        if let Some(suite) = self
            .adapter
            .suite(against, self.mixed.mixed_with.as_deref())?
        {
            let order = suite.variants.iter().map(name).collect();
            return Ok((vec![suite], order));
        }
        let chosen = builtins::choose(&self.types, self.inject.as_deref(), all)?;
        let suite = |entry: &BuiltIn| Suite {
            selector: Some(builtins::selector(&[(&entry.profile.name, &entry.name)])),
            ..entry.suite()
        };
        let mut suites: Vec<_> = chosen.iter().map(suite).collect();
        let mut order = Vec::new();
        for entry in catalogue::all() {
            order.extend(entry.variant.iter().map(name));
            if let Some(suite) = suites
                .iter_mut()
                .find(|suite| suite.profile.name == entry.profile.name)
            {
                suite.variants.extend(entry.variant);
            }
        }
        Ok((suites, order))
    }

    fn seeds(&self) -> Result<Seeds> {
        let seeds = (self.seeds.clone()).unwrap_or(Seeds::of(0..=Seeds::ENOUGH - 1));
        if self.duration.is_some() {
            let first = seeds.first();
            ensure!(
                self.seeds.is_none() || seeds.count() == 1,
                "--duration draws seeds upwards from {first}, so --seeds must be that one alone"
            );
            return Ok(Seeds::of(first..=u64::MAX));
        }
        ensure!(
            seeds.count() <= MOST_SEEDS,
            "--seeds {seeds} is past the limit of {MOST_SEEDS} seeds in one run"
        );
        Ok(seeds)
    }

    /// Also the faults that are named one by one.
    fn workload(&self) -> Result<(Workload, Vec<Fault>)> {
        let kinds: Vec<_> = Fault::DEFAULT
            .into_iter()
            .chain([Fault::StaleRestart])
            .collect();
        let mut names: Vec<_> = kinds.iter().map(Fault::to_string).collect();
        names.extend(["default", "none"].map(String::from));
        let (mut faults, mut named) = (std::collections::BTreeSet::new(), Vec::new());
        for typed in &self.faults {
            let index = names::position("fault", typed, &names)?;
            match names[index].as_str() {
                "default" => faults.extend(Fault::DEFAULT),
                "none" if self.faults.len() > 1 => {
                    bail!("--faults none cannot go with other faults")
                }
                _ => named.extend(kinds.get(index)),
            }
        }
        faults.extend(&named);
        let Self {
            replicas,
            ops,
            rounds,
            elements,
            ..
        } = *self;
        let workload = Workload {
            replicas,
            ops,
            rounds,
            elements,
            faults,
        };
        ensure!(
            replicas > 1 || self.mixed.mixed_with.is_none(),
            "--mixed-with needs a replica on each side, so --replicas must be 2 or more"
        );
        workload.validate("--").map_err(|cause| anyhow!(cause))?;
        Ok((workload, named))
    }
}

/// Those of `all` that are named, or all of them if none is.
fn pick(all: Vec<String>, names: &[String]) -> Result<Vec<String>> {
    let named = names
        .iter()
        .map(|name| names::position("mutant", name, &all))
        .collect::<Result<Vec<_>>>()?;
    let kept = all
        .into_iter()
        .enumerate()
        .filter(|(index, _)| names.is_empty() || named.contains(index));
    Ok(kept.map(|(_, name)| name).collect())
}
