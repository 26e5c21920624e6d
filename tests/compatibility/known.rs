//! A stored file of known failures still excuses what it was accepted for.

use std::fs;

use crate::support::{Folder, json, sample, samples_in};

const KNOWN: &str = "0.1.1/known/known.json";

pub fn entries_excuse_their_failures() {
    let folder = Folder::new();
    for (name, _) in samples_in("0.1.1/known/traces") {
        folder.expect(1, &format!("replay sample:{name}"));
        folder.expect(0, &format!("replay sample:{name} --known sample:{KNOWN}"));
    }
}

pub fn accepting_keeps_the_stored_entries() {
    let folder = Folder::new();
    fs::copy(sample(KNOWN), folder.path("known.json")).unwrap();
    let replay = "replay sample:0.1.0/traces/built-in/ORSetNoOpMerge.json --known known.json";
    folder.expect(1, &format!("{replay} --accept"));
    folder.expect(0, replay);
    let (old, new) = (json(sample(KNOWN)), json(folder.path("known.json")));
    for entry in old["failures"].as_array().unwrap() {
        let is_kept = new["failures"].as_array().unwrap().contains(entry);
        assert!(is_kept, "{entry} is gone");
    }
}
