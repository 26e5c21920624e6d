//! A stored trace fails on the subject that it caught, and passes on a mended one.

use std::fs;

use crate::adapter::SPECS;
use crate::support::{Folder, json, sample};

const FEATURES: &str = "load,live-merge,compact,delta,scalars";

pub fn of_built_in_types() {
    let folder = Folder::new();
    for mutant in include_str!("samples/mutants.txt").lines() {
        let name = format!("traces/built-in/{mutant}.json");
        let real = match json(sample(&name))["spec"].as_str().unwrap() {
            "or-set" if mutant.starts_with("Orswot") => "Orswot",
            "or-set" => "ORSet",
            "pn-counter" => "PNCounter",
            "lww-register" => "LWWRegister",
            "mv-register" => "MVRegister",
            _ => "ORMap",
        };
        folder.expect(1, &format!("replay sample:{name}"));
        folder.expect(0, &format!("replay sample:{name} --type {real}"));
    }
}

pub fn of_adapters() {
    let folder = Folder::new();
    for spec in SPECS {
        let replay = format!("replay sample:traces/adapter/{spec}.json");
        folder.expect(1, &format!("{replay} --adapter adapter:{spec},broken"));
        folder.expect(0, &format!("{replay} --adapter adapter:{spec}"));
        folder.expect(2, &replay);
    }
}

pub fn of_pairs() {
    let folder = Folder::new();
    let replay = "replay sample:traces/pair --adapter adapter:or-set";
    folder.expect(1, &format!("{replay} --against adapter:or-set,broken"));
    folder.expect(0, &format!("{replay} --against adapter:or-set"));
}

pub fn with_every_kind_of_step() {
    let folder = Folder::new();
    let replay = "replay sample:traces/every-step.json";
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
    let trace = json(sample("traces/built-in/ORSetNoOpMerge.json"));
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
