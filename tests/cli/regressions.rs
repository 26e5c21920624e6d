//! Each trace that a user keeps runs, or the run exits 2.

use crate::support::{Folder, TRACE};

pub const EXPECT: &str = r#"{"expect":{"replica":"r01","value":["a"]}}"#;

pub fn trace(subject: &str, steps: &[&str]) -> String {
    let head = r#""format":"crdtkit-trace","version":1,"origin":"adapter","spec":"or-set""#;
    let steps = steps.join(",");
    format!(r#"{{{head},"subject":"{subject}","steps":[{steps}]}}"#)
}

pub fn add(element: &str) -> String {
    format!(r#"{{"update":{{"replica":"r01","does":{{"action":"add","element":"{element}"}}}}}}"#)
}

#[test]
fn a_saved_trace_runs_under_any_name_and_in_any_folder() {
    const SUBJECT: &str = "ORSetDropsForeignTombstones";
    let gate = format!("diff --adapter 'crdtkit serve {SUBJECT}' --seeds 0 --regressions kept");
    for (place, name) in [
        ("bugs/old", "t.json"),
        (SUBJECT, "t.trace"),
        (SUBJECT, "t.json.txt"),
        (SUBJECT, "t.json.v2"),
    ] {
        let folder = Folder::new();
        std::fs::create_dir_all(folder.path(&format!("kept/{place}"))).unwrap();
        folder.write(&format!("kept/{place}/{name}"), TRACE);
        folder.write(&format!("kept/{place}/backup.json.orig"), TRACE);
        for line in [gate.as_str(), "replay kept"] {
            let outcome = folder.run(line, 1);
            outcome.prints(&format!("kept/{place}/{name}"));
            assert!(!outcome.stdout.contains("backup"));
        }
    }
}

#[test]
fn a_saved_trace_still_runs_after_its_subject_is_renamed() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("kept/Former")).unwrap();
    let trace = TRACE.replace("ORSetDropsForeignTombstones", "Former");
    folder.write("kept/Former/t.json", trace);
    let gate = |subject: &str| {
        format!("diff --adapter 'crdtkit serve {subject}' --seeds 0 --ops 4 --regressions kept")
    };
    (folder.run(&gate("ORSetDropsForeignTombstones"), 1)).prints("kept/Former/t.json");
    folder.run(&gate("ORSet"), 0);
    folder.run(&gate("PNCounter"), 0);
}

#[test]
fn a_slip_in_a_saved_trace_does_not_switch_it_off() {
    const SUBJECT: &str = "ORSetDropsForeignTombstones";
    let gate =
        format!("diff --adapter 'crdtkit serve {SUBJECT}' --seeds 0 --ops 4 --regressions kept");
    let misspelt = TRACE.replace(r#""steps""#, r#""stesp""#);
    for (place, name, broken) in [
        ("bugs", "t.json", misspelt.clone()),
        (SUBJECT, "t.trace", misspelt.clone()),
        ("Former", "t.json", misspelt.replace(SUBJECT, "Former")),
        ("bugs", "t.json", format!("// a note\n{TRACE}")),
        ("bugs", "t.trace", format!("# a note\n{TRACE}")),
        ("bugs", "t.trace", TRACE.replace('"', "'")),
        (
            "bugs",
            "t.json",
            TRACE.replace("crdtkit-trace", "crdtkit_trace"),
        ),
        ("", "t.json", r#"{"steps":[]}"#.into()),
        ("", "t.json", format!("[{EXPECT}]")),
        ("", "t.json", format!("{EXPECT}\n{EXPECT}")),
    ] {
        let folder = Folder::new();
        std::fs::create_dir_all(folder.path(&format!("kept/{place}"))).unwrap();
        folder.write(&format!("kept/{place}/{name}"), &broken);
        folder.run(&gate, 2).complains(name);
    }
    let folder = Folder::new();
    std::fs::create_dir(folder.path("kept")).unwrap();
    folder.write("kept/notes.md", format!("See:\n{misspelt}"));
    let known = r#"{"format":"crdtkit-known","version":1,"failures":[]}"#;
    folder.write("kept/known.json", known);
    folder.run(&gate.replace(SUBJECT, "ORSet"), 0);
}

#[test]
fn a_green_run_and_its_shards_count_the_traces() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("kept")).unwrap();
    folder.write("kept/t.json", trace("ORSet", &[&add("a"), EXPECT]));
    let line = "diff --adapter 'crdtkit serve ORSet' --seeds 0..2 --ops 4 --regressions kept";
    for shard in 1..=2 {
        folder.run(&format!("{line} --shard {shard}/2 --json {shard}.json"), 0);
    }
    let whole = folder.run(line, 0);
    whole.prints("saved traces run first: 1\n");
    assert_eq!(folder.run("combine 1.json 2.json", 0).stdout, whole.stdout);
}

#[test]
fn an_accepted_expect_excuses_no_other() {
    let folder = Folder::new();
    let replay = "replay t.json --type ORSet --known known.json";
    let [a, b, c] = ["a", "b", "c"].map(add);
    folder.write("t.json", trace("ORSet", &[&b, EXPECT]));
    folder.run(&format!("{replay} --accept"), 1);
    folder.run(replay, 0).prints(r#"["b"]"#);
    let others: [&[&str]; 2] = [&[&c, EXPECT], &[&b, EXPECT, &a, EXPECT]];
    for steps in others {
        folder.write("t.json", trace("ORSet", steps));
        folder.run(replay, 1);
    }
}

#[test]
fn a_skipped_part_of_a_bulk_is_told() {
    let folder = Folder::new();
    let deliver = r#"{"deliver-delta":{"replica":"r02","delta":7}}"#;
    let bulk = format!(
        r#"{{"bulk":{{"count":2,"steps":[{},{deliver}]}}}}"#,
        add("a")
    );
    folder.write("t.json", trace("ORSet", &[&bulk]));
    (folder.run("replay t.json --type ORSet", 3)).prints("part of step 1 skipped");
}

#[test]
fn a_trace_that_may_be_for_nobody_is_refused() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("kept/Tags")).unwrap();
    let line = "diff --adapter 'crdtkit serve PNCounter' --seeds 0 --ops 4 --regressions";
    folder.write("kept/Tags/t.json", trace("Tags", &[&add("a")]));
    folder.run(&format!("{line} kept"), 0);
    folder.write("kept/t.json", trace("Tags", &[&add("a")]));
    (folder.run(&format!("{line} kept"), 2)).complains("a folder named Tags");
    let owned = trace("Tags", &[&add("a")]).replacen('{', r#"{"owner":"us","#, 1);
    folder.write("kept/t.json", owned);
    folder.run(&format!("{line} kept --owner us"), 2);
}

#[test]
fn an_entry_that_only_a_trace_meets_is_not_called_mended_by_combine() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("kept")).unwrap();
    folder.write("kept/t.json", trace("ORSet", &[&add("b"), EXPECT]));
    let line = "diff --adapter 'crdtkit serve ORSet' --seeds 0..2 --ops 4 --regressions kept \
                --known known.json";
    folder.run(&format!("{line} --accept"), 1);
    for shard in 1..=2 {
        folder.run(&format!("{line} --shard {shard}/2 --json {shard}.json"), 0);
    }
    for outcome in [folder.run(line, 0), folder.run("combine 1.json 2.json", 0)] {
        assert!(!outcome.stdout.contains("mended"), "{}", outcome.stdout);
    }
}

#[test]
fn each_part_of_an_expect_is_judged() {
    let folder = Folder::new();
    let write = |spec: &str, update: &str, value: &str| {
        let update = format!(r#"{{"update":{{"replica":"r01","does":{update}}}}}"#);
        let expect = format!(r#"{{"expect":{{"replica":"r01","value":{value}}}}}"#);
        folder.write(
            "t.json",
            trace("any", &[&update, &expect]).replace("or-set", spec),
        );
    };
    let insert = r#"{"action":"insert","index":0,"text":"ab"}"#;
    write("rich-text", insert, r#"[{"text":"ab","marks":{}}]"#);
    folder.run("replay t.json --type RichText", 0);
    write(
        "rich-text",
        insert,
        r#"[{"text":"ab","attributes":{"bold":"v1"}}]"#,
    );
    (folder.run("replay t.json --type RichText", 3)).prints("attributes");

    let (replay, like) = (
        "replay t.json --type Board --known known.json",
        r#"{"action":"increment","path":["stock","k1"],"amount":1}"#,
    );
    write("document", like, r#"{"notes":"x","stock":{"k1":1}}"#);
    folder.run(&format!("{replay} --accept"), 1);
    folder.run(replay, 0);
    write("document", like, r#"{"notes":"x","stock":{"k1":2}}"#);
    folder.run(replay, 1);
}

#[cfg(unix)]
#[test]
fn a_trace_is_left_to_an_owner_only_while_its_file_exists() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("kept/PNCounter")).unwrap();
    std::fs::create_dir_all(folder.path("test")).unwrap();
    for file in [".git", "test/a.py", "test/b.py"] {
        folder.write(file, "");
    }
    let owned = trace("PNCounter", &[&add("a")]).replacen('{', r#"{"owner":"test/a.py:T","#, 1);
    folder.write("kept/PNCounter/t.json", owned);
    let gate = |file: &str, code| {
        let line = "diff --adapter 'crdtkit serve PNCounter' --seeds 0 --ops 4 --regressions kept";
        folder.run(
            &format!("{line} --owner '{}:T'", folder.path(file).display()),
            code,
        )
    };
    gate("test/a.py", 2).complains("mend or delete it");
    gate("test/b.py", 0).prints("left to its owner, test/a.py:T");
    folder.write("test/a.py", "from b import T");
    gate("test/b.py", 2).complains("mend or delete it");
    std::fs::remove_file(folder.path("test/a.py")).unwrap();
    gate("test/b.py", 2).complains("mend or delete it");
}

#[test]
fn a_step_that_cannot_run_is_no_pass_for_any_subject() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("kept")).unwrap();
    let deliver = r#"{"deliver":{"replica":"r02","snapshot":2}}"#;
    folder.write("kept/t.json", trace("Former", &[&add("a"), deliver]));
    let adapter = "'crdtkit serve ORSet'";
    for line in [
        "diff --seeds 0 --ops 4 --regressions kept".into(),
        format!("replay kept --against {adapter}"),
        format!("replay kept --mixed-with {adapter}"),
    ] {
        (folder.run(&format!("{line} --adapter {adapter}"), 3)).prints("cannot run");
    }
}

#[test]
fn a_trace_of_another_spec_is_refused_under_two_adapters_and_any_root() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("Tags/kept")).unwrap();
    let adapter = "'crdtkit serve PNCounter'";
    let line = format!("diff --adapter {adapter} --seeds 0 --ops 4 --regressions Tags/kept");
    for (subject, more) in [
        ("Tags", String::new()),
        ("PNCounter", format!("--against {adapter}")),
    ] {
        folder.write("Tags/kept/t.json", trace(subject, &[&add("a")]));
        (folder.run(&format!("{line} {more}"), 2)).complains("`spec` is or-set");
    }
}

#[test]
fn combine_keeps_the_warnings_of_saved_traces() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("kept")).unwrap();
    let theirs = trace("PNCounter", &[&add("a")]).replacen('{', r#"{"owner":"them","#, 1);
    folder.write("kept/t.json", theirs);
    let line = "diff --adapter 'crdtkit serve PNCounter' --seeds 0 --ops 4 --json a.json";
    let whole = folder.run(&format!("{line} --regressions kept --owner us"), 0);
    for outcome in [whole, folder.run("combine a.json", 0)] {
        assert_eq!(outcome.stdout.matches("is left to its owner").count(), 1);
    }
}

#[test]
fn a_trace_that_fits_neither_of_two_adapters_is_refused() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("kept")).unwrap();
    let wait = r#"{"wait":{"ms":1}}"#;
    folder.write("kept/t.json", trace("ORSet", &[&add("a"), wait]));
    let adapter = "'crdtkit serve ORSet'";
    let line = format!("diff --adapter {adapter} --against {adapter} --regressions kept");
    folder.run(&line, 2).complains("mend or delete it");
}

#[test]
fn a_link_that_was_never_up_cannot_break() {
    let folder = Folder::new();
    let down = r#"{"link-down":{"replica":"r01","peer":"r02"}}"#;
    let steps = [
        r#"{"link-up":{"replica":"r01","peer":"r03"}}"#,
        &add("a").replace("r01", "r02"),
        r#"{"receive":{"from":"r02","to":"r01"}}"#,
        down,
        r#"{"settle":{}}"#,
    ];
    let cluster = r#"{"cluster":{"topology":"star","replicas":3},"#;
    folder.write(
        "t.json",
        trace("StoreSet", &steps).replacen('{', cluster, 1),
    );
    (folder.run("replay t.json --type StoreSet", 3)).prints("the link is down");
    let unlinked = trace("StoreSet", &[steps[1], steps[2], steps[4]]);
    folder.write("t.json", unlinked.replacen('{', cluster, 1));
    (folder.run("replay t.json --type StoreSet", 3)).prints("step 2 of t.json cannot run");
}

#[test]
fn a_jumbled_replica_is_no_pass() {
    let folder = Folder::new();
    for (source, code) in [("r20", 3), ("r03", 0), ("r30", 0)] {
        let merge = format!(r#"{{"merge":{{"replica":"r01","from":"{source}"}}}}"#);
        folder.write(
            "t.json",
            trace("ORSet", &[&add("a").replace("r01", "r02"), &merge]),
        );
        folder.run("replay t.json --type ORSet", code);
        let renamed = "diff --adapter 'crdtkit serve Orswot' --seeds 0 --ops 4 --regressions .";
        folder.run(renamed, code);
    }
}

#[cfg(unix)]
#[test]
fn a_trace_is_left_to_a_class_of_the_same_file_only_while_that_is_there() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("kept/Tags")).unwrap();
    folder.write(".git", "");
    let owned = trace("Tags", &[&add("a")]).replacen('{', r#"{"owner":"a.py:Tags","#, 1);
    folder.write("kept/Tags/t.json", owned);
    let line = "diff --adapter 'crdtkit serve PNCounter' --seeds 0 --ops 4 --regressions kept";
    let line = format!("{line} --owner '{}:Likes'", folder.path("a.py").display());
    folder.write("a.py", "class Tags: ...\nclass Likes: ...");
    folder.run(&line, 0);
    folder.write("a.py", "class Likes:  # Tags\n    about = 'no Tags'");
    folder.run(&line, 2).complains("mend or delete it");
}

#[cfg(unix)]
#[test]
fn a_trace_from_another_branch_is_no_obstacle() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("kept/Tags")).unwrap();
    folder.write(".git", "");
    folder.write("votes.py", "class Votes: ...");
    let owned = trace("Tags", &[&add("a")]).replacen('{', r#"{"owner":"tags.py:Tags","#, 1);
    folder.write("kept/Tags/t.json", owned);
    let line = "diff --adapter 'crdtkit serve PNCounter' --seeds 0 --ops 4 --regressions kept";
    let owner = folder.path("votes.py");
    folder.run(&format!("{line} --owner '{}:Votes'", owner.display()), 0);
}

#[cfg(unix)]
#[test]
fn a_trace_that_fits_only_one_of_two_adapters_runs_on_that() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("kept")).unwrap();
    folder.write("a.sh", r#"crdtkit serve ORSet | sed -u 's/"compact",//'"#);
    let compact = r#"{"compact":{"replica":"r01"}}"#;
    let line = "diff --adapter 'crdtkit serve ORSet' --seeds 0 --ops 4 --regressions kept";
    for (element, code) in [("a", 0), ("b", 1)] {
        folder.write(
            "kept/t.json",
            trace("ORSet", &[&add(element), compact, EXPECT]),
        );
        for option in ["against", "mixed-with"] {
            folder.run(&format!("{line} --{option} 'sh a.sh'"), code);
        }
        folder.write("b.sh", folder.read("a.sh").replace("ORSet", "Orswot"));
        let swapped = line.replace("crdtkit serve ORSet", "sh b.sh");
        folder.run(&format!("{swapped} --against 'crdtkit serve ORSet'"), code);
        // From before a rename.
        folder.write(
            "kept/t.json",
            folder.read("kept/t.json").replace("ORSet", "Tags"),
        );
        folder.run(&format!("{line} --mixed-with 'sh a.sh'"), code);
        // From a comparison.
        let pair = trace("A against B", &[&add(element), EXPECT]).replace("adapter", "pair");
        folder.write("kept/t.json", pair);
        folder.run(&format!("{line} --mixed-with 'sh a.sh'"), code);
    }
}
