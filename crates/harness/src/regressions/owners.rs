//! Whose a trace is, when two subjects have one name or a subject has had two.

use std::fs;
use std::path::{Path, PathBuf};

use super::Regressions;
use crate::schedule::TraceFile;

impl Regressions {
    /// A run that names no owner takes every trace of its name for its own.
    pub(super) fn other_owner<'a>(&self, trace: &'a TraceFile) -> Option<&'a String> {
        (trace.owner.as_ref()).filter(|id| self.owner.is_some() && self.is_other(id))
    }

    /// An owner whose file is gone, or has given up its class, may be this one before a move.
    pub(super) fn is_other(&self, owner: &str) -> bool {
        self.owner.as_deref() != Some(owner)
            && self
                .source(owner)
                .is_none_or(|(file, name)| file.exists() && !only_imports(&file, name))
            && !self.was_named(owner)
    }

    /// Whether the file of both owners names this one's class, and no longer the other.
    pub(super) fn was_named(&self, owner: &str) -> bool {
        let ours = self.owner.as_deref().and_then(|it| self.source(it));
        let Some(((file, name), (other_file, other))) = ours.zip(self.source(owner)) else {
            return false;
        };
        let text = (file == other_file && name != other).then(|| fs::read_to_string(file));
        (text.and_then(Result::ok)).is_some_and(|it| mentions(&it, name) && !mentions(&it, other))
    }

    /// The file and the class of an owner of the form `FILE:NAME`. The path of a Rust type has none.
    fn source<'a>(&self, owner: &'a str) -> Option<(PathBuf, &'a str)> {
        let (file, name) = owner.rsplit_once(':').filter(|_| !owner.contains("::"))?;
        Some((self.project.as_ref()?.join(file), name.rsplit('.').next()?))
    }
}

/// The file of a Python owner is the one that defined the class.
fn only_imports(file: &Path, name: &str) -> bool {
    let source = fs::read_to_string(file).unwrap_or_default();
    let is_named_by = |keyword| {
        let mut lines = source.lines().map(str::trim_start);
        lines.any(|line| line.starts_with(keyword) && mentions(line, name))
    };
    is_named_by("from ") && !is_named_by("class ")
}

/// Not in a comment or a test's title, where an old name lingers.
fn mentions(source: &str, name: &str) -> bool {
    source.lines().any(|line| {
        let unquoted: Vec<_> = line.split(['"', '\'', '`']).step_by(2).collect();
        let line = unquoted.join(" ").replace("//", "#");
        let code = line.split('#').next().unwrap_or_default();
        (code.split(|it: char| !it.is_alphanumeric() && it != '_')).any(|it| it == name)
    })
}
