//! Tests of the harness that need the specimens as their subjects.

mod documents;
mod monitor;
mod served;
mod shrink;
mod stores;
mod sync;
