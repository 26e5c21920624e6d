//! Schedules of a few steps that each stand for hundreds.
//!
//! Code that pages its state, bounds a buffer, or packs a counter into a few bits is right until some
//! count passes a limit. Each schedule here takes one count far up, and then lets the result travel,
//! rest, and meet replicas that are behind.

use crate::history::{Replica, Update};
use crate::schedule::generate::UpdateTemplate;
use crate::schedule::generate::builder::{Builder, Input, merge};
use crate::schedule::generate::ids::ID_SCHEMES;
use crate::schedule::{Bulk, Fault, Reads, Schedule, Step};
use crate::spec::{DeltaOrder, Feature, Style};

const WRITER: Replica = Replica(1);
const PEER: Replica = Replica(2);
const LAGGING: Replica = Replica(3);
const NEWCOMER: Replica = Replica(4);

pub fn many_writers(input: Input) -> Option<Schedule> {
    build(input, |builder| builder.many_writers(false))
}

pub fn writer_chain(input: Input) -> Option<Schedule> {
    build(input, |builder| builder.many_writers(true))
}

pub fn many_items(input: Input) -> Option<Schedule> {
    build(input, |builder| builder.many_items())
}

pub fn many_early_deltas(input: Input) -> Option<Schedule> {
    build(input, |builder| builder.many_early_deltas())
}

pub fn many_updates(input: Input) -> Option<Schedule> {
    build(input, |builder| builder.many_updates())
}

fn build(input: Input, write: fn(&mut BulkBuilder)) -> Option<Schedule> {
    if !input.workload.has_full_sizes() {
        return None;
    }
    let mut builder = BulkBuilder::for_bulks(input)?;
    write(&mut builder);
    if builder.steps.is_empty() {
        return None;
    }
    let id_scheme = builder.dice.below(ID_SCHEMES);
    Some(
        builder
            .finish(Reads::Involved)
            .with_ids(id_scheme, &mut builder.dice),
    )
}

#[derive(Clone, Copy)]
enum Action {
    Make,
    Undo,
}

type BulkBuilder<'a> = Builder<'a, Numbering>;

struct Numbering {
    template: UpdateTemplate,
    /// Whether updates keep their deltas, each under its serial.
    keeps_deltas: bool,
    updates: u32,
    items: u32,
}

impl<'a> BulkBuilder<'a> {
    /// `None` if the subject has no update that can be numbered.
    fn for_bulks(input: Input<'a>) -> Option<Self> {
        let style = Style {
            is_varied: false,
            ..input.workload.style(1)
        };
        let mut builder = Builder::new(input, 0, style);
        let mut template = UpdateTemplate::draw(&mut builder)?;
        if template
            .make
            .field("key")
            .and(template.make.field("element"))
            .is_some()
        {
            template.fixed = builder
                .dice
                .pick(&[None, None, Some("key"), Some("element")]);
        }
        Some(builder.with_state(Numbering {
            template,
            keeps_deltas: false,
            updates: 0,
            items: 0,
        }))
    }

    /// Dozens of writers, who either hear of no other or each hear of the one before.
    fn many_writers(&mut self, is_chain: bool) {
        let least = (11 * self.workload.replicas).min(66) as u64;
        let count = self
            .dice
            .between(least, if is_chain { least + 7 } else { 80 }) as u32;
        let (first, last) = (Replica(3), Replica(count + 2));
        self.state.keeps_deltas = self.profile.has_deltas() && !is_chain && self.dice.percent(50);
        let shares = self.may_share_items() && self.dice.percent(40);
        let item = self.new_items(count);
        let mut writes = self.bulk(first, &[Action::Make], item, count, !shares);
        writes.by.insert("replica".into(), 1);
        if !is_chain {
            self.push(writes);
        } else if self.state.template.make.field("from").is_none() {
            writes.steps.insert(0, merge(first, PEER));
            writes.by.insert("from".into(), 1);
            self.push(writes);
        } else {
            // A bulk would move the update's own `from` along with that of the merge.
            for (round, writer) in (0..count).zip(first.0..) {
                self.steps.push(merge(Replica(writer), Replica(writer - 1)));
                self.steps.extend(writes.round(round).into_iter().flatten());
            }
        }
        if self.state.keeps_deltas {
            self.deliver(WRITER, 1, count, 1);
        } else if is_chain {
            self.merge(WRITER, last);
        } else {
            self.repeat(merge(WRITER, first), "from", count, 1);
        }
        self.compact_and_restart(WRITER);
        self.merge(PEER, WRITER);
        let undone = if shares { 1 } else { count / 2 };
        self.update(PEER, &[Action::Undo], item, undone, true);
        self.make_one(PEER);
        // A replica that has forgotten a writer now takes that writer's old update for a new one.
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
    fn many_items(&mut self) {
        if !self.state.template.has_items() {
            return;
        }
        let count = self.hundreds();
        let (item, undone) = (
            self.new_items(count),
            count - self.dice.between(1, 8) as u32,
        );
        self.update(WRITER, &[Action::Make], item, count, true);
        self.merge(LAGGING, WRITER);
        self.compact_and_restart(LAGGING);
        let undoer = self.dice.pick(&[WRITER, PEER]);
        self.merge(PEER, WRITER);
        self.update(undoer, &[Action::Undo], item, undone, true);
        self.compact_and_restart(undoer);
        self.merge(NEWCOMER, undoer);
        self.make_one(LAGGING);
        self.merge(undoer, LAGGING);
        self.merge(NEWCOMER, LAGGING);
        self.merge(LAGGING, undoer);
    }

    /// Hundreds of deltas, which arrive before the one that they all follow if they may.
    fn many_early_deltas(&mut self) {
        let Some(mut order) = self.profile.delta_order() else {
            return;
        };
        if !self.workload.faults.contains(&Fault::Reorder) {
            order = DeltaOrder::Causal;
        }
        self.make_one(LAGGING);
        self.merge(WRITER, LAGGING);
        self.state.keeps_deltas = true;
        if order == DeltaOrder::Any && self.dice.percent(60) {
            self.make_one(WRITER);
        } else {
            self.make_one(PEER);
            self.merge(WRITER, PEER);
        }
        let (cause, count) = (self.state.updates, self.hundreds());
        let item = self.new_items(count);
        // Each is a first delta, how many there are, and the way to the next.
        let mut batches = vec![(cause + 1, count, 1)];
        self.update(WRITER, &[Action::Make], item, count, true);
        if self.state.template.undo.is_some() && self.dice.percent(50) {
            let undone = count - count / 16;
            batches.push((self.state.updates + 1, undone, 1));
            self.update(WRITER, &[Action::Undo], item, undone, true);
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
            self.deliver(LAGGING, cause, 1, 1);
        }
        for (first, count, stride) in batches {
            self.deliver(LAGGING, first, count, stride);
            self.compact_and_restart(LAGGING);
        }
        self.merge(NEWCOMER, LAGGING);
        if order != DeltaOrder::Causal {
            self.deliver(LAGGING, cause, 1, 1);
            self.deliver(NEWCOMER, cause, 1, 1);
        }
    }

    /// More than a thousand updates by one writer, of which a peer hears now and then.
    fn many_updates(&mut self) {
        let least = (13 * self.workload.ops).min(4200) as u64;
        let total = self.dice.between(least, least + least / 8) as u32;
        // Edits are undone at once, which keeps their many reads short.
        let (actions, is_varied): (&[_], _) = match self.dice.below(4) {
            _ if !self.may_share_items() => (&[Action::Make, Action::Undo], true),
            0 => (&[Action::Make], true),
            1 => (&[Action::Make, Action::Undo], false),
            _ => (&[Action::Make], false),
        };
        let is_halved = !self.may_share_items() && self.state.template.undo.is_some();
        let total = if is_halved { total / 2 } else { total };
        // The peer last hears just before a count gains a digit or a bit.
        let (early, late) = (total / 5, total - total / 7);
        let mut item = self.new_items(total);
        for count in [early, late - early, total - late] {
            self.update(WRITER, actions, item, count, is_varied);
            self.merge(PEER, WRITER);
            self.update(PEER, &[Action::Undo], item, 1, false);
            item += if is_varied { count } else { 0 };
            if count == early {
                self.merge(LAGGING, WRITER);
                self.make_one(LAGGING);
            }
        }
        self.merge(WRITER, LAGGING);
        self.compact_and_restart(WRITER);
        self.make_one(WRITER);
        self.merge(PEER, WRITER);
        self.make_one(PEER);
        self.merge(WRITER, PEER);
        self.merge(LAGGING, WRITER);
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

    /// The items of a text, list, tree or document are each created only once.
    fn may_share_items(&self) -> bool {
        !self.profile.waits_for_updates()
    }

    /// The first of so many items that no update has named.
    fn new_items(&mut self, count: u32) -> u32 {
        self.state.items += count;
        self.state.items - count + 1
    }

    fn make_one(&mut self, writer: Replica) {
        let item = self.new_items(1);
        self.update(writer, &[Action::Make], item, 1, false);
    }

    fn update(
        &mut self,
        writer: Replica,
        actions: &[Action],
        item: u32,
        count: u32,
        is_varied: bool,
    ) {
        let bulk = self.bulk(writer, actions, item, count, is_varied);
        self.push(bulk);
    }

    /// Each round does the actions that the subject has, to the next item if the items are varied.
    fn bulk(
        &mut self,
        replica: Replica,
        actions: &[Action],
        item: u32,
        count: u32,
        is_varied: bool,
    ) -> Bulk {
        let pattern = |action: &Action| match action {
            Action::Make => Some(&self.state.template.make),
            Action::Undo => self.state.template.undo.as_ref(),
        };
        let patterns: Vec<&Update> = actions.iter().filter_map(pattern).collect();
        let step = |(pattern, serial): (&&Update, u32)| Step::Update {
            replica,
            update: self.state.template.numbered(pattern, item, serial),
            delta: self.state.keeps_deltas.then_some(serial),
        };
        let steps = patterns
            .iter()
            .zip(self.state.updates + 1..)
            .map(step)
            .collect();
        let mut by = self.state.template.strides(&patterns, is_varied.into());
        by.extend((self.state.keeps_deltas).then(|| ("delta".into(), patterns.len() as i32)));
        self.state.updates += count * patterns.len() as u32;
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
}
