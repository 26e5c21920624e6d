//! Traces as people keep and edit them.

use crdtkit_harness::check::Check;
use crdtkit_harness::saved::{read_trace, save_trace};

use crate::support::{Folder, TRACE, run, sample};

#[test]
fn the_samples_of_version_1_still_replay() {
    let (mutant, every_step) = (
        sample("traces/v1-mutant.json"),
        sample("traces/v1-every-step.json"),
    );
    run(&format!("replay {mutant}"), 1).prints("fails the oracle check at step 4");
    run(&format!("replay {mutant} --type ORSet"), 0).prints("ORSet passes 4 steps\n");
    run(&format!("replay {every_step}"), 0).prints("ORMap passes 15 steps\n");
    run(&format!("replay {mutant} {every_step}"), 1)
        .prints("passes 15 steps")
        .prints("FAILURES: 1");
}

#[test]
fn any_ordinary_saving_gives_the_same_result() {
    let folder = Folder::new();
    folder.write("t.json", TRACE);
    let clean = folder.run("replay t.json", 1).stdout;
    let value: serde_json::Value = serde_json::from_str(TRACE).unwrap();
    let utf16 = format!("\u{feff}{TRACE}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for saved in [
        TRACE.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{TRACE}\n\n").into_bytes(),
        TRACE
            .replace("\"version\": 1", "\"version\": 1.0")
            .into_bytes(),
        format!("{value:#}").into_bytes(),
        value.to_string().into_bytes(),
        utf16,
    ] {
        folder.write("t.json", saved);
        assert_eq!(folder.run("replay t.json", 1).stdout, clean);
    }
}

#[test]
fn a_wrong_file_is_refused_with_its_name_the_place_and_the_cause() {
    let folder = Folder::new();
    let step = r#"{"merge":{"replica":"r02","from":"r01"}},"#;
    for (content, cause) in [
        (String::new(), "not a crdtkit-trace file"),
        (
            "{\"name\": \"my package\"}".into(),
            "it has no `format` field",
        ),
        (
            TRACE.replace("crdtkit-trace", "crdtkit-report"),
            "its `format` is \"crdtkit-report\"",
        ),
        (
            TRACE.replace("\"version\": 1", "\"version\": 2"),
            "unknown `version` 2",
        ),
        (
            TRACE.replacen("\"merge\"", "\"marge\"", 1),
            "unknown variant `marge`",
        ),
        (
            TRACE.replacen("\"element\"", "\"elemnt\"", 1),
            "step 1: under or-set, `add` has the fields [element], not [elemnt]",
        ),
        (
            TRACE.replacen("\"r02\"", "\"r00\"", 1),
            "`r00` is not a replica",
        ),
        (
            TRACE.replacen("\"a\"", "\"a\",\"element\":\"b\"", 1),
            "duplicate field `element`",
        ),
        (
            TRACE.replacen("\"note\"", "\"command\": \"touch hit\", \"note\"", 1),
            "unknown field `command`",
        ),
        (
            TRACE.replace("Tombstones", "Tombstone"),
            "did you mean `ORSetDropsForeignTombstones`?",
        ),
        (
            TRACE.replacen(step, &format!("{step} // from the büg report"), 1),
            "\"r01\"}}, // from the büg report`",
        ),
        (
            TRACE
                .replace('\n', "")
                .replacen("\"merge\"", "\"mörge\"", 1),
            r#"{"mörge":{"replica":"r02""#,
        ),
        (TRACE.replace("or-set", "or-map"), "`spec` is or-map"),
        (
            TRACE.replace("built-in", "adapter"),
            "say how to start it with --adapter",
        ),
        (
            TRACE.replacen(
                step,
                &format!(
                    r#"{{"bulk":{{"count":4000000000,"steps":[{}]}}}},"#,
                    step.trim_end_matches(',')
                ),
                1,
            ),
            "past the limit",
        ),
        (
            TRACE.to_owned() + &" ".repeat(65 << 20),
            "larger than the limit of 64 MiB",
        ),
    ] {
        folder.write("bad.json", content);
        folder
            .run("replay bad.json", 2)
            .complains("bad.json")
            .complains(cause);
    }
    std::fs::create_dir(folder.path("empty")).unwrap();
    folder
        .run("replay empty", 2)
        .complains("holds no .json traces");
}

#[test]
fn a_step_that_has_lost_its_meaning_is_skipped_in_the_open() {
    let folder = Folder::new();
    let (merge, deliver) = (
        r#""merge":{"replica":"r02","from":"r01"}"#,
        r#""deliver":{"replica":"r02","snapshot":7}"#,
    );
    folder.write("t.json", TRACE.replacen(merge, deliver, 1));
    folder
        .run("replay t.json --type ORSet", 3)
        .prints("step 2 skipped: that snapshot has not been sent");
    // A trace may be saved so if shrinking is cut short.
    let trace = read_trace(&folder.path("t.json")).unwrap();
    save_trace(&folder.path("kept"), &trace, Check::Hang).unwrap();
    folder.run("replay kept --type ORSet", 0).prints("skipped");
}

#[test]
fn text_from_a_trace_stays_text() {
    let folder = Folder::new();
    folder.write(
        "t.json",
        TRACE.replace("\"a\"", r#""<script>\u001b[2J\u009b]]>&\u202e""#),
    );
    let outcome = folder.run("replay t.json --html r.html --junit r.xml", 1);
    for output in [
        &outcome.stdout,
        &folder.read("r.html"),
        &folder.read("r.xml"),
    ] {
        assert!(
            output.contains("script") && !output.contains(['\x1b', '\u{9b}', '\u{202e}']),
            "{output}"
        );
    }
    // The page has the viewer's script, and no other.
    assert_eq!(folder.read("r.html").matches("<script").count(), 1);
    assert!(!folder.read("r.xml").contains("<script"));
}

#[test]
fn a_trace_may_name_a_key_that_no_schedule_would() {
    let folder = Folder::new();
    let head = r#""format":"crdtkit-trace","version":1,"subject":"ORMap","origin":"built-in""#;
    let does = r#"{"action":"add","key":"__proto__","element":"a"}"#;
    let steps = format!(r#"[{{"update":{{"replica":"r01","does":{does}}}}}]"#);
    folder.write(
        "t.json",
        format!(r#"{{{head},"spec":"or-map","steps":{steps}}}"#),
    );
    folder.run("replay t.json", 0);
}
