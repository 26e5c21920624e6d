//! How updates are drawn: the dice, and the supplies that specifications share.

mod awkward;
pub mod clocks;
pub mod dice;
pub mod names;
pub mod pool;
