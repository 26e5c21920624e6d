//! `run` and `diff` on the built-in types, and the options that all commands share.

use std::process::Stdio;

use crate::support::{Folder, Outcome, run};

const SMALL: &str = "run --type PNCounter --seeds 0..4";

#[test]
fn the_committed_evidence_is_what_the_gate_prints() {
    let committed = include_str!("../../evidence/evidence.txt").replace("\r\n", "\n");
    let folder = Folder::new();
    assert_eq!(folder.run("run --seeds 0..16", 0).stdout, committed);
    assert!(!folder.path("crdtkit-traces").exists());
}

#[test]
fn the_gate_is_green_on_another_window() {
    run("run --seeds 18446744073709551600..=18446744073709551615", 0).prints("FAILURES: none");
}

#[test]
fn output_does_not_depend_on_the_number_of_jobs() {
    let with = |jobs| {
        run(
            &format!("run --type ORSet --inject ORSetSkipsRepeatedAdd --seeds 0..6 --jobs {jobs}"),
            1,
        )
        .stdout
    };
    assert_eq!(with(1), with(5));
}

#[test]
fn diff_prints_its_block_alone() {
    let outcome = run("diff --type orset,LWWRegister --seeds 0..=2,7", 0);
    outcome
        .prints("seeds 0..3,7,")
        .prints("ORSet 4/4 seeds agree\n LWWRegister 4/4 seeds agree\n\nFAILURES: none");
    assert!(!outcome.stdout.contains("[A]"));
    run(
        "diff --type PNCounter --seeds 0 --inject PNCounterSharesOneTotal",
        1,
    )
    .prints("PNCounter 0/1 seeds agree");
}

#[test]
fn a_failure_names_commands_that_show_it_again() {
    let folder = Folder::new();
    let outcome = folder.run("run --type ORSet --inject ORSetDropsForeignTombstones --seeds 5..7 --ops 20 --faults delay", 1);
    outcome
        .prints("[C] oracle: ORSetDropsForeignTombstones, seed 5")
        .prints("expected: []\n actual: [\"a\"]");
    folder
        .run(outcome.commands("rerun")[0], 1)
        .prints("seeds 5, 3 replicas x 20 ops")
        .prints("faults: delay");
    for replay in outcome.commands("replay") {
        folder.run(replay, 1);
    }
}

#[test]
fn a_panic_fails_its_seed_and_the_run_goes_on() {
    let outcome = run(
        "diff --type PNCounter --inject PNCounterPanicsOnOverflow --seeds 0..6",
        1,
    );
    outcome
        .prints("/6 seeds agree")
        .prints("the total overflowed");
    assert_eq!(outcome.stderr, "");
}

#[test]
fn a_stale_restart_breaks_even_a_correct_type() {
    run("diff --type Orswot --faults stale-restart", 1).prints("restarts from the old snapshot");
}

#[test]
fn too_little_to_show_a_claim_is_inconclusive() {
    run("run --type ORMap --seeds 0 --ops 1", 3)
        .prints("(inconclusive)")
        .prints("run at least 16 seeds");
    run(
        "diff --type ORSet --inject ORSetNoOpMerge --replicas 1 --seeds 0",
        3,
    )
    .prints("was not caught");
}

#[test]
fn what_the_options_rule_out_is_skipped() {
    run("run --type LWWRegister --faults delay,skew --verbose", 0)
        .prints("LWWTieKeepsLocal skipped: needs the fault `tie`")
        .prints("healed partition skipped: needs the fault `partition`");
    run("run --type PNCounter --replicas 1 --verbose", 0)
        .prints("PNCounterSumMerge skipped: needs 2 replicas or more");
}

#[test]
fn bad_arguments_are_refused_and_leave_files_whole() {
    let folder = Folder::new();
    let precious = "crdtkit evidence run\nFAILURES: none\n";
    folder.write("kept.txt", precious);
    for (arguments, cause) in [
        ("--seeds 3..3", "empty"),
        ("--seeds 9..2", "reversed"),
        ("--seeds -1", "not a seed"),
        ("--seeds 0..18446744073709551616", "not a seed"),
        ("--seeds 0..18446744073709551615", "past the limit"),
        ("--replicas 0", "--replicas must be from 1 to 64"),
        ("--ops 99999999", "--ops must be from 1 to 10000"),
        ("--replicas 64 --ops 10000", "too large"),
        ("--jobs 0", "--jobs"),
        ("--adapter no-such-program", "cannot start"),
        ("--type ORSett", "did you mean `ORSet`?"),
        ("--inject NoOpMerge", "did you mean `ORSetNoOpMerge`?"),
        (
            "--type PNCounter --inject ORSetNoOpMerge",
            "not among the types chosen",
        ),
        ("--faults partitions", "did you mean `partition`?"),
        ("--shard 0/2", "not a shard"),
        ("--duration soon", "such as 500ms"),
        (
            "--json nowhere/report.json",
            "cannot write nowhere/report.json",
        ),
        ("--html .", "it is a folder"),
        ("--junit ./kept.txt", "named for two outputs"),
        ("--check absent.txt", "cannot read absent.txt"),
        ("--traces kept.txt/below", "a file is in the way"),
    ] {
        let outcome = folder.run(&format!("run --out kept.txt {arguments}"), 2);
        assert_eq!(
            (
                outcome.complains(cause).stdout.as_str(),
                folder.read("kept.txt").as_str()
            ),
            ("", precious)
        );
    }
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn check_passes_on_what_out_wrote_and_shows_what_is_stale() {
    let folder = Folder::new();
    let printed = folder.run(&format!("{SMALL} --out e.txt"), 0).stdout;
    assert_eq!(folder.read("e.txt"), printed);
    folder.write("e.txt", printed.replace('\n', "\r\n"));
    folder.run(&format!("{SMALL} --check e.txt"), 0);
    folder.write(
        "e.txt",
        printed.replace("4/4 seeds agree", "3/4 seeds agree"),
    );
    let stale = folder.run(&format!("{SMALL} --check e.txt --json -"), 1);
    assert_eq!(stale.json()["verdict"], "fail");
    stale
        .complains("-    PNCounter  3/4")
        .complains("+    PNCounter  4/4");
}

#[test]
fn colour_is_for_those_who_ask() {
    let folder = Folder::new();
    assert!(
        folder
            .run(&format!("{SMALL} --color always --out e.txt"), 0)
            .stdout
            .contains('\x1b')
    );
    assert_eq!(folder.read("e.txt"), folder.run(SMALL, 0).stdout);
    assert!(!folder.read("e.txt").contains('\x1b'));
}

#[test]
fn a_closed_pipe_changes_no_verdict() {
    let folder = Folder::new();
    let mut child = folder
        .command(SMALL)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""));
}

#[test]
fn a_timed_run_prints_the_seeds_that_it_covered() {
    let timed = run("diff --type PNCounter --seeds 100 --duration 200ms", 0).stdout;
    let range = timed
        .split_once("seeds ")
        .unwrap()
        .1
        .split_once(',')
        .unwrap()
        .0;
    assert!(range.starts_with("100"), "{range}");
    assert_eq!(
        run(&format!("diff --type PNCounter --seeds {range}"), 0).stdout,
        timed
    );
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let completions = run("completions bash", 0).stdout;
    for command in [
        "run",
        "mutants",
        "diff",
        "explore",
        "advance",
        "replay",
        "combine",
        "init",
        "serve",
        "completions",
    ] {
        run(&format!("{command} --help"), 0)
            .prints("Example")
            .prints(&format!("crdtkit {command} "));
        assert!(completions.contains(command));
    }
}
