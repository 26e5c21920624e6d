//! Schedules for a subject that makes its own messages. They cannot know what is in flight, so a
//! step names a link or a position, and does nothing if it finds no message there.

mod director;
mod plots;

use director::Director;

use crate::schedule::{Schedule, Workload};
use crate::spec::{Dice, Profile, Terms};

/// The schedules of one seed, short ones first.
pub fn sync_schedules<'a>(
    seed: u64,
    profile: &'a Profile,
    terms: &'a Terms,
    workload: &'a Workload,
) -> impl Iterator<Item = Schedule> + 'a {
    let Workload { ops, elements, .. } = *workload;
    // Settling is most of a short schedule's cost, so a subject that needs many rounds gets fewer.
    let share = |count: usize| {
        (count * 3 * Terms::USUAL_ROUNDS as usize / terms.rounds as usize)
            .clamp(count.div_ceil(8), count)
    };
    let (few, many) = (elements.min(3), (elements * elements).min(64));
    // An app's repairs are updates too, and the promise covers only so many.
    let longest = (5 * ops / 2).min(if profile.is_app() { 80 } else { 200 });
    let plots = [
        (share(10), Plot::Accidents, few),
        (share(10), Plot::Accidents, many),
        (share(4), Plot::Mixed(ops.min(4)), few),
        (share(4), Plot::Mixed(ops.min(4)), many),
        (share(10), Plot::Mixed(ops.min(12)), few),
        (share(8), Plot::Mixed(ops.min(12)), many),
        (share(6), Plot::Absence(longest.min(8)), many),
        (share(4), Plot::Mixed(ops.min(40)), elements.min(8)),
        (share(2), Plot::Absence(longest.min(40)), many),
        (1, Plot::Absence(longest), many),
    ];
    let plots = plots
        .into_iter()
        .flat_map(|(count, plot, pool)| std::iter::repeat_n((plot, pool), count));
    plots.zip(1..).map(move |((plot, pool), stream)| {
        Director::new(
            Dice::new(seed, stream),
            profile,
            terms,
            workload,
            plot,
            pool,
        )
        .direct(plot)
    })
}

#[derive(Clone, Copy)]
enum Plot {
    /// Little else happens, since most faults are healed by any later update.
    Accidents,
    /// About so many moves.
    Mixed(usize),
    /// One replica misses up to so many updates.
    Absence(usize),
}

impl Plot {
    /// A third replica heals many a fault between two, and others take three to show.
    fn sizes(self) -> &'static [usize] {
        match self {
            Self::Accidents => &[2, 2, 2, 2, 3, 3, 4],
            Self::Mixed(_) => &[2, 2, 3, 3, 3, 4, 4, 5],
            Self::Absence(_) => &[2, 3, 3, 3, 4, 5],
        }
    }
}
