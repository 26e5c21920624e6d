//! What a subject with the feature `sync` says of its network.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Feature, Kind, Profile};
use crate::history::{Replica, duration, wire_name};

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

/// What the middle of a star is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Hub {
    /// A replica like the others.
    #[default]
    Peer,
    /// A server that gets no updates, is not read, and promises nothing of its own.
    Relay,
    /// Such a server that promises to keep what clients leave with it.
    Store,
    /// A store that is read, puts the writes of an app in order, and may reject one.
    Authority,
}

impl Hub {
    /// Whether it promises to keep what clients leave with it.
    pub(crate) fn keeps(self) -> bool {
        matches!(self, Self::Store | Self::Authority)
    }
}

/// How long a sound network takes to bring every update everywhere, by the subject's promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Settling {
    /// Ticks of each replica.
    Rounds(u32),
    /// Simulated milliseconds.
    Time(u32),
}

impl Settling {
    /// The field of `sync` that promises it, and its value.
    pub fn field(self) -> (&'static str, u32) {
        match self {
            Self::Rounds(rounds) => ("rounds", rounds),
            Self::Time(ms) => ("settle", ms),
        }
    }

    /// So many times as long, in words.
    pub fn times(self, times: u64) -> String {
        match self {
            Self::Rounds(rounds) => format!("{} rounds", times * u64::from(rounds)),
            Self::Time(ms) => duration(times * u64::from(ms)),
        }
    }
}

/// The `sync` field of `hello`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct SyncProfile {
    pub link: Link,
    #[serde(default = "only_mesh")]
    pub topologies: BTreeSet<Topology>,
    #[serde(default)]
    pub causal: bool,
    /// With the feature `clock`, stating it asks for ticks at any time, in place of timers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounds: Option<u32>,
    /// The milliseconds that a subject with timers needs to settle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settle: Option<u32>,
    #[serde(default)]
    pub hub: Hub,
    /// The milliseconds after which a replica's own update is on its disk, if it has one.
    #[serde(default = "at_once", skip_serializing_if = "is_at_once")]
    pub saves_within: Option<u32>,
}

fn only_mesh() -> BTreeSet<Topology> {
    [Topology::Mesh].into()
}

fn at_once() -> Option<u32> {
    Some(0)
}

fn is_at_once(saves_within: &Option<u32>) -> bool {
    *saves_within == at_once()
}

impl SyncProfile {
    pub const USUAL_ROUNDS: u32 = 10;
    pub const MOST_ROUNDS: u32 = 1000;
    pub const USUAL_SETTLE_MS: u32 = 120_000;
    /// An hour.
    pub const LONGEST_SETTLE_MS: u32 = 3_600_000;
    /// In one schedule.
    pub const MOST_TICKS: u64 = 500_000;
    /// Settling is a promise for no more than these.
    pub const MOST_REPLICAS: u8 = 5;
    pub const MOST_UPDATES: usize = 300;

    fn validate(&self, profile: &Profile) -> Result<(), String> {
        const TIMERS: &str = "is tested only with the feature `clock`, and with no `rounds`";
        const IN_VIEW: &str =
            "adds no check under the hub `authority`, where `view` covers it; leave it out";
        let in_range = |name: &str, value: Option<u32>, most: u32| match value {
            Some(value) if !(1..=most).contains(&value) => {
                Err(format!("`{name}` must be from 1 to {most}, not {value}"))
            }
            Some(_) | None => Ok(()),
        };
        in_range("rounds", self.rounds, Self::MOST_ROUNDS)?;
        in_range("settle", self.settle, Self::LONGEST_SETTLE_MS)?;
        let delay = self.saves_within.filter(|&ms| ms > 0);
        in_range("saves-within", delay, Self::LONGEST_SETTLE_MS)?;
        if self.settle.is_some() && !profile.is_timed() {
            Err(format!("`settle` {TIMERS}"))
        } else if delay.is_some() && !profile.is_timed() {
            Err(format!("a `saves-within` above 0 {TIMERS}"))
        } else if self.saves_within != at_once() && !profile.has(Feature::Load) {
            Err("`saves-within` is tested only with the feature `load`".into())
        } else if self.hub != Hub::Peer && self.topologies != [Topology::Star].into() {
            let hub = self.hub;
            Err(format!(
                r#"the hub `{hub}` needs "topologies":["star"], and no other"#
            ))
        } else if self.hub == Hub::Authority
            && !(profile.is_app() && profile.kind == Kind::Document)
        {
            Err("the hub `authority` needs the spec `document` and the feature `app`".into())
        } else if self.causal && profile.kind == Kind::Custom {
            Err("`causal` is tested only with a spec other than `custom`; leave it out".into())
        } else if self.hub == Hub::Authority && self.causal {
            Err(format!("`causal` {IN_VIEW}"))
        } else if self.causal && profile.is_all_counters() {
            Err("`causal` is not tested on counters alone, whose sums hide the order of updates; leave it out".into())
        } else if self.hub == Hub::Authority && profile.has(Feature::WholeUpdates) {
            Err(format!("the feature `whole-updates` {IN_VIEW}"))
        } else {
            Ok(())
        }
    }

    fn new(link: Link) -> Self {
        Self {
            link,
            topologies: only_mesh(),
            causal: false,
            rounds: None,
            settle: None,
            hub: Hub::Peer,
            saves_within: at_once(),
        }
    }
}

impl Profile {
    /// Declares [`Feature::Sync`] over this kind of link, in a mesh. The subject is a
    /// [`Peer`](crate::Peer).
    #[must_use]
    pub fn sync(self, link: Link) -> Self {
        self.with_sync(|sync| sync.link = link)
    }

    /// After [`Self::sync`]: all the topologies that the protocol is made for, in one call.
    #[must_use]
    pub fn topologies(mut self, topologies: &[Topology]) -> Self {
        self.has_stated_topologies = true;
        self.with_sync(|sync| sync.topologies = topologies.iter().copied().collect())
    }

    /// After [`Self::sync`]: promises that no update shows before those that it follows.
    #[must_use]
    pub fn causal(self) -> Self {
        self.with_sync(|sync| sync.causal = true)
    }

    /// After [`Self::sync`]: promises that this many ticks of each replica on a sound network bring
    /// every update everywhere. The default is 10.
    #[must_use]
    pub fn rounds(self, rounds: u32) -> Self {
        self.with_sync(|sync| sync.rounds = Some(rounds))
    }

    /// After [`Self::sync`]: declares [`Feature::Clock`], and promises that this much simulated time
    /// on a sound network brings every update everywhere. The default is two minutes.
    #[must_use]
    pub fn settle(self, time: Duration) -> Self {
        (self.feature(Feature::Clock)).with_sync(|sync| sync.settle = Some(millis(time)))
    }

    /// After [`Self::sync`]: what the middle of a star is. Unless topologies are stated, it makes
    /// that the only one.
    #[must_use]
    pub fn hub(self, hub: Hub) -> Self {
        let profile = self.with_sync(|sync| sync.hub = hub);
        if profile.has_stated_topologies {
            profile
        } else {
            profile.topologies(&[Topology::Star])
        }
    }

    /// After [`Self::sync`]: promises that a replica's own update is on its disk after this time.
    /// The default is at once. With `None`, clients have no disk.
    #[must_use]
    pub fn saves_within(self, time: Option<Duration>) -> Self {
        self.with_sync(|sync| sync.saves_within = time.map(millis))
    }

    fn with_sync(mut self, change: impl FnOnce(&mut SyncProfile)) -> Self {
        change(self.sync.get_or_insert(SyncProfile::new(Link::Connection)));
        self.feature(Feature::Sync)
    }

    #[doc(hidden)]
    pub fn is_sync(&self) -> bool {
        self.has(Feature::Sync)
    }

    /// `None` without `sync`.
    #[doc(hidden)]
    pub fn settling(&self) -> Option<Settling> {
        let sync = self.sync.as_ref()?;
        Some(match sync.rounds {
            None if self.has(Feature::Clock) => {
                Settling::Time(sync.settle.unwrap_or(SyncProfile::USUAL_SETTLE_MS))
            }
            rounds => Settling::Rounds(rounds.unwrap_or(SyncProfile::USUAL_ROUNDS)),
        })
    }

    /// Whether its replicas have timers, and simulated time jumps from one to the next.
    #[doc(hidden)]
    pub fn is_timed(&self) -> bool {
        matches!(self.settling(), Some(Settling::Time(_)))
    }

    #[doc(hidden)]
    pub fn hub_kind(&self) -> Hub {
        self.sync.as_ref().map_or(Hub::Peer, |sync| sync.hub)
    }

    #[doc(hidden)]
    pub fn has_authority(&self) -> bool {
        self.hub_kind() == Hub::Authority
    }

    /// Under an authority only the hub is, since a client shows writes that may yet be rejected.
    pub(crate) fn holds_to_invariants(&self, replica: Replica) -> bool {
        !self.has_authority() || replica == Replica::at(0)
    }

    /// Whether each read of the replica must have a mirror. An authority has no screen, and one of
    /// two adapters need not have a mirror.
    pub(crate) fn owes_mirror(&self, replica: Option<Replica>) -> bool {
        let is_authority = self.has_authority() && replica == Some(Replica::at(0));
        self.has(Feature::Mirror) && !(is_authority || self.is_mixed || self.is_pair)
    }

    pub(crate) fn is_causal(&self) -> bool {
        self.sync.as_ref().is_some_and(|sync| sync.causal)
    }

    pub(crate) fn clients_have_a_disk(&self) -> bool {
        (self.sync.as_ref()).is_some_and(|sync| sync.saves_within.is_some())
    }

    pub(crate) fn has_link(&self, link: Link) -> bool {
        self.sync.as_ref().is_some_and(|sync| sync.link == link)
    }

    pub(super) fn validate_sync(&self) -> Result<(), String> {
        use Feature::{CausalDelta, Delta, LiveMerge, OrderedDelta, StableCompact};
        if self.has(Feature::CrashPoints) && !(self.is_sync() && self.has(Feature::Load)) {
            return Err("`crash-points` is tested only with the features `sync` and `load`".into());
        } else if !self.is_sync() {
            return Ok(());
        }
        let sync = self
            .sync
            .as_ref()
            .ok_or(r#"the `sync` feature needs a `sync` field, such as {"link":"connection"}"#)?;
        let mut barred = [Delta, CausalDelta, OrderedDelta, StableCompact, LiveMerge].into_iter();
        if let Some(feature) = barred.find(|&feature| self.has(feature)) {
            Err(format!(
                "`sync` cannot go with `{feature}`: a subject that syncs moves its own updates"
            ))
        } else if sync.topologies.is_empty() {
            Err("in `sync`: `topologies` is empty; choose from mesh, star and chain".into())
        } else if let Err(cause) = sync.validate(self) {
            Err(format!("in `sync`: {cause}"))
        } else if self.has_own_spec() {
            Err("`sync` cannot go with a `Spec` of your own, which needs to know just what a replica has seen".into())
        } else {
            Ok(())
        }
    }
}

/// What is too long for the protocol is too long for its limits too.
fn millis(time: Duration) -> u32 {
    time.as_millis().try_into().unwrap_or(u32::MAX)
}

impl fmt::Display for Hub {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&wire_name(self))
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
