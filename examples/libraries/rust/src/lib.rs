//! The request loop that the adapters in src/bin share.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The fields of an update. Those that its spec does not use keep their defaults.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Update {
    pub action: String,
    pub key: String,
    pub element: Value,
    pub value: Value,
    pub amount: u64,
    pub serial: u64,
    pub index: usize,
    pub count: usize,
    pub elements: Vec<String>,
    pub text: String,
}

/// A library's type, as the protocol drives it.
pub trait Replica: Clone {
    fn new(id: u32) -> Self;
    /// Makes the update and returns its delta, or null.
    fn update(&mut self, update: Update) -> Result<Value>;
    fn read(&self) -> Result<Value>;
    fn save(&self) -> Result<Value>;
    /// The replica that saved `state`, to go on under `id`.
    fn load(id: u32, state: Value) -> Result<Self>;
    fn merge(&mut self, _other: Self) -> Result<()> {
        Err("this type merges only saved states".into())
    }
    /// Merges a state that another replica saved.
    fn merge_saved(&mut self, state: Value) -> Result<()> {
        self.merge(Self::load(0, state)?)
    }
    fn apply(&mut self, _delta: Value) -> Result<()> {
        Err("this type has no deltas".into())
    }
}

/// Answers requests until the input ends.
pub fn serve<R: Replica>(hello: Value) -> Result<()> {
    let mut objects = BTreeMap::<u64, R>::new();
    for line in std::io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let reply = if request["op"] == "hello" {
            hello.clone()
        } else {
            answer(&mut objects, request).unwrap_or_else(|e| json!({"error": e.to_string()}))
        };
        println!("{reply}");
    }
    Ok(())
}

fn answer<R: Replica>(objects: &mut BTreeMap<u64, R>, mut request: Value) -> Result<Value> {
    let op = String::deserialize(request["op"].take())?;
    let handle = u64::deserialize(&request["handle"])?;
    let (state, delta) = (request["state"].take(), request["delta"].take());
    if op == "new" || op == "load" {
        let id = <&str>::deserialize(&request["replica"])?;
        let id = id.trim_start_matches('r').parse()?;
        let replica = match op.as_str() {
            "new" => R::new(id),
            _ => R::load(id, state)?,
        };
        objects.insert(handle, replica);
        return Ok(json!({}));
    }
    let live = request["from"].as_u64();
    let live = live.and_then(|from| objects.get(&from).cloned());
    let target = objects.get_mut(&handle).ok_or("unknown handle")?;
    match (op.as_str(), live) {
        ("update", _) => {
            return Ok(json!({"delta": target.update(Update::deserialize(request)?)?}));
        }
        ("read", _) => return Ok(json!({"value": target.read()?})),
        ("save", _) => return Ok(json!({"state": target.save()?})),
        ("merge", Some(source)) => target.merge(source)?,
        ("merge", None) if delta.is_null() => target.merge_saved(state)?,
        ("merge", None) => target.apply(delta)?,
        _ => return Err(format!("unknown op {op}").into()),
    }
    Ok(json!({}))
}

pub fn to_base64(bytes: &[u8]) -> Value {
    BASE64_STANDARD.encode(bytes).into()
}

pub fn from_base64(text: Value) -> Result<Vec<u8>> {
    Ok(BASE64_STANDARD.decode(String::deserialize(text)?)?)
}
