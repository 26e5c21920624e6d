//! A crdtkit adapter: one JSON request per line in, one JSON reply per line out.
//!
//! Save it as src/main.rs of a `cargo new` project, and there run:
//!
//!     cargo add serde_json
//!     crdtkit run --adapter 'cargo run --quiet --release'
//!
//! Stdout carries the protocol, so log with `eprintln!`, never `println!`.

use serde_json::{Value, from_value, json};
use std::collections::{BTreeMap, BTreeSet};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
/// How many adds of each replica were seen.
type Clock = BTreeMap<String, u64>;
/// Replica, count, element. Ordered, so that `crdtkit explore` recognizes a state that it has met.
type Adds = BTreeSet<(String, u64, String)>;

/// An observed-remove set. Put your own type here, and its spec in the reply to `hello`.
#[derive(Default)]
struct Replica {
    id: String,
    clock: Clock,
    adds: Adds,
}

impl Replica {
    fn update(&mut self, request: &Value) -> Result<()> {
        let element: String = from_value(request["element"].clone())?;
        self.adds.retain(|add| add.2 != element);
        if request["action"] == "add" {
            let count = self.clock.entry(self.id.clone()).or_default();
            *count += 1;
            self.adds.insert((self.id.clone(), *count, element));
        }
        Ok(())
    }

    fn read(&self) -> Value {
        json!(BTreeSet::from_iter(self.adds.iter().map(|add| &add.2)))
    }

    fn save(&self) -> Value {
        json!([self.clock, self.adds])
    }

    fn merge(&mut self, state: Value) -> Result<()> {
        let (clock, mut adds): (Clock, Adds) = from_value(state)?;
        // An add that one side has seen but no longer holds was removed there.
        self.adds
            .retain(|add| adds.contains(add) || Some(&add.1) > clock.get(&add.0));
        adds.retain(|add| Some(&add.1) > self.clock.get(&add.0));
        self.adds.extend(adds);
        for (id, count) in clock {
            let ours = self.clock.entry(id).or_default();
            *ours = count.max(*ours);
        }
        Ok(())
    }
}

fn answer(objects: &mut BTreeMap<u64, Replica>, mut request: Value) -> Result<Value> {
    let op: String = from_value(request["op"].take())?;
    if op == "hello" {
        return Ok(json!({"name": "Rust OR-Set", "spec": "or-set", "features": ["load"]}));
    }
    let handle = from_value(request["handle"].take())?;
    let target = objects.entry(handle).or_default();
    if op == "new" || op == "load" {
        *target = Replica::default();
        target.id = from_value(request["replica"].take())?;
    }
    match op.as_str() {
        "new" => {}
        "read" => return Ok(json!({"value": target.read()})),
        "save" => return Ok(json!({"state": target.save()})),
        "update" => target.update(&request)?,
        "merge" | "load" => target.merge(request["state"].take())?,
        _ => return Ok(json!({"error": format!("unknown op {op}")})),
    }
    Ok(json!({}))
}

fn main() -> Result<()> {
    let mut objects = BTreeMap::new();
    for line in std::io::stdin().lines() {
        // Rust flushes stdout at each newline.
        println!("{}", answer(&mut objects, serde_json::from_str(&line?)?)?);
    }
    Ok(())
}
