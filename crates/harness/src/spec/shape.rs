//! The situations of a specification's own, which a run counts.

/// A situation that only some specifications have, and that their schedules must meet.
#[derive(Debug)]
pub struct Shape {
    pub name: &'static str,
    pub title: &'static str,
    /// What it takes: these actions, and so many replicas.
    pub actions: &'static [&'static str],
    pub replicas: usize,
}

impl Shape {
    pub const fn new(
        name: &'static str,
        title: &'static str,
        actions: &'static [&'static str],
    ) -> Self {
        Self {
            name,
            title,
            actions,
            replicas: 2,
        }
    }
}
