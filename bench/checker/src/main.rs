//! Times `crdtkit advance ordered3 --no-reduce` beside Stateright on the same transition function.

use std::error::Error;
use std::process::Command;
use std::time::Instant;

use crdtkit::explore;
use crdtkit_advance::layout::{Layout, Packed, Plain};
use crdtkit_advance::model::{Goal, Protocol};
use nix::sys::resource::{UsageWho, getrusage};
use stateright::{Checker, Model, Property};

const INSTANCE: &str = "ordered3";
const USAGE: &str = "usage: checker-bench PATH-TO-CRDTKIT [THREADS [RUNS]]";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// crdtkit's model as a Stateright one. An action is the state that it leads to, so each
/// successor is computed once.
struct Wrapped<L>(Protocol<L>);

impl<L: Layout> Model for Wrapped<L> {
    type State = L::Held;
    type Action = L::Held;

    fn init_states(&self) -> Vec<L::Held> {
        vec![explore::Model::initial(&self.0)]
    }

    fn actions(&self, state: &L::Held, actions: &mut Vec<L::Held>) {
        explore::Model::steps(&self.0, state, |_, next| actions.push(next));
    }

    fn next_state(&self, _: &L::Held, next: L::Held) -> Option<L::Held> {
        Some(next)
    }

    /// The same invariants. Stateright is spared termination, which crdtkit also checks.
    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("All", |model: &Self, state| {
            model.0.all_hold(state)
        })]
    }
}

fn stateright<L: Layout + Send>(threads: usize) -> Result<u64> {
    let instance = crdtkit_advance::catalogue::named(INSTANCE);
    let model = Wrapped(Protocol::<L>::new(&instance, &Goal::All, false));
    let checker = model.checker().threads(threads).spawn_bfs().join();
    let states = checker.unique_state_count() as u64;
    let holds = checker.discoveries().is_empty();
    Ok(holds
        .then_some(states)
        .ok_or("Stateright found a violation")?)
}

fn crdtkit(binary: &str, threads: usize) -> Result<u64> {
    let output = Command::new(binary)
        .args(["advance", INSTANCE, "--no-reduce"])
        .args(["--jobs", &threads.to_string()])
        .output()
        .map_err(|error| format!("cannot run {binary}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{binary} ended with {}", output.status).into());
    }
    let report = String::from_utf8(output.stdout)?;
    let (_, rest) = report
        .split_once("explored: ")
        .ok_or("the report has no count of states")?;
    let count = rest.split(' ').next().unwrap_or_default();
    Ok(count.replace(',', "").parse()?)
}

/// The count of states, and the median rate in states a second.
fn measure(runs: usize, check: impl Fn() -> Result<u64>) -> Result<(u64, f64)> {
    let mut results = Vec::new();
    for _ in 0..runs {
        let started = Instant::now();
        let states = check()?;
        results.push((states, states as f64 / started.elapsed().as_secs_f64()));
    }
    results.sort_by(|a, b| a.1.total_cmp(&b.1));
    Ok(*results.get(runs / 2).ok_or(USAGE)?)
}

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let binary = args.next().ok_or(USAGE)?;
    let cores = std::thread::available_parallelism()?.get();
    let threads = args.next().map_or(Ok(cores), |text| text.parse())?;
    let runs = args.next().map_or(Ok(3), |text| text.parse())?;

    // First, while this process is small: a child's peak includes what it inherits.
    let (states, ours) = measure(runs, || crdtkit(&binary, threads))?;
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    let peak = getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() * unit;
    println!("{INSTANCE}, no reduction: {states} states, {threads} threads, median of {runs}");
    println!(
        "crdtkit advance            {ours:>9.0} states/s, {:.1} peak resident bytes per state",
        peak as f64 / states as f64
    );

    let rivals = [
        ("plain states", stateright::<Plain> as fn(_) -> _),
        ("packed states", stateright::<Packed>),
    ];
    for (layout, check) in rivals {
        let (count, theirs) = measure(runs, || check(threads))?;
        if count != states {
            return Err(format!("Stateright counts {count} states").into());
        }
        let ratio = ours / theirs;
        println!("Stateright, {layout:14} {theirs:>9.0} states/s; crdtkit is {ratio:.1}x as fast");
    }
    Ok(())
}
