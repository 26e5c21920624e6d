//! `explore`: every small schedule.

use anyhow::{Result, anyhow, ensure};
use clap::{Args, value_parser};

use super::adapters::AdapterArgs;
use super::excuses::{ExcuseArgs, flags};
use super::output::OutputArgs;
use super::terminal::{self, Jobs, Progress};
use super::traces::TracesArg;
use super::{builtins, units};
use crdtkit::explore::{Coverage, DEFAULT_MAX_MEMORY};
use crdtkit_harness::campaign::suite::Suite;
use crdtkit_harness::interrupt::Watch;
use crdtkit_harness::known::{Entry, Sifter};
use crdtkit_harness::report::Status;
use crdtkit_harness::schedule::Origin;
use crdtkit_harness::sim::Run;
use crdtkit_harness::spec::{Feature, check_picks};
use crdtkit_harness::story;
use crdtkit_search::report::Exploration;
use crdtkit_search::{Bounds, Conclusion, Reductions, Search};

const ELEMENTS: u8 = 2;

#[derive(Args)]
pub struct ExploreArgs {
    /// A built-in type or mutant [default: every built-in type]
    #[arg(value_name = "TYPE", conflicts_with = "adapter")]
    name: Option<String>,
    /// Search this mutant in the place of its real type
    #[arg(long, value_name = "MUTANT", conflicts_with = "adapter")]
    inject: Option<String>,
    /// Replicas, at most 8
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u8).range(1..=Bounds::MOST_REPLICAS as i64))]
    replicas: u8,
    /// Updates in a schedule, at most 20 [default: 4, or 3 for a list, text or document]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=20))]
    updates: Option<u8>,
    /// Distinct elements, keys or amounts, at most 64; 1 is tried first
    #[arg(long, value_name = "N", default_value_t = ELEMENTS, value_parser = value_parser!(u8).range(1..=64))]
    elements: u8,
    /// Values of each pick of a custom type or an app, at most 1000 [default: as --elements]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1000))]
    picks: Option<u16>,
    /// Merges in a schedule, at most 20 [default: 4, or as --deltas if that is more]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(..=20))]
    merges: Option<u8>,
    /// How many of the merges may be of a delta, in any order that the subject takes
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u8).range(..=20))]
    deltas: u8,
    /// Search again with replicas that keep running between steps, and restart at most N times in
    /// all. By default that search has one update fewer, and 2 merges
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u8).range(..=20))]
    restarts: u8,
    /// Old snapshots that may be held back at a time: 0 or 1
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(..=1))]
    stale: u8,
    /// Give up on a type with more than N states (exit 3)
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_states: Option<u64>,
    /// Give up before the states outgrow SIZE, such as 512M or 8G (exit 3) [default: 2G]
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    max_memory: Option<u64>,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    adapter: AdapterArgs,
    #[command(flatten)]
    excuses: ExcuseArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    traces: TracesArg,
}

pub fn explore(args: ExploreArgs) -> Result<Status> {
    ensure!(
        args.merges.is_none_or(|merges| args.deltas <= merges),
        "deltas count among the merges, so --deltas {0} needs --merges {0} or more",
        args.deltas
    );
    let excuses = args.excuses.open()?;
    let output = args.output.open()?;
    args.traces.check()?;
    terminal::catch_interrupts()?;
    let (replicas, elements) = (args.replicas.into(), args.elements.into());
    let bounds_of = |suite: &Suite| Bounds {
        replicas,
        updates: args
            .updates
            .unwrap_or(suite.profile.data_type().drawing().searched_updates()),
        elements,
        picks: args.picks.map_or(elements, usize::from),
        merges: args.merges.unwrap_or(args.deltas.max(4)),
        deltas: args.deltas,
        restarts: 0,
        stale: args.stale > 0,
    };
    let watch = Watch::start();
    let suites = args.suites()?;
    ensure!(
        args.picks.is_none() || suites.iter().any(|suite| suite.profile.has_picks()),
        "--picks needs a custom type or an app"
    );
    let stated = bounds_of(&suites[0]);
    let mut exploration = Exploration::new(stated, args.running(stated), advice);
    let (mut proposed, mut near_misses) = (Vec::new(), Vec::new());
    // One command line serves all the built-in types.
    let is_one_of_many = suites.len() > 1;
    for mut suite in suites {
        excuses.apply(&mut suite)?;
        let mut bounds = bounds_of(&suite);
        if !suite.profile.has_deltas() {
            ensure!(
                args.deltas == 0 || is_one_of_many,
                "--deltas needs a feature for deltas, which {} does not declare",
                suite.name
            );
            bounds.deltas = 0;
        }
        let Suite {
            name,
            profile,
            factory,
            selector,
            ..
        } = &suite;
        ensure!(
            !profile.is_sync(),
            "explore moves states itself, and {name} makes its own messages; gate it with `run`"
        );
        ensure!(
            profile.has(Feature::Load),
            "explore forks states, so it needs the `load` feature, which {name} does not declare"
        );
        check_picks(profile, bounds.picks).map_err(|cause| anyhow!("{cause}; lower --picks"))?;
        let usual = Bounds {
            elements: ELEMENTS.into(),
            picks: args.picks.unwrap_or(ELEMENTS.into()).into(),
            ..bounds
        };
        ensure!(
            args.elements <= ELEMENTS
                || is_one_of_many
                || !bounds.give_same_updates(usual, profile),
            "--elements {elements} does nothing for {name}"
        );
        let progress = Progress::new("states", None);
        let search = Search {
            profile,
            factory,
            bounds,
            running: args.running(bounds),
            // A mutant or an adapter may well treat one name unlike another.
            reductions: Reductions {
                pruning: true,
                symmetry: suite.origin == Origin::BuiltIn
                    && *name == profile.name
                    && profile.schema.is_none(),
            },
            jobs: args.jobs.count(),
            max_states: args.max_states.unwrap_or(u64::MAX),
            max_memory: args.max_memory.unwrap_or(DEFAULT_MAX_MEMORY),
            progress: &|states| progress.show(states, name),
        };
        let cancelled = Conclusion::CutShort {
            states: 0,
            why: Coverage::Cancelled,
        };
        let conclusion = if watch.is_raised() {
            cancelled
        } else {
            search.run()?
        };
        if let (Some(known), Conclusion::Fails(case, standing)) = (&excuses.known, &conclusion) {
            let (subject, schedule) = (&mut *factory(), &case.schedule);
            let run = Run::new(schedule, profile, subject)?;
            let mut sifter = Sifter::new(known, name, profile, watch);
            let sifted = sifter.sift(schedule, &run, subject, |it| it == case.finding.check)?;
            proposed.extend(sifter.proposed);
            if let Some((index, case)) = sifter.met.pop_first().filter(|_| sifted.new.is_empty()) {
                let story = story::retell(name, profile, &case, *standing, subject);
                exploration.record_known(name, known, index, story);
                continue;
            }
            let ending = story::tell(name, profile, case, *standing).ending;
            near_misses.push((name.clone(), known.near_miss(name, case, &ending)));
        }
        exploration.record(&suite, bounds, conclusion, |trace, check| {
            let command = args.traces.save(trace, check, selector.as_deref())?;
            Some(command + &flags(excuses.known.as_ref(), &excuses.skipped))
        });
    }
    Entry::tidy(&mut proposed);
    excuses.accept(&proposed)?;
    let mut report = exploration.report(&excuses.skipped);
    for (name, fact) in near_misses {
        if let Some(failure) = report.failures.iter_mut().find(|it| it.subject == name) {
            failure.facts.extend(fact);
        }
    }
    output.deliver(&report)
}

/// What to do about a budget that ran out.
pub fn advice(why: Coverage) -> &'static str {
    if why == Coverage::OutOfStates {
        "raise --max-states"
    } else {
        "raise --max-memory"
    }
}

impl ExploreArgs {
    /// Running replicas are never known to be in one state, so their search is far larger.
    fn running(&self, bounds: Bounds) -> Option<Bounds> {
        (self.restarts > 0).then(|| Bounds {
            restarts: self.restarts,
            updates: self.updates.unwrap_or(bounds.updates - 1),
            merges: self.merges.unwrap_or(bounds.deltas.max(2)),
            ..bounds
        })
    }

    fn suites(&self) -> Result<Vec<Suite>> {
        if let Some(suite) = self.adapter.suite(None, None)? {
            return Ok(vec![suite]);
        }
        let mut chosen = match (&self.name, &self.inject) {
            (Some(name), None) => vec![builtins::any(name)?],
            (name, inject) => builtins::choose(name.as_slice(), inject.as_deref(), true)?,
        };
        chosen.retain(|entry| self.inject.is_none() || entry.is_mutant());
        let is_named = self.name.is_some() || self.inject.is_some();
        chosen.retain(|entry| is_named || !entry.profile.is_sync());
        Ok(chosen.iter().map(|entry| entry.suite()).collect())
    }
}
