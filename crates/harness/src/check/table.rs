//! Lists of named definitions that anyone can add a line to.

/// Makes `$entry` a cheap stand-in for one of the definitions, each of which has a `name`. It sorts
/// in the order of the list, and is written by name.
macro_rules! entries {
    ($(#[$doc:meta])* $entry:ident, $definition:ty, $list:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String", into = "String")]
        pub struct $entry(usize);

        impl $entry {
            fn table() -> &'static [$definition] {
                static TABLE: std::sync::LazyLock<Vec<$definition>> = std::sync::LazyLock::new(|| $list.into());
                &TABLE
            }

            pub fn all() -> impl Iterator<Item = Self> + Clone {
                (0..Self::table().len()).map(Self)
            }

            /// For a name in the source, where a wrong one is a bug.
            pub fn named(name: &str) -> Self {
                Self::all().find(|entry| entry.name == name).expect("the name is in the list")
            }

            pub fn definition(self) -> &'static $definition {
                &Self::table()[self.0]
            }
        }

        impl std::ops::Deref for $entry {
            type Target = $definition;

            fn deref(&self) -> &$definition {
                self.definition()
            }
        }

        impl TryFrom<String> for $entry {
            type Error = String;

            fn try_from(name: String) -> Result<Self, String> {
                let entry = Self::all().find(|entry| entry.name == name);
                entry.ok_or_else(|| format!("this crdtkit knows no `{name}`"))
            }
        }

        impl From<$entry> for String {
            fn from(entry: $entry) -> Self {
                entry.name.into()
            }
        }

        impl std::fmt::Display for $entry {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str(self.name)
            }
        }

        impl std::fmt::Debug for $entry {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str(self.name)
            }
        }
    };
}
pub(super) use entries;
