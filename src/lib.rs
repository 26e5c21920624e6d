//! An evidence harness for CRDTs: it drives a replicated data type through seeded gossip, with
//! delays, partitions and restarts, and holds every read to a specification.
//!
//! Implement [`Crdt`] for your type, and call [`check`] from a test. If an update can be lost, it
//! panics with a story of a few steps.
//!
//! ```
//! use std::collections::BTreeMap;
//!
//! use crdtkit::{Crdt, Kind, Profile, Refusal, Update, Value};
//!
//! /// Each replica's own total.
//! #[derive(Default, serde::Serialize, serde::Deserialize)]
//! struct Likes(BTreeMap<u64, u64>);
//!
//! impl Crdt for Likes {
//!     fn profile() -> Profile {
//!         Profile::new("Likes", Kind::GCounter)
//!     }
//!
//!     fn new(_replica: u64) -> Self {
//!         Self::default()
//!     }
//!
//!     fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
//!         let Update::Increment { amount } = update else {
//!             return Err("a g-counter only increments".into());
//!         };
//!         *self.0.entry(replica).or_default() += amount;
//!         Ok(None)
//!     }
//!
//!     fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
//!         for (&replica, &theirs) in &other.0 {
//!             let ours = self.0.entry(replica).or_default();
//!             *ours = theirs.max(*ours);
//!         }
//!         Ok(())
//!     }
//!
//!     fn read(&self) -> Value {
//!         self.0.values().sum::<u64>().into()
//!     }
//! }
//!
//! crdtkit::check::<Likes>();
//! ```
//!
//! - [`Gate`] adds seeds and mutants of your own, and [`Spec`] a specification of your own.
//! - [`document!`] gates a struct of CRDTs, and [`Replicated`] an app or a type with its own deltas.
//! - [`Peer`] gates a sync layer: a replica that makes its own messages.
//! - [`serve`] makes the same type an adapter for the `crdtkit` command.
//! - [`crdt`] has six ready-made data types, and [`explore`] a general model checker.
//!
//! Turn default features off to leave out the command line and its dependencies.

// Much of the harness has callers only in the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
// A new variant must show every place that has to handle it.
#![warn(clippy::wildcard_enum_match_arm)]

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;

pub mod crdt;
#[expect(clippy::wildcard_enum_match_arm, reason = "its enums are complete")]
pub mod explore;

#[cfg(feature = "cli")]
#[expect(clippy::wildcard_enum_match_arm, reason = "the protocol is fixed")]
mod advance;
mod campaign;
mod check;
#[cfg(feature = "cli")]
mod cli;
mod gate;
mod history;
mod interrupt;
#[cfg(test)]
mod json_schemas;
mod known;
mod names;
#[cfg(feature = "unstable-probes")]
#[doc(hidden)]
pub mod probes;
mod regressions;
mod report;
mod saved;
mod schedule;
#[cfg(feature = "cli")]
mod search;
mod sim;
mod spec;
mod story;
mod subject;

/// The binary's entry point; not part of the library's API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as cli_main;
pub use gate::{Gate, check};
pub use history::{Event, EventId, Update, Value};
pub use spec::{Expected, Feature, Kind, Link, Profile, Schema, Spec, Topology};
pub use subject::serve::{serve, serve_peer};
pub use subject::{Crdt, Outcome, Peer, Post, Refusal, Replicated, Seat};
