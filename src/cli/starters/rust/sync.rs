use serde::{Deserialize, Serialize};
use serde_json::{Value, from_value, json};
use std::collections::{BTreeMap, BTreeSet};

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
}

impl Subject for Replica {
    fn hello() -> Value {
        // The requests `new` and `load` also list the `members` and this replica's `peers`, and name
        // a star's `hub`.
        json!({
            "name": "Rust synced set",
            "spec": "or-set",
            "features": ["load", "sync"],
            "sync": {"link": "connection", "topologies": ["mesh", "star", "chain"], "causal": true},
        })
    }

    fn new(id: String) -> Self {
        let empty = Self::default();
        Self { id, ..empty }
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

    fn load(&mut self, disk: Value) -> Result<()> {
        self.learn(&from_value::<Vec<Change>>(disk)?, None);
        Ok(())
    }

    fn connect(&mut self, peer: String) {
        self.send(&peer, Message::Have(self.clock.clone()));
    }

    fn disconnect(&mut self, peer: String) {
        self.followers.remove(&peer);
    }

    fn receive(&mut self, peer: String, message: Value) -> Result<()> {
        match from_value(message)? {
            Message::Have(clock) => {
                self.send(&peer, Message::Changes(lacking(&clock, &self.log)));
                self.followers.insert(peer);
            }
            Message::Changes(changes) => self.learn(&changes, Some(&peer)),
        }
        Ok(())
    }

    /// Advance your timers here, such as for retries. Use no other clock.
    fn tick(&mut self) {}

    fn take_outbox(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.outbox)
    }
}

fn lacking(clock: &Clock, changes: &[Change]) -> Vec<Change> {
    let is_new = |change: &&Change| Some(&change.id.1) > clock.get(&change.id.0);
    changes.iter().filter(is_new).cloned().collect()
}
