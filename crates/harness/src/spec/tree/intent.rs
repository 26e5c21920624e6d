//! What a step says of its nodes. It names them, and may give numbers that choose others where the
//! writer does not show those: `place` for the node, and `under` for its parent.

use super::forest::Forest;
use crate::history::{Update, Value};
use crate::spec::field::{build, is_ascii_text};
use crate::spec::{Ledger, Profile, Slot, element_name};

pub fn resolve(intent: &Update, forest: &Forest) -> Result<Update, &'static str> {
    const GONE: &str = "the writer does not show the node that it names";
    let named = |field| forest.find(intent.field(field)?.as_str()?);
    let choose = |field, count: usize| (intent.integer(field)? as usize).checked_rem(count);
    let name = |node: usize| forest.names[node].to_owned();
    let parent = |barred: &[bool]| {
        let is_free = |node: &usize| barred.get(*node) != Some(&true);
        let root = (intent.field("parent") == Some(Value::NULL)).then_some(None);
        let any = || {
            let free: Vec<_> = (0..forest.names.len()).filter(is_free).collect();
            Some(free.get(choose("under", free.len() + 1)?).copied())
        };
        let parent = root
            .or(named("parent").filter(is_free).map(Some))
            .or_else(any);
        let objection = if named("parent").is_some() {
            "a node cannot go below itself"
        } else {
            GONE
        };
        parent.map(|parent| parent.map(name)).ok_or(objection)
    };
    if let (Some(node), "create") = (
        intent.field("node").as_ref().and_then(Value::as_str),
        intent.action(),
    ) {
        return Ok(Update::Create {
            node: node.into(),
            parent: parent(&[])?,
        });
    }
    let node = named("node")
        .or(choose("place", forest.names.len()))
        .ok_or(GONE)?;
    Ok(match intent.action() {
        "move" => Update::MoveNode {
            node: name(node),
            parent: parent(&forest.subtree(node))?,
        },
        _ => Update::DeleteNode { node: name(node) },
    })
}

pub fn admit(profile: &Profile, intent: &Update, ledger: &mut Ledger) -> Result<(), String> {
    let action = profile.declared(intent.action())?.name;
    let groups: &[&[&str]] = match action {
        "create" => &[&["node"], &["parent", "under"]],
        "move" => &[&["node", "place"], &["parent", "under"]],
        _ => &[&["node", "place"]],
    };
    if let Some(group) = groups
        .iter()
        .find(|group| group.iter().all(|field| intent.field(field).is_none()))
    {
        return Err(format!(
            "under tree, `{action}` needs `{}`",
            group.join("` or `")
        ));
    }
    for (field, value) in &intent.fields()[1..] {
        let (fits, shape) = match *field {
            _ if !groups.concat().contains(field) => {
                return Err(format!("under tree, `{action}` has no `{field}`"));
            }
            "node" => (is_ascii_text(value), "a short ASCII string"),
            "parent" => (
                is_ascii_text(value) || *value == Value::NULL,
                "a short ASCII string, or null",
            ),
            _ => (
                value
                    .as_integer()
                    .is_some_and(|number| (0..1 << 31).contains(&number)),
                "a whole number below 2^31",
            ),
        };
        if !fits {
            return Err(format!("`{field}` must be {shape}"));
        }
    }
    if action == "create" {
        ledger.claim("the node", intent.field("node"))
    } else {
        Ok(())
    }
}

/// Every update of the nodes that any slot can create.
pub fn enumerate(profile: &Profile, slot: Slot) -> Vec<Update> {
    let names = || (0..slot.replicas * slot.updates).map(|index| Value::from(element_name(index)));
    let mut updates = Vec::new();
    for action in profile.declared_actions() {
        let own = Value::from(element_name(slot.serial() - 1));
        for node in names().filter(|node| (*node == own) == (action.name == "create")) {
            updates.extend([Value::NULL].into_iter().chain(names()).map(|parent| {
                build(action.name, action.fields, |field| {
                    if field == "node" { &node } else { &parent }.clone()
                })
            }));
        }
    }
    updates
}
