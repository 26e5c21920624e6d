//! The report as versioned JSON.

use serde::{Deserialize, Serialize};

use crdtkit_harness::campaign::measurements::Measurements;
use crdtkit_harness::history::wire_name;
use crdtkit_harness::json_file::{check_format, parse};
use crdtkit_harness::regressions;
use crdtkit_harness::report::render::is_unprintable;
use crdtkit_harness::report::{Report, Status, matrix};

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
    let json = serde_json::to_string_pretty(&document).expect("a report has only text keys");
    escape_unprintable(&json) + "\n"
}

/// The report may go to a terminal, and serde_json escapes only the controls below U+0020.
fn escape_unprintable(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && is_unprintable(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                escaped += &format!("\\u{unit:04x}");
            }
        } else {
            escaped.push(c);
        }
    }
    escaped
}

pub fn is_report(text: &str) -> bool {
    check_format(text, FORMAT, VERSION).is_ok()
}

/// How much of a run a report covers.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Shard,
    Whole,
}

/// `None` unless it is the report of a seeded run.
pub fn extent(text: &str) -> Option<Extent> {
    #[derive(Deserialize)]
    struct Document {
        title: String,
        shard: Option<String>,
        measurements: Option<Share>,
    }
    #[derive(Deserialize)]
    struct Share {
        shard: Option<String>,
    }
    let document: Document = serde_json::from_str(text).ok()?;
    let shard = match document.measurements {
        Some(share) => share.shard,
        None if document.title == regressions::TITLE => document.shard,
        None => return None,
    };
    Some(shard.map_or(Extent::Whole, |_| Extent::Shard))
}

/// What the whole run would have reported, if this shard ended at a saved trace.
pub fn ended_at_trace(json: &str) -> Option<Report> {
    check_format(json, FORMAT, VERSION).ok()?;
    let mut report: Report = parse(json).ok()?;
    report.shard.take()?;
    (report.verdict() != Status::Pass).then_some(report)
}

/// The measurements in a JSON report, unless it contradicts itself.
pub fn measurements(json: &str) -> Result<Measurements, String> {
    #[derive(Deserialize)]
    struct Document {
        measurements: Option<Measurements>,
        #[serde(default)]
        doubts: Vec<String>,
        #[serde(default)]
        failures: Vec<serde::de::IgnoredAny>,
    }
    check_format(json, FORMAT, VERSION)?;
    let document: Document = parse(json)?;
    let Some(measurements) = document.measurements else {
        let mut cause = "it has no `measurements`, so it is not from a finished `run`, `mutants` \
                         or `diff`"
            .to_owned();
        if !document.failures.is_empty() {
            cause += "; it tells of a trace that fails";
        }
        cause.extend(
            document
                .doubts
                .first()
                .map(|doubt| format!("; it says: {doubt}")),
        );
        return Err(cause);
    };
    let stated: Stated = parse(json)?;
    if stated.failures.iter().any(|it| it.block == 'R') {
        return Err(
            "it tells of a saved trace that fails; if that is accepted now, run the shard again"
                .into(),
        );
    }
    (measurements.validate())
        .and_then(|()| stated.check(matrix::report(&measurements, &()).verdict()))
        .map_err(|cause| format!("the report contradicts itself: {cause}"))?;
    Ok(measurements)
}

/// The files that `--check` found stale in that run, which its measurements do not show.
pub fn stale_files(json: &str) -> Vec<String> {
    let stated = serde_json::from_str::<Stated>(json).into_iter();
    let stale = stated
        .flat_map(|it| it.failures)
        .filter(|it| it.block == '-');
    stale.map(|it| it.subject).collect()
}

/// What a report says that its measurements come to.
#[derive(Deserialize)]
struct Stated {
    verdict: String,
    failures: Vec<StatedFailure>,
}

#[derive(Deserialize)]
struct StatedFailure {
    block: char,
    subject: String,
}

impl Stated {
    fn check(&self, computed: Status) -> Result<(), String> {
        let (stated, computed) = (&*self.verdict, &*wire_name(&computed));
        // A stale copy of the matrix is a failure of no block, and is not in the measurements.
        let is_only_stale =
            !self.failures.is_empty() && self.failures.iter().all(|it| it.block == '-');
        match (stated, computed) {
            _ if stated == computed => Ok(()),
            ("fail", _) if is_only_stale => Ok(()),
            // Earlier releases had fewer reasons for doubt.
            ("pass", "inconclusive") => Ok(()),
            _ => Err(format!(
                "its `verdict` is {stated:?}, but its `measurements` come to {computed:?}"
            )),
        }
    }
}
