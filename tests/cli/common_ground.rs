//! What two adapters do not both declare is named, or refused.

use crate::strict::{UNJUDGED_APP, edited};
use crate::support::{Folder, TRACE};

#[test]
fn what_only_one_of_two_adapters_has_is_named() {
    let script = r#"line.replace("\"compact\",", "")"#;
    edited("ORSet", script, "diff --against 'crdtkit serve ORSet'", 0)
        .prints("not tested, as only part of the subject has it: compact\n");
    let script = r#"line.replace("\"load\",", "\"load\",\"any-tie\",")"#;
    edited(
        "LWWRegister",
        script,
        "diff --against 'crdtkit serve LWWRegister'",
        0,
    )
    .prints("the rule that any-tie loosens");
}

#[test]
fn a_name_that_two_adapters_spell_apart_is_refused() {
    for (name, slip) in [("vote", "vode"), ("each card", "each cards")] {
        let script = format!(r#"line.replace("\"{name}", "\"{slip}", 1)"#);
        let line = "diff --mixed-with 'crdtkit serve Kanban'";
        edited("Kanban", &script, line, 2).complains("spell it alike");
    }
}

#[test]
fn a_replay_names_what_only_one_adapter_has() {
    let folder = Folder::new();
    folder.write("t.json", TRACE);
    folder.write("a.sh", r#"crdtkit serve ORSet | sed -u 's/"compact",//'"#);
    let line = "replay t.json --adapter 'crdtkit serve ORSet' --mixed-with 'sh a.sh'";
    folder.run(line, 0).prints("has it: compact");
}

#[test]
fn an_update_that_two_adapters_weigh_apart_is_not_dropped() {
    let folder = Folder::new();
    folder.write("app.py", UNJUDGED_APP);
    for option in ["mixed-with", "against"] {
        let line = format!("diff --adapter 'python3 app.py 3' --{option} 'python3 app.py 1'");
        folder.run(&line, 2).complains("differ in its `weight`");
    }
}

#[test]
fn an_invariant_that_one_side_weakens_is_named() {
    let script = r#"line.replace("\"always\"", "\"settled\"")"#;
    let line = "diff --mixed-with 'crdtkit serve Kanban'";
    edited("Kanban", script, line, 0).prints("\" before settling");
}

#[test]
fn the_state_of_the_second_adapter_must_not_grow() {
    let folder = Folder::new();
    folder.run(
        "diff --type PNCounter --inject PNCounterAppendsOnMerge --seeds 0",
        1,
    );
    let pair =
        "--adapter 'crdtkit serve PNCounter' --against 'crdtkit serve PNCounterAppendsOnMerge'";
    (folder.run(&format!("replay crdtkit-traces {pair}"), 1)).prints("growth");
}
