//! `--adapter -`, with this test as the parent, and `--regressions`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Folder, Outcome};

const SMALL: &str = "--seeds 0 --ops 4 --faults none";
const BROKEN: &str = "PNCounterSumMerge";

fn piped(folder: &Folder, line: &str) -> (Child, impl Iterator<Item = String> + use<>) {
    let mut command = folder.command(line);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    (child, lines.map(Result::unwrap))
}

/// Answers as the built-in `subject` would, unless `interpose` has a reply. Returns the last line.
fn converse(
    folder: &Folder,
    subject: &str,
    flags: &str,
    mut interpose: impl FnMut(&Value) -> Option<Value>,
) -> (Value, Outcome) {
    let (mut server, mut replies) = piped(folder, &format!("serve {subject}"));
    let (gate, requests) = piped(folder, &format!("run --adapter - {SMALL} {flags}"));
    let mut done = Value::Null;
    for line in requests {
        let request: Value = serde_json::from_str(&line).unwrap();
        assert!(done.is_null(), "a line after the last: {line}");
        if request["op"] == "done" {
            done = request;
            continue;
        }
        let reply = interpose(&request).map(|reply| reply.to_string());
        let reply = reply.unwrap_or_else(|| {
            writeln!(server.stdin.as_ref().unwrap(), "{line}").unwrap();
            let name = format!(r#""name":"{subject}""#);
            replies
                .next()
                .unwrap()
                .replace(&name, r#""name":"my_counter""#)
        });
        _ = writeln!(gate.stdin.as_ref().unwrap(), "{reply}");
    }
    server.wait().unwrap();
    (done, gate.wait_with_output().unwrap().into())
}

#[track_caller]
fn gate(folder: &Folder, subject: &str, flags: &str, code: i32) -> String {
    let (done, outcome) = converse(folder, subject, flags, |_| None);
    assert_eq!(outcome.code, code, "{done}\n{}", outcome.stderr);
    if code == 2 {
        return outcome.stderr;
    }
    assert_eq!(done["exit"], code);
    assert_eq!(done["report"]["format"], "crdtkit-report");
    done["text"].as_str().unwrap().into()
}

#[test]
fn the_parent_is_told_the_verdict_and_no_command() {
    let folder = Folder::new();
    gate(&folder, "PNCounter", "", 0);
    let (done, _) = converse(&folder, BROKEN, "--fail-fast", |_| None);
    assert_eq!(done["exit"], 1);
    let text = done["text"].as_str().unwrap();
    assert_eq!(done["headline"], text.lines().next().unwrap());
    assert!(text.contains("my_counter") && !text.contains("FAILURES"));
    assert!(!text.contains("rerun:") && !text.contains("replay:"));
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 0);
}

#[test]
fn replies_after_an_error_or_a_hang_are_skipped() {
    for (pause, claim) in [(0, "crash"), (400, "hang")] {
        let mut is_broken = false;
        let interpose = |request: &Value| {
            is_broken &= request["op"] != "hello";
            if request["op"] == "merge" && !is_broken {
                std::thread::sleep(Duration::from_millis(pause));
                is_broken = true;
            }
            is_broken.then(|| json!({"error": "broken off"}))
        };
        let flags = "--timeout 300ms --fail-fast";
        let flags = if pause > 0 { flags } else { "--fail-fast" };
        let (done, outcome) = converse(&Folder::new(), "PNCounter", flags, interpose);
        assert_eq!(done["report"]["failures"][0]["claim"], claim, "{outcome:?}");
    }
}

#[test]
fn a_fatal_error_ends_the_run_and_saves_nothing() {
    for op in ["hello", "merge"] {
        let (folder, fatal) = (Folder::new(), json!({"error": "no good", "fatal": true}));
        let interpose = |request: &Value| (request["op"] == op).then(|| fatal.clone());
        let (done, outcome) = converse(&folder, "PNCounter", "--regressions kept", interpose);
        assert_eq!((done, outcome.complains("no good").code), (Value::Null, 2));
        assert!(!folder.path("kept").exists());
    }
}

#[test]
fn a_parent_has_only_one_job() {
    let outcome = Folder::new().run("run --adapter - --jobs 2", 2);
    outcome.complains("a class in a test runs in one job");
}

#[test]
fn the_run_ends_when_its_parent_has_gone() {
    let outcome = Folder::new().run("run --adapter -", 2);
    outcome.complains("the parent process has closed stdin");
}

#[test]
fn saved_traces_run_first_wherever_a_release_put_them() {
    let folder = Folder::new();
    let flags = "--regressions kept --owner a --json report.json";
    gate(&folder, BROKEN, &format!("{flags} --fail-fast"), 1);
    gate(&folder, "PNCounter", flags, 0);
    let mut from = "kept/my-counter";
    for to in [
        "elsewhere",
        "kept/my_counter",
        "elsewhere",
        "kept/my-counter/old",
    ] {
        fs::create_dir_all(folder.path(to).parent().unwrap()).unwrap();
        fs::rename(folder.path(from), folder.path(to)).unwrap();
        from = to;
        if to.starts_with("kept") {
            assert!(gate(&folder, BROKEN, flags, 1).contains("no seed was run"));
            assert!(folder.read("report.json").contains(r#""verdict": "fail""#));
        }
    }
    gate(&folder, BROKEN, &format!("{flags} --known k --accept"), 1);
    let text = gate(
        &folder,
        BROKEN,
        &format!("{flags} --known k --fail-fast"),
        0,
    );
    assert!(text.contains("KNOWN FAILURES"), "{text}");
}

#[test]
fn only_a_trace_that_does_not_fit_is_left_to_its_owner() {
    let folder = Folder::new();
    let owner = |id| format!("--regressions kept --fail-fast --owner {id}");
    gate(&folder, BROKEN, &owner("a"), 1);
    assert!(gate(&folder, BROKEN, &owner("renamed"), 1).contains("no seed was run"));
    assert!(gate(&folder, "ORSet", &owner("b"), 0).contains("left to its owner, a"));
    assert!(gate(&folder, "ORSet", &owner("a"), 2).contains("mend or delete it"));
    assert!(gate(&folder, "ORSet", "--regressions kept", 2).contains("mend or delete it"));
}

#[test]
fn a_mixed_trace_has_a_folder_of_its_own() {
    let folder = Folder::new();
    let flags = format!("--regressions kept --fail-fast --mixed-with 'crdtkit serve {BROKEN}'");
    gate(&folder, "PNCounter", &flags, 1);
    assert!(folder.path("kept/my-counter.mixed").is_dir());
    assert!(gate(&folder, "PNCounter", &flags, 1).contains("no seed was run"));
    gate(&folder, "PNCounter", "--regressions kept", 0);
}

#[test]
fn a_mixed_trace_still_guards_the_new_release_alone() {
    let folder = Folder::new();
    let flags = format!("--regressions kept --fail-fast --mixed-with 'crdtkit serve {BROKEN}'");
    gate(&folder, BROKEN, &flags, 1);
    assert!(gate(&folder, BROKEN, "--regressions kept", 1).contains("no seed was run"));
    gate(&folder, "PNCounter", "--regressions kept", 0);
}

#[test]
fn a_mixed_trace_outlives_the_name_of_the_new_release() {
    let folder = Folder::new();
    let flags = format!("--regressions kept --fail-fast --mixed-with 'crdtkit serve {BROKEN}'");
    gate(&folder, BROKEN, &flags, 1);
    let renames = format!("crdtkit serve {BROKEN} | sed -u s/{BROKEN}/Renamed/");
    folder.write("renamed.sh", renames);
    (folder.run("run --adapter 'sh renamed.sh' --regressions kept", 1)).prints("no seed was run");
}

#[test]
fn a_run_with_two_adapters_replays_the_traces_of_one() {
    let folder = Folder::new();
    gate(&folder, BROKEN, "--regressions kept --fail-fast", 1);
    let flags = "--regressions kept --mixed-with 'crdtkit serve PNCounter'";
    assert!(gate(&folder, BROKEN, flags, 1).contains("no seed was run"));
    gate(&folder, "PNCounter", flags, 0);
}

#[test]
fn a_trace_that_no_subject_could_run_is_not_taken_for_that_of_another() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("kept/Renamed")).unwrap();
    let update =
        |action| json!({"update": {"replica": "r01", "does": {"action": action, "element": "a"}}});
    let send = json!({"send": {"replica": "r01", "snapshot": 1}});
    for (steps, complaint) in [
        (json!([update("add"), send]), None),
        (
            json!([update("ad")]),
            Some("or-set has no such `ad` update"),
        ),
        (json!([send, send]), Some("snapshot 1 is used twice")),
    ] {
        let trace = json!({
            "format": "crdtkit-trace", "version": 1, "subject": "Renamed", "origin": "adapter",
            "spec": "or-set", "steps": steps
        });
        folder.write("kept/Renamed/a.json", trace.to_string());
        let code = if complaint.is_some() { 2 } else { 0 };
        let text = gate(&folder, "PNCounter", "--regressions kept", code);
        assert!(text.contains(complaint.unwrap_or("my_counter")), "{text}");
    }
}

#[test]
fn a_missing_root_is_refused_if_the_traces_lie_anywhere_else() {
    let folder = Folder::new();
    folder.write(".git", "");
    gate(&folder, "PNCounter", "--regressions tests/fresh", 0);
    gate(&folder, BROKEN, "--regressions old/bugs", 1);
    assert!(gate(&folder, "PNCounter", "--regressions ~/bugs", 2).contains("not expanded"));
    for root in ["tests/fresh", "/absent/bugs"] {
        let refusal = gate(&folder, "PNCounter", &format!("--regressions {root}"), 2);
        assert!(refusal.contains("did you mean `old"), "{refusal}");
    }
}

#[test]
fn a_new_root_is_refused_while_the_traces_are_left_in_the_usual_one() {
    let folder = Folder::new();
    gate(&folder, BROKEN, "--regressions crdtkit-regressions", 1);
    fs::create_dir_all(folder.path("tests/kept")).unwrap();
    let refusal = gate(&folder, "PNCounter", "--regressions tests/kept", 2);
    assert!(refusal.contains("mean `crdtkit-regressions`"), "{refusal}");
    let own = refusal.trim().rsplit("create ").next().unwrap();
    fs::create_dir(folder.path(own)).unwrap();
    gate(&folder, "PNCounter", "--regressions tests/kept", 0);
}

#[test]
fn a_test_finds_the_traces_that_it_saved_from_another_folder() {
    let folder = Folder::new();
    fs::create_dir(folder.path("tests")).unwrap();
    gate(&folder, BROKEN, "--regressions tests/kept --fail-fast", 1);
    folder.write("tests/test_it.py", "");
    let flags = "--regressions kept --test-file tests/test_it.py";
    assert!(gate(&folder, BROKEN, flags, 1).contains("no seed was run"));

    folder.write("pyproject.toml", "");
    let test = folder.path("tests/test_it.py");
    let flags = format!("--regressions kept --test-file '{}'", test.display());
    assert!(gate(&Folder::new(), BROKEN, &flags, 1).contains("no seed was run"));
}

#[test]
fn a_test_that_runs_from_a_sibling_folder_saves_above_itself() {
    let (project, flags) = (Folder::new(), "--regressions kept --fail-fast --test-file");
    project.write("pyproject.toml", "");
    fs::create_dir(project.path("tests")).unwrap();
    project.write("tests/test_it.py", "");
    let sibling = project.below();
    gate(&sibling, BROKEN, &format!("{flags} ../tests/test_it.py"), 1);
    let text = gate(&project, BROKEN, &format!("{flags} tests/test_it.py"), 1);
    assert!(text.contains("no seed was run"));
}

#[test]
fn a_trace_of_two_processes_runs_in_the_one_that_there_is() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("kept")).unwrap();
    let mut trace = json!({
        "format": "crdtkit-trace", "version": 1, "subject": "my_counter", "origin": "adapter",
        "spec": "pn-counter", "sides": {"r01": "process-1", "r02": "process-2"}, "steps": [{"merge": {"replica": "r01", "from": "r02"}}]
    });
    folder.write("kept/a.json", trace.to_string());
    let text = gate(&folder, "PNCounter", "--regressions kept", 0);
    assert!(text.contains("a.json is for two processes"), "{text}");

    trace["steps"][0] = json!({"expect": {"replica": "r02", "value": 1}});
    folder.write("kept/a.json", trace.to_string());
    gate(&folder, "PNCounter", "--regressions kept", 1);
}

#[test]
fn a_saved_trace_with_a_dead_step_is_no_pass_and_one_with_a_comment_is_refused() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("kept")).unwrap();
    let increment = json!({"action": "increment", "amount": 1});
    let trace = json!({
        "format": "crdtkit-trace", "version": 1, "subject": "my_counter", "origin": "adapter",
        "spec": "pn-counter", "steps": [
            {"update": {"replica": "r01", "does": increment}},
            {"deliver": {"replica": "r02", "snapshot": 2}}
        ]
    });
    folder.write("kept/a.json", trace.to_string());
    let text = gate(&folder, "PNCounter", "--regressions kept", 3);
    assert!(text.contains("a.json cannot run"), "{text}");
    folder.write("kept/b.jsonc", format!("// From a report.\n{trace}"));
    assert!(gate(&folder, "PNCounter", "--regressions kept", 2).contains("// From"));
}
