//! The observed-remove set without tombstones.
//!
//! An element is present while it has an add that no remove has seen. The state
//! holds only those adds; its context tells a removed add from one yet to come.
//!
//! Bieniusa and others, "An optimized conflict-free replicated set" (2012).

use std::borrow::Borrow;

use serde::Serialize;

use super::index::ByElement;
use super::json::json_format;
use super::kernel::Kernel;
use super::methods::kernel_methods;
use super::{ReplicaId, Result};

/// A set in which an add wins over a concurrent remove, and whose size follows
/// its live elements rather than its history.
///
/// ```
/// use crdtkit::crdt::Orswot;
///
/// let mut a = Orswot::new();
/// a.add(1, "tea")?;
/// a.add(1, "milk")?;
/// let mut b = a.clone();
///
/// b.add(2, "tea")?; // Concurrent with the removes.
/// a.remove("tea");
/// a.remove("milk");
/// assert!(a.merge(&b).iter().eq(&["tea"]));
/// # Ok::<(), crdtkit::crdt::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Orswot<T> {
    #[doc(hidden)]
    pub kernel: Kernel<T, ByElement<T>>,
}

impl<T> Default for Orswot<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Orswot<T> {
    /// An empty set.
    pub fn new() -> Self {
        let kernel = Kernel::default();
        Self { kernel }
    }

    /// The elements that are present, in ascending order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> {
        self.kernel.index.keys()
    }
}

impl<T: Ord + Clone> Orswot<T> {
    /// Whether `element` is present.
    pub fn contains<Q: Ord + ?Sized>(&self, element: &Q) -> bool
    where
        T: Borrow<Q>,
    {
        self.kernel.index.contains_key(element)
    }

    /// Adds `element` on behalf of `replica`, and returns the delta.
    ///
    /// # Errors
    ///
    /// [`Error::CountersExhausted`](super::Error::CountersExhausted).
    pub fn add(&mut self, replica: ReplicaId, element: T) -> Result<Self> {
        let kernel = self.kernel.add(replica, element)?;
        Ok(Self { kernel })
    }

    /// Undoes the adds of `element` that this state has seen, and returns the delta.
    pub fn remove<Q: Ord + ?Sized>(&mut self, element: &Q) -> Self
    where
        T: Borrow<Q>,
    {
        let old = self.kernel.index.get(element).cloned().unwrap_or_default();
        let kernel = self.kernel.remove(old.as_slice());
        Self { kernel }
    }

    kernel_methods!(T);
}

impl<T: Serialize> Orswot<T> {
    fn save(&self) -> impl Serialize {
        self.kernel.save()
    }
}

json_format!("orswot", Orswot<T> where Ord);
