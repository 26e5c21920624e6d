//! Whose a trace is, when two subjects have one name or a subject has had two.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Regressions;
use super::elsewhere::is_source;
use crate::schedule::TraceFile;

impl Regressions {
    /// A run that names no owner takes every trace of its name for its own.
    pub(super) fn other_owner<'a>(&self, trace: &'a TraceFile) -> Option<&'a String> {
        (trace.owner.as_ref()).filter(|id| self.owner.is_some() && self.is_other(id))
    }

    /// An owner whose file is gone may be this one, before the file was renamed.
    pub(super) fn is_other(&self, owner: &str) -> bool {
        self.owner.as_deref() != Some(owner)
            && self.source(owner).is_none_or(|(file, _)| file.exists())
            && !self.was_named(owner)
    }

    /// Whether it is this class, though its name or that in its profile has changed.
    pub(super) fn was_named(&self, owner: &str) -> bool {
        let ours = self.owner.as_deref().and_then(|it| self.source(it));
        let Some(((file, name), (other_file, other))) = ours.zip(self.source(owner)) else {
            return false;
        };
        let text = (file == other_file).then(|| fs::read_to_string(file));
        text.and_then(Result::ok).is_some_and(|text| {
            if self.owner.as_deref() == Some(owner) {
                // A function may make many classes of one name.
                defines_at_top(&text, name)
            } else {
                mentions(&text, name) && !mentions(&text, other)
            }
        })
    }

    /// Whether its file is gone, and no other has taken its class over.
    pub(super) fn is_gone(&self, owner: &str) -> bool {
        let Some(((file, name), project)) = self.source(owner).zip(self.project.as_ref()) else {
            return false;
        };
        let is_heir = |path: &Path| {
            path.extension() == file.extension()
                && fs::read_to_string(path).is_ok_and(|text| mentions(&text, name))
        };
        let walk = WalkDir::new(project).into_iter().filter_entry(is_source);
        !file.exists() && !walk.flatten().any(|it| is_heir(it.path()))
    }

    /// The file and the class of an owner of the form `FILE:NAME`. The path of a Rust type has none.
    fn source<'a>(&self, owner: &'a str) -> Option<(PathBuf, &'a str)> {
        let (file, name) = owner.rsplit_once(':').filter(|_| !owner.contains("::"))?;
        Some((self.project.as_ref()?.join(file), name.rsplit('.').next()?))
    }
}

/// Not in a comment or a test's title, where an old name lingers.
fn mentions(source: &str, name: &str) -> bool {
    source.lines().any(|line| {
        let unquoted: Vec<_> = line.split(['"', '\'', '`']).step_by(2).collect();
        let code = unquoted.join(" ").replace("//", "#");
        words(code.split('#').next().unwrap_or_default()).any(|it| it == name)
    })
}

fn defines_at_top(source: &str, name: &str) -> bool {
    let mut lines = source.lines().map(|it| it.trim_start_matches("export "));
    lines.any(|line| words(line).take(2).eq(["class", name]))
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|it: char| !it.is_alphanumeric() && it != '_')
}
