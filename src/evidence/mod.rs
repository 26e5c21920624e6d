//! Turns runs into a [`report::Report`]: the claims, and whether each holds.

pub mod report;
