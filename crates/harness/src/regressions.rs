//! The traces that the library's gate saves when it fails, and replays first the next time.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::campaign::measurements::{Counterexample, Scope, Setup};
use crate::campaign::suite::Suite;
use crate::interrupt::Watch;
use crate::known::{Known, Sifter};
use crate::report::excuses::UNDECIDED;
use crate::report::matrix::Section;
use crate::report::{Commands, Failure, Report};
use crate::saved::{check_fit, fnv1a, read_text, slug, trace_path};
use crate::schedule::{Schedule, TraceFile};
use crate::sim::{Run, Standing};
use crate::spec::Profile;
use crate::story::{self, Fact};
use crate::subject::SubjectError;
use crate::subject::heartbeat::Monitor;

pub struct Regressions(pub PathBuf);

pub type Saved = (PathBuf, Schedule);

impl Regressions {
    /// Beside the manifest of the crate that Cargo is testing, if it is testing one.
    pub fn beside_manifest(subject: &str) -> Option<Self> {
        let root = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR")?);
        let mut name = slug(subject);
        // The slug drops other letters, and two names must not share a folder for that.
        if name.is_empty() || !subject.is_ascii() {
            name += &format!("{:08x}", fnv1a(subject));
        }
        let folder = root.join("crdtkit-regressions");
        Some(Self(folder.join(name.trim_end_matches('-'))))
    }

    pub fn load(&self, profile: &Profile) -> Result<Vec<Saved>, String> {
        let listing = fs::read_dir(&self.0)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = match listing {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            other => other.map_err(|error| format!("cannot read {}: {error}", self.0.display()))?,
        };
        paths.retain(|path| is_trace(path));
        paths.sort();
        let load = |path: PathBuf| {
            let text = read_text(&path, TraceFile::LARGEST_MIB)?;
            let schedule = parse(&text, profile)
                .map_err(|cause| format!("{}: {cause}; mend or delete it", path.display()))?;
            Ok((path, schedule))
        };
        paths.into_iter().map(load).collect()
    }

    fn save(&self, found: &Counterexample) -> io::Result<PathBuf> {
        found.trace.check_size().map_err(io::Error::other)?;
        let json = found.trace.to_json();
        let holds =
            |path: &Path| read_text(path, TraceFile::LARGEST_MIB).is_ok_and(|it| it == json);
        let path = trace_path(&self.0, &found.trace, found.check, holds);
        if path.exists() {
            return Ok(path);
        }
        fs::create_dir_all(&self.0)?;
        // Another test may be reading the folder, and must not meet half a file.
        let (process, thread) = (std::process::id(), std::thread::current().id());
        let draft = self.0.join(format!(".draft-{process}-{thread:?}"));
        fs::write(&draft, json)?;
        fs::rename(draft, &path)?;
        Ok(path)
    }
}

impl Commands for Regressions {
    fn replay(&self, _: &Setup, found: &Counterexample) -> Option<String> {
        Some(match self.save(found) {
            Ok(path) => format!("saved as {}, which runs first from now on", path.display()),
            Err(error) => format!("cannot save the trace in {}: {error}", self.0.display()),
        })
    }
}

/// Editors and file managers leave hidden files beside the real ones.
fn is_trace(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !name.starts_with('.') && name.to_lowercase().ends_with(".json")
}

fn parse(text: &str, profile: &Profile) -> Result<Schedule, String> {
    let trace = TraceFile::from_json(text)?;
    check_fit(&trace, &profile.name, profile)?;
    Ok(trace.schedule())
}

/// The failures of the saved traces. The monitor is told the index of each in place of a seed.
pub fn replay(
    saved: &[Saved],
    suite: &Suite,
    known: &Known,
    monitor: &Arc<Monitor>,
) -> Result<Report, SubjectError> {
    let Suite { name, profile, .. } = suite;
    let mut report = Report {
        title: "crdtkit: a saved trace does not pass, so no seed was run".into(),
        ..Report::default()
    };
    for ((path, schedule), index) in saved.iter().zip(0..) {
        monitor.enter(index);
        let (subject, file) = (&mut *(suite.factory)(), path.display().to_string());
        let run = Run::new(schedule, profile, subject)?;
        let mut sifter = Sifter::new(known, name, profile, Watch::start());
        let cases = sifter.sift(schedule, &run, subject, |_| true)?.new;
        if sifter.is_undecided {
            report.doubts.push(format!("{file}: {UNDECIDED}"));
        }
        // The file is named for the check that it was shrunk for.
        let plainest = cases.iter().min_by_key(|case| {
            let check = case.finding.check;
            (!file.contains(&format!("-{check}-")), check)
        });
        report.failures.extend(plainest.map(|case| Failure {
            block: Section::of(case.finding.check, Scope::Run).letter(),
            claim: case.finding.check.to_string(),
            subject: name.clone(),
            facts: vec![Fact::new("trace", &file)],
            story: Some(story::tell(name, profile, case, Standing::Minimal)),
            ..Failure::default()
        }));
    }
    Ok(report)
}
