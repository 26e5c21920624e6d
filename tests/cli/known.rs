//! `--known`, `--accept` and `--skip`.

use crate::support::{Folder, run};

const FAULTY: &str = "diff --seeds 0..2 --ops 8 --type ORSet --inject ORSetDropsForeignTombstones";

fn accepted() -> Folder {
    let folder = Folder::new();
    (folder.run(&format!("{FAULTY} --known k.json --accept"), 1)).complains("added to k.json");
    folder
}

fn file(entry: &str) -> String {
    format!("{{\"format\":\"crdtkit-known\",\"version\":1,\r\n\"failures\":[{entry}]}}")
}

#[test]
fn known_failures_exit_0_and_never_show_as_passed() {
    let folder = accepted();
    let reasoned = folder
        .read("k.json")
        .replace(r#""reason":"""#, r#""reason":"<bug>""#);
    let units = "\u{feff}".encode_utf16().chain(reasoned.encode_utf16());
    folder.write(
        "k.json",
        units.flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let line = format!("{FAULTY} --known k.json --json r.json --junit r.xml --html r.html");
    let outcome = folder.run(&line, 0);
    outcome
        .prints("0/2 seeds agree (known failures at 2)")
        .prints("reason: <bug>");
    let report: serde_json::Value = serde_json::from_str(&folder.read("r.json")).unwrap();
    assert_eq!(report["verdict"], "pass");
    assert_eq!(report["failures"], serde_json::json!([]));
    assert_eq!(report["blocks"][0]["rows"][0]["status"], "skipped");
    assert_eq!(report["known"][0]["claim"], "oracle");
    assert!(
        folder
            .read("r.xml")
            .contains("<skipped message=\"known failure\"")
    );
    assert!(folder.read("r.html").contains("<td class=\"known\">"));
    assert!(!folder.read("r.html").contains("<bug>"));

    // A replay judges convergence too, which `diff` does not.
    folder.run("replay crdtkit-traces --known k.json --accept", 1);
    assert!(folder.read("k.json").contains("<bug>"));
    (folder.run("replay crdtkit-traces --known k.json", 0)).prints("known failure of");
}

#[test]
fn shards_and_jobs_change_nothing() {
    let folder = accepted();
    let whole = folder.run(&format!("{FAULTY} --known k.json --jobs 2"), 0);
    for shard in 1..=2 {
        let line = format!("{FAULTY} --known k.json --shard {shard}/2 --json {shard}.json");
        folder.run(&line, 0);
    }
    assert_eq!(folder.run("combine 2.json 1.json", 0).stdout, whole.stdout);
    folder.run(&format!("{FAULTY} --shard 1/2 --json 1.json"), 1);
    (folder.run("combine 2.json 1.json", 2)).complains("their known failures differ");
}

#[test]
fn an_entry_that_no_longer_fails_gets_a_warning() {
    let folder = Folder::new();
    folder.write(
        "k.json",
        file(r#"{"subject":"ORSet","check":"oracle","steps":["add"]}"#),
    );
    (folder.run("diff --seeds 0..2 --ops 8 --type ORSet --known k.json", 0))
        .prints("WARNING: entry 1 of k.json (oracle: ORSet) did not fail");
}

#[test]
fn a_misspelt_entry_is_refused_though_nothing_fails() {
    let folder = Folder::new();
    let entry = |subject, rest| {
        file(&format!(
            r#"{{"subject":"{subject}","check":"oracle",{rest}}}"#
        ))
    };
    let diff = "diff --seeds 0..2 --ops 8 --type ORSet --known k.json";
    for (subject, rest, meant) in [
        ("ORSet", r#""steps":["remvoe"]"#, "remove"),
        (
            "ORSet",
            r#""steps":["add"],"may":["live_merge"]"#,
            "live-merge",
        ),
        ("ORSet", r#""ending":{"actuel":"[]*"}"#, "actual"),
    ] {
        folder.write("k.json", entry(subject, rest));
        for line in [diff, "explore ORSet --updates 1 --known k.json"] {
            (folder.run(line, 2)).complains(&format!("did you mean `{meant}`?"));
        }
    }
    // Another subject's, and one for an update that is gone.
    for (subject, rest) in [
        ("or-set", r#""steps":["ad"]"#),
        ("ORSet", r#""steps":["close"]"#),
    ] {
        folder.write("k.json", entry(subject, rest));
        folder.run(diff, 0);
    }
}

#[test]
fn a_search_that_stops_at_a_known_failure_is_not_green() {
    let folder = Folder::new();
    let line = "explore ORSetNoOpMerge --replicas 2 --updates 1 --known k.json";
    folder.run(&format!("{line} --accept"), 1);
    folder.run(line, 3).prints("stopped at a known failure");
}

#[test]
fn a_bad_file_is_refused_with_the_place() {
    let folder = Folder::new();
    let line = format!("{FAULTY} --known k.json");
    folder.run(&line, 2).complains("cannot read k.json");
    for (entry, cause) in [
        (
            r#"{"subject":"a","check":"orakle"}"#,
            "did you mean `oracle`? at line 2",
        ),
        (
            r#"{"subject":"a","check":"oracle"}"#,
            "entry 1 of `failures`: it has neither",
        ),
        (
            r#"{"subject":"a","check":"hang","steps":["add"]}"#,
            "a hang cannot be known",
        ),
        (
            r#"{"subject":"a","check":"crash","ending":{"stderr":"a","stderr":"b"}}"#,
            "an object has `stderr` twice",
        ),
        (
            r#"{"subject":"a","check":"oracle","steps":["add"],"min-updates":3,"updates":2}"#,
            "`min-updates` is above `updates`",
        ),
        ("\n  // mended soon\n", ": `// mended soon`"),
        (r#"{"subject":"a","step":[]}"#, "unknown field `step`"),
    ] {
        folder.write("k.json", file(entry));
        folder.run(&format!("{line} --accept"), 2).complains(cause);
        assert_eq!(folder.read("k.json"), file(entry));
    }
    (folder.run(&format!("{line} --json k.json"), 2)).complains("the file of known failures");
}

#[test]
fn a_skipped_check_shows_as_skipped_and_travels_with_the_commands() {
    let folder = Folder::new();
    let outcome = folder.run(&format!("{FAULTY} --skip oracle --verbose"), 1);
    outcome.prints("skipped: the oracle check was switched off by name");
    for command in [outcome.commands("rerun")[0], outcome.commands("replay")[0]] {
        assert!(command.ends_with(" --skip oracle"), "{command}");
        assert!(!folder.run(command, 1).stdout.contains("] oracle:"));
    }
    run("run --skip orakle", 2).complains("did you mean `oracle`?");
    run("run --skip crash", 2).complains("cannot be skipped");
}

#[test]
fn nothing_left_to_show_is_inconclusive() {
    for command in [
        "diff --seeds 0..2 --ops 8 --type ORSet",
        "explore ORSet --updates 1",
    ] {
        run(&format!("{command} --skip oracle,agreement"), 3)
            .prints("every check that could judge");
    }
}

#[test]
fn a_sabotage_that_only_a_skipped_check_catches_is_no_alarm() {
    let line = "mutants --seeds 0..2 --ops 8 --adapter 'crdtkit serve PNCounter' --skip oracle -v";
    run(line, 0).prints("UpdateSwallowed skipped: only a check that is switched off catches it");
}
