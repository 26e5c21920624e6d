//! The `yrs` crate. Usage: yrs list|text|rich-text [FEATURE...] [--no-cleanup]
//!
//! `--no-cleanup` keeps a merge from deleting format markers. The feature `causal-delta` narrows
//! the `delta` that is always declared.

use library_adapters::{Replica, Result, Update, from_base64, serve, to_base64};
use serde::Deserialize;
use serde_json::{Value, json};
use yrs::types::text::YChange;
use yrs::types::{Attrs, ToJson};
use yrs::updates::decoder::Decode;
use yrs::{
    Any, Array, ArrayRef, ClientID, Doc, GetString, Options, ReadTxn, StateVector, Text, TextRef,
    Transact, Transaction, TransactionMut,
};

const NO_CLEANUP: &str = "--no-cleanup";

/// The shared type at the root of a document.
trait Root: Clone {
    fn of(doc: &Doc) -> Self;
    fn edit(&self, txn: &mut TransactionMut, update: Update) -> Result<()>;
    fn read(&self, txn: &Transaction) -> Value;
}

impl Root for ArrayRef {
    fn of(doc: &Doc) -> Self {
        doc.get_or_insert_array("root")
    }

    fn edit(&self, txn: &mut TransactionMut, update: Update) -> Result<()> {
        let index = update.index.try_into()?;
        match update.action.as_str() {
            "insert" => self.insert_range(txn, index, update.elements),
            _ => self.remove_range(txn, index, update.count.try_into()?),
        }
        Ok(())
    }

    fn read(&self, txn: &Transaction) -> Value {
        json!(self.to_json(txn))
    }
}

impl Root for TextRef {
    fn of(doc: &Doc) -> Self {
        doc.get_or_insert_text("root")
    }

    fn edit(&self, txn: &mut TransactionMut, update: Update) -> Result<()> {
        // The protocol counts code points, and Yrs counts bytes by default.
        let text = self.get_string(txn);
        let offset = |index| text.chars().take(index).map(|c| c.len_utf8() as u32).sum();
        let start: u32 = offset(update.index);
        let length = offset(update.index + update.count) - start;
        match update.action.as_str() {
            "insert" => self.insert(txn, start, &update.text),
            "delete" => self.remove_range(txn, start, length),
            _ => {
                // An unmark has no value, and null is how Yrs removes an attribute.
                let mark = (update.key.into(), Any::deserialize(update.value)?);
                self.format(txn, start, length, Attrs::from([mark]));
            }
        }
        Ok(())
    }

    fn read(&self, txn: &Transaction) -> Value {
        self.get_string(txn).into()
    }
}

#[derive(Clone)]
struct RichText(TextRef);

impl Root for RichText {
    fn of(doc: &Doc) -> Self {
        RichText(TextRef::of(doc))
    }

    fn edit(&self, txn: &mut TransactionMut, update: Update) -> Result<()> {
        self.0.edit(txn, update)
    }

    fn read(&self, txn: &Transaction) -> Value {
        let spans = self.0.diff(txn, YChange::identity).into_iter();
        spans
            .map(|span| {
                let marks = span.attributes.unwrap_or_default();
                json!({"text": span.insert.to_string(txn), "marks": marks})
            })
            .collect()
    }
}

#[derive(Clone)]
struct Document<R> {
    doc: Doc,
    root: R,
}

impl<R: Root> Replica for Document<R> {
    fn new(id: u32) -> Self {
        let mut options = Options::with_client_id(ClientID::new(id.into()));
        options.cleanup_formatting = !std::env::args().any(|word| word == NO_CLEANUP);
        let doc = Doc::with_options(options);
        let root = R::of(&doc);
        Document { doc, root }
    }

    fn update(&mut self, update: Update) -> Result<Value> {
        let mut txn = self.doc.transact_mut();
        self.root.edit(&mut txn, update)?;
        txn.commit();
        Ok(to_base64(&txn.encode_update_v1()))
    }

    fn read(&self) -> Result<Value> {
        Ok(self.root.read(&self.doc.transact()))
    }

    fn save(&self) -> Result<Value> {
        let nothing = StateVector::default();
        let state = self.doc.transact().encode_state_as_update_v1(&nothing);
        Ok(to_base64(&state))
    }

    fn load(id: u32, state: Value) -> Result<Self> {
        let mut document = Self::new(id);
        document.apply(state)?;
        Ok(document)
    }

    fn merge_saved(&mut self, state: Value) -> Result<()> {
        self.apply(state)
    }

    fn apply(&mut self, delta: Value) -> Result<()> {
        let update = yrs::Update::decode_v1(&from_base64(delta)?)?;
        Ok(self.doc.transact_mut().apply_update(update)?)
    }
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let spec = arguments.next().unwrap_or_default();
    let mut features = vec!["load".to_string(), "delta".to_string()];
    features.extend(arguments.filter(|word| word != NO_CLEANUP));
    let hello = json!({"name": format!("Yrs {spec}"), "spec": spec, "features": features});
    match spec.as_str() {
        "list" => serve::<Document<ArrayRef>>(hello),
        "text" => serve::<Document<TextRef>>(hello),
        "rich-text" => serve::<Document<RichText>>(hello),
        _ => Err("usage: yrs list|text|rich-text [FEATURE...] [--no-cleanup]".into()),
    }
}
