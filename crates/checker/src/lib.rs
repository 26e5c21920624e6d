//! An explicit-state model checker for any [`Model`].
//!
//! [`Checker::search`] visits every reachable state, breadth first and on all
//! cores, and gives a shortest counterexample for each violated [`Property`].
//! [`Checker::simulate`] takes seeded random walks through a model that is too
//! large for that. Counts and traces depend only on the order in which the
//! model lists its steps: not on the number of threads, nor on any hash.
//!
//! ```
//! use crdtkit::explore::{Checker, Model, Property, Verdict};
//!
//! /// Two jugs of 3 and 5 litres, a tap and a drain.
//! struct Jugs;
//!
//! impl Model for Jugs {
//!     type State = (u8, u8);
//!     type Step = &'static str;
//!
//!     fn initial(&self) -> (u8, u8) {
//!         (0, 0)
//!     }
//!
//!     fn steps(&self, &(small, big): &(u8, u8), mut next: impl FnMut(&'static str, (u8, u8))) {
//!         let (up, down) = (small.min(5 - big), big.min(3 - small));
//!         next("fill small", (3, big));
//!         next("fill big", (small, 5));
//!         next("empty small", (0, big));
//!         next("empty big", (small, 0));
//!         next("pour into big", (small - up, big + up));
//!         next("pour into small", (small + down, big - down));
//!     }
//!
//!     fn properties(&self) -> Vec<Property<Self>> {
//!         vec![Property::invariant("never four", |_, &(_, big)| big != 4)]
//!     }
//! }
//!
//! let outcome = Checker::new(&Jugs).search();
//! assert_eq!(outcome.verdict(), Verdict::Violated);
//! assert_eq!(outcome.states, 16);
//! let trace = outcome.trace("never four").unwrap();
//! assert_eq!(trace.steps.len(), 6);
//! assert_eq!(trace.last(), &(3, 4));
//! ```

mod checker;
mod cycle;
mod model;
mod outcome;
mod repeats;
mod search;
mod simulate;
mod store;

pub use checker::{Checker, DEFAULT_MAX_MEMORY, Progress};
pub use model::{Model, Property, PropertyKind};
pub use outcome::{Coverage, Finding, Outcome, Trace, Verdict};
