//! An adapter for any specification of protocol 1. It uses nothing of crdtkit's.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const SPECS: [&str; 10] = [
    "g-set",
    "or-set",
    "g-counter",
    "pn-counter",
    "lww-register",
    "register",
    "mv-register",
    "or-map",
    "register-map",
    "custom",
];

/// A replica's id, and the number of one of its updates.
type Dot = (String, usize);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Update {
    action: String,
    key: String,
    element: Value,
    value: Value,
    amount: u64,
    timestamp: i64,
}

/// The updates that still count, and those that a later one has overridden.
#[derive(Clone, Default)]
struct State {
    live: BTreeMap<Dot, Update>,
    dead: BTreeSet<Dot>,
}

impl State {
    fn delta(&self, spec: &str, replica: &str, new: Update) -> Self {
        let overrides = |old: &Update| match new.action.as_str() {
            "add" | "remove" => old.key == new.key && old.element == new.element,
            "write" if spec == "lww-register" => old.timestamp < new.timestamp,
            "write" | "put" | "delete" | "remove-key" => old.key == new.key,
            _ => false,
        };
        let mut delta = Self::default();
        let overridden = self.live.iter().filter(|(_, old)| overrides(old));
        delta.dead.extend(overridden.map(|(dot, _)| dot.clone()));
        if !["remove", "remove-key", "delete"].contains(&new.action.as_str()) {
            let dots = self.live.keys().chain(&self.dead);
            let count = dots.filter(|dot| dot.0 == replica).count();
            delta.live.insert((replica.into(), count), new);
        }
        delta
    }

    fn merge(&mut self, other: Self) {
        self.live.extend(other.live);
        self.dead.extend(other.dead);
        self.live.retain(|dot, _| !self.dead.contains(dot));
    }

    /// As JSON text, since a sum may pass 64 bits.
    fn read(&self, spec: &str) -> String {
        let live = self.live.values();
        let elements = |key: &str| {
            let under_key = live.clone().filter(|update| update.key == key);
            let distinct = under_key.map(|update| (update.element.to_string(), &update.element));
            json!(Vec::from_iter(BTreeMap::from_iter(distinct).values()))
        };
        let signed = |update: &Update| match update.action.as_str() {
            "decrement" => -i128::from(update.amount),
            _ => i128::from(update.amount),
        };
        let value = match spec {
            "g-counter" | "pn-counter" => return live.map(signed).sum::<i128>().to_string(),
            "g-set" | "or-set" => elements(""),
            // Of equal timestamps the last wins, which is that of the greatest replica id.
            "lww-register" | "register" => {
                json!(live.max_by_key(|u| u.timestamp).map(|u| &u.value))
            }
            "mv-register" => live.map(|u| u.value.clone()).collect(),
            "or-map" => live.clone().map(|u| (&u.key, elements(&u.key))).collect(),
            "register-map" => live.map(|u| (&u.key, u.value.clone())).collect(),
            _ => json!(Vec::from_iter(self.live.keys())),
        };
        value.to_string()
    }

    fn save(&self) -> String {
        serde_json::to_string(&(Vec::from_iter(&self.live), &self.dead)).unwrap()
    }

    fn load(saved: &Value) -> Self {
        let (live, dead): (Vec<_>, _) = Deserialize::deserialize(saved).unwrap();
        let live = live.into_iter().collect();
        Self { live, dead }
    }
}

/// Each option is a feature to declare, `only=ACTION`, or `broken`, under which no merge works.
pub fn main(spec: &str, options: &[&str]) {
    let mut hello = json!({"name": format!("released {spec}"), "spec": spec});
    let mut features = Vec::new();
    for &option in options.iter().filter(|&&option| option != "broken") {
        match option.strip_prefix("only=") {
            Some(action) => hello["actions"] = json!([action]),
            None => features.push(option),
        }
    }
    hello["features"] = json!(features);
    if spec == "custom" {
        hello["updates"] = json!([{"action": "insert"}, {"action": "erase", "length": 2}]);
    }

    let mut objects = BTreeMap::<u64, (String, State)>::new();
    for line in std::io::stdin().lines() {
        let request: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let op = request["op"].as_str().unwrap();
        if op == "hello" {
            println!("{hello}");
            continue;
        }
        let incoming = match request.get("state").or(request.get("delta")) {
            Some(saved) => Some(State::load(saved)),
            None => request["from"]
                .as_u64()
                .map(|from| objects[&from].1.clone()),
        };
        let handle = request["handle"].as_u64().unwrap();
        if op == "new" || op == "load" {
            let replica = request["replica"].as_str().unwrap().into();
            objects.insert(handle, (replica, State::default()));
        }
        let (replica, state) = objects.get_mut(&handle).unwrap();
        let mut reply = String::new();
        match op {
            "new" | "compact" => {}
            "merge" if options.contains(&"broken") => {}
            "merge" | "load" => state.merge(incoming.unwrap()),
            "read" => reply = format!(r#""value":{}"#, state.read(spec)),
            "save" => reply = format!(r#""state":{}"#, state.save()),
            "update" => {
                let delta = state.delta(spec, replica, Update::deserialize(&request).unwrap());
                if features.iter().any(|feature| feature.ends_with("delta")) {
                    reply = format!(r#""delta":{}"#, delta.save());
                }
                state.merge(delta);
            }
            _ => reply = r#""error":"unknown op""#.into(),
        }
        println!("{{{reply}}}");
    }
}
