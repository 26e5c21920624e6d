//! Adapters: the binary itself as a sound or broken one, and shell scripts as unruly ones.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::{Folder, Outcome, constant_replies, disguised, run};

const HELLO: &str = r#"read line; echo '{"name":"mock","spec":"g-set"}'"#;

/// Runs the gate on a shell script.
#[track_caller]
fn mock(script: &str, flags: &str, code: i32) -> Outcome {
    let folder = Folder::new();
    folder.write("mock.sh", script);
    folder.run(&format!("run --adapter 'sh mock.sh' {flags}"), code)
}

/// Replays two merges on a shell script, with a timeout that no test could wait out.
#[track_caller]
fn replay_merges(script: &str, code: i32) -> Outcome {
    let folder = Folder::new();
    folder.write("mock.sh", script);
    let merge = r#"{"merge":{"replica":"r01","from":"r02"}}"#;
    let head = r#""format":"crdtkit-trace","version":1,"subject":"mock","origin":"adapter","spec":"g-set""#;
    folder.write("t.json", format!(r#"{{{head},"steps":[{merge},{merge}]}}"#));
    folder.run("replay t.json --adapter 'sh mock.sh' --timeout 1h", code)
}

fn is_alive(pid: &str) -> bool {
    let state = Command::new("ps")
        .args(["-o", "stat=", "-p", pid.trim()])
        .output()
        .unwrap()
        .stdout;
    !matches!(state.trim_ascii().first(), None | Some(b'Z'))
}

fn wait_until(condition: impl Fn() -> bool) {
    let holds = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    });
    assert!(holds, "gave up waiting");
}

#[test]
fn a_served_type_passes_and_its_sabotage_is_caught() {
    for name in [
        "ORSetAsOperationLog",
        "PNCounter",
        "LWWRegister",
        "MVRegister",
        "ORMap",
    ] {
        let outcome = run(
            &format!("mutants --adapter 'crdtkit serve {name}' --seeds 0..2"),
            0,
        );
        for sabotage in ["MergeIgnored", "UpdateSwallowed", "OlderStateDelivered"] {
            outcome.prints(&format!(
                "{sabotage} caught at 2/2 seeds; semantic divergence: yes"
            ));
        }
    }
}

#[test]
fn a_served_mutant_fails_and_its_trace_passes_once_mended() {
    let folder = Folder::new();
    let outcome = folder.run(
        "run --adapter 'crdtkit serve OrswotSkipsCoveredMerge' --seeds 0..2",
        1,
    );
    assert!(outcome.story_lengths().iter().all(|&steps| steps <= 7));
    folder.run(outcome.commands("replay")[0], 1);
    folder
        .run("replay crdtkit-traces", 2)
        .complains("--adapter");
    folder.run("replay crdtkit-traces --adapter 'crdtkit serve Orswot'", 0);
}

#[test]
fn a_missing_feature_is_skipped_by_name() {
    let hello = r#"{"name":"bare","spec":"or-set","actions":["add"],"extra":1}"#;
    mock(&disguised(hello, "ORSet"), "--seeds 0..4 --verbose", 0)
        .prints("the purity check needs the `live-merge` feature")
        .prints("write after a restart skipped: needs the `load` feature")
        .prints("re-add after a remove skipped: needs the `remove` action");
    let folder = Folder::new();
    folder.write("mock.sh", disguised(hello, "ORSet"));
    folder
        .run("explore --adapter 'sh mock.sh'", 2)
        .complains("needs the `load` feature");
}

#[test]
fn under_custom_only_the_oracle_is_missing() {
    let hello = r#"{"name":"own","spec":"custom","updates":[{"action":"add","element":"x"},{"action":"remove","element":"x"}]}"#;
    mock(&disguised(hello, "ORSet"), "--seeds 0..4 --verbose", 0)
        .prints("UpdateSwallowed skipped: needs an oracle")
        .prints("MergeIgnored caught at 4/4");
    mock(
        &disguised(hello, "ORSetDropsForeignTombstones"),
        "--seeds 0..2",
        1,
    )
    .prints("[C] agreement: own");
}

#[test]
fn an_adapter_that_reads_a_constant_is_not_green() {
    let hello = r#"{"name":"inert","spec":"custom","updates":[{"action":"poke"}]}"#;
    let replies = constant_replies(r#""value":0"#, "");
    let script = format!("read line; echo '{hello}'; {replies}");
    mock(&script, "--seeds 0 --ops 4", 3).prints("MergeIgnored caught at 0/1 seeds");
}

#[test]
fn the_requests_keep_the_protocols_rules() {
    let folder = Folder::new();
    folder.run(
        "diff --adapter 'crdtkit serve LWWRegister' --seeds 0 --log-protocol log.txt",
        0,
    );
    let log = folder.read("log.txt");
    assert!(log.starts_with("1 > {\"op\":\"hello\",\"protocol\":1,\"batches\":true}\n1 < {"));
    let (mut ids, mut writers) = (BTreeMap::new(), BTreeSet::new());
    for line in log
        .lines()
        .filter_map(|line| line.split_once(" > "))
        .map(|(_, line)| line)
    {
        let request: serde_json::Value = serde_json::from_str(line).unwrap();
        let handle = request["handle"].as_u64();
        assert!(request["from"].is_null() || request["from"] != request["handle"]);
        if let Some(id) = request["replica"].as_str() {
            let number: u32 = id[1..].parse().unwrap();
            assert!((1..1 << 31).contains(&number));
            assert!(handle <= Some(ids.len() as u64), "a handle was skipped");
            ids.insert(handle, id.to_owned());
        } else if request["op"] == "update" {
            let number: u32 = ids[&handle][1..].parse().unwrap();
            assert!(!(90..100).contains(&number), "a scratch object wrote");
            assert_eq!(ids.values().filter(|&id| *id == ids[&handle]).count(), 1);
            writers.insert(number);
        } else if request["op"] == "read" || request["op"] == "save" {
            // A schedule first puts a new object under handle 0.
            assert_eq!(
                ids[&handle].len(),
                ids[&Some(0)].len(),
                "ids differ in width"
            );
        }
    }
    assert!(writers.contains(&8) && writers.contains(&9), "{writers:?}");
    assert!(writers.last() > Some(&(1 << 30)), "{writers:?}");
}

#[test]
fn two_implementations_are_compared() {
    let compare = |other, code| {
        run(
            &format!(
                "diff --adapter 'crdtkit serve ORSet' --against 'crdtkit serve {other}' --seeds 0..2"
            ),
            code,
        )
    };
    compare("Orswot", 0).prints("ORSet against Orswot 2/2 seeds agree");
    assert_eq!(
        compare("ORSetNoOpMerge", 1)
            .prints("[C] difference")
            .story_lengths(),
        [2]
    );
    compare("PNCounter", 2).complains("different specs: or-set and pn-counter");
}

#[test]
fn what_is_not_the_protocol_is_quoted() {
    run("run --adapter 'no-such-program here'", 2)
        .complains("cannot start the adapter `no-such-program`");
    let folder = Folder::new();
    folder.write("adapter.js", "");
    let bare = folder.run("run --adapter adapter.js", 2);
    bare.complains("put its interpreter first");
    run("run --adapter 'X=1 mock'", 2).complains("write `env X=1 mock`");
    run("run --adapter 'crdtkit serve ORSet && mock'", 2).complains("for `&&`, write `sh -c ");
    run("run --adapter 'mock --seeds=0..500'", 2).complains("inside the adapter's command");
    for option in ["--check old.txt", "--junit report.xml", "--deltas 2"] {
        run(&format!("run --adapter 'mock {option}'"), 2).complains("inside the adapter's command");
    }
    run("run --adapter 'mock --verbose'", 2).complains("cannot start the adapter");
    run(r#"run --adapter 'mock "--seeds=0..500"'"#, 2).complains("cannot start the adapter");
    run("run --adapter \"a 'b\"", 2).complains("unclosed quote");
    let forever = |line: &str| format!("{HELLO}; while read line; do echo '{line}'; done");
    for (script, said, expected) in [
        (
            "echo 'no module named crdt' >&2; exit 7".into(),
            "no module named crdt",
            "exit status: 7",
        ),
        (
            "exec <&-; printf 'usage: mock'".into(),
            "usage: mock",
            "expected a line like",
        ),
        (
            "echo 'Starting up'; cat".into(),
            "Starting up",
            "not a JSON object",
        ),
        (
            r#"echo '{"name":"x"}'; cat"#.into(),
            r#"{"name":"x"}"#,
            "missing field `spec`",
        ),
        (
            r#"echo '{"name":"x","spec":"pn-count"}'"#.into(),
            "unknown spec `pn-count`",
            "did you mean `pn-counter`?",
        ),
        (
            r#"echo '{"name":"x","spec":"ORSet"}'"#.into(),
            "unknown spec `ORSet`",
            "did you mean `or-set`?",
        ),
        (
            r#"echo '{"name":"x","spec":"custom"}'"#.into(),
            "custom",
            "needs a list of `updates`",
        ),
        (
            r#"echo '{"name":"x","spec":"or-set","actions":["remove"]}'"#.into(),
            "remove",
            "must include `add`",
        ),
        (forever("[]"), "printed: []", "expected {}"),
        (forever("{}"), "a field is missing", "expected {\""),
        (
            format!("{HELLO}; yes | tr -d '\\n'"),
            "yyy",
            "past the limit of 16 MiB",
        ),
    ] {
        mock(&script, "", 2).complains(said).complains(expected);
    }
    mock("sleep 600", "--hello-timeout 100ms", 2).complains("no reply within 100ms");
}

#[test]
fn a_crash_or_an_error_in_mid_schedule_is_a_failure() {
    let on_merge = |action: &str| {
        let replies = constant_replies(r#""value":[]"#, &format!("*merge*) {action};;"));
        format!("{HELLO}; {replies}")
    };
    let flags = "--seeds 0..2 --ops 4";
    mock(
        &on_merge(r"printf 'bad \033[31mmerge\n' >&2; exit 9"),
        flags,
        1,
    )
    .prints("the adapter ended (exit status: 9)")
    .prints(r"stderr: bad \u{1b}[31mmerge");
    mock(&on_merge(r#"echo '{"error":"cannot decode"}'"#), flags, 1)
        .prints("actual: an error: cannot decode");
}

#[test]
fn a_crash_is_not_waited_out_when_a_child_keeps_the_pipe_open() {
    for (script, cause) in [
        ("sleep 600 & read line; exit 4", "exit status: 4"),
        (r#"echo '{"error":"stuck"}'; sleep 600"#, "an error: stuck"),
    ] {
        replay_merges(&format!("{HELLO}; {script}"), 1).prints(cause);
    }
}

#[test]
fn a_hang_is_waited_out_once_and_leaves_no_process() {
    let folder = Folder::new();
    folder.write(
        "mock.sh",
        format!("{HELLO}; sleep 600 & echo $! >> pids; wait"),
    );
    let outcome = folder.run(
        "run --adapter 'sh mock.sh' --timeout 200ms --seeds 0..1000 --jobs 2",
        1,
    );
    outcome
        .prints("no reply within 200ms")
        .prints("since the subject hangs");
    let pids = folder.read("pids");
    assert!(pids.lines().count() <= 8);
    wait_until(|| !pids.lines().any(is_alive));
}

#[test]
fn a_failure_that_does_not_repeat_is_called_nondeterministic() {
    let script = "if mkdir once 2>/dev/null; then exec crdtkit serve ORSetNoOpMerge; fi; exec crdtkit serve ORSet";
    mock(script, "--seeds 0 --jobs 1", 1).prints("note: nondeterministic");
}

#[test]
fn full_pipes_do_not_deadlock() {
    let script = format!(
        r#"{HELLO}; big=$(head -c 200000 /dev/zero | tr '\0' x)
        while read line; do echo "$big" >&2; case $line in
            *'"op":"read"'*) echo '{{"value":[]}}';;
            *'"op":"save"'*) echo "{{\"state\":\"$big\"}}";;
            *) echo "{{\"extra\":\"$big\"}}";;
        esac; done"#
    );
    replay_merges(&script, 0);
}

#[test]
fn ctrl_c_reports_what_was_found_and_leaves_no_process() {
    for (name, code, found) in [
        ("ORSet", 3, "INCONCLUSIVE"),
        ("ORSetNoOpMerge", 1, "r02 merges r01"),
    ] {
        let folder = Folder::new();
        folder.write(
            "mock.sh",
            format!("sleep 600 & echo $! >> pids; exec crdtkit serve {name}"),
        );
        let mut command = folder.command(
            "diff --adapter 'sh mock.sh' --duration 1h --jobs 1 --log-protocol log --out e.txt",
        );
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        wait_until(|| {
            folder
                .path("log")
                .metadata()
                .is_ok_and(|log| log.len() > 200_000)
        });
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap();
        let outcome = Outcome::from(child.wait_with_output().unwrap());
        assert_eq!(outcome.prints("interrupted after").prints(found).code, code);
        assert!(!folder.path("e.txt").exists());
        wait_until(|| !folder.read("pids").lines().any(is_alive));
    }
}
