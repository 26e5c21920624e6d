//! Tests of the core data types, through their public API.

mod history;
mod known_faults;
mod lattice;
mod laws;
mod malformed;
mod samples;
mod scalar;
mod semantics;
mod size;
