//! Finding things by the names that users type.

use anyhow::{Error, Result};

pub fn position<S: AsRef<str>>(noun: &str, wanted: &str, names: &[S]) -> Result<usize> {
    crdtkit_harness::names::position(noun, wanted, names).map_err(Error::msg)
}
