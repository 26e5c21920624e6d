//! The files that users keep, as the library and the command line both read and name them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::check::Check;
use crate::schedule::TraceFile;
use crate::spec::Profile;

/// Reads UTF-8, or UTF-16 with a byte order mark as Windows tools write it.
pub fn read_text(path: &Path, most_mebibytes: u64) -> Result<String, String> {
    let (name, limit) = (path.display(), most_mebibytes << 20);
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read {name}: {error}"))?;
    if bytes.len() as u64 > limit {
        return Err(format!(
            "{name} is larger than the limit of {most_mebibytes} MiB"
        ));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        return Err(format!("{name} is not UTF-8 text; save it as UTF-8"));
    }
    Ok(text.into_owned())
}

/// The words of a subject's name that any file system takes, each followed by a dash.
pub fn slug(subject: &str) -> String {
    let words = subject.split(|c: char| !c.is_ascii_alphanumeric());
    let words = words.filter(|word| !word.is_empty());
    let mut slug: String = words.map(|word| format!("{word}-")).collect();
    slug.truncate(60);
    slug
}

/// The file in `folder` that `holds` this trace, or else a free name for it. The name follows from
/// the content, and gets a number if its file has been edited, so no kept trace is replaced.
pub fn trace_path(
    folder: &Path,
    trace: &TraceFile,
    check: Check,
    holds: impl Fn(&Path) -> bool,
) -> PathBuf {
    let hash = fnv1a(&trace.to_json());
    let stem = format!("{}{check}-{hash:08x}", slug(&trace.subject));
    let (mut path, mut copies) = (folder.join(format!("{stem}.json")), 1);
    while path.symlink_metadata().is_ok() && !holds(&path) {
        copies += 1;
        path.set_file_name(format!("{stem}-{copies}.json"));
    }
    path
}

/// Fails unless the subject of this name and profile can run the trace.
pub fn check_fit(trace: &TraceFile, name: &str, profile: &Profile) -> Result<(), String> {
    if trace.spec != profile.kind {
        return Err(format!(
            "the trace's `spec` is {}, but that of {name} is {}",
            trace.spec, profile.kind
        ));
    }
    trace.schedule().validate(profile)
}

/// The standard library's hashes may change from release to release.
pub fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}
