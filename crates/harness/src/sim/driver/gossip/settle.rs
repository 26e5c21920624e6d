//! How an app settles when the harness carries its states.

use super::Driver;
use crate::history::{Events, Replica, Update};
use crate::schedule::Step;
use crate::sim::driver::repairs::Repairing;
use crate::subject::Halt;

impl Repairing for Driver<'_> {
    fn events(&self) -> &Events {
        self.world.events()
    }

    /// Brings every update to the first replica, and from there to all.
    fn gather(&mut self) -> Result<Vec<Replica>, Halt> {
        self.take(&Step::Heal {})?;
        let mut replicas: Vec<_> = self.members.keys().copied().collect();
        if let Some((&hub, others)) = replicas.split_first() {
            let inward = others.iter().map(|&from| (hub, from));
            for (replica, from) in inward.chain(others.iter().map(|&replica| (replica, hub))) {
                if self.world.seen(replica) != self.world.seen(from) {
                    self.take(&Step::Merge { replica, from })?;
                }
            }
        }
        // A restart from an old state can lose an update for good, and leave a gap.
        replicas.retain(|&replica| !self.world.seen(replica).has_gap());
        Ok(replicas)
    }

    fn repair(&mut self, replica: Replica, update: &Update) -> Result<(), Halt> {
        self.edit(replica, update, None).map(drop)
    }

    fn read_settled(&mut self) -> Result<usize, Halt> {
        let first = self.exchange.next_read();
        self.read_all(false, None);
        Ok(first)
    }
}
