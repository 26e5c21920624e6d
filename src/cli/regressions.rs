//! `--regressions` and `--owner`: saved traces that run before the seeds.

use std::collections::BTreeSet;
use std::iter::repeat_n;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use clap::Args;

use crdtkit_harness::campaign::suite::Suite;
use crdtkit_harness::known::Known;
use crdtkit_harness::regressions::{Regressions, Replayed, USUAL_ROOT};

const REPOSITORIES: [&str; 2] = [".git", ".hg"];

/// What marks a project outside a repository, as in a container.
#[rustfmt::skip]
const PROJECT_FILES: [&str; 13] = [
    "pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt",
    "package.json", "Cargo.toml", "go.mod", "CMakeLists.txt", "pom.xml", "build.gradle", "mix.exs",
];

/// The folders of a test runner's own code.
const INSTALLED: [&str; 2] = ["site-packages", "node_modules"];

#[derive(Args)]
#[command(next_help_heading = "Your own CRDT")]
pub struct RegressionArgs {
    /// Save traces in the subject's own folder below ROOT, and replay those first from then on
    #[arg(
        long,
        value_name = "ROOT",
        requires = "adapter",
        conflicts_with = "traces"
    )]
    regressions: Option<PathBuf>,
    /// Tells this subject's saved traces from those of another subject of the same name: any text,
    /// or FILE:NAME with the absolute path of its source
    #[arg(long, value_name = "ID", requires = "regressions")]
    owner: Option<String>,
    /// Also replay what a test in this file saved when it was run from another folder
    #[arg(long, value_name = "FILE", requires = "regressions")]
    test_file: Vec<PathBuf>,
}

impl RegressionArgs {
    /// Also returns where new traces go, if `--regressions` says.
    pub fn replay(
        &self,
        suites: &[Suite],
        known: Option<&Known>,
        is_in_a_test: bool,
    ) -> Result<(Replayed, Option<Regressions>)> {
        let (Some(root), [suite]) = (&self.regressions, suites) else {
            return Ok(Default::default());
        };
        ensure!(
            !root.starts_with("~"),
            "there is no folder {}, as `~` is not expanded; write the whole path",
            root.display()
        );
        let here = Path::new(".").canonicalize()?;
        let is_usual = root.strip_prefix(".").unwrap_or(root).as_os_str() == USUAL_ROOT;
        let tests = self.own_test_files()?;
        let is_home = |it: &&Path| is_usual || (it.join(root).is_dir() && !root.exists());
        let home = home(&tests, &here).filter(is_home);
        let (root, others) = roots(root, &tests, &here, home);
        let project = home.or(top(&here)).unwrap_or(&here);
        let owner = self.owner.as_deref().map(|id| owner(id, project));
        let folder = Regressions::below(&root, suite, owner).in_project(
            project,
            depth_in_package(&here, project),
            others,
        );
        let saved = folder.load(suite).map_err(Error::msg)?;
        // Otherwise a slip in its path would replay nothing. A test's root is often a fresh one.
        ensure!(
            is_in_a_test || is_usual || root.is_dir(),
            "there is no folder {}; mend the path, or create it",
            root.display()
        );
        let replayed = saved.replay(suite, known.cloned().unwrap_or_default(), |_| {})?;
        Ok((replayed, Some(folder)))
    }

    fn own_test_files(&self) -> Result<Vec<PathBuf>> {
        let find = |it: &PathBuf| {
            (it.canonicalize()).with_context(|| format!("--test-file {}", it.display()))
        };
        let mut files: Vec<_> = self.test_file.iter().map(find).collect::<Result<_>>()?;
        files.retain(|file| {
            !INSTALLED
                .iter()
                .any(|name| file.iter().any(|it| it == *name))
        });
        Ok(files)
    }
}

/// The root for new traces, and the others that are replayed.
///
/// A relative root follows the working directory. An editor runs a test from the test's own folder,
/// and CI from one above, so each must find what the other has saved. So traces are looked for in
/// every folder above the test, and a run from elsewhere in the project saves in one of those.
fn roots(
    root: &Path,
    tests: &[PathBuf],
    here: &Path,
    home: Option<&Path>,
) -> (PathBuf, BTreeSet<PathBuf>) {
    let mut folders: BTreeSet<_> = tests.iter().flat_map(|it| up_to_top(it, here)).collect();
    let levels = here.ancestors().position(|it| folders.contains(it));
    let above = PathBuf::from_iter(repeat_n("..", levels.unwrap_or(0)));
    let own = home.unwrap_or(&above).join(root);
    folders.extend(up_to_top(here, here));
    let existing = |root: &Path| root.canonicalize().ok();
    let others = folders.iter().filter_map(|it| existing(&it.join(root)));
    let others = others
        .filter(|it| Some(it) != existing(&own).as_ref())
        .collect();
    (own, others)
}

/// Where a test belongs that has moved to a scratch folder, in which a trace would be lost. Its
/// own file is the first.
fn home<'a>(tests: &'a [PathBuf], here: &Path) -> Option<&'a Path> {
    let (test, project) = (tests.first()?, top(here).unwrap_or(here));
    // A fixture may well have a project's files, but it is seldom a repository.
    let is_repository = REPOSITORIES.iter().any(|it| project.join(it).exists());
    let has_left = !is_repository && !tests.iter().any(|it| it.starts_with(project));
    top(test).or(test.parent()).filter(|_| has_left)
}

/// A file is named from the top of the project, so that it is alike from any folder and machine.
fn owner(id: &str, project: &Path) -> String {
    let source = id
        .rsplit_once(':')
        .filter(|it| Path::new(it.0).is_absolute());
    let Some((Ok(file), name)) = source.map(|(file, name)| (Path::new(file).canonicalize(), name))
    else {
        return id.into();
    };
    let Ok(within) = file.strip_prefix(project) else {
        return format!(
            "{name} of {}",
            file.file_name().unwrap_or_default().display()
        );
    };
    let parts: Vec<_> = within.iter().map(|it| it.to_string_lossy()).collect();
    format!("{}:{name}", parts.join("/"))
}

/// A project may hold several packages, whose subjects may have one name.
fn depth_in_package(here: &Path, project: &Path) -> usize {
    let is_package = |it: &Path| PROJECT_FILES.iter().any(|name| it.join(name).exists());
    (here
        .ancestors()
        .position(|it| it == project || is_package(it)))
    .unwrap_or(0)
}

/// It and the folders above it in its project. Without a project, that is the working directory.
fn up_to_top(start: &Path, here: &Path) -> Vec<PathBuf> {
    let top = top(start).unwrap_or(here);
    let folders = start.ancestors().filter(|it| it.starts_with(top));
    folders.map(PathBuf::from).collect()
}

/// The nearest repository, or else the outermost project, as one may hold several packages.
fn top(start: &Path) -> Option<&Path> {
    let having = |names: &'static [&str]| {
        (start.ancestors()).filter(move |it| names.iter().any(|name| it.join(name).exists()))
    };
    (having(&REPOSITORIES).next()).or_else(|| having(&PROJECT_FILES).last())
}
