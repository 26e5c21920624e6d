//! A crdtkit adapter for a sync layer: replicas send their own messages, and crdtkit is the network.
//!
//! Save it as src/main.rs of a `cargo new` project, and there run:
//!
//!     cargo add serde_json serde --features serde/derive
//!     crdtkit run --adapter 'cargo run --quiet --release'
//!
//! Stdout carries the protocol, so log with `eprintln!`, never `println!`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, from_value, json};
use std::collections::{BTreeMap, BTreeSet};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
/// How many changes of each replica are in a log.
type Clock = BTreeMap<String, u64>;
/// A replica, and the count of one of its changes.
type Id = (String, u64);

#[derive(Clone, Serialize, Deserialize)]
struct Change {
    id: Id,
    adds: Option<String>,
    drops: Vec<Id>,
}

#[derive(Serialize, Deserialize)]
enum Message {
    Have(Clock),
    Changes(Vec<Change>),
}

/// An observed-remove set that syncs its log. Put your own system here, and its spec in `hello`.
///
/// Each end of a new connection says what it has. The other sends the rest, and then all it learns.
#[derive(Default)]
struct Replica {
    id: String,
    /// Causes before their effects.
    log: Vec<Change>,
    clock: Clock,
    /// The element of each add that still counts.
    adds: BTreeMap<Id, String>,
    /// The peers that are past the handshake.
    followers: BTreeSet<String>,
    outbox: Vec<Value>,
}

impl Replica {
    fn send(&mut self, peer: &str, message: Message) {
        self.outbox.push(json!({"to": peer, "message": message}));
    }

    fn learn(&mut self, changes: &[Change], source: Option<&str>) {
        let news = lacking(&self.clock, changes);
        for change in &news {
            self.log.push(change.clone());
            self.clock.insert(change.id.0.clone(), change.id.1);
            self.adds.retain(|id, _| !change.drops.contains(id));
            if let Some(element) = &change.adds {
                self.adds.insert(change.id.clone(), element.clone());
            }
        }
        for peer in self.followers.clone() {
            if !news.is_empty() && Some(peer.as_str()) != source {
                self.send(&peer, Message::Changes(news.clone()));
            }
        }
    }

    fn update(&mut self, request: &Value) -> Result<()> {
        let element: String = from_value(request["element"].clone())?;
        let same = self.adds.iter().filter(|(_, held)| **held == element);
        let change = Change {
            id: (self.id.clone(), self.clock.get(&self.id).unwrap_or(&0) + 1),
            drops: same.map(|(id, _)| id.clone()).collect(),
            adds: (request["action"] == "add").then_some(element),
        };
        self.learn(&[change], None);
        Ok(())
    }

    fn read(&self) -> Value {
        json!(BTreeSet::from_iter(self.adds.values()))
    }

    /// What is on disk, which is all that a restart keeps.
    fn save(&self) -> Value {
        json!(self.log)
    }

    fn load(&mut self, disk: Vec<Change>) {
        self.learn(&disk, None);
    }

    fn connect(&mut self, peer: String) {
        self.send(&peer, Message::Have(self.clock.clone()));
    }

    fn disconnect(&mut self, peer: String) {
        self.followers.remove(&peer);
    }

    fn receive(&mut self, peer: String, message: Message) {
        match message {
            Message::Have(clock) => {
                self.send(&peer, Message::Changes(lacking(&clock, &self.log)));
                self.followers.insert(peer);
            }
            Message::Changes(changes) => self.learn(&changes, Some(&peer)),
        }
    }

    /// Advance your timers here, such as for retries. Use no other clock.
    fn tick(&mut self) {}
}

fn lacking(clock: &Clock, changes: &[Change]) -> Vec<Change> {
    let is_new = |change: &&Change| Some(&change.id.1) > clock.get(&change.id.0);
    changes.iter().filter(is_new).cloned().collect()
}

fn hello() -> Value {
    json!({
        "name": "Rust synced set",
        "spec": "or-set",
        "features": ["load", "sync"],
        "sync": {"link": "connection", "topologies": ["mesh", "star", "chain"], "causal": true},
    })
}

fn answer(objects: &mut BTreeMap<u64, Replica>, mut request: Value) -> Result<Value> {
    let op: String = from_value(request["op"].take())?;
    if op == "hello" {
        return Ok(hello());
    }
    let handle = from_value(request["handle"].take())?;
    let target = objects.entry(handle).or_default();
    if op == "new" || op == "load" {
        // The request also lists the `members` and this one's `peers`, and names a star's `hub`.
        *target = Replica::default();
        target.id = from_value(request["replica"].take())?;
    }
    match op.as_str() {
        "new" => {}
        "read" => return Ok(json!({"value": target.read()})),
        "save" => return Ok(json!({"state": target.save()})),
        "load" => target.load(from_value(request["state"].take())?),
        "update" => target.update(&request)?,
        "connect" => target.connect(from_value(request["peer"].take())?),
        "disconnect" => target.disconnect(from_value(request["peer"].take())?),
        "receive" => {
            let peer = from_value(request["from"].take())?;
            target.receive(peer, from_value(request["message"].take())?);
        }
        "tick" => target.tick(),
        _ => return Ok(json!({"error": format!("unknown op {op}")})),
    }
    Ok(json!({"send": std::mem::take(&mut target.outbox)}))
}

fn main() -> Result<()> {
    let mut objects = BTreeMap::new();
    for line in std::io::stdin().lines() {
        // Rust flushes stdout at each newline.
        println!("{}", answer(&mut objects, serde_json::from_str(&line?)?)?);
    }
    Ok(())
}
