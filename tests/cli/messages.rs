//! What the command prints: help, warnings, and text from a subject.

use crate::support::{Folder, run};

#[test]
fn text_from_an_adapter_makes_no_line_and_reorders_none() {
    let text = r"x\nFORGED\n  request: \u200f\u061c\u200e\u2066\u009b";
    let folder = Folder::new();
    for (command, fields) in [
        (
            "diff --seeds 0",
            r#""name":"@","spec":"or-set","features":["@"]"#,
        ),
        (
            "diff --seeds 0 --json -",
            r#""name":"@","spec":"or-set","features":["delta"]"#,
        ),
        (
            "explore",
            r#""name":"@","spec":"or-set","features":["delta"]"#,
        ),
        ("run", r#""name":"a","spec":"@""#),
        ("run", r#""name":"a","spec":"or-set","actions":["@"]"#),
    ] {
        folder.write("hello", format!("{{{}}}\n", fields.replace('@', text)));
        folder.write("a.sh", "read x; cat hello; exec crdtkit serve ORSet");
        let mut command = folder.command(&format!("{command} --adapter 'sh a.sh'"));
        let output = command.output().unwrap();
        let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(shown.contains(r"x\nFORGED\n"), "{shown}");
        assert!(!shown.contains("\nFORGED") && shown.is_ascii(), "{shown}");
    }
}

#[test]
fn months_run_with_a_warning() {
    let adapter = "diff --seeds 0 --adapter 'crdtkit serve PNCounter'";
    for flag in ["--timeout", "--hello-timeout"] {
        let outcome = run(&format!("{adapter} {flag} 10M"), 0);
        assert_eq!(outcome.stderr.matches("means months").count(), 1);
    }
    run("run --duration 1M --type Absent", 2).complains("means months");
    assert_eq!(run(&format!("{adapter} --timeout 10m"), 0).stderr, "");
}

#[test]
fn a_stale_matrix_says_why_it_may_be_and_how_to_renew_it() {
    let folder = Folder::new();
    folder.write("e.txt", "old");
    folder
        .run(
            "diff --type PNCounter --seeds 0 --check e.txt --json r.json",
            1,
        )
        .complains("may change between releases")
        .complains("`--out e.txt`");
    folder.run("combine r.json", 1).prints("e.txt");
}

/// As junit-10.xsd, the schema of Jenkins' xunit plugin, has them.
#[test]
fn junit_has_only_the_attributes_that_jenkins_allows() {
    let red = "run --type LWWRegister --inject LWWTieKeepsLocal --seeds 0";
    let xml = run(&format!("{red} --junit -"), 1).stdout;
    for tag in xml.split('<').filter_map(|tag| tag.split_once('>')) {
        let Some((element, attributes)) = tag.0.split_once(' ') else {
            continue;
        };
        let allowed: &[&str] = match element {
            "?xml" => continue,
            "testsuites" => &["name", "tests", "failures", "errors"],
            "testsuite" => &["name", "tests", "failures", "errors", "skipped"],
            "testcase" => &["name", "classname"],
            "failure" | "error" | "skipped" => &["message", "type"],
            other => panic!("unknown element {other}"),
        };
        let between_values = attributes.split('"').step_by(2);
        for name in between_values.filter_map(|text| text.trim().strip_suffix('=')) {
            assert!(allowed.contains(&name), "{element} has {name}");
        }
    }
    assert!(xml.contains(" skipped=\"1\""), "{xml}");
}

#[test]
fn the_help_uses_the_words_of_the_manual() {
    let help = run("run --help", 0).stdout;
    for word in ["tidy", "hostile", "diagram", "judges"] {
        assert!(!help.contains(word), "{word}");
    }
}
