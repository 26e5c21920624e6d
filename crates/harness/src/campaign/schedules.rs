//! The schedules of one seed, and which of them a subject is spared.

use super::measurements::{Claim, Scope, Setup};
use super::suite::Suite;
use crate::schedule::{Family, Origin, Plan, Reads, Schedule, generate};

/// A sampled subject meets every schedule at so many seeds of a run, and at the others only the
/// tidy trial and those of so many steps.
const FULL_SEEDS: u64 = 2;
const LONGEST_FOR_SAMPLED: usize = 56;

/// A schedule, and the row that its convergence belongs to.
pub type Entry = (Claim, Schedule);

/// Those of one seed, the cheap ones first. Each is made when it is asked for.
pub fn schedules<'a>(
    setup: &'a Setup,
    suite: &'a Suite,
    seed: u64,
) -> impl Iterator<Item = Entry> + Send + 'a {
    let has_ensemble = seed == setup.seeds.first() && setup.scope == Scope::Run;
    let is_wanted = move |plan: &Plan| has_ensemble || plan.family != Family::Ensemble;
    generate(seed, &suite.profile, &setup.workload, is_wanted).map(|(plan, schedule)| {
        let claim = match plan.family {
            Family::Tidy => Claim::TidyConvergence,
            Family::Ensemble => Claim::EnsembleConvergence,
            _ => Claim::HostileConvergence,
        };
        (claim, schedule)
    })
}

pub fn is_spared(setup: &Setup, suite: &Suite, seed: u64, (claim, schedule): &Entry) -> bool {
    let is_long = *claim == Claim::HostileConvergence && schedule.length() > LONGEST_FOR_SAMPLED;
    ((suite.is_sampled && is_long) || is_rationed(setup, suite, schedule))
        && (0..FULL_SEEDS).all(|place| setup.seeds.nth(place) != Some(seed))
}

/// In a run of several built-in types, the steered schedules and those of scale would be most of
/// the cost. So they are sampled for every type, and left out for its variants.
pub fn is_rationed(setup: &Setup, suite: &Suite, schedule: &Schedule) -> bool {
    let is_one_of_many = suite.origin == Origin::BuiltIn && setup.subjects.len() > 1;
    is_one_of_many && !suite.is_mutant && schedule.reads == Reads::Involved
}
