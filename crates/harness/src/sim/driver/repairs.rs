//! The step that ends an app's schedule. No merge can keep a limit, so the app gets to repair.

use crate::history::{Events, Happening, Replica, Update};
use crate::schedule::Schedule;
use crate::spec::{Operation, Profile};
use crate::subject::Halt;

/// What settling an app takes from a driver.
pub trait Repairing {
    fn events(&self) -> &Events;

    /// Brings every update everywhere, and returns the replicas that can then repair.
    fn gather(&mut self) -> Result<Vec<Replica>, Halt>;

    fn repair(&mut self, replica: Replica, update: &Update) -> Result<(), Halt>;

    /// Reads all replicas, and returns the place of the first of those reads.
    fn read_settled(&mut self) -> Result<usize, Halt>;
}

pub fn settle_app(
    driver: &mut impl Repairing,
    schedule: &Schedule,
    profile: &Profile,
) -> Result<Happening, Halt> {
    let repairs: Vec<_> = Operation::all(profile)
        .filter(|operation| operation.is_repair)
        .collect();
    let parts: Vec<_> = schedule.parts().collect();
    let planned = parts.iter().filter_map(|part| part.update());
    let made = driver.events().iter().map(|event| event.update());
    let mut serial = planned
        .chain(made)
        .filter_map(|update| update.integer("serial"))
        .max()
        .unwrap_or(0) as u32;
    for _ in 0..Happening::MOST_ROUNDS {
        let replicas = driver.gather()?;
        let events = driver.events().len();
        for replica in replicas {
            for repair in &repairs {
                serial = serial.wrapping_add(1);
                driver.repair(replica, &repair.request(serial, |_| 0))?;
            }
        }
        if driver.events().len() == events {
            return driver.read_settled().map(Happening::Settled);
        }
    }
    Ok(Happening::Unsettled)
}
