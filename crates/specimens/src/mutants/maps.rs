//! Broken maps.

use crdtkit_core::{ORMap, Scalar};
use crdtkit_harness::history::Update;
use crdtkit_harness::subject::{Behaviour, Crdt};

type Map = ORMap<String, Scalar>;

pub const REVIVES_WHOLE_KEY: Behaviour<Map> = Behaviour {
    merge: |ours, theirs| {
        let before = ours.clone();
        ours.merge_from(theirs);
        for (&dot, entry @ (key, _)) in &theirs.kernel.entries {
            let key_returned = before.get(key).len() == 0 && ours.get(key).len() > 0;
            if key_returned && !ours.kernel.entries.contains_key(&dot) {
                ours.kernel.insert(dot, entry.clone());
            }
        }
        Ok(())
    },
    ..Behaviour::REAL
};

pub const KEY_REMOVE_HAS_NO_DELTA: Behaviour<Map> = Behaviour {
    update: |map, replica, update| {
        let delta = map.update(replica, update)?;
        Ok(if matches!(update, Update::RemoveKey { .. }) {
            Some(Map::default())
        } else {
            delta
        })
    },
    ..Behaviour::REAL
};

pub const KEY_REMOVE_WINS: Behaviour<Map> = Behaviour {
    merge: |ours, theirs| {
        let removed = ours.kernel.removed_by(&theirs.kernel);
        let keys = removed.iter().map(|dot| ours.kernel.entries[dot].0.clone());
        let gone: Vec<_> = keys.filter(|key| theirs.get(key).len() == 0).collect();
        ours.merge_from(theirs);
        for key in &gone {
            ours.remove_key(key);
        }
        Ok(())
    },
    ..Behaviour::REAL
};
