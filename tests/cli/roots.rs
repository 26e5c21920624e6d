//! Saved traces are found, or missed with exit 2, from any folder and with any slip in their root.

use crate::regressions::{EXPECT, add, trace};
use crate::support::Folder;

#[cfg(unix)]
#[test]
fn a_dead_link_may_have_led_to_traces() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("kept")).unwrap();
    std::os::unix::fs::symlink("nowhere", folder.path("kept/link")).unwrap();
    let line = "diff --adapter 'crdtkit serve ORSet' --seeds 0 --regressions kept";
    folder.run(line, 2).complains("kept/link");
    std::os::unix::fs::symlink("nowhere", folder.path("crdtkit-regressions")).unwrap();
    folder.run(&line.replace("kept", "crdtkit-regressions"), 2);
}

#[test]
fn a_slip_anywhere_in_the_root_is_refused() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("tests/regressions/ORSet")).unwrap();
    folder.write(
        "tests/regressions/ORSet/t.json",
        trace("ORSet", &[&add("a")]),
    );
    let line = "diff --adapter 'crdtkit serve ORSet' --seeds 0 --ops 4 --regressions";
    let roots = [
        "test/regressions",
        "spec/regressions",
        "tests/Regresions",
        "regressions",
        "tests/regressions/*",
        "crdtkit-regressions",
    ];
    for root in roots {
        (folder.run(&format!("{line} {root}"), 2)).complains("did you mean `tests/regressions`?");
    }
    (folder.run(&format!("{line} ~/other"), 2)).complains("no folder ~/other");
    (folder.run(&format!("{line} tests --test-file no.py"), 2)).complains("no.py");
    // The subject has been renamed.
    let line = line.replace("ORSet", "Orswot");
    (folder.run(&format!("{line} tests/regresions"), 2)).complains("did you mean");
}

#[test]
fn a_root_in_a_subfolder_does_not_hide_that_of_the_project() {
    for mark in [".git", "setup.py", "Cargo.toml"] {
        let folder = Folder::new();
        std::fs::create_dir_all(folder.path("kept")).unwrap();
        std::fs::create_dir_all(folder.path("sub/kept")).unwrap();
        folder.write(mark, "");
        folder.write("sub/package.json", "");
        folder.write("kept/t.json", trace("ORSet", &[EXPECT]));
        let line = "diff --adapter 'crdtkit serve ORSet' --seeds 0 --ops 4 --regressions kept";
        let output = folder
            .command(line)
            .current_dir(folder.path("sub"))
            .output();
        assert_eq!(output.unwrap().status.code(), Some(1), "{mark}");
    }
}

#[test]
fn the_subjects_traces_are_looked_for_all_over_the_project() {
    const USUAL: &str = "crdtkit-regressions";
    for (place, root) in [
        ("packages/tags/crdtkit-regressions/ORSet", USUAL),
        ("tests/crdtkit-regressions", USUAL),
        ("tests/crdtkit-regression/ORSet", USUAL),
        ("tests/regressions/ORSet", "regresions"),
        ("tests/regressions/ORSet", USUAL),
        ("regressions", USUAL),
        ("tests/kept/ORSet", "tests/kept/**/*.json"),
    ] {
        let folder = Folder::new();
        std::fs::create_dir_all(folder.path(place)).unwrap();
        folder.write(".git", "");
        folder.write(&format!("{place}/t.json"), trace("ORSet", &[EXPECT]));
        let gate = |root: &str, subject, code| {
            let line = format!("diff --seeds 0 --ops 4 --regressions '{root}'");
            folder.run(&format!("{line} --adapter 'crdtkit serve {subject}'"), code)
        };
        assert!(!gate(root, "ORSet", 2).stderr.contains("mend the path"));
        if place.contains(USUAL) {
            gate(root, "Orswot", 0);
            std::fs::create_dir_all(folder.path(root).join("ORSet")).unwrap();
            let absolute = folder.path(root).canonicalize().unwrap();
            gate(root, "ORSet", 1);
            gate(absolute.to_str().unwrap(), "ORSet", 1);
            let misspelt = trace("ORSet", &[EXPECT]).replace("expect", "expcet");
            folder.write(&format!("{place}/t.json"), misspelt);
            gate(root, "ORSet", 2).complains("did you mean `expect`");
        }
    }
}

#[test]
fn another_packages_subject_of_one_name_is_no_obstacle() {
    let folder = Folder::new();
    for made in [
        ".git",
        "kept/PNCounter",
        "a/kept/PNCounter",
        "b/kept",
        "checkout/kept",
        "checkout/.git",
    ] {
        std::fs::create_dir_all(folder.path(made)).unwrap();
    }
    folder.write("b/package.json", "");
    folder.write("a/kept/PNCounter/t.json", trace("PNCounter", &[&add("a")]));
    folder.write("checkout/kept/t.json", trace("PNCounter", &["broken"]));
    let line = "diff --adapter 'crdtkit serve PNCounter' --seeds 0 --ops 4 --regressions kept";
    (folder.run(line, 0)).prints("t.json is not run");
    let beside = || folder.command(line).current_dir(folder.path("b")).output();
    assert_eq!(beside().unwrap().status.code(), Some(0));
    // Now it is of this package.
    std::fs::remove_file(folder.path("b/package.json")).unwrap();
    folder.write("a/kept/PNCounter/t.json", trace("PNCounter", &["broken"]));
    assert_eq!(beside().unwrap().status.code(), Some(2));
}

#[test]
fn a_misspelt_root_counts_beside_the_right_one() {
    let folder = Folder::new();
    for root in ["crdtkit-regressions", "crdtkit_regressions"] {
        std::fs::create_dir_all(folder.path(&format!("{root}/ORSet"))).unwrap();
    }
    folder.write(
        "crdtkit_regressions/ORSet/t.json",
        trace("ORSet", &[EXPECT]),
    );
    let line = "diff --adapter 'crdtkit serve ORSet' --seeds 0 --ops 4";
    folder.run(&format!("{line} --regressions crdtkit-regressions"), 1);
}

#[test]
fn a_root_above_does_not_hide_one_below() {
    let folder = Folder::new();
    folder.write(".git", "");
    for (root, steps) in [("", add("a")), ("package/tests/", EXPECT.into())] {
        let own = format!("{root}crdtkit-regressions/ORSet");
        std::fs::create_dir_all(folder.path(&own)).unwrap();
        folder.write(&format!("{own}/t.json"), trace("ORSet", &[&steps]));
    }
    let line = "diff --adapter 'crdtkit serve ORSet' --seeds 0 --regressions crdtkit-regressions";
    let mut command = folder.command(line);
    let output = command.current_dir(folder.path("package")).output();
    assert_eq!(output.unwrap().status.code(), Some(1));
}
