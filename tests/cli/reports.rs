//! JSON, JUnit and HTML reports, and shards.

use crate::support::{Folder, run, sample};

const RED: &str = "run --type LWWRegister --inject LWWTieKeepsLocal --seeds 0..7";

#[test]
fn all_formats_tell_of_the_same_failure() {
    let folder = Folder::new();
    let report = folder
        .run(
            &format!("{RED} --json - --junit r.xml --html r.html --out r.txt"),
            1,
        )
        .json();
    assert_eq!(
        (&report["format"], &report["version"]),
        (&"crdtkit-report".into(), &1.into())
    );
    assert_eq!(
        (
            &report["verdict"],
            &report["blocks"][2]["rows"][0]["status"]
        ),
        (&"fail".into(), &"fail".into())
    );
    let failures = report["failures"].as_array().unwrap();
    assert_eq!(failures[0]["subject"], "LWWTieKeepsLocal");

    let (xml, html) = (folder.read("r.xml"), folder.read("r.html"));
    assert!(
        xml.contains("<failure") && xml.contains("<skipped") && xml.contains("promise:"),
        "{xml}"
    );
    assert_eq!(html.matches("<svg").count(), failures.len());
    assert_eq!(
        // No replica is marked where the join is what is wrong.
        html.matches("<circle class=\"wrong\"").count(),
        failures.len() - 1
    );
    assert!(
        folder
            .read("r.txt")
            .contains(&format!("FAILURES: {}", failures.len()))
    );
}

#[test]
fn a_green_junit_report_has_no_failure() {
    let xml = run("diff --seeds 0 --junit -", 0).stdout;
    assert!(
        xml.contains("tests=\"6\" failures=\"0\" errors=\"0\""),
        "{xml}"
    );
}

#[test]
fn combined_shards_print_what_one_run_does() {
    for (command, code) in [
        (RED, 1),
        ("run --type Orswot", 0),
        ("mutants ORSetNoOpMerge --seeds 4,9", 0),
    ] {
        let folder = Folder::new();
        for shard in 1..=3 {
            folder
                .command(&format!("{command} --shard {shard}/3 --json {shard}.json"))
                .output()
                .unwrap();
        }
        let whole = folder
            .run(&format!("{command} --json whole.json"), code)
            .stdout;
        assert_eq!(
            folder
                .run("combine 3.json 1.json 2.json --json both.json", code)
                .stdout,
            whole
        );
        assert_eq!(folder.read("both.json"), folder.read("whole.json"));
    }
}

#[test]
fn a_shard_leaves_the_claims_that_span_seeds_to_combine() {
    let folder = Folder::new();
    let small = "run --type ORMap --seeds 0..2 --ops 1";
    folder
        .run(&format!("{small} --shard 1/2 --json a.json"), 0)
        .prints("judged when the shards are combined");
    folder.run(&format!("{small} --shard 2/2 --json b.json"), 0);
    folder.run("combine a.json b.json", 3);
    folder.run(&format!("{small} --shard 1/1"), 3);
}

#[test]
fn shards_that_do_not_make_one_run_are_refused() {
    let folder = Folder::new();
    for (file, arguments) in [
        ("a", "0..4 --shard 1/2"),
        ("b", "0..5 --shard 2/2"),
        ("c", "0..4 --shard 2/3"),
    ] {
        folder.run(
            &format!("diff --type PNCounter --json {file}.json --seeds {arguments}"),
            0,
        );
    }
    folder
        .run("combine a.json", 2)
        .complains("shard 2/2 is missing");
    folder
        .run("combine a.json a.json", 2)
        .complains("shard 1/2 is repeated");
    folder
        .run("combine a.json b.json", 2)
        .complains("their seeds differ");
    folder
        .run("combine a.json c.json", 2)
        .complains("their numbers of shards differ");
    folder.run(
        "diff --type ORSet --json d.json --seeds 0..4 --shard 2/2",
        0,
    );
    (folder.run("combine a.json d.json", 2)).complains("their types, adapters or timeouts differ");
    folder
        .run(&format!("combine {}", sample("traces/v1-mutant.json")), 2)
        .complains("not a crdtkit-report file");
}

#[test]
fn the_samples_of_version_1_still_combine() {
    let [first, second] = [1, 2].map(|shard| sample(&format!("reports/v1-shard-{shard}.json")));
    run(&format!("combine {first} {second}"), 1)
        .prints("LWWRegister 0/2 seeds agree")
        .prints("promise: the write with the greatest (timestamp, replica) wins");
}
