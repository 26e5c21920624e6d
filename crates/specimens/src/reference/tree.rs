//! A tree as a log of moves, after Kleppmann and others, "A highly-available move operation for
//! replicated trees" (2021). The moves are made in the order of their stamps, and one that would
//! make a cycle is left out.

use std::cell::OnceCell;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::sequence::Stamp;
use crdtkit_harness::history::{Update, Value};
use crdtkit_harness::spec::{Feature, Kind, Profile};
use crdtkit_harness::subject::builtin::unsupported;
use crdtkit_harness::subject::{Crdt, Refusal};

/// The parents that no node can be named like. A delete is a move to the second.
pub const ROOT: &str = "/";
pub const TRASH: &str = "/trash";

/// Its Lamport stamp, a node, and that node's new parent.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Move(pub Stamp, pub CompactString, pub CompactString);

#[derive(Default, Serialize, Deserialize)]
pub struct Tree {
    /// Sorted.
    pub log: Vec<Move>,
    #[serde(skip)]
    read: OnceCell<Value>,
}

#[derive(Default)]
pub struct Parents<'a>(pub hashbrown::HashMap<&'a str, &'a str>);

impl<'a> Parents<'a> {
    pub fn after(log: impl Iterator<Item = &'a Move>) -> Self {
        let mut parents = Self(hashbrown::HashMap::with_capacity(log.size_hint().0));
        for Move(_, node, parent) in log {
            if let Some(old) = parents.0.insert(node, parent)
                && parents.line(parent).any(|above| above == node)
            {
                parents.0.insert(node, old);
            }
        }
        parents
    }

    /// The node and all above it. It ends even on a cycle.
    fn line(&self, node: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(node), |node| self.0.get(node).copied()).take(self.0.len() + 1)
    }

    /// The nodes whose line ends as `is_shown` wants.
    pub fn show(&self, is_shown: impl Fn(&str) -> bool) -> Value {
        let shown = self
            .0
            .iter()
            .filter(|(node, _)| self.line(node).last().is_some_and(&is_shown));
        let pair = |(&node, &parent): (&&str, &&str)| {
            Value::from_iter([Some(node), (parent != ROOT).then_some(parent)])
        };
        let mut shown: Vec<_> = shown.collect();
        shown.sort_unstable();
        shown.into_iter().map(pair).collect()
    }
}

impl Crdt for Tree {
    fn profile() -> Profile {
        Profile::new("Tree", Kind::Tree).feature(Feature::Delta)
    }

    fn new(_: u64) -> Self {
        Self::default()
    }

    fn update(&mut self, replica: u64, update: &Update) -> Result<Option<Self>, Refusal> {
        let (node, parent) = match update {
            Update::Create { node, parent } | Update::MoveNode { node, parent } => {
                (node, parent.as_deref().unwrap_or(ROOT))
            }
            Update::DeleteNode { node } => (node, TRASH),
            other => return unsupported(other),
        };
        let time = self.log.last().map_or(1, |Move((time, _), ..)| time + 1);
        let delta = Self {
            log: vec![Move((time, replica), node.into(), parent.into())],
            ..Self::default()
        };
        self.merge(&delta)?;
        Ok(Some(delta))
    }

    fn merge(&mut self, other: &Self) -> Result<(), Refusal> {
        let is_new = |step: &&Move| self.log.binary_search(step).is_err();
        let news: Vec<_> = other.log.iter().filter(is_new).cloned().collect();
        if !news.is_empty() {
            self.log.extend(news);
            self.log.sort();
            self.read.take();
        }
        Ok(())
    }

    fn read(&self) -> Value {
        self.read
            .get_or_init(|| Parents::after(self.log.iter()).show(|top| top == ROOT))
            .clone()
    }
}
