//! Merges that are tried on the side. States are opaque, so each side of a law is worked out in a
//! scratch object, and the sides are compared by what they read.

/// A fresh object that merges some things in order, and is then read.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Probe {
    pub merges: &'static [Term],
    /// For stories. `{0}` stands for the first replica of the step.
    pub name: &'static str,
}

/// Something to merge. A number is a place among the three replicas of a `laws` step.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    State(usize),
    /// The saved state of another fresh object, which merged these.
    Merged(&'static [Term]),
    /// The first replica's state before its update. A probe with this is read only when the step
    /// comes right after one.
    BeforeUpdate,
    /// The object itself. A probe with this needs the `live-merge` feature, and the first replica
    /// is read again right after it.
    Live(usize),
}
