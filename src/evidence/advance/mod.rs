//! Checks of the push protocol as reports: the whole matrix, or one case.

mod check;
mod matrix;
mod single;
mod story;

pub use check::{Mode, Runner, Settings};
pub use matrix::Matrix;
pub use single::report as single;
