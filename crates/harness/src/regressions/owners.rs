//! Whose a trace is, when two subjects have one name or a subject has had two.

use std::ffi::OsStr;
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
            && !self.is_gone(owner)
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

    /// Whether no source of the project has its class, or its Rust type and modules, any more.
    pub(super) fn is_gone(&self, owner: &str) -> bool {
        if let Some((file, name)) = self.source(owner) {
            return !file.exists() && self.lacks(name, file.extension().unwrap_or_default());
        }
        let path = owner.split('<').next().unwrap_or_default();
        let mut names = path.split("::").skip(1).filter(|it| !it.starts_with('{'));
        // The path of another crate's type may have modules that are private there.
        let is_local =
            (self.owner.iter()).any(|it| it.split("::").next() == path.split("::").next());
        let is_lacking = |name| self.lacks(name, "rs".as_ref());
        names.clone().last().is_some_and(is_lacking) || (is_local && names.any(is_lacking))
    }

    fn lacks(&self, name: &str, extension: &OsStr) -> bool {
        let has_it = |file: &Path| {
            file.extension() == Some(extension)
                && fs::read_to_string(file).is_ok_and(|text| mentions(&text, name))
        };
        self.project.iter().any(|top| {
            let walk = WalkDir::new(top).into_iter().filter_entry(is_source);
            !walk.flatten().any(|it| has_it(it.path()))
        })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rust_type_is_gone_with_its_name_or_its_module() {
        let top = tempfile::tempdir().unwrap();
        let source = "mod sets;\nuse sets::Tags; // Once `old::Likes`.";
        fs::write(top.path().join("lib.rs"), source).unwrap();
        let folder = Regressions::in_folder(top.path().into(), Some("app::Tags".into()));
        let folder = folder.in_project(top.path(), 0, []);
        for owner in [
            "app::sets::Tags<alloc::string::String>",
            "other::inner::Tags",
            "us",
        ] {
            assert!(folder.is_other(owner), "{owner}");
        }
        for owner in ["app::old::Tags", "app::sets::Likes"] {
            assert!(folder.is_gone(owner) && !folder.is_other(owner), "{owner}");
        }
    }
}
