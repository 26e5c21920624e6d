//! An evidence harness for CRDTs.

// Much of the harness has callers only in the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

#[cfg(feature = "cli")]
mod cli;
mod evidence;
mod interrupt;
mod render;
mod schedule;
mod spec;

/// The binary's entry point; not part of the library's API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as cli_main;
pub mod crdt;
pub mod explore;
pub use spec::{Event, EventId, Expected, Feature, Kind, Profile, Spec, Update, Value};
