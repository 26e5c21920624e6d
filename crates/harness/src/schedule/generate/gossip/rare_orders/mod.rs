//! Schedules that are steered toward rare orders.
//!
//! A few writers make up to a dozen updates of one or two items. Then one receiver after another hears of
//! them, each in its own order, and is interrupted on the way. At every choice several moves are
//! drawn, and the one is taken whose shapes this seed has reached least.

mod receivers;
mod writers;

use crate::history::{Event, Replica};
use crate::schedule::generate::builder::{Builder, Input};
use crate::schedule::{Fault, Reads, Schedule, Step};
use crate::spec::{Bias, Feature};

const CANDIDATES: usize = 3;
const RECEIVERS: usize = 8;

pub fn build(input: Input) -> Option<Schedule> {
    let number = input.number;
    // In four schedules of a seed all writers update at once, which chance would seldom bring about.
    let is_race = number % (input.count / 4) == 1;
    let is_due = input.workload.has_rare_orders() && number < input.workload.ops;
    is_due.then(|| OrderBuilder::for_orders(input, is_race).run(number))
}

/// What happens to a receiver between two messages.
#[derive(Clone, Copy, PartialEq)]
enum Interruption {
    Restart,
    Compact,
    /// A message that tells it nothing new.
    Duplicate,
    /// It merges another replica, which may have a gap too.
    Merge,
}

impl Interruption {
    fn bit(self) -> u8 {
        1 << self as u8
    }
}

type OrderBuilder<'a> = Builder<'a, Delivery>;

struct Delivery {
    is_race: bool,
    /// The chance in percent that a message is a snapshot, and not a delta.
    snapshots: u64,
    /// Those that this schedule has, each with its chance in percent before a message.
    interruptions: Vec<(Interruption, u64)>,
    joins: bool,
}

impl<'a> OrderBuilder<'a> {
    fn for_orders(mut input: Input<'a>, is_race: bool) -> Self {
        let (profile, workload, dice) = (input.profile, input.workload, &mut input.dice);
        let on = |fault| workload.faults.contains(&fault);
        let style = workload.style(dice.pick(&[1, 1, 1, 2]).min(workload.elements));
        let kinds = [
            (
                Interruption::Duplicate,
                on(Fault::Duplicate),
                [0, 0, 0, 15, 40],
            ),
            (Interruption::Merge, true, [0, 0, 0, 15, 40]),
            (
                Interruption::Compact,
                profile.has(Feature::Compact),
                [0, 0, 0, 30, 70],
            ),
            (
                Interruption::Restart,
                profile.has(Feature::Load) && on(Fault::Restart),
                [0, 30, 60, 60, 90],
            ),
        ];
        let kinds = kinds.into_iter().filter(|&(_, can, _)| can);
        let kinds = kinds.map(|(kind, _, chances)| (kind, dice.pick(&chances)));
        let delivery = Delivery {
            interruptions: kinds.filter(|&(_, chance)| chance > 0).collect(),
            // A whole state closes most gaps.
            snapshots: match profile.has_deltas() {
                true if profile.tolerates_gaps() && !is_race => dice.pick(&[0, 0, 0, 0, 0, 20]),
                true => dice.pick(&[0, 30, 100]),
                false => 100,
            },
            joins: on(Fault::Join),
            is_race,
        };
        Builder::new(input, 0, style).with_state(delivery)
    }

    fn run(mut self, id_scheme: usize) -> Schedule {
        // Each replica of an app repairs, and only so many rounds of that are allowed.
        let (most, receivers) = if self.profile.is_app() {
            (3, 2)
        } else {
            (4, RECEIVERS)
        };
        let writers = self.dice.pick(if self.state.is_race {
            &[3, 4, 4]
        } else {
            &[2, 2, 3]
        });
        self.members = (0..writers.min(most)).map(Replica::at).collect();
        if self.state.is_race {
            self.race();
        } else {
            self.take_turns();
        }
        for _ in 0..receivers / 2 {
            self.deliver_to_a_pair();
        }
        self.write_and_merge_again();
        self.finish(Reads::Involved)
            .with_ids(id_scheme, &mut self.dice)
    }

    /// A replica that others will hear from is sometimes compacted or restarted first.
    fn maybe_compact_or_restart(&mut self, replica: Replica) {
        for (kind, step, chance) in [
            (Interruption::Compact, Step::Compact { replica }, 40),
            (
                Interruption::Restart,
                Step::Restart { replica, on: None },
                15,
            ),
        ] {
            if self.has(kind) && self.dice.percent(chance) {
                self.try_push(step);
            }
        }
    }

    /// A state can read right and yet be wrong. That shows once its replica writes, or is merged.
    fn write_and_merge_again(&mut self) {
        let [.., one, other] = self.members[..] else {
            return;
        };
        let writer = self.members[0];
        self.write(one, Bias::None);
        self.write(other, Bias::None);
        for (replica, from) in [(writer, one), (other, writer), (writer, other)] {
            self.try_push(Step::Merge { replica, from });
        }
    }

    fn has(&self, kind: Interruption) -> bool {
        self.state.interruptions.iter().any(|&(own, _)| own == kind)
    }

    /// Once some updates are stable, a new replica has to begin with the state of a running one.
    fn bootstrap(&mut self, replica: Replica) {
        let running = self.world.replicas().next();
        if let Some(from) = running.filter(|_| self.world.is_latecomer(replica)) {
            self.try_push(Step::Merge { replica, from });
        }
    }

    fn has_seen(&self, replica: Replica, event: &Event) -> bool {
        self.world.seen(replica).contains(event.id())
    }

    /// The places of some updates, in the order made.
    fn updates(&self, is_wanted: impl Fn(&Event) -> bool) -> Vec<usize> {
        let events = self.world.events();
        (0..events.len())
            .filter(|&at| is_wanted(&events[at]))
            .collect()
    }
}

fn message(replica: Replica, event: usize, is_snapshot: bool) -> Step {
    let number = event as u32 + 1;
    if is_snapshot {
        Step::Deliver {
            replica,
            snapshot: number,
        }
    } else {
        Step::DeliverDelta {
            replica,
            delta: number,
        }
    }
}
