//! Six state-based CRDTs that also speak deltas.
//!
//! | Type | Holds | Of concurrent updates |
//! |---|---|---|
//! | [`ORSet`] | a set, with tombstones | the add wins |
//! | [`Orswot`] | a set, without tombstones | the add wins |
//! | [`ORMap`] | keys to sets | the add wins |
//! | [`PNCounter`] | an integer | all count |
//! | [`LWWRegister`] | one value | the greatest stamp wins |
//! | [`MVRegister`] | one value, or several in conflict | all are kept |
//!
//! A state does not hold the id of its replica: each update that needs one is
//! told who writes. An update returns a *delta*, a small state of the same type.
//! Deltas and whole states merge in any order and any number of times, and
//! deltas merged with each other make a batch.
//!
//! ```
//! use crdtkit::crdt::Orswot;
//!
//! let mut here = Orswot::new();
//! let added = here.add(1, "milk".to_owned())?;
//! let removed = here.remove("milk");
//!
//! // The deltas cross the network in the wrong order.
//! let mut there = Orswot::new();
//! for json in [removed.to_json()?, added.to_json()?] {
//!     there.merge_from(&Orswot::from_json(&json)?);
//! }
//! assert_eq!(there, here);
//! # Ok::<(), crdtkit::crdt::Error>(())
//! ```

// What is hidden in this crate is public only for the mutants in `crdtkit-specimens`.
#[doc(hidden)]
pub mod dot;
mod error;
mod index;
mod json;
mod kernel;
mod lww_register;
mod methods;
mod mv_register;
mod or_map;
mod or_set;
mod orswot;
mod pn_counter;
mod scalar;
mod state_key;
mod tags;

pub use error::{Error, Result};
pub use lww_register::LWWRegister;
pub use mv_register::MVRegister;
pub use or_map::ORMap;
pub use or_set::ORSet;
pub use orswot::Orswot;
pub use pn_counter::PNCounter;
pub use scalar::{Float, Integer, Scalar};
pub use state_key::StateKey;

/// Names a writer.
///
/// One id belongs to one writer, which must write on a state that holds all of
/// its own earlier updates. A replica that has lost its latest state needs a
/// new id.
pub type ReplicaId = u64;
