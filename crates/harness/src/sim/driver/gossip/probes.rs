//! The requests of a `laws` step: every probe that some check wants.

use super::Driver;
use crate::check::PROBES;
use crate::history::{Reader, Replica, Term};
use crate::sim::driver::exchange::Exchange;
use crate::spec::Feature;
use crate::subject::{Op, Slot};

impl Driver<'_> {
    pub(super) fn probe(&mut self, replicas: [Replica; 3]) {
        let (first, before_update) = (replicas[0], self.before_update.take());
        self.read(first, true);
        let states = replicas.map(|replica| self.save(replica));
        let handles = replicas.map(|replica| self.members[&replica].handle);
        let [side, second_side, _] = handles.map(|handle| self.exchange.placement.of(handle));
        let prober = Prober {
            scratch: self.scratch(first),
            states,
            before_update,
            handles: (self.profile.has(Feature::LiveMerge) && side == second_side)
                .then_some(handles),
            first: self
                .reader(first)
                .expect("a replica with a gap is not probed"),
        };
        prober.read_all(&mut self.exchange);
        states
            .into_iter()
            .chain(before_update)
            .for_each(|slot| self.exchange.release(slot));
    }
}

struct Prober {
    scratch: usize,
    /// Those of the step's three replicas.
    states: [Slot; 3],
    before_update: Option<Slot>,
    /// `None` if the subject merges no live objects.
    handles: Option<[usize; 3]>,
    /// The handle of the first replica, and that replica as a reader.
    first: (usize, Reader),
}

impl Prober {
    fn read_all(&self, exchange: &mut Exchange) {
        let mut held = None;
        for &probe in PROBES.iter().filter(|probe| self.has(probe.merges)) {
            self.merge(exchange, probe.merges, held);
            held = Some(probe.merges);
            exchange.read(self.scratch, Reader::Probe(probe), true);
            if probe
                .merges
                .iter()
                .any(|term| matches!(term, Term::Live(_)))
            {
                exchange.read(self.first.0, self.first.1, true);
            }
        }
    }

    fn has(&self, terms: &[Term]) -> bool {
        terms.iter().all(|term| match term {
            Term::State(_) => true,
            Term::Merged(inner) => self.has(inner),
            Term::BeforeUpdate => self.before_update.is_some(),
            Term::Live(_) => self.handles.is_some(),
        })
    }

    /// Makes the scratch object the merge of `terms`, going on from what it has `held` if it can.
    fn merge(&self, exchange: &mut Exchange, terms: &[Term], held: Option<&[Term]>) {
        let mut inner_states = Vec::new();
        let op = |term: &Term| match *term {
            Term::State(place) => Some(Op::MergeState(self.states[place])),
            Term::BeforeUpdate => self.before_update.map(Op::MergeState),
            Term::Live(place) => self.handles.map(|handles| Op::MergeObject(handles[place])),
            Term::Merged(inner) => {
                self.merge(exchange, inner, None);
                inner_states.push(exchange.save(self.scratch));
                inner_states.last().copied().map(Op::MergeState)
            }
        };
        let ops: Vec<_> = terms.iter().filter_map(op).collect();
        let done = held.filter(|held| inner_states.is_empty() && terms.starts_with(held));
        if done.is_none() {
            exchange.renew(self.scratch);
        }
        for op in ops.into_iter().skip(done.map_or(0, <[Term]>::len)) {
            exchange.ask(self.scratch, op);
        }
        inner_states
            .into_iter()
            .for_each(|slot| exchange.release(slot));
    }
}
