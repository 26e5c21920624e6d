//! The report as versioned JSON.

use serde::{Deserialize, Serialize};

use crate::evidence::measurements::Measurements;
use crate::evidence::report::{Report, Status};
use crate::schedule::check_format;

const FORMAT: &str = "crdtkit-report";
const VERSION: u32 = 1;

/// `measurements` are the counts behind a seeded run, which `combine` reads back.
pub fn render(report: &Report, measurements: Option<&Measurements>) -> String {
    #[derive(Serialize)]
    struct Document<'a> {
        format: &'a str,
        version: u32,
        verdict: Status,
        #[serde(flatten)]
        report: &'a Report,
        #[serde(skip_serializing_if = "Option::is_none")]
        measurements: Option<&'a Measurements>,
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

/// The measurements in a JSON report.
pub fn measurements(json: &str) -> Result<Measurements, String> {
    #[derive(Deserialize)]
    struct Document {
        measurements: Option<Measurements>,
    }
    check_format(json, FORMAT, VERSION)?;
    let document: Document = serde_json::from_str(json).map_err(|error| error.to_string())?;
    let measurements = document
        .measurements
        .ok_or("it has no `measurements`, so it is not from `run`, `mutants` or `diff`")?;
    if measurements
        .counterexamples
        .iter()
        .all(|found| found.story.is_drawable())
    {
        Ok(measurements)
    } else {
        Err("a story refers to a lane or a step that it does not have".into())
    }
}
