//! What becomes of the files that are there already.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Stdio;

use crate::support::{Folder, TRACE, run};

const GREEN: &str = "diff --type PNCounter --seeds 0";
const REPORTS: &str = "--json r.json --junit=r.xml --html r.html";
const FILES: [&str; 4] = ["r.json", "r.xml", "r.html", "e.txt"];

fn after_a_green_run() -> (Folder, [String; 4]) {
    let folder = Folder::new();
    folder.run(&format!("{GREEN} {REPORTS} --out e.txt"), 0);
    let contents = FILES.map(|name| folder.read(name));
    (folder, contents)
}

#[track_caller]
fn assert_withdrawn(folder: &Folder, cause: &str) {
    let report: serde_json::Value = serde_json::from_str(&folder.read("r.json")).unwrap();
    assert_eq!(report["verdict"], "inconclusive");
    assert!(report.get("measurements").is_none());
    assert!(folder.read("r.xml").contains("<error"));
    assert!(folder.read("r.html").contains("could not be made"));
    let refusal = folder.run("combine r.json", 2);
    refusal.complains("could not be made").complains(cause);
}

#[test]
fn a_run_that_cannot_be_made_withdraws_the_earlier_reports() {
    for (command, cause) in [
        ("run --adapter ./absent", "cannot start"),
        ("mutants Absent", "unknown mutant"),
        ("diff --replicas 0", "--replicas"),
        ("diff --check absent.txt", "cannot read"),
        ("explore Absent", "unknown type"),
        ("replay absent.json", "cannot read"),
        ("combine absent.json", "cannot read"),
        ("advance absent", "unknown instance"),
    ] {
        let (folder, before) = after_a_green_run();
        folder.run(&format!("{command} {REPORTS} --out e.txt"), 2);
        assert_withdrawn(&folder, cause);
        assert_eq!(folder.read("e.txt"), before[3]);
    }
}

#[test]
fn so_does_a_run_that_is_interrupted_or_killed() {
    for (signal, code, cause) in [("TERM", Some(3), "interrupted"), ("KILL", None, "killed")] {
        let (folder, _) = after_a_green_run();
        folder.write("a.sh", format!("read x; kill -{signal} $PPID; read x"));
        let mut command = folder.command(&format!("run --adapter 'sh a.sh' {REPORTS}"));
        assert_eq!(command.output().unwrap().status.code(), code);
        assert_withdrawn(&folder, cause);
    }
}

#[test]
fn nothing_else_is_withdrawn() {
    let (folder, before) = after_a_green_run();
    for (command, code) in [
        (format!("run {REPORTS} --help"), 0),
        (format!("mutants --list {REPORTS}"), 2),
        (format!("run --seeds 9..2 {REPORTS}"), 2),
        ("run --type Absent --junit e.txt --json new.json".into(), 2),
        ("run --adapter ./absent --log-protocol e.txt".into(), 2),
    ] {
        folder.run(&command, code);
        assert_eq!(FILES.map(|name| folder.read(name)), before, "{command}");
    }
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 4);
}

#[test]
fn a_refused_output_leaves_no_earlier_pass() {
    let (folder, _) = after_a_green_run();
    folder.run(&format!("{GREEN} {REPORTS} --out r.json"), 2);
    assert_withdrawn(&folder, "two outputs");
}

#[test]
fn an_output_does_not_take_the_name_of_what_is_to_run() {
    for line in [
        "explore --json ORSetNoOpMerge",
        "mutants --html orsetnoopmerge",
        "explore --traces ORSetNoOpMerge",
        "advance --json futureLease2",
    ] {
        run(line, 2).complains("is a built-in name");
    }
}

#[test]
fn outputs_that_collide_touch_no_file() {
    let (folder, _) = after_a_green_run();
    // Not a report, which would be withdrawn.
    folder.write("r.json", "{}");
    folder.write("e.txt", "exit");
    let before = FILES.map(|name| folder.read(name));
    symlink("r.json", folder.path("soft")).unwrap();
    symlink("new", folder.path(".dangling")).unwrap();
    fs::hard_link(folder.path("r.json"), folder.path("hard")).unwrap();
    let (twice, over) = ("named for two outputs", "would overwrite");
    for (command, cause) in [
        ("run --json r.json --junit ./r.json", twice),
        ("run --json r.json --html soft", twice),
        ("advance --out hard --json r.json", twice),
        ("explore --json new --junit .dangling", twice),
        ("run --adapter cat --log-protocol soft --json hard", twice),
        ("run --check e.txt --json e.txt", over),
        ("run --check e.txt --adapter cat --log-protocol e.txt", over),
        ("combine soft --json hard", over),
        ("replay r.json --out r.json", over),
        ("replay . --html r.json", over),
        ("run --adapter 'sh e.txt' --out e.txt", over),
        (
            "run --adapter cat --mixed-with 'sh e.txt' --out e.txt",
            over,
        ),
        ("run --adapter 'sh -c \"sh e.txt\"' --out e.txt", over),
        (
            "diff --adapter cat --against 'x --y=e.txt' --out e.txt",
            over,
        ),
    ] {
        folder.run(command, 2).complains(cause);
        assert_eq!(FILES.map(|name| folder.read(name)), before, "{command}");
    }
    assert!(!folder.path("new").exists());
    folder.write("e.txt", "");
    folder.run(&format!("{GREEN} --out e.txt"), 0);
    folder.run(&format!("{GREEN} --out e.txt --check e.txt"), 0);
    folder.run(&format!("{GREEN} --json /dev/null --html /dev/null"), 0);
}

#[test]
fn no_output_replaces_a_trace_or_known_failures() {
    let folder = Folder::new();
    folder.write("b.json", TRACE);
    let utf16 = format!("\u{feff}{TRACE}");
    let known = r#"{"failures":[],"version":1,"format":"crdtkit-known"}"#;
    for kept in [
        TRACE.into(),
        format!("// half edited\n{}", &TRACE[..TRACE.len() / 2]).into(),
        [TRACE.as_bytes(), b"\xe9"].concat(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        known.into(),
        TRACE.replace("crdtkit-trace", "").into(),
        known.replace("crdtkit-known", "").into(),
    ] {
        folder.write("a.json", &kept);
        for command in [
            "replay --json a.json b.json",
            "replay --junit a.json b.json",
            "replay --adapter cat --log-protocol a.json b.json",
            "diff --seeds 0 --out a.json",
            "advance --html a.json",
        ] {
            folder.run(command, 2).complains("a.json would overwrite a");
            assert_eq!(fs::read(folder.path("a.json")).unwrap(), kept);
        }
    }
}

#[test]
fn an_output_replaces_only_an_earlier_one() {
    let folder = Folder::new();
    folder.write("b.json", TRACE);
    let matrix = folder.run(GREEN, 0).stdout;
    for more in ["Signed off.", "Notes:\n    none", &matrix] {
        folder.write("NOTES.md", format!("{matrix}\n{more}\n"));
        folder.run(&format!("{GREEN} --out NOTES.md"), 2);
    }
    folder.write("README.md", format!("It prints:\n{matrix}"));
    for _ in 0..2 {
        folder.run("replay b.json --out red.txt", 1);
    }
    for line in [
        "replay --html README.md b.json",
        "replay b.json --out README.md",
        "run --json README.md",
        "run --adapter cat --log-protocol README.md",
    ] {
        (folder.run(line, 2)).complains("README.md would overwrite a file that is no report");
    }
    let adapter = "--adapter 'crdtkit serve ORSet' --log-protocol a.log";
    for _ in 0..2 {
        folder.run(&format!("diff --seeds 0 --ops 4 {adapter}"), 0);
    }
    for _ in 0..2 {
        folder.run("replay --out a.txt --html a.html b.json --type ORSet", 0);
    }
}

#[test]
fn shards_that_failed_at_a_trace_are_kept_and_combined() {
    let folder = Folder::new();
    let red = "--type ORSet --inject ORSetNoOpMerge --seeds 0 --fail-fast";
    folder.run(&format!("diff {red} --traces kept"), 1);
    let gate = "run --adapter 'crdtkit serve ORSetNoOpMerge' --regressions kept";
    for shard in 1..=2 {
        folder.run(&format!("{gate} --shard {shard}/2 --json {shard}.json"), 1);
    }
    let first = folder.read("1.json");
    folder.run("combine --json 1.json 2.json", 2);
    folder.run("replay kept --json 1.json", 2);
    assert_eq!(folder.read("1.json"), first);

    let whole = folder.run(&format!("{gate} --json whole.json --junit whole.xml"), 1);
    let combined = folder.run("combine 1.json 2.json --json all.json --junit all.xml", 1);
    assert_eq!(combined.stdout, whole.stdout);
    assert_eq!(folder.read("all.json"), folder.read("whole.json"));
    assert_eq!(folder.read("all.xml"), folder.read("whole.xml"));

    // A whole run's report is renewed, even where it lies among the traces.
    folder.run("replay --json whole.json all.json", 2);
    assert_eq!(folder.read("whole.json"), folder.read("all.json"));
    folder.run("replay kept --json whole.json", 1);
    folder.write("kept/whole.json", folder.read("all.json"));
    folder.run("replay kept --json kept/whole.json", 1);
}

#[test]
fn combine_replaces_no_shard() {
    let folder = Folder::new();
    let red = "diff --type ORSet --inject ORSetNoOpMerge --seeds 0..2 --ops 4 --faults none";
    for shard in 1..=2 {
        folder.run(&format!("{red} --shard {shard}/2 --json {shard}.json"), 1);
    }
    let first = folder.read("1.json");
    for option in ["json", "junit", "html", "out"] {
        (folder.run(&format!("combine --{option} 1.json 2.json"), 2))
            .complains("would overwrite the report of a run or a shard");
        folder.run(&format!("combine --{option} 1.json"), 2);
        assert_eq!(folder.read("1.json"), first);
    }
    folder.run("explore ORSetNoOpMerge --json 0.json", 1);
    let searched = folder.read("0.json");
    folder.run("combine --json 0.json 1.json 2.json", 2);
    assert_eq!(folder.read("0.json"), searched);
    folder.run("replay --json 1.json 2.json", 2);
    folder.run(&format!("{red} --html 1.json"), 2);
    assert_eq!(folder.read("1.json"), first);
    folder.write("spare.json", &first);
    folder.run("combine --html spare.json 1.json 2.json", 2);
    assert_eq!(folder.read("spare.json"), first);
    // An earlier result holds traces too, and is none.
    for _ in 0..2 {
        folder.run("combine --json all.json 1.json 2.json", 1);
    }
}

#[test]
fn combine_replaces_no_report_of_a_whole_run_with_that_of_another() {
    let folder = Folder::new();
    for seed in 1..=2 {
        let line = format!("diff --type ORSet --seeds {seed} --ops 4 --json {seed}.json");
        folder.run(&line, 0);
    }
    let first = folder.read("1.json");
    (folder.run("combine --json 1.json 2.json", 2)).complains("overwrite the report of a run");
    assert_eq!(folder.read("1.json"), first);
    folder.run("combine 1.json --json all.json", 0);
    // The same command, as on two systems.
    for line in [
        "combine --json 1.json all.json",
        "replay 1.json --json 1.json",
    ] {
        folder.run(line, 2).complains("would overwrite");
        assert_eq!(folder.read("1.json"), first);
    }
}

#[test]
fn no_output_replaces_a_module_that_the_adapter_names() {
    let folder = Folder::new();
    folder.write("mine.py", "pass");
    (folder.run("run --adapter 'python3 -m mine' --out mine.py", 2)).complains("would overwrite");
    assert_eq!(folder.read("mine.py"), "pass");
}

#[test]
fn the_report_of_a_failing_saved_trace_is_withdrawn_too() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("kept/ORSetDropsForeignTombstones/old")).unwrap();
    folder.write("kept/ORSetDropsForeignTombstones/old/t.json", TRACE);
    let adapter = "--adapter 'crdtkit serve ORSetDropsForeignTombstones'";
    let line = format!("run {adapter} --regressions kept {REPORTS}");
    folder.run(&line, 1).prints("no seed was run");
    folder.write("kept/loose.json", &TRACE[..TRACE.len() / 2]);
    folder.run(&line, 2);
    assert_withdrawn(&folder, "loose.json");
}

#[test]
fn a_printed_command_runs_when_a_file_begins_with_a_dash() {
    let folder = Folder::new();
    folder.write("-k", "");
    let red = "diff --type ORSet --inject ORSetNoOpMerge --seeds 0 --fail-fast";
    let outcome = folder.run(&format!("{red} --traces=-out --known=-k"), 1);
    folder.run(outcome.commands("replay")[0], 1);
    folder.run(outcome.commands("rerun")[0], 1);
}

#[test]
fn a_report_joins_the_log_that_a_stream_is_redirected_to() {
    let (folder, [json, ..]) = after_a_green_run();
    for (path, is_stdout) in [
        ("/dev/stdout", true),
        ("/dev/fd/1", true),
        ("log", true),
        ("/dev/stderr", false),
        ("log", false),
    ] {
        folder.write("log", "before\n");
        let log = File::options().append(true).open(folder.path("log"));
        let mut command = folder.command(&format!("{GREEN} --json {path}"));
        match is_stdout {
            true => command.stdout(log.unwrap()),
            false => command.stdout(Stdio::null()).stderr(log.unwrap()),
        };
        assert!(command.status().unwrap().success());
        let matrix = if is_stdout { &folder.read("e.txt") } else { "" };
        assert_eq!(folder.read("log"), format!("before\n{matrix}{json}"));
    }
    let log = File::options().append(true).open(folder.path("log"));
    let mut command = folder.command("run --adapter cat --log-protocol /dev/stderr");
    command.stderr(log.unwrap()).status().unwrap();
    assert!(folder.read("log").starts_with("before\n"));
}

#[test]
fn an_edited_trace_is_kept_and_another_is_written_once() {
    let folder = Folder::new();
    let red = "diff --type LWWRegister --inject LWWTieKeepsLocal --seeds 0";
    let count = || fs::read_dir(folder.path("crdtkit-traces")).unwrap().count();
    let first = folder.run(red, 1);
    let path = first.commands("replay")[0].strip_prefix("replay ").unwrap();
    let (trace, traces) = (folder.read(path), count());
    folder.write(path, trace.replace('\n', "\r\n"));
    assert_eq!(folder.run(red, 1).stdout, first.stdout);

    let edited = trace.replace("LWWTieKeepsLocal", "LWWRegister");
    folder.write(path, &edited);
    for _ in 0..2 {
        folder.run(folder.run(red, 1).commands("replay")[0], 1);
        assert_eq!((&folder.read(path), count()), (&edited, traces + 1));
    }
}

#[test]
fn an_output_replaces_no_report_of_another_kind() {
    let folder = Folder::new();
    folder.run(&format!("{GREEN} --junit r.xml"), 0);
    let first = folder.read("r.xml");
    for option in ["json", "html", "out", "adapter cat --log-protocol"] {
        folder.run(&format!("run --{option} r.xml"), 2);
        assert_eq!(folder.read("r.xml"), first);
    }
}

#[test]
fn a_glob_may_name_the_earlier_result_among_its_shards() {
    let folder = Folder::new();
    let line = "diff --type ORSet --ops 4";
    for shard in 1..=2 {
        folder.run(
            &format!("{line} --seeds 0..2 --shard {shard}/2 --json {shard}.json"),
            0,
        );
    }
    folder.run("combine 1.json 2.json --json all.json", 0);
    let again = "combine 1.json 2.json all.json --json all.json";
    folder.run(again, 0);
    folder.run("combine 1.json all.json --json all.json", 2);
    assert!(
        folder
            .read("all.json")
            .contains(r#""verdict": "inconclusive""#)
    );

    folder.run(&format!("{line} --seeds 7 --json all.json"), 0);
    folder.run(again, 0);
    assert!(folder.read("all.json").contains(r#""seeds": "0..2""#));

    for shard in 1..=2 {
        folder.run(
            &format!("diff --adapter ./absent --shard {shard}/2 --json {shard}.json"),
            2,
        );
    }
    folder.run(again, 2).complains("cannot start");
    assert!(!folder.read("all.json").contains(r#""verdict": "pass""#));
}

#[test]
fn a_glob_of_reports_loses_none_to_a_command_that_cannot_read_them() {
    let folder = Folder::new();
    for name in ["a", "b"] {
        let reports = format!("--json {name}.json --junit {name}.junit --html {name}.html");
        folder.run(&format!("{GREEN} {reports}"), 0);
    }
    for (command, option) in [
        ("combine", "junit"),
        ("combine", "html"),
        ("replay", "json"),
    ] {
        let first = folder.read(&format!("a.{option}"));
        folder.run(&format!("{command} --{option} a.{option} b.{option}"), 2);
        assert_eq!(folder.read(&format!("a.{option}")), first);
    }
}

#[test]
fn a_replayed_folder_may_hold_the_earlier_report() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("kept")).unwrap();
    folder.write("kept/t.json", TRACE);
    folder.run("replay kept --type ORSet --json kept/r.json", 0);
    folder.run("replay kept --json kept/r.json", 1);
    folder.run("replay --json kept/r.json kept/r.json kept/t.json", 1);
    assert!(folder.read("kept/r.json").contains(r#""verdict": "fail""#));
}
