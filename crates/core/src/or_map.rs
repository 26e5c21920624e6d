//! The observed-remove map, from keys to add-wins sets.
//!
//! All the sets share one context, so the memory of a remove outlives its key.
//! Removing a key removes the elements seen under it, and no others. A key is
//! present while it has an element.
//!
//! Almeida, Shoker and Baquero, "Delta State Replicated Data Types" (2018).

use std::borrow::Borrow;

use serde::Serialize;

use super::index::{ByElement, ByKey};
use super::json::json_format;
use super::kernel::Kernel;
use super::methods::kernel_methods;
use super::tags::Tags;
use super::{ReplicaId, Result};

/// A map from keys to sets, in which an add wins over a concurrent remove.
///
/// ```
/// use crdtkit::crdt::ORMap;
///
/// let mut a = ORMap::new();
/// a.add(1, "cart", "tea")?;
/// let mut b = a.clone();
///
/// a.remove_key("cart");
/// b.add(2, "cart", "milk")?; // The remove has not seen this add.
/// assert!(a.merge(&b).get("cart").eq(&["milk"]));
/// # Ok::<(), crdtkit::crdt::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ORMap<K, T> {
    #[doc(hidden)]
    pub kernel: Kernel<(K, T), ByKey<K, T>>,
}

impl<K, T> Default for ORMap<K, T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K, T> ORMap<K, T> {
    /// An empty map.
    pub fn new() -> Self {
        let kernel = Kernel::default();
        Self { kernel }
    }

    /// The keys that are present, each with its elements, all in ascending order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&K, impl ExactSizeIterator<Item = &T>)> {
        let keys = self.kernel.index.iter();
        keys.map(|(key, elements)| (key, elements.keys()))
    }
}

impl<K: Ord + Clone, T: Ord + Clone> ORMap<K, T> {
    /// The elements under `key`, in ascending order; none if the key is absent.
    pub fn get<'a, Q: Ord + ?Sized>(
        &'a self,
        key: &Q,
    ) -> impl ExactSizeIterator<Item = &'a T> + use<'a, K, T, Q>
    where
        K: Borrow<Q>,
    {
        let elements = self.kernel.index.get(key);
        elements.map(ByElement::keys).unwrap_or_default()
    }

    /// Whether `element` is present under `key`.
    pub fn contains<Q: Ord + ?Sized, R: Ord + ?Sized>(&self, key: &Q, element: &R) -> bool
    where
        K: Borrow<Q>,
        T: Borrow<R>,
    {
        self.tags(key, element).is_some()
    }

    /// Adds `element` under `key` on behalf of `replica`, and returns the delta.
    ///
    /// # Errors
    ///
    /// [`Error::CountersExhausted`](super::Error::CountersExhausted).
    pub fn add(&mut self, replica: ReplicaId, key: K, element: T) -> Result<Self> {
        let kernel = self.kernel.add(replica, (key, element))?;
        Ok(Self { kernel })
    }

    /// Undoes the adds of `element` under `key` that this state has seen, and returns the delta.
    pub fn remove<Q: Ord + ?Sized, R: Ord + ?Sized>(&mut self, key: &Q, element: &R) -> Self
    where
        K: Borrow<Q>,
        T: Borrow<R>,
    {
        let old = self.tags(key, element).cloned().unwrap_or_default();
        let kernel = self.kernel.remove(old.as_slice());
        Self { kernel }
    }

    /// Undoes all the adds under `key` that this state has seen, and returns the delta.
    pub fn remove_key<Q: Ord + ?Sized>(&mut self, key: &Q) -> Self
    where
        K: Borrow<Q>,
    {
        let elements = self.kernel.index.get(key).into_iter().flatten();
        let old = elements.flat_map(|(_, tags)| tags.as_slice());
        let kernel = self.kernel.remove(&old.copied().collect::<Vec<_>>());
        Self { kernel }
    }

    fn tags<Q: Ord + ?Sized, R: Ord + ?Sized>(&self, key: &Q, element: &R) -> Option<&Tags>
    where
        K: Borrow<Q>,
        T: Borrow<R>,
    {
        self.kernel.index.get(key)?.get(element)
    }

    kernel_methods!((K, T));
}

impl<K: Serialize, T: Serialize> ORMap<K, T> {
    fn save(&self) -> impl Serialize {
        self.kernel.save()
    }
}

json_format!("or-map", ORMap<K, T> where Ord);
