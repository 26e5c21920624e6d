//! Makes the type [`Check`] from a list of definitions.

use std::fmt;

use super::{Check, Definition};

/// The rules of the specifications rank between the two lists.
macro_rules! checks {
    ($($early:ident => $early_definition:expr),*; $($late:ident => $late_definition:expr,)*) => {
        /// One check. It dereferences to its [`Definition`], and files hold it by name.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String", into = "String")]
        pub enum Check {
            $($early,)*
            Rule(&'static crate::spec::Rule),
            $($late,)*
        }

        impl Check {
            /// All but the rules.
            const GENERAL: &[Self] = &[$(Self::$early,)* $(Self::$late,)*];

            pub fn all() -> impl Iterator<Item = Self> + Clone {
                let rules = crate::spec::Rule::all().iter().map(|&rule| Self::Rule(rule));
                [$(Self::$early),*].into_iter().chain(rules).chain([$(Self::$late),*])
            }

            pub fn definition(self) -> &'static Definition {
                match self {
                    $(Self::$early => &$early_definition,)*
                    Self::Rule(rule) => rules::definition(rule),
                    $(Self::$late => &$late_definition,)*
                }
            }
        }
    };
}
pub(super) use checks;

impl std::ops::Deref for Check {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        self.definition()
    }
}

impl TryFrom<String> for Check {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let check = Self::all().find(|check| check.name == name);
        check.ok_or_else(|| format!("this crdtkit knows no `{name}`"))
    }
}

impl From<Check> for String {
    fn from(check: Check) -> Self {
        check.name.into()
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Debug for Check {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}
