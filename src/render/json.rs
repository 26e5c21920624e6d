//! The report as versioned JSON.

use serde::Serialize;

use crate::evidence::report::{Report, Status};

pub const FORMAT: &str = "crdtkit-report";
pub const VERSION: u32 = 1;

/// `measurements` are the counts behind a seeded run, which `combine` reads back.
pub fn render(report: &Report, measurements: Option<&impl Serialize>) -> String {
    #[derive(Serialize)]
    struct Document<'a, M> {
        format: &'a str,
        version: u32,
        verdict: Status,
        #[serde(flatten)]
        report: &'a Report,
        #[serde(skip_serializing_if = "Option::is_none")]
        measurements: Option<&'a M>,
    }
    let verdict = report.verdict();
    let document = Document {
        format: FORMAT,
        version: VERSION,
        verdict,
        report,
        measurements,
    };
    serde_json::to_string_pretty(&document).expect("a report has only text keys") + "\n"
}
