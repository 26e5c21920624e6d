//! Checks of the push protocol as reports: the whole matrix, or one case.

mod check;
mod command;
mod single;
mod story;
mod table;

use check::{Mode, Runner, Settings};
pub use command::{AdvanceArgs, execute};
use single::report as single;
use table::Table;
