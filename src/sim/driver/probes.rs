//! The requests of a `laws` step: every probe that some check wants.

use super::exchange::Exchange;
use crate::check::PROBES;
use crate::history::{Reader, Term};
use crate::subject::{Op, Slot};

pub struct Prober {
    pub scratch: usize,
    /// Those of the step's three replicas.
    pub states: [Slot; 3],
    pub before_update: Option<Slot>,
    /// `None` if the subject merges no live objects.
    pub handles: Option<[usize; 3]>,
    /// The handle of the first replica, and that replica as a reader.
    pub first: (usize, Reader),
}

impl Prober {
    pub fn read_all(&self, exchange: &mut Exchange) {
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
