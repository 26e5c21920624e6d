//! The folder need not exist before the first failure, so a slip in its path would replay nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Regressions, first_name, fit, folder_name, suffix};
use crate::campaign::suite::Suite;
use crate::names::is_slip_for;
use crate::saved::{read_trace, trace_files};
use crate::schedule::TraceFile;

impl Regressions {
    pub(super) fn refuse_slip_in_path(&self, suite: &Suite) -> Result<(), String> {
        let named = self.roots.first().unwrap_or(&self.folders[0]);
        if named.exists() {
            return Ok(());
        }
        self.meant_by(named, suite).map_or(Ok(()), |meant| {
            let (path, meant) = (named.display(), meant.display());
            Err(format!(
                "there is no folder {path}; did you mean `{meant}`? If not, create it"
            ))
        })
    }

    /// A folder nearby that has traces for the subject, and that this run does not replay.
    fn meant_by(&self, named: &Path, suite: &Suite) -> Option<PathBuf> {
        let holds = |folder: &Path, is_sign: &dyn Fn(&TraceFile) -> bool| {
            let files = folder.is_dir().then(|| trace_files(folder).ok()).flatten();
            (files.iter().flatten()).any(|file| read_trace(file).is_ok_and(|it| is_sign(&it)))
        };
        let name = first_name(&suite.name, suite.origin);
        let is_own = |trace: &TraceFile| {
            first_name(&trace.subject, trace.origin) == name && self.other_owner(trace).is_none()
        };
        // Without a root, each subject has a folder of its own, and those may have like names.
        let would_run =
            |it: &TraceFile| is_own(it) || (!self.roots.is_empty() && fit(it, suite).is_ok());
        let is_replayed = |other: &Path| {
            let mut roots = self.roots.iter().flat_map(|it| it.canonicalize());
            (other.canonicalize()).is_ok_and(|other| roots.any(|it| it == other))
        };
        let own_folders = ["", suffix(suite.origin)].map(|suffix| folder_name(name) + suffix);
        // Only a likely one is searched whole, as a neighbour may be a tree of build products.
        neighbours(named).into_iter().find(|other| {
            let is_slip = is_slip_for(&named.to_string_lossy(), &other.to_string_lossy());
            let has_own = own_folders.iter().any(|it| holds(&other.join(it), &is_own));
            (has_own || (is_slip && holds(other, &would_run))) && !is_replayed(other)
        })
    }
}

fn is_folder(path: &Path) -> bool {
    Path::new(".").join(path).is_dir()
}

/// The path with its first missing part replaced, left out, or put below one more folder.
fn neighbours(path: &Path) -> Vec<PathBuf> {
    let base = path.ancestors().find(|it| is_folder(it)).unwrap_or(path);
    let missing: Vec<_> = path.iter().skip(base.iter().count()).collect();
    let rest = missing.get(1..).unwrap_or_default();
    let listing = Path::new(".").join(base).read_dir().into_iter().flatten();
    let names: BTreeSet<_> = listing.flatten().map(|it| it.file_name()).collect();
    let join = |head: PathBuf, tail: &[_]| head.iter().chain(tail.iter().copied()).collect();
    let replaced = names.iter().map(|name| join(base.join(name), rest));
    let deeper = names.iter().map(|name| join(base.join(name), &missing));
    let shorter = Some(join(base.into(), rest)).filter(|it: &PathBuf| it.file_name().is_some());
    replaced.chain(deeper).chain(shorter).collect()
}
