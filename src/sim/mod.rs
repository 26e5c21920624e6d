//! The one simulator and the one judge.
//!
//! A schedule becomes a [`Plan`]: the requests to send, and what must be true of the replies.
//! A subject runs the requests, the judge compares, and the shrinker makes a failure small.

mod check;
mod judge;
#[cfg(test)]
mod judge_tests;
mod laws;
mod plan;
mod reach;
mod shrink;
mod simplify;

pub use check::{Check, Need};
pub use judge::{Against, Run, Violation};
pub use plan::{Plan, Reader};
pub use reach::Situation;
pub use shrink::{Case, Standing, shrink};
