//! Why an update, a merge or a load was refused.

use super::ReplicaId;

/// The result of an operation on a CRDT.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was refused. A refused operation changes no state.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The replica has used its last counter, `u64::MAX`.
    #[error("replica {replica} has no counters left")]
    CountersExhausted {
        /// The writer.
        replica: ReplicaId,
    },
    /// A total would pass [`PNCounter::MAX_TOTAL`](super::PNCounter::MAX_TOTAL).
    #[error("the total of replica {replica} overflows")]
    Overflow {
        /// The owner of the total.
        replica: ReplicaId,
    },
    /// Two writes have one stamp and different values.
    #[error(
        "replica {replica} wrote two values at timestamp {timestamp}; do two nodes share its id?"
    )]
    StampConflict {
        /// The timestamp of both writes.
        timestamp: i64,
        /// The writer of both.
        replica: ReplicaId,
    },
    /// A float is NaN or infinite, which JSON cannot hold.
    #[error("a float must be finite")]
    NotFinite,
    /// An integer is outside `i64::MIN..=u64::MAX`.
    #[error("integer {0} fits in neither an i64 nor a u64")]
    IntegerOutOfRange(i128),
    /// The `Serialize` of an element, key or value failed, with this message.
    #[error("cannot write the state as JSON: {0}")]
    Unserializable(String),
    /// The text is not JSON of the right shape. The message says where and why.
    #[error("malformed state: {0}")]
    Malformed(String),
    /// The text is the state of another type.
    #[error("expected a state of type {expected:?}, found {found:?}")]
    WrongType {
        /// The name of the type that was asked for.
        expected: &'static str,
        /// The name in the text.
        found: String,
    },
    /// The text has a format version that this release cannot read.
    #[error("unknown format version {0}")]
    UnknownVersion(u64),
    /// A dot or tag has the counter 0.
    #[error("replica {replica} has a counter of 0, but counters start at 1")]
    ZeroCounter {
        /// The replica of the dot.
        replica: ReplicaId,
    },
    /// A run of dots ends before it starts.
    #[error("a run of replica {replica} ends before it starts")]
    ReversedRun {
        /// The replica of the run.
        replica: ReplicaId,
    },
    /// A dot or tag, which names one update, is listed twice.
    #[error("update {counter} of replica {replica} is listed twice")]
    DuplicateDot {
        /// The replica of the dot.
        replica: ReplicaId,
        /// The counter of the dot.
        counter: u64,
    },
    /// An entry has a dot that the state claims not to have seen.
    #[error("update {counter} of replica {replica} has an entry but is not in the context")]
    DotOutsideContext {
        /// The replica of the dot.
        replica: ReplicaId,
        /// The counter of the dot.
        counter: u64,
    },
    /// An [`ORSet`](super::ORSet) lists an element twice.
    #[error("the element at index {index} is listed twice")]
    DuplicateElement {
        /// The position of the second mention, from 0.
        index: usize,
    },
    /// An [`ORSet`](super::ORSet) lists an element that was never added.
    #[error("the element at index {index} has no tags")]
    UntaggedElement {
        /// The position of the element, from 0.
        index: usize,
    },
    /// A [`PNCounter`](super::PNCounter) lists a replica twice.
    #[error("replica {replica} is listed twice")]
    DuplicateReplica {
        /// The repeated id.
        replica: ReplicaId,
    },
    /// A total of a [`PNCounter`](super::PNCounter) is not a positive number in plain digits.
    #[error("the total of replica {replica} is not a positive decimal integer")]
    InvalidTotal {
        /// The owner of the total.
        replica: ReplicaId,
    },
}
