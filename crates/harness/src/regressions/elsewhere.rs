//! The traces that lie elsewhere. The folder need not exist before the first failure, so a slip in
//! its path, or another working directory, would replay nothing.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Regressions, first_name, fit, folder_name, suffix};
use crate::campaign::suite::Suite;
use crate::names::is_slip_for;
use crate::saved::{read_text, read_trace, trace_files};
use crate::schedule::TraceFile;

/// Every run searches for them, so that must be cheap.
const DEEPEST: usize = 4;
const MOST_FOLDERS: usize = 10_000;
const NO_SOURCES: [&str; 6] = [
    "node_modules",
    "site-packages",
    "target",
    "build",
    "dist",
    "__pycache__",
];

impl Regressions {
    fn named(&self) -> &Path {
        self.roots.first().unwrap_or(&self.folders[0])
    }

    /// The subject's own traces that a run with this root has saved from a folder further down, and
    /// a warning for each that does not fit. That may be for another package's subject of this name.
    pub(super) fn strays(&self, suite: &Suite) -> Result<(Vec<PathBuf>, Vec<String>), String> {
        let (mut strays, mut warnings) = (Vec::new(), Vec::new());
        let root = self.roots.first().filter(|it| it.exists());
        let root = root.and_then(|it| as_relative(it));
        let is_twin =
            |it: &PathBuf| root.iter().any(|root| it.ends_with(root)) && !self.is_root(it);
        for twin in self.namesakes().filter(is_twin) {
            let folders = Self::below(&twin, suite, None).folders;
            for file in trace_files(&twin)? {
                let is_in_its_folder = folders.iter().any(|it| file.starts_with(it));
                let text = read_text(&file, TraceFile::LARGEST_MIB).unwrap_or_default();
                match read_trace(&file) {
                    Ok(trace) if is_in_its_folder || self.is_of(&trace, suite) => {
                        match fit(&trace, suite) {
                            Ok(()) => strays.push(file),
                            Err(cause) => {
                                warnings.push(format!("{} is not run: {cause}", file.display()))
                            }
                        }
                    }
                    // Loading it gives the error. Other tools have folders of such names too.
                    Err(_) if is_in_its_folder || text.contains("crdtkit-trace") => {
                        strays.push(file)
                    }
                    _ => {}
                }
            }
        }
        Ok((strays, warnings))
    }

    fn is_of(&self, trace: &TraceFile, suite: &Suite) -> bool {
        first_name(&trace.subject, trace.origin) == first_name(&suite.name, suite.origin)
            && self.other_owner(trace).is_none()
    }

    fn is_root(&self, folder: &Path) -> bool {
        let mut roots = self.roots.iter().flat_map(|it| it.canonicalize());
        (folder.canonicalize()).is_ok_and(|folder| roots.any(|it| it == folder))
    }

    /// For a run that has found no trace of the subject's own.
    pub(super) fn refuse_slip_in_path(&self, suite: &Suite) -> Result<(), String> {
        if self.folders.iter().any(|it| it.exists()) {
            return Ok(());
        }
        let named = self.named();
        let is_pattern = |path: &Path| path.to_string_lossy().contains('*') && !path.exists();
        let base = named.ancestors().find(|it| !is_pattern(it));
        let base = base.filter(|&it| it != named).map(PathBuf::from);
        (base.or_else(|| self.meant_by(named, suite))).map_or(Ok(()), |meant| {
            let missing = if named.exists() {
                &self.folders[0]
            } else {
                named
            };
            let (path, meant) = (missing.display(), meant.display());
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
        let is_own = |trace: &TraceFile| self.is_of(trace, suite);
        // Without a root, each subject has a folder of its own, and those may have like names.
        let would_run =
            |it: &TraceFile| is_own(it) || (!self.roots.is_empty() && fit(it, suite).is_ok());
        let own_folders = ["", suffix(suite.origin)].map(|suffix| folder_name(name) + suffix);
        // Only a likely one is searched whole, as a neighbour may be a tree of build products.
        let nearby = if named.exists() {
            Vec::new()
        } else {
            neighbours(named)
        };
        let nearby = nearby.into_iter().find(|other| {
            let is_slip = is_slip_for(&named.to_string_lossy(), &other.to_string_lossy());
            let has_own = own_folders.iter().any(|it| holds(&other.join(it), &is_own));
            (has_own || (is_slip && holds(other, &would_run))) && !self.is_root(other)
        });
        nearby.or_else(|| {
            self.namesakes()
                .find(|it| holds(it, &is_own) && !self.is_root(it))
        })
    }

    /// The folders below the working directory, in its repository, that are named as the root is, or nearly.
    fn namesakes(&self) -> impl Iterator<Item = PathBuf> {
        let name = |entry: &DirEntry| entry.file_name().to_string_lossy().into_owned();
        let is_searched = move |entry: &DirEntry| {
            let is_source = !name(entry).starts_with('.') && !NO_SOURCES.contains(&&*name(entry));
            entry.depth() == 0
                || (entry.file_type().is_dir() && is_source && !entry.path().join(".git").exists())
        };
        let last = self
            .named()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let start = as_relative(self.named()).map(|_| ".");
        let walks =
            (start.into_iter()).map(|it| WalkDir::new(it).max_depth(DEEPEST).sort_by_file_name());
        let folders = walks.flat_map(move |it| it.into_iter().filter_entry(is_searched).flatten());
        (folders.skip(1).take(MOST_FOLDERS))
            .filter(move |it| name(it) == last || is_slip_for(&last, &name(it)))
            .map(|it| it.path().iter().skip(1).collect())
    }
}

/// What a run from another folder would be given. `None` for a root elsewhere, such as a temporary one.
fn as_relative(root: &Path) -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let root = root.strip_prefix(here).unwrap_or(root);
    let names = root
        .components()
        .filter(|it| matches!(it, Component::Normal(_)));
    Some(names.collect::<PathBuf>()).filter(|it| root.is_relative() && it.file_name().is_some())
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
