//! Ways to find a kernel's dots by value.

use std::collections::BTreeMap;

use super::dot::Dot;
use super::tags::Tags;

/// A view of a [`Kernel`](super::kernel::Kernel)'s entries, which the kernel keeps up to date.
pub trait Index<V>: Default {
    /// Returns the dots that the index now has for `value`.
    fn link(&mut self, value: &V, dot: Dot) -> &[Dot];
    fn unlink(&mut self, value: &V, dot: Dot);
}

/// No index, for a type that never looks a value up.
impl<V> Index<V> for () {
    fn link(&mut self, _: &V, _: Dot) -> &[Dot] {
        &[]
    }

    fn unlink(&mut self, _: &V, _: Dot) {}
}

/// Each live element with its dots.
pub type ByElement<T> = BTreeMap<T, Tags>;

impl<T: Ord + Clone> Index<T> for ByElement<T> {
    fn link(&mut self, element: &T, dot: Dot) -> &[Dot] {
        let tags = self.entry(element.clone()).or_default();
        tags.insert(dot);
        tags.as_slice()
    }

    fn unlink(&mut self, element: &T, dot: Dot) {
        if let Some(tags) = self.get_mut(element) {
            tags.remove(dot);
            if tags.as_slice().is_empty() {
                self.remove(element);
            }
        }
    }
}

/// Each key that has a live element, with those elements.
pub type ByKey<K, T> = BTreeMap<K, ByElement<T>>;

impl<K: Ord + Clone, T: Ord + Clone> Index<(K, T)> for ByKey<K, T> {
    fn link(&mut self, (key, element): &(K, T), dot: Dot) -> &[Dot] {
        self.entry(key.clone()).or_default().link(element, dot)
    }

    fn unlink(&mut self, (key, element): &(K, T), dot: Dot) {
        if let Some(elements) = self.get_mut(key) {
            elements.unlink(element, dot);
            if elements.is_empty() {
                self.remove(key);
            }
        }
    }
}
