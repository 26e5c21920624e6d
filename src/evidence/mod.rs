//! Turns runs into a [`report::Report`]: the claims, and whether each holds.
//!
//! A [`campaign`] runs a [`trial`] for each seed and [`suite`]. Its [`measurements`] are judged
//! by the [`matrix`].

#[cfg(feature = "cli")]
pub mod advance;
pub mod campaign;
#[cfg(feature = "cli")]
pub mod catalogue;
#[cfg(feature = "cli")]
pub mod explore;
mod failures;
pub mod matrix;
pub mod measurements;
pub mod replay;
pub mod report;
mod story;
pub mod suite;
mod trial;
mod words;
