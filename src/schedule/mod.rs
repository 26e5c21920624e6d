//! Schedules: lists of steps that a seed produces without looking at any implementation.
//!
//! Any subsequence of a schedule is a schedule too, since a step that has lost its meaning is
//! skipped. That is what makes shrinking and hand editing simple.

mod absence;
mod bulk;
mod cluster;
mod deltas;
mod guarantees;
mod hostile;
mod idle;
mod ids;
mod integers;
mod mix;
mod novelty;
mod scale;
mod scene;
mod seeds;
mod shapes;
mod sides;
mod size;
mod stability;
mod steered;
mod step;
mod stock;
mod sync;
mod tidy;
mod trace;
mod upgrades;
mod workload;
mod world;

pub use bulk::Bulk;
pub use cluster::{Cluster, Mail};
pub use hostile::hostile;
pub use idle::{Idling, idle};
pub use integers::plain_integers;
pub use seeds::Seeds;
pub use sides::Sides;
pub(crate) use step::network_step;
pub use step::{Reads, Schedule, Step};
pub use stock::Stock;
pub use sync::sync_schedules;
pub use tidy::{ensemble, tidy};
pub use trace::{Origin, TraceFile, check_format};
pub use workload::{Fault, Workload};
pub use world::World;

#[cfg(test)]
mod tests;
