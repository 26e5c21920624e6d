//! A schema, read from the JSON in which a subject states it.

use crate::history::{Json, Update, Value};
use crate::names;
use crate::spec::{Kind, Profile};

const DEEPEST: usize = 32;
const MOST_NODES: usize = 1000;

#[derive(Debug)]
pub enum Node {
    /// The profile of a subject that is this leaf alone, and what it reads before any update.
    Leaf(Box<Profile>, Value),
    /// Sorted by name.
    Record(Vec<(String, Node)>),
    Entries {
        entry: Box<Node>,
        is_shared: bool,
        deletes: bool,
    },
}

/// As stories and errors write it.
pub fn path_text(path: &[impl AsRef<str>]) -> String {
    let names: Vec<_> = path.iter().map(AsRef::as_ref).collect();
    if names.is_empty() {
        "the top".into()
    } else {
        names.join("/")
    }
}

/// The path of an update or an effect, and what it does there.
pub fn split(update: &Update) -> Option<(&[String], &Update)> {
    let Update::At { path, update } = update else {
        return None;
    };
    Some((path, update))
}

pub fn at(path: &[String], update: Update) -> Update {
    Update::At {
        path: path.into(),
        update: update.into(),
    }
}

struct Parser<'a> {
    document: &'a Profile,
    path: Vec<&'a str>,
    nodes: usize,
}

impl<'a> Parser<'a> {
    /// On an error, `path` is left at its place.
    fn node(&mut self, json: &'a Value) -> Result<Node, String> {
        self.nodes += 1;
        if self.path.len() > DEEPEST {
            return Err(format!("it is nested past the limit of {DEEPEST}"));
        } else if self.nodes > MOST_NODES {
            return Err(format!("it has more nodes than the limit of {MOST_NODES}"));
        } else if json.as_str().is_some() {
            return self.leaf(json, None);
        }
        let forms: [&[&str]; 3] = [
            &["spec", "actions"],
            &["fields"],
            &["entries", "keys", "delete"],
        ];
        let form = forms
            .into_iter()
            .find_map(|form| Some((form, json.get(form[0])?)));
        let Some((form, content)) = form else {
            let stray = json
                .fields()
                .into_iter()
                .flatten()
                .map(|(name, _)| name)
                .find(|name| !forms.concat().contains(&name.as_str()));
            let hint =
                stray.map(|name| format!("; {}", names::unknown("field", name, &forms.concat())));
            return Err(format!(
                "a node is the name of a spec, or an object with `spec`, `fields` or `entries`{}",
                hint.unwrap_or_default()
            ));
        };
        if let Some((stray, _)) = members(json)?.iter().find(|(name, _)| !form.contains(name)) {
            return Err(format!(
                "in a node with `{}`, {}",
                form[0],
                names::unknown("field", stray, form)
            ));
        }
        match form[0] {
            "spec" => self.leaf(content, json.stated("actions")),
            "fields" => {
                let field =
                    |(name, json): (&'a str, _)| Ok((name.to_owned(), self.child(name, json)?));
                members(content)?
                    .into_iter()
                    .map(field)
                    .collect::<Result<_, String>>()
                    .map(Node::Record)
            }
            _ => Ok(Node::Entries {
                is_shared: match json.stated("keys").map(Value::as_str) {
                    None | Some(Some("unique")) => false,
                    Some(Some("shared")) => true,
                    Some(_) => return Err(r#"`keys` must be "unique" or "shared""#.into()),
                },
                deletes: json
                    .stated("delete")
                    .map_or(Some(true), Value::as_bool)
                    .ok_or("`delete` must be true or false")?,
                entry: self.child("*", content)?.into(),
            }),
        }
    }

    fn child(&mut self, name: &'a str, json: &'a Value) -> Result<Node, String> {
        self.path.push(name);
        let node = self.node(json)?;
        self.path.pop();
        Ok(node)
    }

    fn leaf(&self, name: &Value, actions: Option<&Value>) -> Result<Node, String> {
        let kinds = Kind::ALL
            .iter()
            .copied()
            .filter(|kind| !matches!(kind, Kind::Custom | Kind::Document));
        let kind = kinds
            .clone()
            .find(|kind| Some(&*kind.to_string()) == name.as_str())
            .ok_or_else(|| {
                let names: Vec<_> = kinds.map(|kind| kind.to_string()).collect();
                let wanted = name.as_str().map_or_else(|| name.to_string(), Into::into);
                names::unknown("spec of a leaf", &wanted, &names)
            })?;
        let mut leaf = Profile::new(&format!("the {kind}"), kind);
        leaf.features.clone_from(&self.document.features);
        // A leaf has no network of its own, but the promise of order holds for it too.
        leaf.sync = self.document.sync.clone().filter(|sync| sync.causal);
        if let Some(actions) = actions {
            let names = actions
                .as_array()
                .and_then(|names| names.iter().map(Value::as_str).collect::<Option<Vec<_>>>());
            leaf = leaf.actions(&names.ok_or("`actions` must be an array of strings")?);
        }
        leaf.data_type().drawing().validate(&leaf)?;
        let empty = leaf.data_type().empty(&leaf);
        Ok(Node::Leaf(leaf.into(), empty))
    }
}

fn members(object: &Value) -> Result<Vec<(&str, &Value)>, String> {
    let fields = object.fields().ok_or("`fields` must be an object")?;
    match object.repeated_key() {
        Some(twice) => Err(format!("`{twice}` is there twice")),
        None => Ok(fields
            .iter()
            .map(|(name, value)| (name.as_str(), value))
            .collect()),
    }
}

impl Node {
    pub fn parse(schema: &Value, document: &Profile) -> Result<Self, String> {
        let mut parser = Parser {
            document,
            path: Vec::new(),
            nodes: 0,
        };
        let root = parser
            .node(schema)
            .map_err(|cause| format!("in the `schema`, at {}: {cause}", path_text(&parser.path)))?;
        root.can_change()
            .then_some(root)
            .ok_or("in the `schema`, at the top: it has no leaf or collection".into())
    }

    /// Whether any update leads here or below.
    pub fn can_change(&self) -> bool {
        match self {
            Self::Leaf(..) => true,
            Self::Record(fields) => fields.iter().any(|(_, node)| node.can_change()),
            Self::Entries {
                entry, is_shared, ..
            } => !is_shared || entry.can_change(),
        }
    }

    pub fn has_unique_keys(&self) -> bool {
        matches!(
            self,
            Self::Entries {
                is_shared: false,
                ..
            }
        )
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Leaf(..) => None,
            Self::Record(fields) => fields
                .iter()
                .find(|(field, _)| field == name)
                .map(|(_, node)| node),
            Self::Entries { entry, .. } => Some(entry),
        }
    }

    pub fn find(&self, path: &[String]) -> Option<&Self> {
        path.iter().try_fold(self, |node, name| node.child(name))
    }

    /// Each collection that the path goes through: where the key is in the path, and whether
    /// keys are shared there.
    pub fn entries_on<'a>(&'a self, path: &'a [String]) -> impl Iterator<Item = (usize, bool)> {
        let mut node = Some(self);
        path.iter().enumerate().filter_map(move |(place, name)| {
            let here = node?;
            node = here.child(name);
            let Self::Entries { is_shared, .. } = here else {
                return None;
            };
            Some((place, *is_shared))
        })
    }

    /// This node and all below it.
    pub fn all(&self) -> Vec<&Self> {
        let below = match self {
            Self::Leaf(..) => Vec::new(),
            Self::Record(fields) => fields.iter().flat_map(|(_, node)| node.all()).collect(),
            Self::Entries { entry, .. } => entry.all(),
        };
        [vec![self], below].concat()
    }

    pub fn leaf(&self) -> Option<&Profile> {
        let Self::Leaf(profile, _) = self else {
            return None;
        };
        Some(profile)
    }

    /// The leaves at this node and below it.
    pub fn leaves(&self) -> impl Iterator<Item = &Profile> {
        self.all().into_iter().filter_map(Self::leaf)
    }

    /// The paths of those leaves, with `*` for each key. A collection with none counts as one.
    pub fn leaf_paths(&self) -> Vec<Vec<&str>> {
        let children = match self {
            Self::Leaf(..) => return vec![Vec::new()],
            Self::Record(fields) => fields
                .iter()
                .map(|(name, it)| (name.as_str(), it))
                .collect(),
            Self::Entries { entry, .. } => vec![("*", &**entry)],
        };
        let below = children.into_iter().flat_map(|(name, child)| {
            (child.leaf_paths().into_iter()).map(move |rest| [vec![name], rest].concat())
        });
        let mut paths: Vec<_> = below.collect();
        if paths.is_empty() && matches!(self, Self::Entries { .. }) {
            paths.push(Vec::new());
        }
        paths
    }

    pub fn empty(&self) -> Value {
        match self {
            Self::Leaf(_, empty) => empty.clone(),
            Self::Record(fields) => {
                Value::object(fields.iter().map(|(name, node)| (name, node.empty())))
            }
            Self::Entries { .. } => Value::EMPTY_OBJECT,
        }
    }

    /// What is missing or `null` was never updated, and an empty shared entry is an absent one.
    pub fn normalize(&self, read: &mut Value, is_app: bool) {
        match (self, &mut read.0) {
            (_, Json::Null) => *read = self.empty(),
            (Self::Leaf(leaf, _), _) => {
                leaf.normalize(read);
                // An app may write one value twice, and either way of showing that is fair.
                if let (Json::Array(values), true) =
                    (&mut read.0, is_app && leaf.kind == Kind::MvRegister)
                {
                    values.dedup();
                }
            }
            (Self::Record(fields), Json::Object(members)) => {
                for (name, node) in fields {
                    let place =
                        members.partition_point(|(member, _)| member.as_str() < name.as_str());
                    match members.get_mut(place).filter(|(member, _)| member == name) {
                        Some((_, value)) => node.normalize(value, is_app),
                        None => members.insert(place, (name.into(), node.empty())),
                    }
                }
            }
            (
                Self::Entries {
                    entry, is_shared, ..
                },
                Json::Object(members),
            ) => {
                members
                    .iter_mut()
                    .for_each(|(_, value)| entry.normalize(value, is_app));
                let absent = is_shared.then(|| entry.empty());
                members.retain(|(_, value)| Some(value) != absent.as_ref());
            }
            _ => {}
        }
    }
}
