//! Lists, texts and trees, through the commands.

use crate::support::{Folder, run};

fn trace(spec: &str, steps: &[&str]) -> String {
    let step = |does| format!(r#"{{"update":{{"replica":"r01","does":{{"action":{does}}}}}}}"#);
    let steps: Vec<_> = steps.iter().map(step).collect();
    let head = r#""format":"crdtkit-trace","version":1,"subject":"mock","origin":"adapter""#;
    format!(
        r#"{{{head},"spec":"{spec}","steps":[{}]}}"#,
        steps.join(",")
    )
}

#[test]
fn a_story_tells_who_typed_what_where_and_marks_the_fault() {
    let folder = Folder::new();
    let outcome = folder.run(
        "diff --type Text --inject TextKnowsNoRightNeighbour --seeds 0..2 --html r.html",
        1,
    );
    assert_eq!(
        outcome
            .prints("[C] backward-runs")
            .prints("types \"a\" at the start")
            .prints("b«c»a")
            .story_lengths()[0],
        4
    );
    assert!(folder.read("r.html").contains("b«c»a"));
    folder.run(outcome.commands("replay")[0], 1);
    folder.run("replay crdtkit-traces --type Text", 0);
}

#[test]
fn the_search_finds_what_breaks_a_rule() {
    for (mutant, check) in [
        ("TextJoinsOnlyOwnRuns", "shared-runs"),
        ("TextReordersTies", "order"),
        ("RichTextMarksOnlyOlderText", "lasting-marks"),
        ("TreeLosesCycles", "kept"),
    ] {
        run(&format!("explore {mutant} --merges 2"), 1).prints(&format!("fails the {check} check"));
    }
}

#[test]
fn an_intent_that_no_longer_resolves_is_skipped() {
    let folder = Folder::new();
    let steps = [
        r#""insert","index":0,"text":"ab""#,
        r#""insert","after":"z","text":"c""#,
        r#""delete","index":1,"count":5"#,
    ];
    folder.write("t.json", trace("text", &steps));
    folder
        .run("replay t.json --type Text", 3)
        .prints("step 2 skipped: the writer does not show the element that it names")
        .prints("step 3 skipped: its index is not in the writer's read");
    folder.write(
        "t.json",
        trace(
            "tree",
            &[
                r#""create","node":"a","parent":null"#,
                r#""move","node":"a","parent":"a""#,
            ],
        ),
    );
    folder
        .run("replay t.json --type Tree", 3)
        .prints("step 2 skipped: a node cannot go below itself");
}

#[cfg(unix)]
#[test]
fn a_read_of_the_wrong_shape_says_what_the_right_one_is() {
    for (spec, shape) in [
        ("list", "an array of strings"),
        ("text", "a string"),
        ("rich-text", "an array of spans"),
        ("tree", "an array of pairs"),
    ] {
        let folder = Folder::new();
        let hello = format!(r#"read line; echo '{{"name":"mock","spec":"{spec}"}}'"#);
        folder.write(
            "mock.sh",
            hello + "; " + &crate::support::constant_replies(r#""value":[7]"#, ""),
        );
        folder
            .run("diff --adapter 'sh mock.sh' --seeds 0 --ops 2", 1)
            .prints(&format!("expected: {shape}"));
    }
}

#[cfg(unix)]
#[test]
fn served_subjects_pass_and_are_compared() {
    for name in ["RichText", "MovableList", "Tree"] {
        run(
            &format!("mutants --adapter 'crdtkit serve {name}' --seeds 0 --ops 12"),
            0,
        )
        .prints("UpdateSwallowed caught at 1/1");
    }
    let compare = |other| {
        format!(
            "diff --adapter 'crdtkit serve Text' --against 'crdtkit serve {other}' --seeds 0 --ops 12"
        )
    };
    run(&compare("Text"), 0);
    run(&compare("TextSortsSiblingsByTime"), 1).prints("[C] difference");
}

#[test]
fn init_has_a_text_starter_in_each_language() {
    for language in ["python", "node", "rust"] {
        run(&format!("init {language} --spec text"), 0).prints("astral");
    }
    run("init python --spec tree", 2).complains("there is no starter for tree");
    run("init python --spec txet", 2).complains("did you mean `text`?");
}

#[cfg(unix)]
#[test]
fn a_text_that_shuffles_words_fails_though_it_declares_nothing() {
    let folder = Folder::new();
    let script = r#"crdtkit serve TextSortsSiblingsByTime |
        { read -r line; echo '{"name":"plain","spec":"text","features":["delta"]}'; cat; }"#;
    folder.write("mock.sh", script);
    let gate = "diff --adapter 'sh mock.sh' --seeds 0 --ops 12";
    folder.run(gate, 1).prints("[C] forward-runs");
    folder.run(&format!("{gate} --skip forward-runs"), 0);
}

#[test]
fn a_move_is_told_as_its_step_says() {
    let folder = Folder::new();
    let red = "diff --type MovableList --inject MovableListMovesByCopy --seeds 0..4 --fail-fast";
    let outcome = folder.run(red, 1);
    let saved = folder.read(
        outcome.commands("replay")[0]
            .strip_prefix("replay ")
            .unwrap(),
    );
    let is_vague = |step: &str| step.contains(r#""to":"#) && !step.contains(r#""index":"#);
    assert!(
        saved.contains(r#""move""#) && !saved.lines().any(is_vague),
        "{saved}"
    );

    let stored = "tests/compatibility/samples/0.1.1/traces/built-in/MovableListMovesByCopy.json";
    let stored = format!("{}/{stored}", env!("CARGO_MANIFEST_DIR"));
    std::fs::copy(stored, folder.path("t.json")).unwrap();
    (folder.run("replay t.json", 1)).prints("(the step's `to`, 0, is where it was already)");
}
