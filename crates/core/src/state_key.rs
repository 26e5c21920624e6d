//! The canonical key of a state.

/// Stands for a state in a map or a set.
///
/// The keys of two states of one type are equal exactly when the states are,
/// whatever order of updates and merges led to each. A key is no digest, so it
/// cannot collide, and it is as large as its state. Its order is arbitrary.
///
/// ```
/// use crdtkit::crdt::ORSet;
///
/// let mut emptied = ORSet::new();
/// emptied.add(1, 'x')?;
/// emptied.remove(&'x');
///
/// // Both read as empty, but only one would resist a late copy of the add.
/// assert_ne!(emptied.state_key(), ORSet::new().state_key());
/// # Ok::<(), crdtkit::crdt::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateKey<T = ()> {
    /// The state's metadata, flattened so that it could be read back in only one way.
    pub(super) numbers: Vec<u64>,
    pub(super) values: Vec<T>,
}
