//! The checker's counts, budgets and shortcuts, on models whose every number can be worked out.

use std::hash::{Hash, Hasher};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crdtkit::explore::{Checker, Coverage, Model, Property, Verdict};

/// The numbers from 0, each with the successors that `next` gives. A step is named by its target.
struct Numbers {
    next: fn(u32) -> Vec<u32>,
    rank: fn(u32) -> u64,
    heap_bytes: usize,
    /// A canary.
    wanted: u32,
    expansions: AtomicU64,
}

fn numbers(next: fn(u32) -> Vec<u32>) -> Numbers {
    Numbers {
        next,
        rank: |_| 0,
        heap_bytes: 0,
        wanted: 0,
        expansions: AtomicU64::new(0),
    }
}

impl Model for Numbers {
    type State = u32;
    type Step = u32;

    fn initial(&self) -> u32 {
        0
    }

    fn steps(&self, &state: &u32, mut next: impl FnMut(u32, u32)) {
        self.expansions.fetch_add(1, Relaxed);
        (self.next)(state).into_iter().for_each(|to| next(to, to));
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::termination("ends", |_, _| true),
            Property::canary("wanted", |model: &Self, &state| state == model.wanted),
        ]
    }

    fn rank(&self, &state: &u32) -> u64 {
        (self.rank)(state)
    }

    fn heap_bytes(&self, _: &u32) -> usize {
        self.heap_bytes
    }
}

/// The states 0 to `LAST`, in a row.
fn line<const LAST: u32>(n: u32) -> Vec<u32> {
    Vec::from_iter((n < LAST).then_some(n + 1))
}

/// A binary tree of the states below `SIZE`, numbered level by level.
fn tree<const SIZE: u32>(n: u32) -> Vec<u32> {
    (2 * n + 1..=2 * n + 2)
        .filter(|&child| child < SIZE)
        .collect()
}

/// The model has a verdict within `bytes`, and none within one byte less.
#[track_caller]
fn assert_needs(model: &impl Model, bytes: u64) {
    let within = |bytes| Checker::new(model).max_memory(bytes).search().coverage;
    assert_eq!(within(bytes), Coverage::Exhaustive);
    assert_eq!(within(bytes - 1), Coverage::OutOfMemory);
}

#[test]
fn the_memory_budget_counts_states_their_heap_and_an_index_at_most_three_quarters_full() {
    assert_needs(&numbers(line::<0>), 4 + 16 * 4);
    assert_needs(&numbers(line::<23>), 24 * 4 + 32 * 4);
    let heavy = Numbers {
        heap_bytes: 100,
        ..numbers(line::<24>)
    };
    assert_needs(&heavy, 25 * (4 + 100) + 64 * 4);
}

/// A state on the path of the cycle search: three numbers and a flag, padded, and an index.
const FRAME: u64 = 16 + size_of::<usize>() as u64;

#[test]
fn the_budget_covers_the_path_of_a_cycle_search() {
    // A ring of ten. Three more steps from 0 to 1 wait while the search goes round.
    let ring = numbers(|n| vec![(n + 1) % 10; if n == 0 { 4 } else { 1 }]);
    let ring = Numbers {
        heap_bytes: 7,
        ..ring
    };
    let (stored, marks) = (10 * (4 + 7) + 16 * 4, 10 * 4);
    assert_needs(&ring, stored + marks + 9 * (4 + FRAME) + 3 * 4);
}

#[test]
fn the_budget_covers_the_queue_that_finds_the_shortest_loop() {
    // All 128 leaves are queued before the last of them leads back to the root.
    let wide = numbers(|n| if n == 254 { vec![0] } else { tree::<255>(n) });
    let (stored, parents) = (255 * 4 + 512 * 4, 255 * 4);
    assert_needs(&wide, stored + parents + 128 * 4);
}

#[test]
fn no_cycle_is_looked_for_if_all_steps_lead_onwards_or_raise_the_rank() {
    // The step from 1 to 2 stays within its level.
    let triangle = || numbers(|n| (n + 1..3).collect());
    let ranked = Numbers {
        rank: u64::from,
        ..triangle()
    };
    let mut expansions = Vec::new();
    for model in [numbers(line::<2>), ranked, triangle()] {
        assert_eq!(Checker::new(&model).search().verdict(), Verdict::Proved);
        expansions.push(model.expansions.into_inner());
    }
    assert_eq!(expansions, [3, 3, 6]);
}

#[test]
fn any_number_of_steps_back_make_a_cycle() {
    let loops: [fn(u32) -> Vec<u32>; 4] = [
        |_| vec![0],
        |_| vec![0, 0],
        |_| vec![0, 1],
        |n| if n == 0 { vec![1, 2] } else { vec![0] },
    ];
    for next in loops {
        let model = Numbers {
            rank: u64::from,
            ..numbers(next)
        };
        let outcome = Checker::new(&model).search();
        assert_eq!(outcome.trace("ends").unwrap().cycle_start, Some(0));
    }
}

#[test]
fn a_search_counts_every_step_and_traces_through_wide_levels() {
    // Each step is listed twice, and the states fill several segments of the store.
    let doubled = numbers(|n| tree::<40_000>(n).repeat(2));
    let model = Numbers {
        wanted: 39_999,
        ..doubled
    };
    let reports = AtomicU64::new(0);
    let checker = Checker::new(&model).on_progress(|_| _ = reports.fetch_add(1, Relaxed));
    let outcome = checker.jobs(3).search();
    assert_eq!(reports.into_inner(), 16, "each level fits in one batch");
    let counts = (outcome.states, outcome.transitions, outcome.depth);
    assert_eq!(counts, (40_000, 2 * 39_999, 15));
    let trace = outcome.trace("wanted").unwrap();
    assert_eq!((trace.steps.len(), trace.last()), (15, &39_999));
}

#[test]
fn a_canary_does_not_stop_a_search_for_the_first_violation() {
    let model = numbers(line::<3>);
    let outcome = Checker::new(&model).stop_at_first_violation().search();
    assert_eq!(outcome.verdict(), Verdict::Proved);
}

#[test]
fn a_simulation_counts_every_visit_and_reports_progress() {
    let (model, reported) = (numbers(line::<5>), Mutex::new(None));
    let checker = Checker::new(&model).on_progress(|progress| {
        *reported.lock().unwrap() = Some((progress.states, progress.depth));
    });
    for (steps, length) in [(3, 3), (9, 5)] {
        let outcome = checker.simulate(0, 7, steps);
        assert_eq!(outcome.transitions, 7 * u64::from(length));
        assert_eq!(
            (outcome.states, outcome.depth),
            (outcome.transitions + 7, length)
        );
        assert_eq!(*reported.lock().unwrap(), Some((outcome.states, length)));
    }
}

#[test]
fn walks_reach_every_leaf_and_a_lone_walk_follows_its_seed() {
    let finds = |wanted, seed, samples| {
        let model = Numbers {
            wanted,
            ..numbers(tree::<15>)
        };
        let outcome = Checker::new(&model).simulate(seed, samples, 3);
        outcome.trace("wanted").is_some()
    };
    for leaf in 7..15 {
        assert!(finds(leaf, 0, 100), "{leaf}");
        assert!((0..100).any(|seed| finds(leaf, seed, 1)), "{leaf}");
    }
}

static COMPARISONS: AtomicU64 = AtomicU64::new(0);
static HASHES: AtomicU64 = AtomicU64::new(0);

/// A state that counts how often it is compared and hashed.
#[derive(Clone, Copy, Eq)]
struct Counted(u32);

impl PartialEq for Counted {
    fn eq(&self, other: &Self) -> bool {
        COMPARISONS.fetch_add(1, Relaxed);
        self.0 == other.0
    }
}

impl Hash for Counted {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        HASHES.fetch_add(1, Relaxed);
        self.0.hash(hasher);
    }
}

/// Like [`Numbers`], but leaves the optional methods as they are.
struct Plain(fn(u32) -> Vec<u32>);

impl Model for Plain {
    type State = Counted;
    type Step = ();

    fn initial(&self) -> Counted {
        Counted(0)
    }

    fn steps(&self, state: &Counted, mut next: impl FnMut((), Counted)) {
        self.0(state.0)
            .into_iter()
            .for_each(|to| next((), Counted(to)));
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::invariant("small", |_, s: &Counted| s.0 < 3_000)]
    }
}

#[test]
fn a_plain_model_has_no_heap_and_its_states_are_rarely_compared_or_rehashed() {
    let outcome = Checker::new(&Plain(line::<99>)).search();
    assert!(HASHES.load(Relaxed) < 5 * outcome.states, "{HASHES:?}");

    assert_needs(&Plain(tree::<3_000>), 3_000 * 4 + 4_096 * 4);
    assert!(COMPARISONS.load(Relaxed) < 100, "{COMPARISONS:?}");
}

#[test]
fn debug_output_names_options_and_properties() {
    let model = Plain(line::<0>);
    let checker = format!("{:?}", Checker::new(&model).jobs(3));
    assert!(checker.contains("jobs: 3"), "{checker}");
    assert_eq!(
        format!("{:?}", model.properties()),
        r#"[Invariant("small")]"#
    );
}
