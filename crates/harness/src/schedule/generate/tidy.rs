//! The tidy trial: every replica updates alone, then all gossip in rounds.

use crate::history::Replica;
use crate::schedule::{Fault, Reads, Schedule, Step, Workload};
use crate::spec::{Dice, Mood, Profile, Style, Turn};

const DUPLICATE_PERCENT: u64 = 30;

pub fn tidy(seed: u64, profile: &Profile, workload: &Workload) -> Schedule {
    let dice = &mut Dice::new(seed, 0);
    let replicas: Vec<_> = (0..workload.replicas).map(Replica::at).collect();
    let style = Style {
        is_varied: false,
        ..workload.style(workload.elements)
    };
    let mut author = profile.data_type().author(profile, style, dice);
    let mut steps = Vec::with_capacity(replicas.len() * (workload.ops + 4 * workload.rounds));
    for &replica in &replicas {
        let update = |_| Step::Update {
            replica,
            update: author.next(
                Turn {
                    replica,
                    known: &mut std::iter::empty(),
                    mood: Mood::Usual,
                },
                dice,
            ),
            delta: None,
        };
        steps.extend((0..workload.ops).map(update));
    }

    let duplicates = workload.faults.contains(&Fault::Duplicate);
    let mut snapshot = 0;
    for _ in 0..workload.rounds {
        let mut deliveries = Vec::new();
        for &sender in &replicas {
            snapshot += 1;
            steps.push(Step::Send {
                replica: sender,
                snapshot,
            });
            for &replica in replicas.iter().filter(|&&replica| replica != sender) {
                let copies = 1 + usize::from(duplicates && dice.percent(DUPLICATE_PERCENT));
                deliveries.extend(std::iter::repeat_n(
                    Step::Deliver { replica, snapshot },
                    copies,
                ));
            }
        }
        dice.shuffle(&mut deliveries);
        steps.append(&mut deliveries);
    }
    Schedule {
        reads: Reads::AtEnd,
        steps,
        ..Schedule::default()
    }
    .closed(profile)
}

/// One larger tidy trial.
pub fn ensemble(seed: u64, profile: &Profile, workload: &Workload) -> Schedule {
    let (replicas, ops) = (Workload::ENSEMBLE_REPLICAS, Workload::ENSEMBLE_OPS);
    tidy(
        seed,
        profile,
        &Workload {
            replicas,
            ops,
            ..workload.clone()
        },
    )
}
