use crate::history::{Replica, Update};
use crate::schedule::{Step, Workload, hostile};
use crate::spec::script::Script;
use crate::spec::{Feature, Kind, Ledger, Profile, Schema};

const CARDS: &str = r#"{"entries":{"fields":{"votes":"g-counter","note":"text"}}}"#;
const STOCK: &str = r#"{"entries":"g-counter","keys":"shared"}"#;

fn increment(path: &str) -> String {
    format!(r#""increment","path":{path},"amount":1"#)
}

fn entry(action: &str) -> String {
    format!(r#""{action}","path":[],"key":"k""#)
}

/// Both replicas have the card `k`, and the first has voted for it.
fn voted() -> Script {
    Script::document(CARDS)
        .edit(1, &entry("create"), r#"{"k":{}}"#)
        .merge(2, 1, r#"{"k":{"votes":null}}"#)
        .edit(1, &increment(r#"["k","votes"]"#), r#"{"k":{"votes":1}}"#)
}

#[test]
fn each_leaf_is_judged_by_its_own_specification() {
    let both = voted().edit(2, &increment(r#"["k","votes"]"#), r#"{"k":{"votes":1}}"#);
    let merged = |read| both.clone().merge(1, 2, read).broken();
    assert_eq!(merged(r#"{"k":{"votes":2,"derived":7}}"#), "");
    assert_eq!(merged(r#"{"k":{"votes":1}}"#), "leaf");
    assert_eq!(merged(r#"{"k":{"votes":2,"note":"x"}}"#), "members");
}

#[test]
fn a_unique_entry_is_present_from_its_create_to_its_delete() {
    assert_eq!(voted().merge(2, 1, "{}").broken(), "entries");
    let deleted = voted().edit(2, &entry("delete"), "{}");
    assert_eq!(deleted.clone().merge(1, 2, "{}").broken(), "");
    assert_eq!(
        deleted.merge(1, 2, r#"{"k":{"votes":1}}"#).broken(),
        "entries"
    );
}

#[test]
fn concurrent_first_edits_of_a_shared_entry_merge() {
    let add = increment(r#"["k"]"#);
    let both = Script::document(STOCK)
        .edit(1, &add, r#"{"k":1}"#)
        .edit(2, &add, r#"{"k":1}"#);
    assert_eq!(
        both.clone().merge(1, 2, r#"{"k":2,"empty":0}"#).broken(),
        ""
    );
    assert_eq!(both.merge(1, 2, r#"{"k":1}"#).broken(), "leaf");
}

#[test]
fn a_shared_entry_starts_empty_after_its_delete_unless_it_is_raced() {
    let add = increment(r#"["k"]"#);
    let deleted = Script::document(STOCK)
        .edit(1, &add, r#"{"k":1}"#)
        .merge(2, 1, r#"{"k":1}"#)
        .edit(1, &entry("delete"), "{}");
    assert_eq!(deleted.clone().edit(1, &add, r#"{"k":1}"#).broken(), "");
    assert_eq!(deleted.clone().edit(1, &add, r#"{"k":2}"#).broken(), "leaf");
    for read in ["{}", r#"{"k":1}"#, r#"{"k":2}"#] {
        let raced = deleted.clone().edit(2, &add, r#"{"k":2}"#);
        assert_eq!(raced.merge(1, 2, read).broken(), "");
    }
}

/// An app whose document is a rich text, in which both replicas have "ab".
fn typed(features: &[Feature]) -> Script {
    let insert = r#""insert","path":[],"index":0,"text":"ab""#;
    Script::app(r#""rich-text""#, features)
        .act(1, &[insert], &marked("{}"))
        .merge(2, 1, &marked("{}"))
}

/// The effect that marks all of that text.
fn mark(key: &str, value: &str) -> String {
    format!(r#""mark","path":[],"index":0,"count":2,"key":"{key}","value":{value}"#)
}

fn marked(marks: &str) -> String {
    format!(r#"[{{"text":"ab","marks":{marks}}}]"#)
}

#[test]
fn a_mark_need_not_be_the_last_effect_of_an_update() {
    let effects = [&*mark("bold", "true"), &*mark("link", "7")];
    let both = |after| {
        typed(&[Feature::LocalMarks, Feature::LastingMarks])
            .act(1, &effects, &marked(after))
            .broken()
    };
    assert_eq!(both(r#"{"bold":true,"link":7}"#), "");
    assert_eq!(both(r#"{"link":7}"#), "lasting-marks");
}

#[test]
fn a_mark_lasts_under_any_key_that_an_app_uses() {
    let both = r#"{"color":"red","italic":true}"#;
    let script = typed(&[Feature::LastingMarks])
        .act(
            1,
            &[&mark("color", r#""red""#)],
            &marked(r#"{"color":"red"}"#),
        )
        .act(1, &[&mark("italic", "true")], &marked(both));
    let merged = |marks| script.clone().merge(2, 1, &marked(marks)).broken();
    assert_eq!(merged(both), "");
    for wrong in [
        "{}",
        r#"{"color":"red"}"#,
        r#"{"color":"red","italic":true,"size":9}"#,
    ] {
        assert_eq!(merged(wrong), "lasting-marks", "{wrong}");
    }
}

#[test]
fn a_mark_of_null_takes_the_mark_off() {
    let bold = r#"{"bold":true}"#;
    let cleared = |after| {
        typed(&[Feature::LocalMarks, Feature::LastingMarks])
            .act(1, &[&mark("bold", "true")], &marked(bold))
            .act(1, &[&mark("bold", "null")], &marked(after))
            .broken()
    };
    assert_eq!(
        ["{}", r#"{"bold":null}"#, bold].map(cleared),
        ["", "", "edit lasting-marks"]
    );
}

#[test]
fn an_effect_whose_range_overflows_does_not_fit() {
    let most = usize::MAX;
    for effect in [
        format!(r#""insert","path":[],"index":{most},"text":"c""#),
        format!(r#""delete","path":[],"index":{most},"count":1"#),
        format!(r#""delete","path":[],"index":1,"count":{most}"#),
    ] {
        let script = typed(&[]).act(1, &[&effect], &marked("{}"));
        assert_eq!(script.broken(), "edit", "{effect}");
    }
}

#[test]
fn a_collection_without_delete_gets_none() {
    for collection in [Schema::entries, Schema::shared_entries] {
        let usual = collection(Kind::GCounter.into());
        for (schema, deletes) in [(usual.clone(), true), (usual.without_delete(), false)] {
            let (profile, workload) = (Profile::document("counts", schema), Workload::default());
            assert_eq!(profile.validate(), Ok(()));

            let is_drawn = hostile(0, &profile, &workload).into_iter().any(|schedule| {
                let mut updates = schedule.steps.iter().filter_map(Step::update);
                updates.any(|update| update.action() == "delete")
            });
            assert_eq!(is_drawn, deletes);

            let delete = Update::Delete { key: "k1".into() }.at(&[]);
            let admitted = (profile.data_type().drawing()).admit(
                &profile,
                Replica(1),
                &delete,
                &mut Ledger::default(),
            );
            assert_eq!(admitted.is_ok(), deletes);
        }
    }
}
