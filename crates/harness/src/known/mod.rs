//! Known failures: those that a team has accepted, told apart from new ones by their shrunk stories.

mod entry;
mod sift;
mod slips;

use std::path::Path;

pub use entry::Entry;
use serde::{Deserialize, Serialize};
pub use sift::{Sifted, Sifter};

use crate::json_file;
use crate::saved::read_text;
use crate::sim::Case;
use crate::story::Fact;

const FORMAT: &str = "crdtkit-known";
const VERSION: u32 = 1;
pub const LARGEST_MIB: u64 = 1;

/// A file of known failures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Known {
    /// As the user named it.
    pub file: String,
    pub entries: Vec<Entry>,
    /// Whether every new failure is to be made into an entry.
    #[serde(skip)]
    pub proposes_entries: bool,
}

impl Known {
    pub fn read(path: &Path) -> Result<Self, String> {
        let file = path.display().to_string();
        let entries = parse(&read_text(path, LARGEST_MIB)?);
        Ok(Self {
            entries: entries.map_err(|cause| format!("{file}: {cause}"))?,
            file,
            proposes_entries: false,
        })
    }

    /// Says how a new failure differs from the entry that it comes closest to, if any is close.
    pub fn near_miss(&self, subject: &str, case: &Case, ending: &[Fact]) -> Option<Fact> {
        let misses = self
            .entries
            .iter()
            .zip(1..)
            .filter_map(|(entry, number): (_, usize)| {
                let clauses = entry.mismatches(subject, case, ending);
                let is_about_it = entry.is_about(subject, case.finding.check);
                (is_about_it || clauses.len() == 1).then_some((is_about_it, number, clauses))
            });
        let (_, number, clauses) =
            misses.min_by_key(|(is_about_it, _, clauses)| (!is_about_it, clauses.len()))?;
        let text = format!("in entry {number} of {}, {}", self.file, clauses.join("; "));
        (!clauses.is_empty()).then(|| Fact::new("not known", text))
    }

    pub fn has(&self, entry: &Entry) -> bool {
        self.entries.iter().any(|ours| ours.has_same_pattern(entry))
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
    json_file::check_format(json, FORMAT, VERSION)?;
    let document: Document = json_file::parse(json)?;
    for (entry, number) in document.failures.iter().zip(1..) {
        (entry.validate()).map_err(|cause| format!("entry {number} of `failures`: {cause}"))?;
    }
    Ok(document.failures)
}
