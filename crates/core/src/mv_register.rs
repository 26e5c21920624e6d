//! The multi-value register.
//!
//! A write replaces the writes that it has seen. Concurrent writes stand side by
//! side until a later write replaces them all.
//!
//! Almeida, Shoker and Baquero, "Delta State Replicated Data Types" (2018).

use serde::Serialize;

use super::json::json_format;
use super::kernel::Kernel;
use super::methods::kernel_methods;
use super::{ReplicaId, Result};

/// A register that keeps every concurrent write.
///
/// ```
/// use crdtkit::crdt::MVRegister;
///
/// let (mut a, mut b) = (MVRegister::new(), MVRegister::new());
/// a.write(1, "red")?;
/// b.write(2, "blue")?;
/// a.merge_from(&b);
/// assert!(a.iter().eq(&["blue", "red"]));
///
/// a.write(1, "purple")?;
/// assert!(b.merge(&a).iter().eq(&["purple"]));
/// # Ok::<(), crdtkit::crdt::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MVRegister<T> {
    #[doc(hidden)]
    pub kernel: Kernel<T, ()>,
}

impl<T> Default for MVRegister<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> MVRegister<T> {
    /// A register that was never written.
    pub fn new() -> Self {
        let kernel = Kernel::default();
        Self { kernel }
    }
}

impl<T: Ord + Clone> MVRegister<T> {
    /// The distinct values of the writes that nothing has replaced, in ascending order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> {
        let mut values: Vec<_> = self.kernel.entries.values().collect();
        values.sort_unstable();
        values.dedup();
        values.into_iter()
    }

    /// Replaces all values by `value` on behalf of `replica`, and returns the delta.
    ///
    /// # Errors
    ///
    /// [`Error::CountersExhausted`](super::Error::CountersExhausted).
    pub fn write(&mut self, replica: ReplicaId, value: T) -> Result<Self> {
        let old: Vec<_> = self.kernel.entries.keys().copied().collect();
        // The add goes first because it can fail.
        let mut kernel = self.kernel.add(replica, value)?;
        kernel.merge_from(&self.kernel.remove(&old));
        Ok(Self { kernel })
    }

    kernel_methods!(T);
}

impl<T: Serialize> MVRegister<T> {
    fn save(&self) -> impl Serialize {
        self.kernel.save()
    }
}

json_format!("mv-register", MVRegister<T> where Ord);
