//! A stored trace fails on the subject that it caught, and passes on a mended one.

use std::fs;

use crate::adapter::SPECS;
use crate::support::{Folder, json, sample, samples_in};

const FEATURES: &str = "load,live-merge,compact,delta,scalars";

/// The sound type of a mutant, by the start of its name.
fn real_type(mutant: &str) -> &'static str {
    let types = "ORSet Orswot ORMap PNCounter LWWRegister MVRegister List Text MovableList \
                 RichText Tree Board Kanban StableSet RelaySet GossipSet";
    let mut types = types.split_whitespace();
    types.find(|name| name[..3] == mutant[..3]).unwrap()
}

pub fn of_built_in_types() {
    let folder = Folder::new();
    for release in ["0.1.0", "0.1.1"] {
        for (name, mutant) in samples_in(&format!("{release}/traces/built-in")) {
            let real = real_type(&mutant);
            folder.expect(1, &format!("replay sample:{name}"));
            folder.expect(0, &format!("replay sample:{name} --type {real}"));
        }
    }
}

pub fn of_adapters() {
    let folder = Folder::new();
    for spec in SPECS {
        let replay = format!("replay sample:0.1.0/traces/adapter/{spec}.json");
        folder.expect(1, &format!("{replay} --adapter adapter:{spec},broken"));
        folder.expect(0, &format!("{replay} --adapter adapter:{spec}"));
        folder.expect(2, &replay);
    }
}

pub fn of_served_types() {
    let folder = Folder::new();
    for (name, mutant) in samples_in("0.1.1/traces/adapter") {
        let replay = format!("replay sample:{name} --adapter serve:");
        folder.expect(1, &format!("{replay}{mutant}"));
        folder.expect(0, &format!("{replay}{}", real_type(&mutant)));
    }
}

pub fn of_pairs() {
    let folder = Folder::new();
    let replay = "replay sample:0.1.0/traces/pair --adapter adapter:or-set";
    folder.expect(1, &format!("{replay} --against adapter:or-set,broken"));
    folder.expect(0, &format!("{replay} --against adapter:or-set"));
}

pub fn of_mixed_clusters() {
    let folder = Folder::new();
    let replay = "replay sample:0.1.1/traces/mixed --adapter serve:ORSet --mixed-with serve:ORSet";
    folder.expect(1, &format!("{replay}SavesOnlyLiveTags"));
    folder.expect(0, replay);
}

/// These have the kinds of step that no shrunk trace here has. Each ends with an `expect`, which
/// holds only if the steps before it mean what they did.
pub fn written_by_hand() {
    let folder = Folder::new();
    for (name, _) in samples_in("0.1.1/traces/by-hand") {
        folder.expect(0, &format!("replay sample:{name}"));
        let mut trace = json(sample(&name));
        let steps = trace["steps"].as_array_mut().unwrap();
        steps.last_mut().unwrap()["expect"]["value"] = serde_json::json!([]);
        fs::write(folder.path("wrong.json"), trace.to_string()).unwrap();
        folder.expect(1, "replay wrong.json");
    }
}

pub fn with_every_kind_of_gossip_step() {
    let folder = Folder::new();
    let replay = "replay sample:0.1.0/traces/every-step.json";
    folder.expect(0, replay);
    let replay = format!("{replay} --adapter adapter:or-map,{FEATURES}");
    folder.expect(1, &format!("{replay},broken"));
    folder.expect(0, &format!("{replay} --log-protocol log"));
    let log = folder.read("log");
    for word in ["load", "compact", "from", "delta", "remove-key"] {
        assert!(log.contains(&format!("\"{word}\"")), "no `{word}` was sent");
    }
}

pub fn as_an_editor_may_save_them() {
    let folder = Folder::new();
    let trace = json(sample("0.1.0/traces/built-in/ORSetNoOpMerge.json"));
    let (mut bare, mut at_end) = (trace.clone(), trace.clone());
    let fields = bare.as_object_mut().unwrap();
    fields.retain(|name, _| name != "note" && name != "reads");
    at_end["reads"] = "at-end".into();
    let windows = format!("\u{feff}{trace:#}").replace('\n', "\r\n");
    for bytes in [
        bare.to_string().into_bytes(),
        at_end.to_string().into_bytes(),
        windows.clone().into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ] {
        fs::write(folder.path("edited.json"), bytes).unwrap();
        folder.expect(1, "replay edited.json");
        folder.expect(0, "replay edited.json --type ORSet");
    }
}
