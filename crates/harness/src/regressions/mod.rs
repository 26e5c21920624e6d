//! The traces that a gate saves when it fails, and replays first the next time.
//!
//! A trace runs on every subject that it fits, whatever their names, so none is orphaned when its
//! subject is renamed. One in the subject's own folder must fit, unless it has another owner.

mod elsewhere;
mod folder_names;
mod owners;
mod replay;

pub use replay::{Replayed, Saved, TITLE};

use folder_names::{first_name, folder_name, is_spelling_of, suffix};
use replay::Place;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::campaign::measurements::{Counterexample, Setup};
use crate::campaign::suite::Suite;
use crate::report::Commands;
use crate::saved::{check_fit, has_other_format, read_trace, save_trace, trace_files};
use crate::schedule::{Origin, TraceFile};

pub const USUAL_ROOT: &str = "crdtkit-regressions";

#[derive(Clone)]
pub struct Regressions {
    /// New traces go in the first.
    folders: Vec<PathBuf>,
    /// Searched for more, since users sort traces into folders of their own, and rename subjects.
    roots: Vec<PathBuf>,
    owner: Option<String>,
    /// The top of the project, from which an owner of the form `FILE:NAME` names its file.
    project: Option<PathBuf>,
    /// How many levels above the working directory its package begins.
    depth_in_package: usize,
}

impl Regressions {
    pub fn in_folder(folder: PathBuf, owner: Option<String>) -> Self {
        Self {
            folders: vec![folder],
            roots: Vec::new(),
            owner,
            project: None,
            depth_in_package: 0,
        }
    }

    /// The subject's own folder below `root`, which need not exist.
    pub fn below(root: &Path, suite: &Suite, owner: Option<String>) -> Self {
        // The traces of two adapters cannot run on one, and are kept under the name of the first.
        let (name, suffix) = (first_name(&suite.name, suite.origin), suffix(suite.origin));
        let is_its_folder = |folder: &PathBuf| {
            let stem = (folder.file_name()).and_then(|it| it.to_str()?.strip_suffix(suffix));
            folder.is_dir() && stem.is_some_and(|stem| is_spelling_of(stem, name))
        };
        let listing = root.read_dir().into_iter().flatten().flatten();
        let mut folders: Vec<_> = listing.map(|it| it.path()).filter(is_its_folder).collect();
        folders.sort();
        let usual = root.join(folder_name(name) + suffix);
        if !folders.contains(&usual) {
            folders.push(usual);
        }
        Self {
            folders,
            roots: vec![root.into()],
            owner,
            project: None,
            depth_in_package: 0,
        }
    }

    /// The usual root of a Rust package. A command that is run from its workspace saves there.
    pub fn of_crate(package: &Path, suite: &Suite, owner: &str) -> Self {
        let mut all = Self::below(&package.join(USUAL_ROOT), suite, Some(owner.into()));
        all.roots
            .extend(workspace_of(package).map(|it| it.join(USUAL_ROOT)));
        all
    }

    /// Also replays the traces below these other roots.
    pub fn in_project(
        mut self,
        top: &Path,
        depth_in_package: usize,
        roots: impl IntoIterator<Item = PathBuf>,
    ) -> Self {
        self.depth_in_package = depth_in_package;
        self.project = Some(top.into());
        self.roots.extend(roots);
        self
    }

    pub fn load(&self, suite: &Suite) -> Result<Saved, String> {
        let mut saved = Saved::default();
        let around = self.source_folders();
        let (strays, misfits) = self.strays(suite, &around)?;
        saved.left_out = misfits;
        for (path, trace) in self.files()?.into_iter().map(found).chain(strays) {
            // A broken trace may be of any subject, so it is an error wherever it lies.
            let mut trace = match trace {
                Ok(trace) => trace,
                Err(_) if has_other_format(&path) => continue,
                Err(cause) => return Err(format!("{cause}; mend it, or move it elsewhere")),
            };
            let is_own = trace.subject == suite.name
                || self.folders.iter().any(|it| path.starts_with(it))
                || trace.owner.as_ref().is_some_and(|it| self.was_named(it));
            if trace.schedule().sides.are_processes()
                && (suite.profile.is_mixed || !suite.profile.can_start_processes)
            {
                trace = trace.without_sides();
                saved.left_out.extend(is_own.then(|| {
                    let file = path.display();
                    format!("{file} is for two processes, which only `crdtkit run` on one adapter gives it")
                }));
            }
            let cause = match self.place(&trace, suite, is_own) {
                Ok(place) => {
                    saved.traces.push((path, trace, place));
                    continue;
                }
                Err(cause) => cause,
            };
            let (file, subject) = (path.display(), &trace.subject);
            if is_own {
                let Some(owner) = self.other_owner(&trace) else {
                    return Err(format!(
                        "{file}: {cause}; mend or delete it. If it belongs to another subject, \
                         give each an `owner` or a root folder of its own"
                    ));
                };
                (saved.left_out).push(format!("{file} is left to its owner, {owner}: {cause}"));
            } else if let Some(half) = suite.halves.iter().find(|it| is_named_for(&trace, it)) {
                if self.other_owner(&trace).is_none() {
                    fit(&trace, half)
                        .map_err(|cause| format!("{file}: {cause}; mend or delete it"))?;
                }
                (saved.left_out).push(format!("{file} does not fit both adapters: {cause}"));
            } else if !(trace.owner.as_ref()).is_some_and(|id| self.is_other(id))
                && !self.is_in_its_folder(&path, &trace)
            {
                // Nothing shows that its subject exists, so it might never run.
                return Err(format!(
                    "{file}: {cause}; mend it, or if it is for {subject}, move it to a folder named {}{}",
                    folder_name(first_name(subject, trace.origin)),
                    suffix(trace.origin)
                ));
            } else if trace.spec == suite.profile.kind
                && (has_one_side(trace.origin) || trace.origin == suite.origin)
            {
                // It may be from before the subject was renamed, or from another branch.
                (saved.notes).push(format!("not run: {file}, of {subject}: {cause}"));
            }
            // Unless some subject could run it.
            let form = trace.schedule().validate_form(trace.spec);
            form.map_err(|cause| format!("{file}: {cause}; mend or delete it"))?;
        }
        if !saved.traces.iter().any(|(.., place)| place.is_own) {
            self.refuse_slip_in_path(suite, &around)?;
        }
        saved.traces.sort_by_key(|(.., place)| !place.is_own);
        Ok(saved)
    }

    /// Where the trace runs, or why it cannot.
    fn place(&self, trace: &TraceFile, suite: &Suite, is_own: bool) -> Result<Place, String> {
        let whole = |is_own| Ok(Place { half: None, is_own });
        if fits_one_alone(trace, suite) {
            return whole(false);
        }
        let Err(cause) = fit(trace, suite) else {
            return whole(is_own);
        };
        let fits = |half: &Suite| fit(trace, half).is_ok() || fits_one_alone(trace, half);
        // One that was saved for these two must fit both.
        let is_for_both = is_own && trace.origin == suite.origin;
        let half = suite.halves.iter().position(fits).filter(|_| !is_for_both);
        let half = half.ok_or(cause)?;
        Ok(Place {
            half: Some(half),
            is_own: is_named_for(trace, &suite.halves[half]) && self.other_owner(trace).is_none(),
        })
    }

    /// Those in the subject's folders, and below the roots.
    fn files(&self) -> Result<BTreeSet<PathBuf>, String> {
        let mut files = BTreeSet::new();
        for folder in self.folders.iter().chain(&self.roots) {
            // A link to nowhere may have led to traces.
            let exists = folder.try_exists().map(|it| it || folder.is_symlink());
            if exists.map_err(|error| format!("cannot read {}: {error}", folder.display()))? {
                files.extend(trace_files(folder)?);
            }
        }
        Ok(files)
    }

    fn is_in_its_folder(&self, path: &Path, trace: &TraceFile) -> bool {
        let name = first_name(&trace.subject, trace.origin);
        let below_root = self.roots.iter().find_map(|it| path.strip_prefix(it).ok());
        let folders = below_root.and_then(Path::parent).into_iter().flatten();
        let mut stems = folders.filter_map(|it| it.to_str()?.strip_suffix(suffix(trace.origin)));
        stems.any(|stem| stem == folder_name(name) || is_spelling_of(stem, name))
    }
}

impl Commands for Regressions {
    fn replay(&self, _: &Setup, found: &Counterexample) -> Option<String> {
        let mut trace = found.trace.clone();
        trace.owner.clone_from(&self.owner);
        Some(match save_trace(&self.folders[0], &trace, found.check) {
            Ok(path) => format!("saved as {}, which runs first from now on", path.display()),
            Err(cause) => cause,
        })
    }
}

/// `None` for a package that is a workspace or a repository of its own.
fn workspace_of(package: &Path) -> Option<&Path> {
    let is_workspace = |folder: &Path| {
        let manifest = std::fs::read_to_string(folder.join("Cargo.toml"));
        manifest.is_ok_and(|text| text.lines().any(|it| it.starts_with("[workspace")))
    };
    let top = (package.ancestors()).find(|it| is_workspace(it) || it.join(".git").exists());
    top.filter(|it| *it != package && is_workspace(it))
}

/// A file, and what came of reading it.
type Found = (PathBuf, Result<TraceFile, String>);

fn found(file: PathBuf) -> Found {
    let trace = read_trace(&file);
    (file, trace)
}

fn fit(trace: &TraceFile, suite: &Suite) -> Result<(), String> {
    if !has_one_side(trace.origin) && trace.origin != suite.origin {
        return Err(format!("it needs two adapters ({})", trace.subject));
    }
    check_fit(trace, &suite.name, &suite.profile)
}

/// A trace of two adapters may show a fault of one, which must not return when the other goes.
fn fits_one_alone(trace: &TraceFile, suite: &Suite) -> bool {
    !has_one_side(trace.origin)
        && has_one_side(suite.origin)
        && check_fit(&trace.clone().without_sides(), &suite.name, &suite.profile).is_ok()
}

fn is_named_for(trace: &TraceFile, half: &Suite) -> bool {
    has_one_side(trace.origin) && trace.subject == half.name
}

fn has_one_side(origin: Origin) -> bool {
    matches!(origin, Origin::BuiltIn | Origin::Adapter)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::spec::{Kind, Profile};

    #[test]
    fn a_member_replays_the_traces_of_its_workspace() {
        let top = tempfile::tempdir().unwrap();
        let (member, kept) = (top.path().join("m"), top.path().join(USUAL_ROOT).join("T"));
        fs::create_dir_all(&member).unwrap();
        fs::create_dir_all(&kept).unwrap();
        fs::write(kept.join("t.json"), "{}").unwrap();
        let profile = Profile::new("T", Kind::GSet);
        let suite = Suite::sabotaged(profile, std::sync::Arc::new(|| unreachable!()));
        let found = || Regressions::of_crate(&member, &suite, "T").files().unwrap();
        assert!(found().is_empty());
        fs::write(top.path().join("Cargo.toml"), "[workspace]").unwrap();
        assert_eq!(found(), [kept.join("t.json")].into());
        fs::create_dir(member.join(".git")).unwrap();
        assert!(found().is_empty());
    }
}
