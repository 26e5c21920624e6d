//! The traces that lie elsewhere. The folder need not exist before the first failure, so a slip in
//! its path, or another working directory, would replay nothing.

use std::collections::BTreeSet;
use std::iter::{once, repeat_n};
use std::path::{Component, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::folder_names::{first_name, folder_name, suffix};
use super::{Found, Regressions, USUAL_ROOT, fit, found};
use crate::campaign::suite::Suite;
use crate::names::is_slip_for;
use crate::saved::{read_text, read_trace, trace_files};
use crate::schedule::TraceFile;

/// Every run searches for them, so that must be cheap.
const DEEPEST: usize = 4;
const MOST_FOLDERS: usize = 10_000;
const NO_SOURCES: [&str; 7] = [
    "crdtkit-traces",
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

    /// The subject's own traces that a run with this root has saved from another folder, and
    /// a warning for each that does not fit. That may be for another package's subject of this name.
    pub(super) fn strays(
        &self,
        suite: &Suite,
        around: &[PathBuf],
    ) -> Result<(Vec<Found>, Vec<String>), String> {
        let (mut strays, mut warnings) = (Vec::new(), Vec::new());
        // With no root at all, the path is more likely wrong.
        let has_root = self.roots.iter().any(|it| it.exists());
        let root = as_relative(self.named()).filter(|_| has_root);
        // One of this very name counts only in a like place.
        let is_twin = |it: &&PathBuf| {
            (root.iter()).any(|root| it.ends_with(root) || it.file_name() != root.file_name())
        };
        for twin in self.namesakes(around).filter(is_twin) {
            let folders = Self::below(twin, suite, None).folders;
            for (file, trace) in trace_files(twin)?.into_iter().map(found) {
                let is_own = folders.iter().any(|it| file.starts_with(it))
                    || match &trace {
                        Ok(trace) => self.is_of(trace, suite),
                        // Other tools have folders of such names too.
                        Err(_) => read_text(&file, TraceFile::LARGEST_MIB)
                            .is_ok_and(|text| text.contains("crdtkit-trace")),
                    };
                if !is_own {
                    continue;
                }
                match trace.as_ref().ok().and_then(|it| fit(it, suite).err()) {
                    Some(cause) => warnings.push(format!("{} is not run: {cause}", file.display())),
                    None => strays.push((file, trace)),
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
    pub(super) fn refuse_slip_in_path(
        &self,
        suite: &Suite,
        around: &[PathBuf],
    ) -> Result<(), String> {
        if self.folders.iter().any(|it| it.exists()) {
            return Ok(());
        }
        let named = self.named();
        let is_pattern = |path: &Path| path.to_string_lossy().contains('*') && !path.exists();
        let base = named.ancestors().find(|it| !is_pattern(it));
        let base = base.filter(|&it| it != named).map(PathBuf::from);
        (base.or_else(|| self.meant_by(suite, around))).map_or(Ok(()), |meant| {
            let own = &self.folders[0];
            let missing = if named.exists() { own } else { named };
            let (path, meant, own) = (missing.display(), meant.display(), own.display());
            Err(format!(
                "there is no folder {path}; did you mean `{meant}`? If not, create {own}"
            ))
        })
    }

    /// A folder nearby that has traces for the subject, and that this run does not replay.
    fn meant_by(&self, suite: &Suite, around: &[PathBuf]) -> Option<PathBuf> {
        let named = self.named();
        let holds = |folder: &Path, is_sign: &dyn Fn(&TraceFile) -> bool| {
            let files = folder.is_dir().then(|| trace_files(folder).ok()).flatten();
            (files.iter().flatten()).any(|file| read_trace(file).is_ok_and(|it| is_sign(&it)))
        };
        let name = first_name(&suite.name, suite.origin);
        let is_own = |it: &TraceFile| self.is_of(it, suite) && it.spec == suite.profile.kind;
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
        let is_meant = |it: &&PathBuf| {
            let is_slip =
                it.file_name() != named.file_name() || (self.is_chosen() && !named.exists());
            holds(it, &is_own) || (is_slip && holds(it, &would_run))
        };
        (nearby.or_else(|| self.namesakes(around).find(is_meant).cloned()))
            .or_else(|| self.unlike_root(around, &own_folders, &is_own))
    }

    /// A folder of any name that has a trace of the subject's. Beside a root that exists, only the
    /// usual one counts, where traces are left behind when a user first chooses a root.
    fn unlike_root(
        &self,
        around: &[PathBuf],
        own_folders: &[String],
        is_own: &dyn Fn(&TraceFile) -> bool,
    ) -> Option<PathBuf> {
        let is_named_for_it = |folder: &Path| own_folders.iter().any(|it| folder.ends_with(it));
        // A user who has chosen no root may keep traces that a test replays one by one.
        let (is_chosen, exists) = (self.is_chosen(), self.named().exists());
        let is_likely = |it: &&PathBuf| {
            if exists {
                return is_chosen && it.iter().any(|part| part == USUAL_ROOT);
            }
            is_chosen || is_named_for_it(it) || it.to_string_lossy().contains("regress")
        };
        let has_own = |folder: &&PathBuf| {
            let files = folder.read_dir().into_iter().flatten().flatten();
            let mut files = files.map(|it| it.path()).filter(|it| is_json_file(it));
            files.any(|file| read_trace(&file).is_ok_and(|it| is_own(&it)))
        };
        let mut holders = around.iter().filter(is_likely).filter(has_own);
        let folder = holders.find(|it| !it.ancestors().any(|it| self.is_root(it)))?;
        let root = (folder.parent()).filter(|_| is_named_for_it(folder) && !self.roots.is_empty());
        Some(root.unwrap_or(folder).into())
    }

    fn is_chosen(&self) -> bool {
        as_relative(self.named()) != Some(USUAL_ROOT.into())
    }

    /// The other folders that are named as the root is, or nearly.
    fn namesakes<'a>(&'a self, around: &'a [PathBuf]) -> impl Iterator<Item = &'a PathBuf> {
        let name = |path: &'a Path| path.file_name().unwrap_or_default().to_string_lossy();
        let last = name(self.named());
        let is_alike = move |it: &&'a PathBuf| name(it) == last || is_slip_for(&last, &name(it));
        (around.iter().filter(is_alike)).filter(|it| !self.is_root(it))
    }

    /// Those of the package that hold no build products. None for a root such as a temporary one.
    pub(super) fn source_folders(&self) -> Vec<PathBuf> {
        let named = self.named();
        let is_in_project = self.project.iter().any(|it| named.starts_with(it));
        let has_base = (named.ancestors()).any(|it| it.exists() && it.parent().is_some());
        if as_relative(named).is_none() && !is_in_project && (has_base || named.is_relative()) {
            return Vec::new();
        }
        let is_searched = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_source = !name.starts_with('.') && !NO_SOURCES.contains(&&*name);
            entry.depth() == 0
                || (entry.file_type().is_dir() && is_source && !entry.path().join(".git").exists())
        };
        let top = PathBuf::from_iter(once(".").chain(repeat_n("..", self.depth_in_package)));
        let walk = WalkDir::new(top).max_depth(self.depth_in_package + DEEPEST);
        let folders = walk
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_searched);
        let folders = folders.flatten().skip(1).take(MOST_FOLDERS);
        folders
            .map(|it| it.path().iter().skip(1).collect())
            .collect()
    }
}

fn is_json_file(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "json") && path.is_file()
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
