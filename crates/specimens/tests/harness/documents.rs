//! Documents that are made of the reference subjects.

use crdtkit_harness::{Gate, document};
use crdtkit_specimens::reference::sequence::{MovableList, RichText};
use crdtkit_specimens::reference::tree::Tree;

#[test]
fn the_richer_sequences_and_trees_are_leaves_too() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Notebook {
        pages: MovableList,
        body: RichText,
        folders: Tree,
    }
    document!(Notebook {
        pages: MovableList,
        body: RichText,
        folders: Tree
    });
    Gate::of::<Notebook>().no_regressions().seeds(0..2).check();
}
