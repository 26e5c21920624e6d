use serde_json::{Value, from_value, json};
use std::collections::{BTreeMap, BTreeSet};

/// How many adds of each replica were seen.
type Clock = BTreeMap<String, u64>;
/// Replica, count, element. Ordered, so that `crdtkit explore` recognizes a state that it has met.
type Adds = BTreeSet<(String, u64, String)>;

/// An observed-remove set. Put your own type here, and its spec in `hello`.
#[derive(Default)]
struct Replica {
    id: String,
    clock: Clock,
    adds: Adds,
}

impl Subject for Replica {
    fn hello() -> Value {
        json!({"name": "Rust OR-Set", "spec": "or-set", "features": ["load"]})
    }

    fn new(id: String) -> Self {
        let empty = Self::default();
        Self { id, ..empty }
    }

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
