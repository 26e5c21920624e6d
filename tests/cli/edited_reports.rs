//! `combine` and `replay` on files that something else has rewritten.

use serde_json::{Value, json};

use crate::support::{Folder, sample};

const RED: &str = include_str!("../compatibility/samples/0.1.0/reports/v1-shard-1.json");

/// Sets each place in turn, and expects that one change to be refused.
#[track_caller]
fn assert_refused(report: &Value, edits: &[(&str, Value, &str)]) {
    let folder = Folder::new();
    for (place, value, cause) in edits {
        let mut edited = report.clone();
        let place = place.replace('~', "/measurements");
        *edited.pointer_mut(&place).expect(&place) = value.clone();
        folder.write("edited.json", edited.to_string());
        folder
            .run("combine edited.json", 2)
            .complains("edited.json: the report contradicts itself")
            .complains(cause);
    }
}

#[test]
fn a_red_report_that_contradicts_itself_is_refused() {
    let mut report: Value = serde_json::from_str(RED).unwrap();
    let culprit = "~/counterexamples/0/culprit";
    let edits = [
        ("~/tally/seeds", json!(2), "had 1 to run"),
        ("~/tally/seeds", json!(0), "had 1 to run"),
        ("~/setup/workload/replicas", json!(0), "`workload`"),
        (&format!("{culprit}/subject/0"), json!(1), "lacks"),
        (culprit, json!({"variant": 0}), "lacks"),
        ("~/counterexamples/0/story/lanes", json!([]), "a lane"),
        ("/verdict", json!("pass"), r#"come to "fail""#),
        ("/verdict", json!("inconclusive"), r#"come to "fail""#),
    ];
    assert_refused(&report, &edits);

    // With half of its evidence gone it still fails. With all of it gone, it is refused.
    report["measurements"]["counterexamples"] = json!([]);
    let folder = Folder::new();
    folder.write("a.json", report.to_string());
    let other = sample("reports/v1-shard-2.json");
    folder.run(&format!("combine a.json {other}"), 1);
    let failed = "~/tally/subjects/LWWRegister/failed_seeds";
    assert_refused(&report, &[(failed, json!({}), r#"`verdict` is "fail""#)]);
}

#[test]
fn a_green_report_that_contradicts_itself_is_refused() {
    let command = "mutants ORSetNoOpMerge --seeds 0..2 --json -";
    let real_failed = "~/tally/variants/ORSetNoOpMerge/real_failed";
    let edits = [
        (real_failed, json!(1), r#"come to "fail""#),
        ("/verdict", json!("fail"), r#"come to "pass""#),
        ("/verdict", json!("inconclusive"), r#"come to "pass""#),
    ];
    assert_refused(&Folder::new().run(command, 0).json(), &edits);
}

#[test]
fn an_interrupted_seed_may_keep_its_findings_and_not_its_counts() {
    let mut report: Value = serde_json::from_str(RED).unwrap();
    report["measurements"]["stop"] = json!("interrupted");
    report["measurements"]["tally"] = json!({"seeds": 0, "subjects": {}, "variants": {}});
    let folder = Folder::new();
    folder.write("a.json", report.to_string());
    let other = sample("reports/v1-shard-2.json");
    folder.run(&format!("combine a.json {other}"), 1);
}

#[test]
fn shards_that_stopped_for_different_reasons_combine_in_any_order() {
    let folder = Folder::new();
    let command = "diff --type ORSet --inject ORSetNoOpMerge --seeds 0..2 --fail-fast --shard";
    folder.run(&format!("{command} 1/2 --json a.json"), 1);
    let mut other = folder.run(&format!("{command} 2/2 --json -"), 1).json();
    other["measurements"]["stop"] = json!("interrupted");
    folder.write("b.json", other.to_string());
    let combined = folder.run("combine b.json a.json", 1);
    combined.prints("stopped at the first failure");
    assert_eq!(
        folder.run("combine a.json b.json", 1).stdout,
        combined.stdout
    );
}

#[test]
fn an_empty_shard_combines_as_a_pass_or_as_inconclusive() {
    let folder = Folder::new();
    let command = "diff --type PNCounter --seeds 0 --shard";
    folder.run(&format!("{command} 1/2 --json a.json"), 0);
    let empty = folder.command(&format!("{command} 2/2 --json -")).output();
    let mut empty: Value = serde_json::from_slice(&empty.unwrap().stdout).unwrap();
    for (verdict, doubts) in [("pass", json!([])), ("inconclusive", json!(["no seed"]))] {
        (empty["verdict"], empty["doubts"]) = (json!(verdict), doubts);
        folder.write("b.json", empty.to_string());
        folder.run("combine a.json b.json", 0);
    }
}

#[test]
fn the_greatest_count_of_rounds_does_not_overflow() {
    let folder = Folder::new();
    let mut report = folder
        .run("diff --type PNCounter --seeds 0 --json -", 0)
        .json();
    report["measurements"]["setup"]["subjects"][0]["rounds"] = json!(u32::MAX);
    report["measurements"]["tally"]["subjects"]["PNCounter"]["slow_schedules"] = json!(1);
    folder.write("r.json", report.to_string());
    folder
        .run("combine r.json", 3)
        .prints("had after 17179869180");
}

fn with_floats(value: Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(with_floats).collect(),
        Value::Object(fields) => (fields.into_iter())
            .map(|(key, value)| (key, with_floats(value)))
            .collect(),
        other => other,
    }
}

#[test]
fn every_integer_may_be_written_as_a_float() {
    let combine = format!("combine f.json {}", sample("reports/v1-shard-2.json"));
    let trace = include_str!("../compatibility/samples/0.1.0/traces/v1-every-step.json");
    for (text, command, code) in [(RED, &*combine, 1), (trace, "replay f.json", 0)] {
        let folder = Folder::new();
        folder.write("f.json", text);
        let plain = folder.run(command, code).stdout;
        let floats = with_floats(serde_json::from_str(text).unwrap()).to_string();
        assert!(floats.contains(":1.0"));
        folder.write("f.json", floats);
        assert_eq!(folder.run(command, code).stdout, plain);
    }
}
