//! The text of the `diamond-types` crate. Usage: diamond-types [FEATURE...]

use crdtkit::{Feature, Kind, Profile, Update, Value};
use diamond_types::AgentId;
use diamond_types::list::ListCRDT;
use diamond_types::list::encoding::{ENCODE_FULL, ENCODE_PATCH};
use library_adapters::{Document, Replica, Result, unexpected, with_features};

struct Text {
    doc: ListCRDT,
    agent: AgentId,
}

impl Document for Text {
    fn profile() -> Profile {
        // Causal, because a patch whose base is unknown is refused.
        let profile = Profile::new("diamond-types", Kind::Text).feature(Feature::CausalDelta);
        with_features(profile, std::env::args().skip(1))
    }

    fn new(id: u64) -> Self {
        let mut doc = ListCRDT::new();
        let agent = doc.get_or_create_agent_id(&format!("r{id:010}"));
        Text { doc, agent }
    }

    fn update(&mut self, update: &Update) -> Result<Vec<u8>> {
        let before = self.doc.oplog.local_version();
        match *update {
            Update::InsertText { index, ref text } => self.doc.insert(self.agent, index, text),
            Update::DeleteRange { index, count } => {
                self.doc.delete(self.agent, index..index + count)
            }
            _ => return Err(unexpected(update)),
        };
        Ok(self.doc.oplog.encode_from(ENCODE_PATCH, &before))
    }

    fn read(&self) -> Value {
        self.doc.branch.content().to_string().into()
    }

    fn save(&self) -> Vec<u8> {
        self.doc.oplog.encode(ENCODE_FULL)
    }

    fn apply(&mut self, bytes: &[u8]) -> Result<()> {
        self.doc.merge_data_and_ff(bytes)?;
        Ok(())
    }
}

fn main() -> std::io::Result<()> {
    crdtkit::serve::<Replica<Text>>()
}
