use serde_json::{Value, from_value, json};
use std::collections::BTreeMap;

/// Time, replica, character. The first two are its id; a deleted character stays, as `None`.
type Item = (u64, String, Option<char>);

/// A replicated growable array (RGA). Put your own type here, and its promises in `hello`.
#[derive(Default)]
struct Replica {
    id: String,
    /// In the order of the text.
    items: Vec<Item>,
}

impl Subject for Replica {
    fn hello() -> Value {
        json!({"name": "Rust text", "spec": "text", "features": ["load", "astral"]})
    }

    fn new(id: String) -> Self {
        let empty = Self::default();
        Self { id, ..empty }
    }

    fn update(&mut self, request: &Value) -> Result<()> {
        // In code points, which is to say `char`s, not bytes.
        let index: usize = from_value(request["index"].clone())?;
        let shown = Vec::from_iter((0..self.items.len()).filter(|&at| self.items[at].2.is_some()));
        if request["action"] == "insert" {
            let text: String = from_value(request["text"].clone())?;
            let at = index.checked_sub(1).map_or(0, |left| shown[left] + 1);
            let now = self.items.iter().map(|item| item.0).max().unwrap_or(0) + 1;
            let typed = text.chars().zip(now..);
            let typed = typed.map(|(character, time)| (time, self.id.clone(), Some(character)));
            self.items.splice(at..at, typed);
        } else {
            let count: usize = from_value(request["count"].clone())?;
            for &at in &shown[index..index + count] {
                self.items[at].2 = None;
            }
        }
        Ok(())
    }

    fn read(&self) -> Value {
        let shown = self.items.iter().filter_map(|item| item.2);
        json!(String::from_iter(shown))
    }

    fn save(&self) -> Value {
        // The same on replicas that agree, so `crdtkit explore` recognizes a state that it has met.
        json!(self.items)
    }

    fn merge(&mut self, state: Value) -> Result<()> {
        // Where the two sides differ, the greater id goes first. What was typed after that
        // character has a greater id still, so a run stays in one piece.
        let mut theirs = from_value::<Vec<Item>>(state)?.into_iter().peekable();
        for (time, id, mut character) in std::mem::take(&mut self.items) {
            while let Some(item) = theirs.next_if(|item| (item.0, &item.1) > (time, &id)) {
                self.items.push(item);
            }
            if let Some(same) = theirs.next_if(|item| (item.0, &item.1) == (time, &id)) {
                character = character.and(same.2);
            }
            self.items.push((time, id, character));
        }
        self.items.extend(theirs);
        Ok(())
    }
}
