//! Known failures: those that a team has accepted, told apart from new ones by their shrunk stories.

mod entry;
mod sift;

use std::path::Path;

pub use entry::Entry;
use serde::{Deserialize, Serialize};
pub use sift::{Sifted, Sifter};

use crate::saved::read_text;
use crate::schedule::{check_format, plain_integers};

const FORMAT: &str = "crdtkit-known";
const VERSION: u32 = 1;
const LARGEST_MIB: u64 = 1;

/// A file of known failures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Known {
    /// As the user named it.
    pub file: String,
    pub entries: Vec<Entry>,
    /// Whether every new failure is to be made into an entry.
    #[serde(skip)]
    pub learns: bool,
}

impl Known {
    pub fn read(path: &Path) -> Result<Self, String> {
        let file = path.display().to_string();
        let entries = parse(&read_text(path, LARGEST_MIB)?);
        Ok(Self {
            entries: entries.map_err(|cause| format!("{file}: {cause}"))?,
            file,
            learns: false,
        })
    }

    /// The text of the file with these entries added, one to a line.
    pub fn to_json_with(&self, more: &[Entry]) -> String {
        let entries = self.entries.iter().chain(more);
        let lines: Vec<_> = entries.map(|entry| format!("\n    {entry}")).collect();
        format!(
            "{{\n  \"format\": \"{FORMAT}\",\n  \"version\": {VERSION},\n  \"failures\": [{}\n  ]\n}}\n",
            lines.join(",")
        )
    }
}

pub fn parse(json: &str) -> Result<Vec<Entry>, String> {
    use serde::de::IgnoredAny;
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Document {
        #[serde(rename = "format")]
        _format: IgnoredAny,
        #[serde(rename = "version")]
        _version: IgnoredAny,
        failures: Vec<Entry>,
    }
    if json.trim().is_empty() {
        return Ok(Vec::new());
    }
    check_format(json, FORMAT, VERSION)?;
    let document: Document =
        serde_json::from_str(&plain_integers(json)).map_err(|error| error.to_string())?;
    for (entry, number) in document.failures.iter().zip(1..) {
        (entry.validate()).map_err(|cause| format!("entry {number} of `failures`: {cause}"))?;
    }
    Ok(document.failures)
}
