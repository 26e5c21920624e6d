//! Whose a saved trace is, where two subjects have one name.

use std::path::PathBuf;

#[derive(Clone)]
pub struct Owner {
    pub id: String,
    /// Where the file lies that an id of the form `FILE:NAME` names.
    pub project: Option<PathBuf>,
}

impl Owner {
    pub fn named(id: &str) -> Self {
        Self {
            id: id.into(),
            project: None,
        }
    }

    /// An owner whose file is gone may be this one, before the file was renamed.
    pub(super) fn is_other_than(&self, id: &str) -> bool {
        // The path of a Rust type names no file.
        let source = id.rsplit_once(':').filter(|_| !id.contains("::"));
        let source = self.project.as_ref().zip(source);
        self.id != id && source.is_none_or(|(project, (file, _))| project.join(file).exists())
    }
}
