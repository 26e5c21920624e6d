//! The files that users keep, as the library and the command line both read and name them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::check::Check;
use crate::schedule::TraceFile;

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

/// The name follows from the content, so a new failure never replaces a trace that was kept.
pub fn trace_stem(trace: &TraceFile, check: Check) -> String {
    let hash = fnv1a(&trace.to_json());
    format!("{}{check}-{hash:08x}", slug(&trace.subject))
}

/// The standard library's hashes may change from release to release.
pub fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}
