//! An evidence harness for CRDTs.

// Much of the harness has callers only in the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

pub mod crdt;
pub mod explore;

#[cfg(feature = "cli")]
mod advance;
#[cfg(feature = "cli")]
mod cli;
mod evidence;
#[cfg(feature = "cli")]
mod exhaustive;
mod gate;
mod interrupt;
mod render;
mod schedule;
mod sim;
mod spec;
mod subject;

/// The binary's entry point; not part of the library's API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as cli_main;
pub use gate::{Gate, check};
pub use spec::{Event, EventId, Expected, Feature, Kind, Profile, Spec, Update, Value};
pub use subject::{Crdt, Refusal, serve};
