//! Checks of the push protocol as reports: the whole matrix, or one case.

mod check;
mod matrix;
mod single;
mod story;

pub use check::{Mode, Runner, Settings};
pub use matrix::Matrix;
pub use single::report as single;

/// With commas between thousands.
fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// Such as "1 step" or "1,200 states".
fn counted(number: u64, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(number))
}
