//! Withdrawing the reports of an earlier run, which CI would take for those of this one.

use std::path::Path;

use super::files::{Destination, read_text, redirected_stream};
use super::paths::Paths;
use super::terminal;
use crdtkit_formats::json::{self, Extent};
use crdtkit_formats::{html, junit};
use crdtkit_harness::report::Report;
use crdtkit_harness::report::render::text::is_matrix;

const LARGEST_REPORT_MIB: u64 = 256;

/// Replaces each earlier report among the outputs with one that has no results, and says why.
pub fn earlier_reports(paths: &Paths, cause: &str) {
    let report = Report {
        title: "crdtkit run without a result".into(),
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
        if report_at(path).is_some()
            && let Err(error) = Destination::new(path).and_then(|file| file.write(&text))
        {
            terminal::warn(&format!("warning: an earlier report remains: {error:#}"));
        }
    }
}

/// How much of a seeded run the file covers, if it is the JSON report of one.
pub fn extent_at(path: &Path) -> Option<Extent> {
    json::extent(&report_at(path)?)
}

/// Whether the file is empty, a report, or what this option writes.
pub fn is_replaceable(option: &str, path: &Path) -> bool {
    let is_ours = |text: String| match option {
        _ if text.trim().is_empty() => true,
        "out" => is_matrix(&text),
        "log-protocol" => text
            .lines()
            .take(1)
            .any(|it| it.contains(r#" > {"op":"hello""#)),
        _ => false,
    };
    report_at(path).is_some() || read_text(path, LARGEST_REPORT_MIB).is_ok_and(is_ours)
}

/// The text of the file, if it is a report.
fn report_at(path: &Path) -> Option<String> {
    if !path.is_file() || redirected_stream(path).is_some() {
        return None;
    }
    let text = read_text(path, LARGEST_REPORT_MIB).ok()?;
    (json::is_report(&text) || junit::is_report(&text) || html::is_report(&text)).then_some(text)
}
