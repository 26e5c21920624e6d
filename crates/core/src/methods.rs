//! Public methods that several types have word for word.
//!
//! They are inherent rather than in a trait, so that using a type needs one import.

/// `merge`, for a type whose `merge_from` cannot fail.
macro_rules! pure_merge {
    () => {
        /// The state that has seen all that `self` and `other` have.
        #[must_use = "`merge_from` is the form that changes `self`"]
        pub fn merge(&self, other: &Self) -> Self {
            let mut merged = self.clone();
            merged.merge_from(other);
            merged
        }
    };
}
pub(super) use pure_merge;

/// What a type hands straight to its `kernel`, whose entries hold a `$value`.
macro_rules! kernel_methods {
    ($value:ty) => {
        $crate::methods::pure_merge!();

        /// Merges a state or a delta into this one.
        pub fn merge_from(&mut self, other: &Self) {
            self.kernel.merge_from(&other.kernel);
        }

        /// A key that is equal exactly when the states are.
        pub fn state_key(&self) -> $crate::StateKey<$value> {
            self.kernel.state_key()
        }

        fn load(saved: $crate::kernel::SavedKernel<$value>) -> $crate::Result<Self> {
            $crate::kernel::Kernel::load(saved).map(|kernel| Self { kernel })
        }
    };
}
pub(super) use kernel_methods;
