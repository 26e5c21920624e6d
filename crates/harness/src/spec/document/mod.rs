//! `document`: records and collections, with another specification at each leaf.

mod author;
mod between;
mod intent;
mod judge;
mod leaf;
mod node;
mod reversals;
mod shapes;
#[cfg(test)]
mod tests;
mod uncreated;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use node::at;
pub use node::{Node, path_text, split};

pub use self::judge::{ENTRIES, LEAF, UNIQUE_KEYS};
use super::app::App;
use super::bounds::Row;
use super::{
    Action, Author, Breaches, DataType, Dice, Drawing, Editing, Judging, Ledger, Profile, Rule,
    Shape, Slot, Spec, Style, Wording,
};
use crate::history::{Clock, Events, History, Replica, Update, Value};

/// What a document is before a profile gives it a schema.
pub static UNBOUND: LazyLock<Document> = LazyLock::new(|| Document {
    root: Node::Record(Vec::new()),
    is_app: false,
    initial: Vec::new(),
    rules: vec![&LEAF, &ENTRIES, &UNIQUE_KEYS],
    shapes: shapes::ALL.into(),
});

#[derive(Debug)]
pub struct Document {
    root: Node,
    is_app: bool,
    /// The effects that every new object shows.
    initial: Vec<Update>,
    rules: Vec<&'static Rule>,
    shapes: Vec<&'static Shape>,
}

impl Document {
    pub fn has_collection(&self) -> bool {
        (self.root.all().iter()).any(|node| matches!(node, Node::Entries { .. }))
    }

    pub fn new(profile: &Profile) -> Result<Self, String> {
        let root = Node::parse(
            profile
                .schema
                .as_ref()
                .ok_or("the document spec needs a `schema`")?,
            profile,
        )?;
        let is_app = profile.is_app();
        // Under an authority, its own rules take the place of these two.
        let mut rules = vec![&LEAF, &ENTRIES];
        rules.retain(|_| !profile.has_authority());
        rules.extend(is_app.then_some(&UNIQUE_KEYS));
        for rule in root
            .leaves()
            .flat_map(|leaf| leaf.data_type().judging().rules())
        {
            rules.extend((!rules.contains(rule)).then_some(rule));
        }
        let initial = intent::effects(&root, profile.initial.iter().filter(|_| is_app))
            .map_err(|cause| format!("in `initial`, {cause}"))?;
        uncreated::refuse_in_initial(&root, &initial)?;
        let shapes = shapes::possible(&root);
        Ok(Self {
            root,
            is_app,
            initial,
            rules,
            shapes,
        })
    }

    pub fn root(&self) -> &Node {
        &self.root
    }

    pub fn initial(&self) -> &[Update] {
        &self.initial
    }

    pub fn leaves(&self) -> impl Iterator<Item = &Profile> {
        self.root.leaves()
    }

    pub fn leaf_at(&self, path: &[String]) -> Option<&Profile> {
        self.root.find(path)?.leaf()
    }

    /// Whether an effect reaches a leaf. If the schema has none, a collection will do.
    pub fn is_judged_effect(&self, effect: &Update) -> bool {
        let node = split(effect).and_then(|(path, _)| self.root.find(path));
        node.is_some_and(|node| node.leaf().is_some()) || self.leaves().next().is_none()
    }

    /// The leaves that none of these effects is on, as messages name them.
    pub fn leaves_missed_by<'a>(
        &'a self,
        effects: impl Iterator<Item = &'a Update>,
    ) -> BTreeSet<String> {
        let mut missed = self.root.leaf_paths();
        for (path, _) in effects.filter_map(split) {
            let is_step = |(name, step): (&&str, &String)| *name == "*" || name == step;
            missed.retain(|leaf| leaf.len() != path.len() || !leaf.iter().zip(path).all(is_step));
            if missed.is_empty() {
                break;
            }
        }
        missed.iter().map(|path| path_text(path)).collect()
    }

    /// Unless an app says otherwise, an update is its own effect.
    fn effects_of<'a>(&self, history: &'a History, event: usize) -> &'a [Update] {
        if self.is_app {
            &history.notes[event].effects
        } else {
            std::slice::from_ref(history.events[event].update())
        }
    }

    /// The leaf that an update is for, the update within it, and the leaf's part of `read`.
    fn within<'a>(
        &'a self,
        update: &'a Update,
        read: &'a Value,
    ) -> Option<(&'a dyn DataType, &'a Update, &'a Value)> {
        let (path, inner) = split(update)?;
        let Node::Leaf(leaf, empty) = self.root.find(path)? else {
            return None;
        };
        Some((leaf.data_type(), inner, read.at(path).unwrap_or(empty)))
    }
}

impl DataType for Document {
    fn actions(&self) -> &'static [Action] {
        &[]
    }

    fn oracle(&self, _: &Profile) -> Option<Box<dyn Spec>> {
        None
    }

    fn row(&self) -> Option<&'static Row> {
        None
    }

    fn normalize(&self, read: &mut Value) {
        self.root.normalize(read, self.is_app);
    }

    fn drawing(&self) -> &dyn Drawing {
        self
    }

    fn editing(&self) -> Option<&dyn Editing> {
        Some(self)
    }

    fn wording(&self) -> &dyn Wording {
        self
    }

    fn judging(&self) -> &dyn Judging {
        self
    }
}

impl Drawing for Document {
    fn validate(&self, profile: &Profile) -> Result<(), String> {
        Self::new(profile)?;
        if profile.is_app() {
            App.validate(profile)
        } else {
            Ok(())
        }
    }

    fn author<'a>(
        &'a self,
        profile: &'a Profile,
        style: Style,
        dice: &mut Dice,
    ) -> Box<dyn Author + 'a> {
        if self.is_app {
            return App.author(profile, style, dice);
        }
        Box::new(author::DocumentAuthor::new(
            &self.root, profile, style, dice,
        ))
    }

    fn admit(
        &self,
        profile: &Profile,
        replica: Replica,
        intent: &Update,
        ledger: &mut Ledger,
    ) -> Result<(), String> {
        if self.is_app {
            return App.admit(profile, replica, intent, ledger);
        }
        intent::admit(&self.root, profile, replica, intent, ledger)
    }

    fn simpler(&self, profile: &Profile, intent: &Update) -> Vec<Update> {
        let Some((path, inner)) = split(intent) else {
            return App.simpler(profile, intent);
        };
        let leaf = self.root.find(path).and_then(Node::leaf);
        let simpler = leaf
            .into_iter()
            .flat_map(|leaf| leaf.data_type().drawing().simpler(leaf, inner));
        simpler.map(|inner| at(path, inner)).collect()
    }

    fn respellings(&self, intents: &[&Update]) -> Vec<Vec<Update>> {
        vec![intent::with_plain_keys(&self.root, intents)]
    }

    fn enumerate(&self, profile: &Profile, slot: Slot) -> Vec<Update> {
        if self.is_app {
            return App.enumerate(profile, slot);
        }
        intent::enumerate(&self.root, &[], slot.updates, slot)
    }

    /// Fewer than usual, since the search tries every leaf of every entry.
    fn searched_updates(&self) -> u8 {
        3
    }
}

impl Editing for Document {
    fn objection(&self, intent: &Update, events: &Events, seen: &Clock) -> Option<&'static str> {
        intent::is_inside_a_race(&self.root, intent, events, seen)
            .then_some("its entry is inside one that was edited and deleted concurrently")
    }

    fn resolve(&self, intent: &Update, read: &Value) -> Result<Update, &'static str> {
        let Some((path, _)) = split(intent) else {
            return Ok(intent.clone());
        };
        let named = intent::named_path(&self.root, intent);
        if self
            .root
            .entries_on(&named)
            .any(|(key, is_shared)| !is_shared && read.at(&named[..=key]).is_none())
        {
            return Err("the writer does not show the entry that it names");
        }
        match self.within(intent, read) {
            Some((leaf, inner, read)) if let Some(editing) = leaf.editing() => {
                Ok(at(path, editing.resolve(inner, read)?))
            }
            _ => Ok(intent.clone()),
        }
    }

    fn effects(&self, effects: Option<&[Value]>) -> Result<Vec<Update>, String> {
        let effects =
            effects.ok_or("under `document`, an update that is not declined needs `effects`")?;
        let effects = intent::effects(&self.root, effects)?;
        (effects.iter()).try_for_each(|effect| intent::refuse_unlisted(&self.root, effect))?;
        Ok(effects)
    }

    fn pin(&self, intent: &Update, update: &Update, read: &Value) -> Option<Update> {
        let ((leaf, inner, read), (path, intent)) = (self.within(update, read)?, split(intent)?);
        Some(at(path, leaf.editing()?.pin(intent, inner, read)?))
    }
}

impl Wording for Document {
    fn describe(&self, update: &Update, read: &Value) -> Option<String> {
        let (leaf, inner, read) = self.within(update, read)?;
        Some(format!(
            "{} in {}",
            leaf.wording().describe(inner, read)?,
            path_text(split(update)?.0)
        ))
    }

    fn difference(&self, mut one: &Value, mut other: &Value) -> Vec<String> {
        let mut path = Vec::new();
        while self
            .root
            .find(&path)
            .is_some_and(|node| node.leaf().is_none())
        {
            let mut names = [one, other]
                .into_iter()
                .flat_map(Value::fields)
                .flatten()
                .map(|(name, _)| name);
            let Some(name) = names.find(|name| one.get(name) != other.get(name)) else {
                break;
            };
            path.push(name.to_string());
            let Some(parts) = one.get(name).zip(other.get(name)) else {
                break;
            };
            (one, other) = parts;
        }
        path
    }

    fn show(&self, read: &Value, path: &[String], culprits: &[String]) -> Option<String> {
        let Some(part) = read.at(path) else {
            return Some("(absent)".into());
        };
        let leaf = self.root.find(path).and_then(Node::leaf);
        Some(
            leaf.and_then(|leaf| leaf.data_type().wording().show(part, &[], culprits))
                .unwrap_or_else(|| part.to_string()),
        )
    }
}

impl Judging for Document {
    fn rules(&self) -> &[&'static Rule] {
        &self.rules
    }

    fn judge(&self, history: &History, profile: &Profile) -> Breaches {
        let effects = self.with_reversals(history);
        let mut all = judge::breaches(self, history, &effects);
        if history.has_bounded_reads() {
            all.extend(between::breaches(self, history, &effects, profile));
        }
        all.extend(uncreated::breach(self, history));
        all.retain(|breach| self.rules.contains(&breach.rule));
        all.sort_by_key(|breach| breach.read);
        let mut first = Breaches::default();
        all.into_iter().for_each(|breach| first.push(breach));
        first
    }

    fn shapes(&self) -> Vec<&'static Shape> {
        self.shapes.clone()
    }

    fn shapes_met(&self, history: &History) -> Vec<&'static Shape> {
        let events = (0..history.notes.len())
            .map(|event| (&history.events[event], self.effects_of(history, event)));
        let effects =
            events.flat_map(|(event, effects)| effects.iter().map(move |effect| (event, effect)));
        shapes::met(&self.root, effects)
    }
}
