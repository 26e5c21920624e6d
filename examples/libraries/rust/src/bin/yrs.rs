//! The `yrs` crate. Usage: yrs list|text|rich-text [FEATURE...] [--cleanup]
//!
//! `--cleanup` sets the option `cleanup_formatting`, under which a merge deletes format markers. The
//! feature `causal-delta` narrows the `delta` that is always declared.

use crdtkit::{Feature, Kind, Profile, Update, Value, serve};
use library_adapters::{Document, Replica, Result, unexpected, with_features};
use yrs::types::Attrs;
use yrs::types::text::YChange;
use yrs::updates::decoder::Decode;
use yrs::{
    Any, Array, ArrayRef, ClientID, Doc, GetString, Options, ReadTxn, StateVector, Text, TextRef,
    Transact, Transaction, TransactionMut,
};

/// The shared type at the root of a document. Its elements and marks are all strings.
trait Root: 'static {
    const KIND: Kind;
    fn of(doc: &Doc) -> Self;
    fn edit(&self, txn: &mut TransactionMut, update: &Update) -> Result<()>;
    fn read(&self, txn: &Transaction) -> Value;
}

fn string(value: &Value) -> Result<Any> {
    Ok(value.as_str().ok_or("expected a string")?.into())
}

impl Root for ArrayRef {
    const KIND: Kind = Kind::List;

    fn of(doc: &Doc) -> Self {
        doc.get_or_insert_array("root")
    }

    fn edit(&self, txn: &mut TransactionMut, update: &Update) -> Result<()> {
        match *update {
            Update::Insert {
                index,
                ref elements,
            } => {
                let elements: Vec<_> = elements.iter().map(string).collect::<Result<_>>()?;
                self.insert_range(txn, index.try_into()?, elements);
            }
            Update::DeleteRange { index, count } => {
                self.remove_range(txn, index.try_into()?, count.try_into()?);
            }
            _ => return Err(unexpected(update)),
        }
        Ok(())
    }

    fn read(&self, txn: &Transaction) -> Value {
        self.iter(txn)
            .map(|element| element.to_string(txn))
            .collect()
    }
}

impl Root for TextRef {
    const KIND: Kind = Kind::Text;

    fn of(doc: &Doc) -> Self {
        doc.get_or_insert_text("root")
    }

    fn edit(&self, txn: &mut TransactionMut, update: &Update) -> Result<()> {
        // The protocol counts code points, and Yrs counts bytes by default.
        let shown = self.get_string(txn);
        let offset =
            |index| -> u32 { shown.chars().take(index).map(|c| c.len_utf8() as u32).sum() };
        let length = |index, count| offset(index + count) - offset(index);
        let (index, count, key, value) = match *update {
            Update::InsertText { index, ref text } => {
                self.insert(txn, offset(index), text);
                return Ok(());
            }
            Update::DeleteRange { index, count } => {
                self.remove_range(txn, offset(index), length(index, count));
                return Ok(());
            }
            Update::Mark {
                index,
                count,
                ref key,
                ref value,
            } => (index, count, key, string(value)?),
            // Null is how Yrs removes an attribute.
            Update::Unmark {
                index,
                count,
                ref key,
            } => (index, count, key, Any::Null),
            _ => return Err(unexpected(update)),
        };
        let mark = Attrs::from([(key.as_str().into(), value)]);
        self.format(txn, offset(index), length(index, count), mark);
        Ok(())
    }

    fn read(&self, txn: &Transaction) -> Value {
        self.get_string(txn).into()
    }
}

struct RichText(TextRef);

impl Root for RichText {
    const KIND: Kind = Kind::RichText;

    fn of(doc: &Doc) -> Self {
        RichText(TextRef::of(doc))
    }

    fn edit(&self, txn: &mut TransactionMut, update: &Update) -> Result<()> {
        self.0.edit(txn, update)
    }

    fn read(&self, txn: &Transaction) -> Value {
        let spans = self.0.diff(txn, YChange::identity).into_iter();
        spans
            .map(|span| {
                let marks = span.attributes.unwrap_or_default().into_iter();
                let marks = Value::object(marks.map(|(key, value)| (key, value.to_string())));
                Value::object([
                    ("text", span.insert.to_string(txn).into()),
                    ("marks", marks),
                ])
            })
            .collect()
    }
}

struct Yrs<R> {
    doc: Doc,
    root: R,
}

impl<R: Root> Document for Yrs<R> {
    fn profile() -> Profile {
        let profile = Profile::new(&format!("Yrs {}", R::KIND), R::KIND).feature(Feature::Delta);
        with_features(profile, std::env::args().skip(2))
    }

    fn new(id: u64) -> Self {
        // Not `Doc::with_client_id`, which also switches the cleanup on.
        let mut options = Options {
            client_id: ClientID::new(id),
            ..Options::default()
        };
        options.cleanup_formatting |= std::env::args().any(|word| word == "--cleanup");
        let doc = Doc::with_options(options);
        let root = R::of(&doc);
        Yrs { doc, root }
    }

    fn update(&mut self, update: &Update) -> Result<Vec<u8>> {
        let mut txn = self.doc.transact_mut();
        self.root.edit(&mut txn, update)?;
        txn.commit();
        Ok(txn.encode_update_v1())
    }

    fn read(&self) -> Value {
        self.root.read(&self.doc.transact())
    }

    fn save(&self) -> Vec<u8> {
        let nothing = StateVector::default();
        self.doc.transact().encode_state_as_update_v1(&nothing)
    }

    fn apply(&mut self, bytes: &[u8]) -> Result<()> {
        let update = yrs::Update::decode_v1(bytes)?;
        Ok(self.doc.transact_mut().apply_update(update)?)
    }
}

fn main() -> Result<()> {
    match std::env::args().nth(1).unwrap_or_default().as_str() {
        "list" => serve::<Replica<Yrs<ArrayRef>>>()?,
        "text" => serve::<Replica<Yrs<TextRef>>>()?,
        "rich-text" => serve::<Replica<Yrs<RichText>>>()?,
        _ => return Err("usage: yrs list|text|rich-text [FEATURE...] [--cleanup]".into()),
    }
    Ok(())
}
