//! `crdtkit advance`, through the real binary. The big instances belong to the evidence check.
#![cfg(feature = "cli")]

use std::process::Command;

struct Ran {
    code: i32,
    out: String,
    err: String,
}

fn advance_with(args: &[&str]) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_crdtkit"));
    let output = command.arg("advance").args(args).output().unwrap();
    Ran {
        code: output.status.code().unwrap(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

fn advance(args: &str) -> Ran {
    advance_with(&args.split(' ').collect::<Vec<_>>())
}

/// Runs the command, and returns its stdout with the columns' padding taken out.
#[track_caller]
fn expect(args: &str, code: i32, phrases: &[&str]) -> String {
    let ran = advance(args);
    assert_eq!((ran.code, ran.err.as_str()), (code, ""), "{}", ran.out);
    let out = squeeze(&ran.out);
    for phrase in phrases {
        assert!(out.contains(phrase), "no `{phrase}` in:\n{out}");
    }
    out
}

fn squeeze(text: &str) -> String {
    let line = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n";
    text.lines().map(line).collect()
}

#[test]
fn the_small_instances_have_their_reference_counts() {
    let out = expect(
        "--no-reduce --max-pushers 2",
        0,
        &[
            "ordered2 holds: 12,677 distinct states",
            "ordered3 skipped: more than 2 pushers",
            "FAILURES: none",
        ],
    );
    assert_eq!(out.matches("the same count as").count(), 13);
    expect("ledger3 --no-reduce", 0, &["172,050 distinct states"]);
}

#[test]
fn the_small_rows_of_the_committed_evidence_are_fresh() {
    let committed = squeeze(include_str!("../evidence/advance.txt"));
    let out = expect("--max-pushers 2", 0, &["[F]"]);
    for line in out.lines().filter(|line| !line.contains("skipped")) {
        assert!(committed.lines().any(|old| old == line), "stale: {line}");
    }
}

#[test]
fn a_counterexample_is_a_story_that_names_what_is_missing() {
    let story = "\
1. p1 reads head 3, plans a reset head 3, packmap [seed]
2. p1 sends head 3 -> 2 with [reset 2] head 3, packmap [seed]
3. p2 reads head 3, plans to append on 3 head 3, packmap [seed]
4. server, for p1: writes packmap and head, replies \"committed\" head 2, packmap [reset 2]
5. p2 sends head any -> 5 with [reset 2, append 5 on 3] head 2, packmap [reset 2]
6. server, for p2: writes packmap and head, replies \"committed\" head 5, packmap [reset 2, append 5 on 3]
why: the pack \"append 5 on 3\" is missing its base: no earlier pack holds commits 1, 3
";
    expect(
        "gapAppendAny2 --variant unguarded",
        1,
        &[story, "distinct states"],
    );
}

#[test]
fn each_violated_property_is_explained() {
    let cases: [(&str, &[&str]); 5] = [
        (
            "old-conflict",
            &["p1 reported non-fast-forward, but it wrote the head"],
        ),
        (
            "trust-conflict",
            &["reported success, but its tip", "was never the head"],
        ),
        (
            "split-cas",
            &[
                "which its condition does not name",
                "is not in the history of head",
            ],
        ),
        (
            "no-timeout",
            &["p1 hangs", "no step is left, but p1 is still in phase Hung"],
        ),
        (
            "no-ladder-bound",
            &["VIOLATED by a cycle of 2 steps", "can repeat for ever"],
        ),
    ];
    for (variant, phrases) in cases {
        expect(&format!("ordered2 --variant {variant}"), 1, phrases);
    }
}

#[test]
fn a_custom_instance_is_checked_like_a_named_one() {
    let custom = "--store atomic --head 3 --pusher 6/3 --pusher 3/6";
    expect(custom, 1, &["DeltaTransfer VIOLATED in 5 steps"]);
    let repaired = format!("{custom} --variant lease-check --no-reduce");
    expect(&repaired, 0, &["18,214 distinct states"]);
    // With no reset there is nothing for the head-only write to miss.
    expect(&format!("{custom} --threshold 9"), 0, &["threshold 9"]);
    // A lone request is Idle, Attempt, Sent, Replying, and then succeeds, errs or dies.
    let lone = "--store atomic --head 0 --pusher 1/0 --attempts 1 --ladder 0 --no-reduce";
    expect(lone, 0, &["7 distinct states"]);
    let four = "--store atomic --head 0 --pusher 1/0 --pusher 2/0 --pusher 3/0 --pusher 4/any";
    expect(
        &format!("{four} --attempts 1 --ladder 0"),
        0,
        &["Termination holds"],
    );
}

#[test]
fn a_partial_pass_is_not_called_a_proof() {
    for mode in ["--depth 6", "--simulate --samples 200"] {
        let out = expect(&format!("atomic2 {mode}"), 0, &["(not a proof)"]);
        assert!(!out.contains("holds"), "{out}");
    }
    expect(
        "http1 --simulate",
        0,
        &["20,000 random walks of at most 40 steps"],
    );
    expect(
        "ordered2 --variant no-gate --depth 6",
        0,
        &["(not a proof)"],
    );
    expect(
        "ordered2 --variant no-gate --depth 7",
        1,
        &["VIOLATED in 7 steps"],
    );
    expect(
        "ordered2 --variant no-gate --simulate --samples 500",
        1,
        &["why:"],
    );
    expect(
        "--only no-gate --depth 6",
        3,
        &["INCONCLUSIVE: a partial check"],
    );
}

#[test]
fn a_budget_ends_in_inconclusive() {
    for (budget, advice) in [
        ("--max-states 1000", "--max-states"),
        ("--max-memory 1M", "--max-memory"),
    ] {
        let out = expect(&format!("ordered3 {budget}"), 3, &["INCONCLUSIVE", advice]);
        assert!(!out.contains("Termination holds"), "{out}");
    }
    expect(
        "--only ^ordered3$ --max-states 1000",
        3,
        &["ordered3 inconclusive"],
    );
    expect(
        "futureLease3 --max-states 1000",
        1,
        &["VIOLATED", "INCONCLUSIVE"],
    );
}

#[test]
fn output_is_the_same_for_any_number_of_jobs() {
    for args in [
        "ledger3 --variant trust-conflict --no-reduce",
        "futureLease3 --max-memory 4M",
        "gapTwoAny3 --variant unguarded --simulate --samples 2000",
    ] {
        let out = |jobs| expect(&format!("{args} --jobs {jobs}"), 1, &["why:"]);
        assert_eq!(out(1), out(4));
    }
}

#[test]
fn check_compares_with_what_out_wrote() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("advance.txt");
    let run = |only, flag| advance_with(&["--only", only, flag, file.to_str().unwrap()]);
    assert_eq!(
        run("http1", "--out").out,
        std::fs::read_to_string(&file).unwrap()
    );
    assert_eq!(run("http1", "--check").code, 0);
    let stale = run("noop2", "--check");
    assert_eq!(stale.code, 1);
    assert!(stale.err.contains("stale"), "{}", stale.err);
}

#[test]
fn list_and_help_describe_what_there_is() {
    expect(
        "--list",
        0,
        &["gapAbaAny3 atomic store, head 3", "lease-check a repair"],
    );
    expect("--help", 0, &["Examples:"]);
}

#[test]
#[rustfmt::skip]
fn bad_input_exits_2_with_the_reason() {
    let cases = [
        ("orderd2", "did you mean `ordered2`"),
        ("ordered2 --variant nogat", "did you mean `no-gate`"),
        ("--store atomc --head 0 --pusher 1/0", "did you mean `atomic`"),
        ("--store atomic --head 7 --pusher 1/0", "commit `7` does not exist"),
        ("--store atomic --head 0 --pusher 300/0", "commit `300` does not exist"),
        ("--store atomic --head 0 --pusher 1/8", "commit `8` does not exist"),
        ("--store atomic --head 0 --pusher 1", "TIP/HEAD"),
        ("--store atomic --head 0 --pusher 1/0 --pusher 1/any", "tips must differ"),
        ("--store http --head 0 --pusher 1/0 --pusher 2/0 --pusher 3/0 --pusher 4/0 --pusher 5/0", "the limit is 4"),
        ("--store atomic --head 0", "--pusher"),
        ("--pusher 1/0", "--store"),
        ("atomic2 --attempts 0", "the limits are 1 and 9"),
        ("atomic2 --ladder 10", "the limits are 0 and 9"),
        ("atomic2 --threshold 999", "the limits are 0 and 9"),
        ("atomic2 --variant old-conflict --variant trust-conflict", "cannot be combined"),
        ("atomic2 --variant unguarded --variant no-head-guard", "cannot be combined"),
        ("atomic2 --variant head-first", "it needs an ordered advance"),
        ("atomic2 --variant no-gate", "it needs a store that is not atomic"),
        ("atomic2 --variant unguarded", "it needs a force push"),
        ("--variant no-gate", "need an instance"),
        ("--ladder 1", "need an instance"),
        ("--only nothing", "matches no row"),
        ("--only no-gate|odrered3", "did you mean `ordered3`?"),
        ("--only (", "--only"),
        ("--only ordered3 --max-pushers 2", "skips every row"),
        ("atomic2 --only atomic", "cannot be used with"),
        ("atomic2 --max-pushers 2", "cannot be used with"),
        ("atomic2 --store http", "cannot be used with"),
        ("atomic2 --head 1", "cannot be used with"),
        ("atomic2 --list", "cannot be used with"),
        ("atomic2 --depth 3 --simulate", "cannot be used with"),
        ("atomic2 --depth 3 --samples 5", "cannot be used with"),
        ("atomic2 --simulate --max-states 5", "cannot be used with"),
        ("atomic2 --depth 0", "--depth"),
        ("atomic2 --steps 5", "--simulate"),
        ("atomic2 --simulate --samples 0", "--samples"),
        ("atomic2 --max-memory 512", "such as 512M"),
        ("atomic2 --max-memory 99999999999999G", "such as 512M"),
    ];
    for (args, reason) in cases {
        let ran = advance(args);
        assert_eq!((ran.code, ran.out.as_str()), (2, ""), "{args}");
        assert!(ran.err.contains(reason), "{args}: {}", ran.err);
    }
}
