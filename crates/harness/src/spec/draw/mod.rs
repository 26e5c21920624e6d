//! How updates are drawn: the dice, and the supplies that specifications share.

pub mod author;
mod awkward;
pub mod clocks;
pub mod dice;
pub mod names;
pub mod pool;
