//! The step that repeats a round for as long as the replica's state grows.

use std::collections::BTreeSet;

use super::Driver;
use crate::check::{Trend, trend};
use crate::history::{Happening, Idle, Replica};
use crate::schedule::{Idling, Step};
use crate::spec::Feature;
use crate::subject::Halt;

impl Driver<'_> {
    pub fn idle(&mut self, replica: Replica, by: Idling, rounds: usize) -> Result<Happening, Halt> {
        let mut earlier = self.exchange.history.idles.iter();
        if earlier.any(|idle| trend(&idle.sizes, idle.rounds) == Trend::Endless) {
            return Ok(Happening::Skipped("a state has grown too far already"));
        }
        let (round, mut sizes) = (by.round(replica), Vec::new());
        let actors: BTreeSet<_> = round.iter().flat_map(Step::replicas).collect();
        while sizes.len() < rounds && trend(&sizes, rounds) == Trend::Undecided {
            for step in &round {
                if let skipped @ Happening::Skipped(_) = self.attempt(step)?
                    && sizes.is_empty()
                {
                    return Ok(skipped);
                }
            }
            // A subject may put off its tidying until it is told to compact, or is read.
            for &replica in &actors {
                if self.profile.has(Feature::Compact) {
                    self.attempt(&Step::Compact { replica })?;
                }
                self.read(replica, false);
            }
            let state = self.save(replica);
            self.exchange.flush()?;
            sizes.push(self.exchange.slots.get(state).map_or(0, String::len));
            self.exchange.release(state);
        }
        let step = self.exchange.step;
        self.exchange.history.idles.push(Idle {
            step,
            rounds,
            sizes,
        });
        Ok(Happening::Other)
    }
}
