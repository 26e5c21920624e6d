//! Where a report goes: the terminal, files, and the comparison with committed evidence.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;

use super::files::{Destination, is_same_file, read_text};
use super::terminal::{self, Color};
use super::words::option;
use crdtkit_adapter::{last_words, parent};
use crdtkit_formats::{html, json, junit};
use crdtkit_harness::campaign::measurements::Measurements;
use crdtkit_harness::interrupt::Watch;
use crdtkit_harness::report::matrix::summary;
use crdtkit_harness::report::render::{printable, text};
use crdtkit_harness::report::{Failure, Report, Status};
use crdtkit_harness::subject::SubjectError;

const LARGEST_EVIDENCE_MIB: u64 = 16;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Also write the matrix to FILE
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Exit 1 with a diff unless FILE holds this very matrix
    #[arg(long, value_name = "FILE")]
    check: Option<PathBuf>,
    /// Write a JSON report; `-` prints it in place of the matrix
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write an HTML report, in which you can step through each failure's story
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print every row of the gate's matrix, and every inner step of a story
    #[arg(long, short)]
    verbose: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: Color,
}

#[derive(Clone, Copy)]
enum Format {
    Text,
    Json,
    Junit,
    Html,
}

/// Outputs that have been checked and wait for a report.
pub struct Output {
    files: Vec<(Format, Destination)>,
    /// The format that replaces the matrix on stdout.
    piped: Option<Format>,
    committed: Option<(PathBuf, String)>,
    watch: Watch,
    is_verbose: bool,
    color: Color,
}

impl OutputArgs {
    /// A glob may name the earlier result among the inputs. Any other file there has been refused.
    pub fn is_json(&self, path: &Path) -> bool {
        self.json.as_ref().is_some_and(|it| is_same_file(it, path))
    }

    /// Call this before the work, so that a bad path is refused at once.
    pub fn open(&self) -> Result<Output> {
        let committed = match &self.check {
            Some(path) => Some((path.clone(), read_text(path, LARGEST_EVIDENCE_MIB)?)),
            None => None,
        };
        let mut output = Output {
            files: Vec::new(),
            piped: None,
            committed,
            watch: Watch::start(),
            is_verbose: self.verbose,
            color: self.color,
        };
        let wanted = [
            (Format::Text, &self.out),
            (Format::Json, &self.json),
            (Format::Junit, &self.junit),
            (Format::Html, &self.html),
        ];
        for (format, path) in wanted {
            let Some(path) = path else { continue };
            if path == Path::new("-") {
                ensure!(
                    output.piped.replace(format).is_none(),
                    "only one output can be `-`"
                );
                continue;
            }
            output.files.push((format, Destination::new(path)?));
        }
        Ok(output)
    }
}

impl Output {
    /// Prints and saves the report, and returns the verdict of the command.
    pub fn deliver(&self, report: &Report) -> Result<Status> {
        self.deliver_with(report, None)
    }

    /// As [`Self::deliver`], with the measurements behind the report in its JSON form.
    pub fn deliver_with(&self, report: &Report, counts: Option<&Measurements>) -> Result<Status> {
        if let Some(cause) = last_words::refusal() {
            bail!("at its end, the adapter says: {cause}");
        }
        // Any other verdict says more.
        if let Some(cause) = last_words::failure().filter(|_| report.verdict() == Status::Pass) {
            bail!(SubjectError::Unusable(cause.into()));
        }
        // A partial matrix must not replace committed evidence, nor be compared with it.
        let is_partial = self.watch.is_raised();
        let report = &Report {
            opens_steps: self.is_verbose,
            ..report.clone()
        };
        let summary = (counts.filter(|_| !self.is_verbose))
            .map(|counts| summary(counts, report, Some("--verbose says why")));
        let shown = summary.as_ref().unwrap_or(report);
        let matrix = text::plain(shown);
        let mut judged = report.clone();
        if let Some((path, committed)) = &self.committed
            && !is_partial
            && is_stale(path, committed, &matrix)
        {
            judged.failures.push(stale(path.display().to_string()));
        }
        if is_partial && judged.verdict() == Status::Pass {
            judged.doubts.push("the run was interrupted".into());
        }
        let render = |format| match format {
            Format::Text => matrix.clone(),
            Format::Json => json::render(&judged, counts),
            Format::Junit => junit::render(&judged),
            Format::Html => html::render(&judged),
        };
        let printed = |report| match self.piped {
            Some(format) => render(format),
            None => text::painted(report, self.color.paint()),
        };
        if !parent::is_connected() {
            terminal::print(&printed(shown))?;
        }
        for &(format, ref file) in &self.files {
            match format {
                Format::Text if is_partial => {
                    terminal::warn("interrupted, so --out is left as it was")
                }
                Format::Text | Format::Json | Format::Junit | Format::Html => {
                    file.write(&render(format))?
                }
            }
        }
        if parent::is_connected() {
            let shown = Report {
                failures: judged.failures.clone(),
                ..shown.clone()
            };
            let text = self.piped.map_or_else(|| text::for_test(&shown), render);
            parent::finish(&done_line(&judged, &text, &render(Format::Json)));
        }
        Ok(judged.verdict())
    }
}

/// The failure of `--check`.
pub fn stale(file: String) -> Failure {
    Failure {
        block: '-',
        claim: "the committed evidence is current".into(),
        subject: file,
        ..Failure::default()
    }
}

/// What a parent that is the adapter gets in place of the matrix.
fn done_line(report: &Report, text: &str, json: &str) -> String {
    let headline = match (report.failures.first(), report.doubts.first()) {
        (Some(failure), _) => failure.headline(),
        (None, Some(doubt)) => format!("inconclusive: {doubt}"),
        (None, None) if report.verdict() == Status::Pass => "every claim holds".into(),
        (None, None) => "not every claim holds".into(),
    };
    // No JSON string holds a raw line end, so this changes only the layout.
    let json: String = json.lines().map(str::trim_ascii_start).collect();
    format!(
        r#"{{"op":"done","exit":{},"headline":{},"text":{},"report":{json}}}"#,
        super::exit_code(report.verdict()),
        serde_json::Value::from(printable(&headline)),
        serde_json::Value::from(text),
    )
}

/// Shows the difference, if there is one.
fn is_stale(path: &Path, committed: &str, fresh: &str) -> bool {
    let (old, new): (Vec<_>, Vec<_>) = (committed.lines().collect(), fresh.lines().collect());
    if old == new {
        return false;
    }
    let name = path.display().to_string();
    terminal::warn(&printable(&format!("{name} is stale:")));
    let diff = similar::TextDiff::from_slices(&old, &new);
    for line in diff
        .unified_diff()
        .header(&name, "this run")
        .to_string()
        .lines()
    {
        terminal::warn(&printable(line));
    }
    terminal::warn(&printable(&format!(
        "The matrix may change between releases of crdtkit, so a file from an older release will \
         differ. To regenerate it, run this command with `{}` in place of --check.",
        option("out", &name)
    )));
    true
}
