//! A cheap stand-in for one of the definitions of block [E].

use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Definition, definitions};

static TABLE: LazyLock<Vec<Definition>> = LazyLock::new(definitions);

/// It sorts in the order of the rows, and files hold it by name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Situation(usize);

impl Situation {
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..TABLE.len()).map(Self)
    }

    /// For a name in the source, where a wrong one is a bug.
    pub fn named(name: &str) -> Self {
        let situation = Self::all().find(|situation| situation.name == name);
        situation.expect("the name is in the list")
    }

    pub fn definition(self) -> &'static Definition {
        &TABLE[self.0]
    }
}

impl std::ops::Deref for Situation {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        self.definition()
    }
}

impl TryFrom<String> for Situation {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let situation = Self::all().find(|situation| situation.name == name);
        situation.ok_or_else(|| format!("this crdtkit knows no `{name}`"))
    }
}

impl From<Situation> for String {
    fn from(situation: Situation) -> Self {
        situation.name.into()
    }
}

impl fmt::Display for Situation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Debug for Situation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}
