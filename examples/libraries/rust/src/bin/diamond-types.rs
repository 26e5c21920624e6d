//! The text of the `diamond-types` crate. Usage: diamond-types [FEATURE...]

use diamond_types::AgentId;
use diamond_types::list::ListCRDT;
use diamond_types::list::encoding::{ENCODE_FULL, ENCODE_PATCH};
use library_adapters::{Replica, Result, Update, from_base64, serve, to_base64};
use serde_json::{Value, json};

#[derive(Clone)]
struct Text {
    doc: ListCRDT,
    agent: AgentId,
}

impl Replica for Text {
    fn new(id: u32) -> Self {
        let mut doc = ListCRDT::new();
        let agent = doc.get_or_create_agent_id(&format!("r{id:010}"));
        Text { doc, agent }
    }

    fn update(&mut self, update: Update) -> Result<Value> {
        let before = self.doc.oplog.local_version();
        let Update { index, count, .. } = update;
        match update.action.as_str() {
            "insert" => self.doc.insert(self.agent, index, &update.text),
            _ => self.doc.delete(self.agent, index..index + count),
        };
        Ok(to_base64(
            &self.doc.oplog.encode_from(ENCODE_PATCH, &before),
        ))
    }

    fn read(&self) -> Result<Value> {
        Ok(self.doc.branch.content().to_string().into())
    }

    fn save(&self) -> Result<Value> {
        Ok(to_base64(&self.doc.oplog.encode(ENCODE_FULL)))
    }

    fn load(id: u32, state: Value) -> Result<Self> {
        let mut text = Self::new(id);
        text.apply(state)?;
        Ok(text)
    }

    fn merge_saved(&mut self, state: Value) -> Result<()> {
        self.apply(state)
    }

    fn apply(&mut self, delta: Value) -> Result<()> {
        self.doc.merge_data_and_ff(&from_base64(delta)?)?;
        Ok(())
    }
}

fn main() -> Result<()> {
    // Causal, because a patch whose base is unknown is refused.
    let mut features = vec!["load".to_string(), "causal-delta".to_string()];
    features.extend(std::env::args().skip(1));
    serve::<Text>(json!({"name": "diamond-types", "spec": "text", "features": features}))
}
