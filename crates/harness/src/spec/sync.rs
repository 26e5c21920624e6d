//! What a subject with the feature `sync` says of its network.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Feature, Profile};
use crate::history::wire_name;

/// How the messages of a [`Peer`](crate::Peer) travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Link {
    /// In order and once, as over a WebSocket, until the connection breaks.
    Connection,
    /// Any message may be lost, overtaken or repeated.
    Datagram,
}

/// Which replicas are neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Topology {
    /// All of them.
    Mesh,
    /// The hub and each other one.
    Star,
    /// Each one and the next.
    Chain,
}

/// The `sync` field of `hello`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Terms {
    pub link: Link,
    #[serde(default = "only_mesh")]
    pub topologies: BTreeSet<Topology>,
    #[serde(default)]
    pub causal: bool,
    #[serde(default = "usual_rounds")]
    pub rounds: u32,
}

fn only_mesh() -> BTreeSet<Topology> {
    [Topology::Mesh].into()
}

fn usual_rounds() -> u32 {
    Terms::USUAL_ROUNDS
}

impl Terms {
    pub const USUAL_ROUNDS: u32 = 10;
    pub const MOST_ROUNDS: u32 = 1000;
    /// `rounds` is a promise for no more than these.
    pub const MOST_REPLICAS: u8 = 5;
    pub const MOST_UPDATES: usize = 300;

    fn new(link: Link) -> Self {
        Self {
            link,
            topologies: only_mesh(),
            causal: false,
            rounds: Self::USUAL_ROUNDS,
        }
    }
}

impl Profile {
    /// Declares [`Feature::Sync`] over this kind of link, in a mesh. The subject is a
    /// [`Peer`](crate::Peer).
    #[must_use]
    pub fn sync(self, link: Link) -> Self {
        self.with_terms(|terms| terms.link = link)
    }

    /// After [`Self::sync`]: the topologies that the protocol is made for.
    #[must_use]
    pub fn topologies(self, topologies: &[Topology]) -> Self {
        self.with_terms(|terms| terms.topologies = topologies.iter().copied().collect())
    }

    /// After [`Self::sync`]: promises that no update shows before those that it follows.
    #[must_use]
    pub fn causal(self) -> Self {
        self.with_terms(|terms| terms.causal = true)
    }

    /// After [`Self::sync`]: promises that this many ticks of each replica on a sound network bring
    /// every update everywhere. The default is 10.
    #[must_use]
    pub fn rounds(self, rounds: u32) -> Self {
        self.with_terms(|terms| terms.rounds = rounds)
    }

    fn with_terms(mut self, change: impl FnOnce(&mut Terms)) -> Self {
        change(self.terms.get_or_insert(Terms::new(Link::Connection)));
        self.feature(Feature::Sync)
    }

    #[doc(hidden)]
    pub fn is_sync(&self) -> bool {
        self.has(Feature::Sync)
    }

    pub(crate) fn has_link(&self, link: Link) -> bool {
        self.terms.as_ref().is_some_and(|terms| terms.link == link)
    }

    pub(super) fn validate_sync(&self) -> Result<(), String> {
        use Feature::{CausalDelta, Delta, LiveMerge, OrderedDelta, StableCompact};
        if !self.is_sync() {
            return Ok(());
        }
        let terms = self
            .terms
            .as_ref()
            .ok_or(r#"the `sync` feature needs a `sync` field, such as {"link":"connection"}"#)?;
        let mut barred = [Delta, CausalDelta, OrderedDelta, StableCompact, LiveMerge].into_iter();
        if let Some(feature) = barred.find(|&feature| self.has(feature)) {
            Err(format!(
                "`sync` cannot go with `{feature}`: a subject that syncs moves its own updates"
            ))
        } else if terms.topologies.is_empty() {
            Err("in `sync`: `topologies` is empty; choose from mesh, star and chain".into())
        } else if !(1..=Terms::MOST_ROUNDS).contains(&terms.rounds) {
            Err(format!(
                "in `sync`: `rounds` must be from 1 to {}, not {}",
                Terms::MOST_ROUNDS,
                terms.rounds
            ))
        } else if self.has_own_spec() {
            Err("`sync` cannot go with a `Spec` of your own, which needs to know just what a replica has seen".into())
        } else {
            Ok(())
        }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&wire_name(self))
    }
}

impl fmt::Display for Topology {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&wire_name(self))
    }
}
