//! Withdrawing the reports of an earlier run, which CI would take for those of this one.

use std::path::Path;

use super::files::{Destination, read_text, redirected_stream};
use super::paths::Paths;
use super::terminal;
use crdtkit_formats::json::{self, Extent};
use crdtkit_formats::{html, junit};
use crdtkit_harness::report::Report;
use crdtkit_harness::report::render::text::is_matrix;

const TITLE: &str = "crdtkit run without a result";
const LARGEST_REPORT_MIB: u64 = 256;

/// Replaces each earlier report among the outputs with one that has no results, and says why.
pub fn earlier_reports(paths: &Paths, cause: &str) {
    let report = Report {
        title: TITLE.into(),
        doubts: vec![format!("the run could not be made: {cause}")],
        ..Report::default()
    };
    for (option, path) in paths.harmless_outputs() {
        let text = match option {
            "json" => json::render(&report, None),
            "junit" => junit::render(&report),
            "html" => html::render(&report),
            _ => continue,
        };
        if text_at(path).is_some_and(|earlier| is_output_of(option, &earlier))
            && let Err(error) = Destination::new(path).and_then(|file| file.write(&text))
        {
            terminal::warn(&format!("warning: an earlier report remains: {error:#}"));
        }
    }
}

/// What an output finds at its path.
pub struct Earlier {
    pub is_empty: bool,
    /// Whether it is what this option writes.
    pub is_alike: bool,
    /// How much of a seeded run it covers, if it is the JSON report of one.
    pub extent: Option<Extent>,
    /// Whether it is a JSON report that has not been withdrawn.
    pub is_result: bool,
}

impl Earlier {
    pub fn at(option: &str, path: &Path) -> Self {
        let text = text_at(path);
        let report = text.as_deref().filter(|it| json::is_report(it));
        Self {
            is_empty: text.as_deref().is_some_and(|it| it.trim().is_empty()),
            is_alike: text.as_deref().is_some_and(|it| is_output_of(option, it)),
            extent: report.and_then(json::extent),
            is_result: report.is_some_and(|it| !it.contains(TITLE)),
        }
    }

    pub fn is_replaceable(&self) -> bool {
        self.is_empty || self.is_alike
    }
}

fn is_output_of(option: &str, text: &str) -> bool {
    match option {
        "json" => json::is_report(text),
        "junit" => junit::is_report(text),
        "html" => html::is_report(text),
        "out" => is_matrix(text),
        "log-protocol" => {
            (text.lines().next()).is_some_and(|it| it.contains(r#" > {"op":"hello""#))
        }
        _ => false,
    }
}

/// Only that of a plain file, since a pipe would block.
fn text_at(path: &Path) -> Option<String> {
    let is_plain = path.is_file() && redirected_stream(path).is_none();
    is_plain.then(|| read_text(path, LARGEST_REPORT_MIB).ok())?
}
