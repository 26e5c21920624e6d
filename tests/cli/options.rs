//! An option has its effect, or is refused with exit code 2.

use crate::support::{Folder, run};

#[test]
fn an_option_that_would_do_nothing_is_refused() {
    for (line, cause) in [
        ("diff --type ORSet --against x", "only with --adapter"),
        ("run --all --mixed-with x", "only with --adapter"),
        ("run --type ORSet --regressions x", "only with --adapter"),
        ("replay t --type ORSet --against x", "only with --adapter"),
        ("explore ORSet --log-protocol x", "only with --adapter"),
        ("run --owner x --traces y", "--regressions"),
        ("advance --max-pushers 1 --head 3", "--store"),
        ("mutants --list --check x", "cannot be used with"),
        ("mutants --list --json -", "cannot be used with"),
        ("mutants --list --junit x", "cannot be used with"),
        ("mutants --list --html x", "cannot be used with"),
        ("explore ORSet --picks 3", "--picks needs"),
        (
            "run --adapter 'crdtkit serve ORSet' --faults tie",
            "timestamps",
        ),
        ("run --seeds 3,900 --duration 1s", "that one alone"),
        (
            "diff --type RelaySet --faults stale-restart",
            "without `sync`",
        ),
    ] {
        run(line, 2).complains(cause);
    }
    let folder = Folder::new();
    let script = r#"read line; echo '{"name":"mock","spec":"g-set","features":["load"]}'; cat"#;
    folder.write("mock.sh", script);
    let outcome = folder.run("explore --adapter 'sh mock.sh' --deltas 1", 2);
    outcome.complains("--deltas needs a feature");
    folder.write("mock.sh", script.replace(r#""load""#, ""));
    let outcome = folder.run("run --adapter 'sh mock.sh' --faults delay,restart", 2);
    outcome.complains("--faults restart needs a subject with the feature `load`");
    folder
        .run("run --adapter 'sh mock.sh' --faults default,restart", 2)
        .complains("`load`");
    let small = "diff --adapter 'crdtkit serve ORSet' --seeds 0 --ops 4";
    run(&format!("{small} --faults join --replicas 2"), 2).complains("3 replicas");
    run(&format!("{small} --faults delay,tie"), 0);
}

#[test]
fn an_option_that_the_run_would_not_use_is_refused() {
    run("run --adapter 'crdtkit serve GossipSet' --rounds 9", 2).complains("`sync` of its profile");
    run("run --adapter x --traces t --test-file t.py", 2).complains("--regressions");
    for subject in ["PNCounter", "MVRegister", "Kanban"] {
        let line = format!("run --adapter 'crdtkit serve {subject}' --elements 9");
        run(&line, 2).complains("does nothing");
    }
    for size in ["--replicas 8", "--ops 1000"] {
        let line = format!("run --adapter 'crdtkit serve GossipSet' {size}");
        run(&line, 2).complains(&format!("{size} does nothing"));
    }
    run(
        "explore --adapter 'crdtkit serve MVRegister' --elements 9",
        2,
    )
    .complains("does nothing");
    run("explore LWWRegister --elements 9", 2).complains("does nothing");
    run("run --seeds 0..1000 --duration 1s", 2).complains("that one alone");
    run("run --adapter x --log-protocol -", 2).complains("takes a file");
    let mutants = "mutants ORSetNoOpMerge ORSetDropsForeignTombstones --type PNCounter";
    run(mutants, 2).complains("rules out");
    run("mutants --list --skip oracle", 2).complains("cannot be used with");
}

#[test]
fn seeds_and_types_that_would_not_run_are_refused() {
    run("run --seeds 0..16 --duration 1s", 2).complains("that one alone");
    run("mutants --type ORSet,Orswot ORSetNoOpMerge", 2).complains("none of these mutants");
}

#[test]
fn a_fault_that_would_not_befall_the_adapter_is_refused() {
    let folder = Folder::new();
    let hello = r#"{"name":"mock","spec":"document","schema":{"fields":{"a":"g-set"}}}"#;
    folder.write("mock.sh", format!("read line; echo '{hello}'; cat"));
    for fault in ["tie", "skew"] {
        let line = format!("run --adapter 'sh mock.sh' --faults {fault}");
        folder.run(&line, 2).complains("with timestamps");
    }
    let line = "run --adapter 'crdtkit serve ORSet' --faults stale-restart --ops 1";
    folder.run(line, 2).complains("raise --ops");
}
