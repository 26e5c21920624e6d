//! The tidy trial: every replica updates alone, then all gossip in rounds.

use crate::schedule::generate::builder::{Builder, Input};
use crate::schedule::{Fault, Reads, Schedule, Step, Workload};
use crate::spec::{Bias, Style};

const DUPLICATE_PERCENT: u64 = 30;

pub fn build(input: Input) -> Option<Schedule> {
    let workload = input.workload;
    let style = Style {
        is_varied: false,
        ..workload.style(workload.elements)
    };
    let mut builder = Builder::new(input, workload.replicas, style);
    let replicas = builder.members.clone();
    for &replica in &replicas {
        for _ in 0..workload.ops {
            let update = builder.draw_update(replica, Bias::None);
            builder.steps.push(Step::Update {
                replica,
                update,
                delta: None,
            });
        }
    }

    let Builder { steps, dice, .. } = &mut builder;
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
    Some(builder.finish(Reads::AtEnd))
}

/// One larger tidy trial.
pub fn ensemble(input: Input) -> Option<Schedule> {
    let workload = &Workload {
        replicas: Workload::ENSEMBLE_REPLICAS,
        ops: Workload::ENSEMBLE_OPS,
        ..input.workload.clone()
    };
    build(Input { workload, ..input })
}
