//! The real binary, end to end.

#[cfg(unix)]
mod adapters;
mod explore;
mod gate;
mod mutants;
mod reports;
mod support;
mod traces;
#[cfg(unix)]
mod verdicts;
