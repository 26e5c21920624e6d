//! Draws the updates of a document: a way down the schema, and there what the leaf's own author says.

use hashbrown::HashMap;

use super::intent::{admit, creation, entry_action};
use super::node::{Node, at, split};
use crate::history::{Replica, Update};
use crate::spec::draw::names::Names;
use crate::spec::{Author, Bias, Dice, Ledger, Profile, SceneStep, Style, Turn};

pub struct DocumentAuthor<'a> {
    root: &'a Node,
    profile: &'a Profile,
    /// Leaves of one spec share an author, and all share one set of clocks.
    authors: Vec<(&'a Profile, Box<dyn Author + 'a>)>,
    /// What the authors have used between them, since none may repeat another's values.
    ledger: Ledger,
    names: Names,
    /// By the name of a field. Updates meet more often where a few fields get most of them.
    weights: HashMap<&'a str, u64>,
    /// The keys for shared collections. Only scenes use the last.
    shared_keys: Vec<String>,
    /// The chances in percent that an update at a collection creates, and deletes.
    creates: u64,
    deletes: u64,
    last_path: Vec<String>,
}

impl<'a> DocumentAuthor<'a> {
    pub fn new(root: &'a Node, profile: &'a Profile, style: Style, dice: &mut Dice) -> Self {
        let names = Names::new(profile, style, dice);
        let shared_keys = names.shared_keys(2 + dice.below(style.pool.min(3)), dice);
        let mut editor = Self {
            root,
            profile,
            authors: Vec::new(),
            ledger: Ledger::default(),
            names,
            weights: HashMap::new(),
            shared_keys,
            creates: dice.pick(&[8, 15, 30]),
            deletes: dice.pick(&[3, 12, 25]),
            last_path: Vec::new(),
        };
        for node in root.all() {
            if let Node::Record(fields) = node {
                editor.weights.extend(
                    fields
                        .iter()
                        .map(|(name, _)| (name.as_str(), dice.pick(&[1, 1, 4, 16]))),
                );
            } else if let Some(leaf) = node.leaf().filter(|leaf| editor.author_of(leaf).is_none()) {
                editor
                    .authors
                    .push((leaf, leaf.data_type().drawing().author(leaf, style, dice)));
            }
        }
        let authors = editor.authors.iter_mut();
        let mut clocks = authors.filter_map(|(_, author)| author.clocks());
        if let Some(first) = clocks.next() {
            clocks.for_each(|other| other.clone_from(first));
        }
        editor
    }

    fn author_of(&self, leaf: &Profile) -> Option<usize> {
        self.authors
            .iter()
            .position(|(other, _)| (other.kind, &other.actions) == (leaf.kind, &leaf.actions))
    }

    fn is_new(&mut self, writer: Replica, intent: &Update) -> bool {
        admit(self.root, self.profile, writer, intent, &mut self.ledger).is_ok()
    }

    fn any_field(&self, fields: &'a [(String, Node)], dice: &mut Dice) -> &'a (String, Node) {
        let weight = |(name, node): &(String, Node)| {
            u64::from(node.can_change()) * self.weights[name.as_str()]
        };
        &fields[dice.weighted(fields.iter().map(weight))]
    }

    /// An update at `path` or below it. `known` are the intents that the writer has seen, the latest first.
    fn draw(
        &mut self,
        mut path: Vec<String>,
        writer: Replica,
        known: &[&Update],
        bias: Bias,
        dice: &mut Dice,
    ) -> Update {
        loop {
            let here = known
                .iter()
                .filter_map(|intent| split(intent))
                .filter(|(at, _)| *at == path)
                .map(|(_, inner)| inner);
            let next = match self.root.find(&path).expect("the path follows the schema") {
                Node::Leaf(leaf, _) => {
                    let (author, here) = (
                        self.author_of(leaf).expect("every leaf has one"),
                        here.collect::<Vec<_>>(),
                    );
                    self.last_path.clone_from(&path);
                    // Leaves draw their values apart, so one may draw what another has used. It then draws again.
                    for tries in 0.. {
                        let turn = Turn {
                            replica: writer,
                            known: &mut here.iter().copied(),
                            bias,
                        };
                        let intent = at(&path, self.authors[author].1.next(turn, dice));
                        if self.is_new(writer, &intent) || tries == 30_000 {
                            return intent;
                        }
                    }
                    unreachable!("the tries end")
                }
                Node::Record(fields) => self.any_field(fields, dice).0.clone(),
                Node::Entries {
                    entry,
                    is_shared,
                    deletes,
                } => {
                    let count = if *is_shared {
                        self.shared_keys.len() - 1
                    } else {
                        0
                    };
                    let mut present = self.shared_keys[..count].to_vec();
                    for (creates, key) in here.rev().filter_map(entry_action).filter(|_| !is_shared)
                    {
                        present.retain(|other| other != key);
                        present.extend(creates.then(|| key.clone()));
                    }
                    let is_crowded = present.len() > 5 && *deletes;
                    if !is_shared
                        && (present.is_empty()
                            || dice.percent(self.creates)
                            || (!entry.can_change() && dice.percent(50)))
                    {
                        return at(
                            &path,
                            Update::CreateEntry {
                                key: self.names.key(dice),
                            },
                        );
                    }
                    let key = if dice.percent(50) {
                        present[0].clone()
                    } else {
                        dice.pick(&present)
                    };
                    if *deletes
                        && (!entry.can_change()
                            || dice.percent(if is_crowded { 40 } else { self.deletes }))
                    {
                        return at(&path, Update::Delete { key });
                    } else if !entry.can_change() {
                        continue;
                    }
                    key
                }
            };
            path.push(next);
        }
    }

    /// A path as far down as updates go, with the creates that it takes to get there.
    fn stage(&mut self, dice: &mut Dice) -> (Vec<String>, Vec<Update>) {
        let (mut node, mut path, mut creates) = (self.root, Vec::new(), Vec::new());
        loop {
            let (name, next) = match node {
                Node::Record(fields) if node.can_change() => {
                    let (name, next) = self.any_field(fields, dice);
                    (name.clone(), next)
                }
                Node::Entries {
                    entry,
                    is_shared: true,
                    ..
                } => (dice.pick(&self.shared_keys), &**entry),
                Node::Entries { entry, .. } => {
                    let key = self.names.key(dice);
                    creates.push(at(&path, Update::CreateEntry { key: key.clone() }));
                    (key, &**entry)
                }
                Node::Leaf(..) | Node::Record(_) => return (path, creates),
            };
            path.push(name);
            node = next;
        }
    }

    /// The leaf's own scene, played at `path`.
    fn leaf_scene(
        &mut self,
        path: &[String],
        cast: &[Replica],
        is_long: bool,
        dice: &mut Dice,
    ) -> Option<Vec<SceneStep>> {
        let author = self.author_of(self.root.find(path)?.leaf()?)?;
        let author = &mut self.authors[author].1;
        let cues = if is_long {
            author.long_scene(cast, dice)
        } else {
            author.scene(cast, dice)
        };
        let mut placed = Vec::new();
        for cue in cues {
            if let SceneStep::Edit(writer, inner) = cue {
                let intent = at(path, inner);
                placed.extend(
                    self.is_new(writer, &intent)
                        .then_some(SceneStep::Edit(writer, intent)),
                );
            } else {
                placed.push(cue);
            }
        }
        (!placed.is_empty()).then_some(placed)
    }
}

impl Author for DocumentAuthor<'_> {
    fn next(
        &mut self,
        Turn {
            replica,
            known,
            bias,
        }: Turn,
        dice: &mut Dice,
    ) -> Update {
        let known: Vec<_> = known.collect();
        let last = &self.last_path;
        // The last leaf again, if this writer knows of the entries on the way there.
        let is_known = |(key, is_shared)| is_shared || known.contains(&&creation(last, key));
        let repeats = (bias == Bias::Repeating || dice.percent(30))
            && self.root.entries_on(last).all(is_known);
        let start = if repeats { last.clone() } else { Vec::new() };
        self.draw(
            start,
            replica,
            &known,
            if bias == Bias::Creating {
                Bias::None
            } else {
                bias
            },
            dice,
        )
    }

    fn has_scenes(&self) -> bool {
        true
    }

    /// Everyone works on one entry: on one leaf of it, on others, or by deleting it.
    fn scene(&mut self, cast: &[Replica], dice: &mut Dice) -> Vec<SceneStep> {
        let (path, mut made) = self.stage(dice);
        let entries: Vec<_> = self.root.entries_on(&path).map(|(key, _)| key).collect();
        let mut cues = vec![SceneStep::Gather];
        cues.extend(
            made.iter()
                .map(|create| SceneStep::Edit(cast[0], create.clone())),
        );
        if dice.percent(50)
            && let Some(scene) = self.leaf_scene(&path, cast, false, dice)
        {
            return cues.into_iter().chain(scene).collect();
        }
        let (first, extra) = (dice.below(3), dice.below(5));
        for turn in 0..first + cast.len() + extra {
            let writer = turn
                .checked_sub(first)
                .and_then(|turn| cast.get(turn).copied())
                .unwrap_or_else(|| {
                    if turn < first {
                        cast[0]
                    } else {
                        dice.pick(cast)
                    }
                });
            if turn == first {
                cues.push(SceneStep::Gather);
            } else if turn >= first + cast.len() && dice.percent(60) {
                cues.push(SceneStep::Tell {
                    to: writer,
                    from: dice.pick(cast),
                });
            }
            let entry = (!entries.is_empty()).then(|| dice.pick(&entries));
            let deletable = entry.filter(|&key| {
                turn >= first
                    && matches!(
                        self.root.find(&path[..key]),
                        Some(Node::Entries { deletes: true, .. })
                    )
            });
            let start = if dice.percent(65) {
                &path[..]
            } else {
                &path[..entry.map_or(0, |key| key + 1)]
            };
            let intent = match deletable.filter(|_| dice.percent(25)) {
                Some(key) => at(
                    &path[..key],
                    Update::Delete {
                        key: path[key].clone(),
                    },
                ),
                None if !self.root.find(start).is_some_and(Node::can_change) => continue,
                None => self.draw(
                    start.into(),
                    writer,
                    &made.iter().rev().collect::<Vec<_>>(),
                    Bias::None,
                    dice,
                ),
            };
            made.push(intent.clone());
            cues.push(SceneStep::Edit(writer, intent));
        }
        cues
    }

    fn long_scene(&mut self, cast: &[Replica], dice: &mut Dice) -> Vec<SceneStep> {
        let (path, creates) = self.stage(dice);
        let Some(scene) = self.leaf_scene(&path, cast, true, dice) else {
            return Vec::new();
        };
        creates
            .into_iter()
            .map(|create| SceneStep::Edit(cast[0], create))
            .chain(scene)
            .collect()
    }
}
