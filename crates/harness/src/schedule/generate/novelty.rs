//! The causal shapes that one seed has reached, so that its next choice can be a new one.
//!
//! A shape leaves out all names, so it recurs from schedule to schedule, and a count of it says how
//! well it has been tried. Most faults of order need only three updates to stand in a certain relation
//! and to arrive in a certain order, so those are the shapes (Kuhn and others, "Combinatorial Methods
//! for Event Sequence Testing", 2012).

use hashbrown::HashMap;

use crate::history::Event;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Shape {
    /// All updates so far: of each, its writer and the earlier ones that it follows, as bits.
    Causality(Vec<(usize, u32)>),
    /// Three messages in the order of their arrival at one replica. The first may be the second.
    Arrivals {
        relations: [Relation; 3],
        /// Which of their updates have the same action as the schedule's first.
        are_usual: [bool; 3],
        /// What the replica has been through since the first, and since the second, as bits.
        since: [u8; 2],
        is_snapshot: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Relation {
    has_one_writer: bool,
    follows: bool,
    precedes: bool,
}

impl Relation {
    pub fn between(one: &Event, other: &Event) -> Self {
        Self {
            has_one_writer: one.replica() == other.replica(),
            follows: one.follows(other.id()),
            precedes: other.follows(one.id()),
        }
    }
}

#[derive(Default)]
pub struct ShapeCounts(HashMap<Shape, u32>);

impl ShapeCounts {
    /// Takes the candidate whose shapes have been reached least, the first among equals.
    pub fn choose<T>(&mut self, candidates: Vec<(T, Vec<Shape>)>) -> Option<T> {
        const UNREACHED: usize = 1 << 20;
        let novelty = |shapes: &[Shape]| {
            let times = shapes.iter().map(|shape| self.0.get(shape).unwrap_or(&0));
            let sum: usize = times.map(|&times| UNREACHED / (1 + times as usize)).sum();
            sum / shapes.len().max(1)
        };
        let candidates = candidates.into_iter().rev();
        let (chosen, shapes) = candidates.max_by_key(|(_, shapes)| novelty(shapes))?;
        for shape in shapes {
            *self.0.entry(shape).or_default() += 1;
        }
        Some(chosen)
    }
}
