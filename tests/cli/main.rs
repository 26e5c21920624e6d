//! The real binary, end to end.

#[cfg(unix)]
mod accept;
#[cfg(unix)]
mod adapters;
mod apps;
#[cfg(target_os = "linux")]
mod authority;
mod bounds;
mod common_ground;
#[cfg(unix)]
mod deltas;
mod edited_reports;
mod editors;
mod explore;
mod fail_fast;
mod gate;
mod known;
#[cfg(unix)]
mod matrix;
#[cfg(unix)]
mod messages;
mod mixed;
mod mutants;
mod options;
#[cfg(unix)]
mod outputs;
mod parent;
#[cfg(unix)]
mod processes;
mod regressions;
mod reports;
mod roots;
mod sequences;
#[cfg(unix)]
mod stacks;
mod starters;
mod stories;
mod strict;
mod support;
mod sync;
mod traces;
#[cfg(unix)]
mod two_processes;
#[cfg(unix)]
mod undo;
mod verdicts;
