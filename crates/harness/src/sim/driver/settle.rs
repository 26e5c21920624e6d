//! The step that ends an app's schedule. No merge can keep a limit, so the app gets to repair.

use super::Driver;
use crate::history::{Happening, Replica};
use crate::schedule::Step;
use crate::spec::Operation;
use crate::subject::Halt;

impl Driver<'_> {
    pub fn settle(&mut self) -> Result<Happening, Halt> {
        self.take(&Step::Heal {})?;
        let replicas: Vec<_> = self.members.keys().copied().collect();
        let repairs: Vec<_> = Operation::all(self.profile)
            .filter(|operation| operation.is_repair)
            .collect();
        let parts: Vec<_> = self.schedule.parts().collect();
        let planned = parts.iter().filter_map(|part| part.update());
        let made = self.world.events().iter().map(|event| event.update());
        let mut serial = planned
            .chain(made)
            .filter_map(|update| update.integer("serial"))
            .max()
            .unwrap_or(0) as u32;
        for _ in 0..Happening::MOST_ROUNDS {
            self.gather(&replicas)?;
            let events = self.world.events().len();
            for &replica in &replicas {
                // A restart from an old state can lose an update for good, and leave a gap.
                for repair in repairs
                    .iter()
                    .filter(|_| self.world.seen(replica).without_gap().is_some())
                    .collect::<Vec<_>>()
                {
                    serial = serial.wrapping_add(1);
                    self.edit(replica, &repair.request(serial, |_| 0), None)?;
                }
            }
            if self.world.events().len() == events {
                let first = self.exchange.next_read();
                self.read_all(false, None);
                return Ok(Happening::Settled(first));
            }
        }
        Ok(Happening::Unsettled)
    }

    /// Brings every update to the first replica, and from there to all.
    fn gather(&mut self, replicas: &[Replica]) -> Result<(), Halt> {
        if self.running.is_some() {
            return self.settle_cluster().map(drop);
        }
        let Some((&hub, others)) = replicas.split_first() else {
            return Ok(());
        };
        let inward = others.iter().map(|&from| (hub, from));
        for (replica, from) in inward.chain(others.iter().map(|&replica| (replica, hub))) {
            if self.world.seen(replica) != self.world.seen(from) {
                self.take(&Step::Merge { replica, from })?;
            }
        }
        Ok(())
    }
}
