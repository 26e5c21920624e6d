//! Schedules of a few steps that each stand for hundreds.
//!
//! Code that pages its state, bounds a buffer, or packs a counter into a few bits is right until some
//! count passes a limit. Each schedule here takes one count far up, and then lets the result travel,
//! rest, and meet replicas that are behind.

use super::stock::Stock;
use crate::history::{Replica, Update};
use crate::schedule::{Bulk, Fault, Reads, Schedule, Step, Workload};
use crate::spec::{DeltaOrder, Dice, Feature, Profile};

const WRITER: Replica = Replica(1);
const PEER: Replica = Replica(2);
const LAGGARD: Replica = Replica(3);
const NEWCOMER: Replica = Replica(4);
/// Apart from those of the other schedules of a seed.
const FIRST_STREAM: u64 = 2000;

pub fn at_scale<'a>(
    seed: u64,
    profile: &'a Profile,
    workload: &'a Workload,
) -> impl Iterator<Item = Schedule> {
    let plans: [fn(&mut Builder<'a>); 5] = [
        |builder| builder.crowd(false),
        |builder| builder.crowd(true),
        Builder::hoard,
        Builder::backlog,
        Builder::marathon,
    ];
    // An edit is read before and after, even in a bulk. So there the seeds take turns.
    let has_turn = move |turn| !profile.waits_for_updates() || seed % 8 == turn;
    // An app may need a round of repairs for each update, and gets only a few rounds.
    let is_due = workload.has_full_sizes() && !profile.is_app();
    let due = (plans.into_iter().zip(0..)).filter(move |&(_, turn)| is_due && has_turn(turn));
    due.filter_map(move |(plan, turn)| {
        let mut builder = Builder::new(Dice::new(seed, FIRST_STREAM + turn), profile, workload)?;
        plan(&mut builder);
        let Builder {
            steps, mut dice, ..
        } = builder;
        let schedule = Schedule {
            reads: Reads::Involved,
            steps,
            ..Schedule::default()
        };
        (!schedule.steps.is_empty()).then(|| schedule.with_ids(dice.below(13), &mut dice))
    })
}

#[derive(Clone, Copy)]
enum Deed {
    Make,
    Undo,
}

struct Builder<'a> {
    profile: &'a Profile,
    workload: &'a Workload,
    dice: Dice,
    stock: Stock,
    steps: Vec<Step>,
    /// Whether updates keep their deltas, each under its serial.
    keeps_deltas: bool,
    updates: u32,
    items: u32,
}

impl<'a> Builder<'a> {
    fn new(mut dice: Dice, profile: &'a Profile, workload: &'a Workload) -> Option<Self> {
        let mut stock = Stock::draw(profile, workload, &mut dice)?;
        if stock
            .make
            .field("key")
            .and(stock.make.field("element"))
            .is_some()
        {
            stock.fixed = dice.pick(&[None, None, Some("key"), Some("element")]);
        }
        Some(Self {
            profile,
            workload,
            dice,
            stock,
            steps: Vec::new(),
            keeps_deltas: false,
            updates: 0,
            items: 0,
        })
    }

    /// Dozens of writers, who either hear of no other or each hear of the one before.
    fn crowd(&mut self, is_relay: bool) {
        let least = (11 * self.workload.replicas).min(66) as u64;
        let count = self
            .dice
            .between(least, if is_relay { least + 7 } else { 80 }) as u32;
        let (first, last) = (Replica(3), Replica(count + 2));
        self.keeps_deltas = self.profile.has_deltas() && !is_relay && self.dice.percent(50);
        let shares = self.may_share_items() && self.dice.percent(40);
        let item = self.new_items(count);
        let mut writes = self.bulk(first, &[Deed::Make], item, count, !shares);
        writes.by.insert("replica".into(), 1);
        if is_relay {
            writes.steps.insert(0, merge(first, PEER));
            writes.by.insert("from".into(), 1);
        }
        self.push(writes);
        if self.keeps_deltas {
            self.deliver(WRITER, 1, count, 1);
        } else if is_relay {
            self.merge(WRITER, last);
        } else {
            self.repeat(merge(WRITER, first), "from", count, 1);
        }
        self.upkeep(WRITER);
        self.merge(PEER, WRITER);
        let undone = if shares { 1 } else { count / 2 };
        self.update(PEER, &[Deed::Undo], item, undone, true);
        self.make_one(PEER);
        // Whoever has been forgotten now seems to bring news.
        self.repeat(merge(PEER, last), "from", count, -1);
        let any = Replica(first.0 + self.dice.below(count as usize) as u32);
        for writer in [first, any, last] {
            self.merge(writer, PEER);
            self.make_one(writer);
            self.merge(WRITER, writer);
        }
        self.merge(PEER, WRITER);
    }

    /// Hundreds of items, most of which are then undone behind one replica's back.
    fn hoard(&mut self) {
        if !self.stock.has_items() {
            return;
        }
        let count = self.hundreds();
        let (item, undone) = (
            self.new_items(count),
            count - self.dice.between(1, 8) as u32,
        );
        self.update(WRITER, &[Deed::Make], item, count, true);
        self.merge(LAGGARD, WRITER);
        self.upkeep(LAGGARD);
        let undoer = self.dice.pick(&[WRITER, PEER]);
        self.merge(PEER, WRITER);
        self.update(undoer, &[Deed::Undo], item, undone, true);
        self.upkeep(undoer);
        self.merge(NEWCOMER, undoer);
        self.make_one(LAGGARD);
        self.merge(undoer, LAGGARD);
        self.merge(NEWCOMER, LAGGARD);
        self.merge(LAGGARD, undoer);
    }

    /// Hundreds of deltas, which arrive before the one that they all follow if they may.
    fn backlog(&mut self) {
        let Some(mut order) = self.profile.delta_order() else {
            return;
        };
        if !self.workload.faults.contains(&Fault::Reorder) {
            order = DeltaOrder::Causal;
        }
        self.make_one(LAGGARD);
        self.merge(WRITER, LAGGARD);
        self.keeps_deltas = true;
        if order == DeltaOrder::Any && self.dice.percent(60) {
            self.make_one(WRITER);
        } else {
            self.make_one(PEER);
            self.merge(WRITER, PEER);
        }
        let (cause, count) = (self.updates, self.hundreds());
        let item = self.new_items(count);
        // Each is a first delta, how many there are, and the way to the next.
        let mut batches = vec![(cause + 1, count, 1)];
        self.update(WRITER, &[Deed::Make], item, count, true);
        if self.stock.undo.is_some() && self.dice.percent(50) {
            let undone = count - count / 16;
            batches.push((self.updates + 1, undone, 1));
            self.update(WRITER, &[Deed::Undo], item, undone, true);
        }
        if order == DeltaOrder::Any {
            // Removes go first, and pile up as they wait for their adds.
            batches.reverse();
            let way = self.dice.below(3);
            let disordered = |(first, count, _): (u32, u32, i32)| match way {
                0 => vec![(first, count, 1)],
                1 => vec![(first + count - 1, count, -1)],
                // Every other one, which leaves hundreds of holes.
                _ => vec![(first + 1, count / 2, 2), (first, count.div_ceil(2), 2)],
            };
            batches = batches.into_iter().flat_map(disordered).collect();
        } else if order == DeltaOrder::Causal {
            self.deliver(LAGGARD, cause, 1, 1);
        }
        for (first, count, stride) in batches {
            self.deliver(LAGGARD, first, count, stride);
            self.upkeep(LAGGARD);
        }
        self.merge(NEWCOMER, LAGGARD);
        if order != DeltaOrder::Causal {
            self.deliver(LAGGARD, cause, 1, 1);
            self.deliver(NEWCOMER, cause, 1, 1);
        }
    }

    /// More than a thousand updates by one writer, of which a peer hears now and then.
    fn marathon(&mut self) {
        let least = (13 * self.workload.ops).min(4200) as u64;
        let total = self.dice.between(least, least + least / 8) as u32;
        // Edits are undone at once, which keeps their many reads short.
        let (deeds, is_varied): (&[_], _) = match self.dice.below(4) {
            _ if !self.may_share_items() => (&[Deed::Make, Deed::Undo], true),
            0 => (&[Deed::Make], true),
            1 => (&[Deed::Make, Deed::Undo], false),
            _ => (&[Deed::Make], false),
        };
        let is_halved = !self.may_share_items() && self.stock.undo.is_some();
        let total = if is_halved { total / 2 } else { total };
        // The peer last hears just before a count gains a digit or a bit.
        let (early, late) = (total / 5, total - total / 7);
        let mut item = self.new_items(total);
        for count in [early, late - early, total - late] {
            self.update(WRITER, deeds, item, count, is_varied);
            self.merge(PEER, WRITER);
            self.update(PEER, &[Deed::Undo], item, 1, false);
            item += if is_varied { count } else { 0 };
            if count == early {
                self.merge(LAGGARD, WRITER);
                self.make_one(LAGGARD);
            }
        }
        self.merge(WRITER, LAGGARD);
        self.upkeep(WRITER);
        self.make_one(WRITER);
        self.merge(PEER, WRITER);
        self.make_one(PEER);
        self.merge(WRITER, PEER);
        self.merge(LAGGARD, WRITER);
    }

    /// Past 512 at the default sizes, or past 256 where each update is read.
    fn hundreds(&mut self) -> u32 {
        let halves = if self.profile.waits_for_updates() {
            7
        } else {
            14
        };
        let least = (halves * self.workload.ops / 2).min(2100) as u64;
        self.dice.between(least, least + least / 8) as u32
    }

    /// What an edit makes, no other may make again.
    fn may_share_items(&self) -> bool {
        !self.profile.waits_for_updates()
    }

    /// The first of so many items that no update has named.
    fn new_items(&mut self, count: u32) -> u32 {
        self.items += count;
        self.items - count + 1
    }

    fn make_one(&mut self, writer: Replica) {
        let item = self.new_items(1);
        self.update(writer, &[Deed::Make], item, 1, false);
    }

    fn update(&mut self, writer: Replica, deeds: &[Deed], item: u32, count: u32, is_varied: bool) {
        let bulk = self.bulk(writer, deeds, item, count, is_varied);
        self.push(bulk);
    }

    /// Each round does the deeds that the subject has, to the next item if the items are varied.
    fn bulk(
        &mut self,
        replica: Replica,
        deeds: &[Deed],
        item: u32,
        count: u32,
        is_varied: bool,
    ) -> Bulk {
        let pattern = |deed: &Deed| match deed {
            Deed::Make => Some(&self.stock.make),
            Deed::Undo => self.stock.undo.as_ref(),
        };
        let patterns: Vec<&Update> = deeds.iter().filter_map(pattern).collect();
        let step = |(pattern, serial): (&&Update, u32)| Step::Update {
            replica,
            update: self.stock.numbered(pattern, item, serial),
            delta: self.keeps_deltas.then_some(serial),
        };
        let steps = patterns.iter().zip(self.updates + 1..).map(step).collect();
        let mut by = self.stock.strides(&patterns, is_varied.into());
        by.extend((self.keeps_deltas).then(|| ("delta".into(), patterns.len() as i32)));
        self.updates += count * patterns.len() as u32;
        Bulk { count, by, steps }
    }

    fn deliver(&mut self, replica: Replica, delta: u32, count: u32, stride: i32) {
        self.repeat(
            Step::DeliverDelta { replica, delta },
            "delta",
            count,
            stride,
        );
    }

    fn repeat(&mut self, step: Step, field: &str, count: u32, stride: i32) {
        let (by, steps) = ([(field.into(), stride)].into(), vec![step]);
        self.push(Bulk { count, by, steps });
    }

    fn push(&mut self, bulk: Bulk) {
        if bulk.count == 1 || bulk.steps.is_empty() {
            self.steps.extend(bulk.steps);
        } else {
            self.steps.push(Step::Bulk(bulk));
        }
    }

    fn merge(&mut self, replica: Replica, from: Replica) {
        // Once some updates are stable, a new replica has to begin with a saved state.
        let may_lend =
            self.profile.has(Feature::LiveMerge) && !self.profile.has(Feature::StableCompact);
        let is_live = may_lend && self.dice.percent(15);
        self.steps.push(if is_live {
            Step::LiveMerge { replica, from }
        } else {
            merge(replica, from)
        });
    }

    fn upkeep(&mut self, replica: Replica) {
        self.steps
            .extend(super::absence::upkeep(replica, self.profile, self.workload));
    }
}

fn merge(replica: Replica, from: Replica) -> Step {
    Step::Merge { replica, from }
}
