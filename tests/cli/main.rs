//! The real binary, end to end.

#[cfg(unix)]
mod adapters;
mod explore;
mod gate;
mod mutants;
#[cfg(unix)]
mod processes;
mod reports;
mod support;
mod traces;
