//! `crdtkit advance`: model-check the push protocol.

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgGroup, Args, value_parser};
use regex_lite::Regex;

use super::{Mode, Runner, Settings, Table, single};
use crate::cli::names;
use crate::cli::output::OutputArgs;
use crate::cli::terminal::{self, Jobs, Progress};
use crdtkit::explore::{self, DEFAULT_MAX_MEMORY};
use crdtkit_advance::catalogue;
use crdtkit_advance::commits::{Commit, LAST_COMMIT};
use crdtkit_advance::instance::{Condition, Instance, MAX_BOUND, Push, Store};
use crdtkit_advance::variant::VARIANTS;
use crdtkit_harness::interrupt::Watch;
use crdtkit_harness::report::Status;

const AFTER_HELP: &str = "\
Examples:
  crdtkit advance --max-pushers 2
  crdtkit advance gapNoopAny2 --variant unguarded
  crdtkit advance --store atomic --head 3 --pusher 6/3 --pusher 4/any

With no instance it checks the whole matrix, and exits 0 if every row is as expected.
With one it exits 0 if every property holds, and 1 with a counterexample if not.";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct AdvanceArgs {
    /// Describe the named instances and the variants
    #[arg(long, exclusive = true)]
    list: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    case: CaseArgs,
    #[command(flatten)]
    rows: RowArgs,
    #[command(flatten)]
    search: SearchArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Args)]
#[command(next_help_heading = "One case", group = ArgGroup::new("case"))]
struct CaseArgs {
    /// A named instance to check in place of the matrix; see --list
    #[arg(group = "case", conflicts_with_all = ["head", "pusher"])]
    instance: Option<String>,
    /// The store of your own instance: ordered, atomic, ledger or http
    #[arg(long, group = "case", requires_all = ["head", "pusher"])]
    store: Option<String>,
    /// Its first head. The commits are 0 <- 1 <- 3 <- 5 and 0 <- 2 <- 4 <- 6
    #[arg(long, value_name = "COMMIT", requires = "store", value_parser = commit)]
    head: Option<Commit>,
    /// One of its pushers (at most 4): 6/3 pushes 6 if the head is 3, and 4/any forces 4
    #[arg(long, value_name = "TIP/HEAD", requires = "store", value_parser = push)]
    pusher: Vec<Push>,
    /// Change the protocol in one place; may be repeated
    #[arg(long, value_name = "NAME")]
    variant: Vec<String>,
    /// Attempts for each push, 1 to 9 [default: 3, or the instance's own]
    #[arg(long, value_name = "N", value_parser = bound::<1>)]
    attempts: Option<u8>,
    /// Re-sends of a request whose reply is lost, 0 to 9 [default: 2]
    #[arg(long, value_name = "N", value_parser = bound::<0>)]
    ladder: Option<u8>,
    /// Reset a chain that would grow longer than this, 0 to 9 [default: 1]
    #[arg(long, value_name = "N", value_parser = bound::<0>)]
    threshold: Option<u8>,
}

#[derive(Args)]
#[command(next_help_heading = "The matrix")]
struct RowArgs {
    /// Check only the rows whose names match
    #[arg(long, value_name = "REGEX", value_parser = Regex::new, conflicts_with_all = ["instance", "store"])]
    only: Option<Regex>,
    /// Skip the instances with more pushers than this
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..), conflicts_with_all = ["instance", "store"])]
    max_pushers: Option<u8>,
}

#[derive(Args)]
#[command(next_help_heading = "Search")]
struct SearchArgs {
    /// Keep stale fields in the states; the matrix then checks the reference counts
    #[arg(long)]
    no_reduce: bool,
    /// Search only runs of at most N steps; a pass is not a proof
    #[arg(long, value_name = "N", conflicts_with_all = SAMPLING, value_parser = value_parser!(u32).range(1..))]
    depth: Option<u32>,
    /// Take seeded random walks; a pass is not a proof
    #[arg(long)]
    simulate: bool,
    /// How many walks
    #[arg(long, value_name = "N", requires = "simulate", default_value_t = 20_000, value_parser = value_parser!(u64).range(1..))]
    samples: u64,
    /// The most steps in a walk, up to 10000
    #[arg(long, value_name = "N", requires = "simulate", default_value_t = 40, value_parser = value_parser!(u32).range(1..=10_000))]
    steps: u32,
    /// The seed of the walks
    #[arg(long, value_name = "N", requires = "simulate", default_value_t = 0)]
    seed: u64,
    /// Give up on an instance with more than N states (exit 3)
    #[arg(long, value_name = "N", conflicts_with_all = SAMPLING, value_parser = value_parser!(u64).range(1..))]
    max_states: Option<u64>,
    /// Give up before the states outgrow SIZE, such as 512M or 8G (exit 3) [default: 2G]
    #[arg(long, value_name = "SIZE", conflicts_with_all = SAMPLING, value_parser = crate::cli::units::size)]
    max_memory: Option<u64>,
}

const SAMPLING: [&str; 4] = ["simulate", "samples", "steps", "seed"];

pub fn execute(args: AdvanceArgs) -> Result<Status> {
    if args.list {
        return crate::cli::print(&list());
    }
    let case = args.case.instance()?;
    let matrix = args.rows.matrix()?;
    let output = args.output.open()?;
    terminal::catch_interrupts()?;

    let bar = Progress::new("states", None);
    let runner = Runner {
        settings: args.search.settings(),
        jobs: args.jobs.count(),
        interrupt: Watch::start(),
        rerun: &|row| format!("crdtkit advance --only '^{row}$'{}", args.search.flags()),
        progress: &|name, now: explore::Progress| {
            bar.show(now.states, &format!("at depth {} of {name}", now.depth));
        },
    };
    let report = match case {
        Some((name, instance)) => single(name, &instance, &runner),
        None => matrix.report(&runner),
    };
    drop(bar);
    output.deliver(&report)
}

impl CaseArgs {
    /// The one case that was asked for, with its name.
    fn instance(&self) -> Result<Option<(&'static str, Instance)>> {
        let (name, mut instance) = if let Some(name) = &self.instance {
            let mut all = catalogue::all();
            let known: Vec<_> = all.iter().map(|entry| entry.0).collect();
            all.swap_remove(names::position("instance", name, &known)?)
        } else if let Some((store, head)) = self.store.as_ref().zip(self.head) {
            let store = Store::ALL[names::position("store", store, &Store::ALL.map(Store::name))?];
            ("custom", Instance::new(store, head, &self.pusher))
        } else {
            ensure!(
                self.variant.is_empty()
                    && self.attempts.or(self.ladder).or(self.threshold).is_none(),
                "--variant, --attempts, --ladder and --threshold need an instance: \
                 name one from --list, or give --store, --head and --pusher"
            );
            return Ok(None);
        };
        instance.attempts = self.attempts.unwrap_or(instance.attempts);
        instance.ladder = self.ladder.unwrap_or(instance.ladder);
        instance.threshold = self.threshold.unwrap_or(instance.threshold);
        for name in &self.variant {
            let index = names::position("variant", name, &VARIANTS.map(|entry| entry.1))?;
            instance = instance.with([VARIANTS[index].0]);
        }
        instance.validate()?;
        if let Some((variant, need)) = instance.idle_variant() {
            bail!(
                "--variant {} does nothing for {name}: it needs {need}",
                variant.name()
            );
        }
        Ok(Some((name, instance)))
    }
}

impl RowArgs {
    fn matrix(&self) -> Result<Table> {
        let mut matrix = Table::whole();
        if let Some(only) = &self.only {
            let rows = matrix.names();
            // Beside a group or a flag, an alternative is no pattern of its own.
            let parts = (only.as_str().split('|')).filter(|_| !only.as_str().contains(['(', '[']));
            for part in parts.flat_map(Regex::new).chain([only.clone()]) {
                if !rows.iter().any(|name| part.is_match(name)) {
                    let unknown = crdtkit_harness::names::unknown("row", part.as_str(), &rows);
                    bail!("--only matches no row: {unknown}");
                }
            }
            matrix.keep_only(only.as_str(), |name| only.is_match(name));
        }
        if let Some(most) = self.max_pushers {
            matrix.skip_above(most.into());
            ensure!(
                matrix.has_work(),
                "--max-pushers {most} skips every row that --only picks"
            );
        }
        Ok(matrix)
    }
}

impl SearchArgs {
    fn settings(&self) -> Settings {
        let mode = match self.depth {
            Some(depth) => Mode::Bounded { depth },
            None if self.simulate => Mode::Sampled {
                seed: self.seed,
                samples: self.samples,
                steps: self.steps,
            },
            None => Mode::Exhaustive,
        };
        Settings {
            mode,
            reduce: !self.no_reduce,
            max_states: self.max_states,
            max_memory: self.max_memory.unwrap_or(DEFAULT_MAX_MEMORY),
            advice: crate::cli::explore::advice,
        }
    }

    /// The arguments that select this mode and reduction, each after a space.
    fn flags(&self) -> String {
        let mode = match self.settings().mode {
            Mode::Exhaustive => String::new(),
            Mode::Bounded { depth } => format!(" --depth {depth}"),
            Mode::Sampled {
                seed,
                samples,
                steps,
            } => {
                format!(" --simulate --samples {samples} --steps {steps} --seed {seed}")
            }
        };
        mode + if self.no_reduce { " --no-reduce" } else { "" }
    }
}

fn list() -> String {
    let mut text =
        "Instances (6/3 pushes commit 6 if the head is 3; 4/any forces commit 4):\n".to_owned();
    for (name, instance) in catalogue::all() {
        text += &format!("  {name:16}  {instance}\n");
    }
    text += "\nVariants:\n";
    for (_, name, change) in VARIANTS {
        text += &format!("  {name:16}  {change}\n");
    }
    text
}

fn commit(text: &str) -> Result<Commit> {
    let commit = text.parse().ok().filter(|&commit| commit <= LAST_COMMIT);
    commit.with_context(|| {
        format!("commit `{text}` does not exist; the commits are 0 to {LAST_COMMIT}")
    })
}

fn push(text: &str) -> Result<Push> {
    let (tip, head) =
        (text.split_once('/')).context("write TIP/HEAD or TIP/any, as in 6/3 or 4/any")?;
    let condition = match head.eq_ignore_ascii_case("any") {
        true => Condition::Any,
        false => Condition::Match(commit(head)?),
    };
    Ok(Push::new(commit(tip)?, condition))
}

fn bound<const LEAST: u8>(text: &str) -> Result<u8> {
    let bound = text
        .parse()
        .ok()
        .filter(|n| (LEAST..=MAX_BOUND).contains(n));
    bound.with_context(|| format!("the limits are {LEAST} and {MAX_BOUND}"))
}
