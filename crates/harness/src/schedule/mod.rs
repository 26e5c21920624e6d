//! Schedules: lists of steps that a seed produces without looking at any implementation.
//!
//! Any subsequence of a schedule is a schedule too, since a step that has lost its meaning is
//! skipped. That is what makes shrinking and hand editing simple.

mod bulk;
mod cluster;
mod generate;
mod guarantees;
mod idling;
mod seeds;
mod sides;
mod step;
mod trace;
mod workload;
mod world;

pub use bulk::Bulk;
pub use cluster::{Cluster, Mail};
pub use generate::{Family, PLANS, Plan, UpdateTemplate, generate, hostile, tidy};
pub use idling::Idling;
pub use seeds::Seeds;
pub use sides::Sides;
pub(crate) use step::network_step;
pub use step::{Reads, Schedule, Step};
pub use trace::{Origin, TraceFile};
pub use workload::{Fault, Workload};
pub use world::World;

#[cfg(test)]
mod tests;
