use crate::spec::script::Script;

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

#[cfg(feature = "cli")]
#[test]
fn the_richer_sequences_and_trees_are_leaves_too() {
    use crate::subject::reference::sequence::{MovableList, RichText};
    use crate::subject::reference::tree::Tree;

    #[derive(serde::Serialize, serde::Deserialize)]
    struct Notebook {
        pages: MovableList,
        body: RichText,
        folders: Tree,
    }
    crate::document!(Notebook {
        pages: MovableList,
        body: RichText,
        folders: Tree
    });
    crate::Gate::of::<Notebook>()
        .no_regressions()
        .seeds(0..2)
        .check();
}
