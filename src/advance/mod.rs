//! Checks of the push protocol as reports: the whole matrix, or one case.

mod check;
pub mod protocol;
mod single;
mod story;
mod table;

pub use check::{Mode, Runner, Settings};
pub use single::report as single;
pub use table::Table;
