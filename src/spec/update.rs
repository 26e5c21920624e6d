//! The updates of every specification, and their form as JSON fields.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::value::{Json, Value};

/// One change that a replica makes. Each [`Kind`](super::Kind) lists the ones that it uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(
    missing_docs,
    reason = "the fields are named as in the adapter protocol"
)]
pub enum Update {
    /// Adds to a set.
    Add { element: Value },
    /// Removes from a set. The element may be absent.
    Remove { element: Value },
    /// Raises a counter.
    Increment { amount: u64 },
    /// Lowers a counter.
    Decrement { amount: u64 },
    /// Writes a register that keeps its own time.
    Write { value: Value },
    /// Writes a last-writer-wins register.
    WriteAt { value: Value, timestamp: i64 },
    /// Adds to the set under a key.
    AddUnder { key: String, element: Value },
    /// Removes from the set under a key.
    RemoveUnder { key: String, element: Value },
    /// Removes every element under a key.
    RemoveKey { key: String },
    /// Sets a key of a map of registers.
    Put { key: String, value: Value },
    /// Deletes a key of a map of registers.
    Delete { key: String },
    /// One of a custom type's own updates. `fields` is the object that the type listed, `serial`
    /// is unique in the schedule, and `pick` is a seeded number to choose a position with.
    #[non_exhaustive]
    Custom {
        fields: Value,
        serial: u32,
        pick: u32,
    },
}

impl Update {
    /// The name of the update in the adapter protocol, such as `add`.
    pub fn action(&self) -> &str {
        match self {
            Self::Add { .. } | Self::AddUnder { .. } => "add",
            Self::Remove { .. } | Self::RemoveUnder { .. } => "remove",
            Self::Increment { .. } => "increment",
            Self::Decrement { .. } => "decrement",
            Self::Write { .. } | Self::WriteAt { .. } => "write",
            Self::RemoveKey { .. } => "remove-key",
            Self::Put { .. } => "put",
            Self::Delete { .. } => "delete",
            Self::Custom { fields, .. } => {
                fields.get("action").and_then(Value::as_str).unwrap_or("")
            }
        }
    }

    pub(crate) fn key(&self) -> Option<&str> {
        match self {
            Self::AddUnder { key, .. }
            | Self::RemoveUnder { key, .. }
            | Self::RemoveKey { key }
            | Self::Put { key, .. }
            | Self::Delete { key } => Some(key),
            _ => None,
        }
    }

    pub(crate) fn element(&self) -> Option<&Value> {
        match self {
            Self::Add { element }
            | Self::Remove { element }
            | Self::AddUnder { element, .. }
            | Self::RemoveUnder { element, .. } => Some(element),
            _ => None,
        }
    }

    pub(crate) fn value(&self) -> Option<&Value> {
        match self {
            Self::Write { value } | Self::WriteAt { value, .. } | Self::Put { value, .. } => {
                Some(value)
            }
            _ => None,
        }
    }

    pub(crate) fn amount(&self) -> Option<u64> {
        match *self {
            Self::Increment { amount } | Self::Decrement { amount } => Some(amount),
            _ => None,
        }
    }

    pub(crate) fn timestamp(&self) -> Option<i64> {
        if let Self::WriteAt { timestamp, .. } = *self {
            Some(timestamp)
        } else {
            None
        }
    }

    /// The fields of an `update` request, `action` first.
    pub(crate) fn fields(&self) -> Vec<(&str, Value)> {
        let mut all = vec![("action", self.action().into())];
        if let Self::Custom {
            fields,
            serial,
            pick,
        } = self
        {
            let listed = fields
                .fields()
                .unwrap_or_default()
                .iter()
                .filter(|(name, _)| name != "action");
            all.extend(listed.map(|(name, value)| (name.as_str(), value.clone())));
            all.extend([("serial", serial.into()), ("pick", pick.into())]);
        }
        all.extend(self.key().map(|key| ("key", key.into())));
        all.extend(self.element().map(|element| ("element", element.clone())));
        all.extend(self.value().map(|value| ("value", value.clone())));
        all.extend(self.amount().map(|amount| ("amount", amount.into())));
        all.extend(
            self.timestamp()
                .map(|timestamp| ("timestamp", timestamp.into())),
        );
        all
    }

    /// The inverse of [`Self::fields`]. A standard update ignores fields that it does not know.
    pub(crate) fn from_fields(object: &Value, custom: bool) -> Result<Self, String> {
        let field = |name| {
            object
                .get(name)
                .cloned()
                .ok_or(format!("the update has no `{name}`"))
        };
        let text = |name| {
            field(name)?
                .as_str()
                .map(String::from)
                .ok_or(format!("`{name}` must be a string"))
        };
        let action = text("action")?;
        let has = |name| object.get(name).is_some();
        if custom {
            let listed = object.fields().unwrap_or_default().iter();
            let listed = listed.filter(|(name, _)| !RESERVED_FIELDS.contains(&name.as_str()));
            let fields = Value(Json::Object(listed.cloned().collect()));
            let (serial, pick) = (integer(object, "serial")?, integer(object, "pick")?);
            return Ok(Self::Custom {
                fields,
                serial,
                pick,
            });
        }
        Ok(match action.as_str() {
            "add" if has("key") => Self::AddUnder {
                key: text("key")?,
                element: field("element")?,
            },
            "add" => Self::Add {
                element: field("element")?,
            },
            "remove" if has("key") => Self::RemoveUnder {
                key: text("key")?,
                element: field("element")?,
            },
            "remove" => Self::Remove {
                element: field("element")?,
            },
            "increment" => Self::Increment {
                amount: integer(object, "amount")?,
            },
            "decrement" => Self::Decrement {
                amount: integer(object, "amount")?,
            },
            "write" if has("timestamp") => Self::WriteAt {
                value: field("value")?,
                timestamp: integer(object, "timestamp")?,
            },
            "write" => Self::Write {
                value: field("value")?,
            },
            "remove-key" => Self::RemoveKey { key: text("key")? },
            "put" => Self::Put {
                key: text("key")?,
                value: field("value")?,
            },
            "delete" => Self::Delete { key: text("key")? },
            _ => return Err(format!("unknown action `{action}`")),
        })
    }

    /// A copy with one field changed, if the update has that field and can hold that value.
    pub(crate) fn with(&self, name: &str, value: &Value) -> Option<Self> {
        let mut fields = self.fields();
        fields.iter_mut().find(|(field, _)| *field == name)?.1 = value.clone();
        Self::from_fields(&Value::object(fields), matches!(self, Self::Custom { .. })).ok()
    }
}

/// The fields of an `update` request that the harness fills in.
pub(crate) const RESERVED_FIELDS: [&str; 4] = ["op", "handle", "serial", "pick"];

fn integer<T: TryFrom<i128>>(object: &Value, name: &str) -> Result<T, String> {
    let value = object
        .get(name)
        .ok_or(format!("the update has no `{name}`"))?;
    let integer = value
        .as_integer()
        .ok_or(format!("`{name}` must be an integer"))?;
    integer
        .try_into()
        .map_err(|_| format!("`{name}` is out of range"))
}

/// What the replica does, as a story tells it.
impl fmt::Display for Update {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Add { element } => write!(f, "adds {element}"),
            Self::Remove { element } => write!(f, "removes {element}"),
            Self::Increment { amount } => write!(f, "increments by {amount}"),
            Self::Decrement { amount } => write!(f, "decrements by {amount}"),
            Self::Write { value } => write!(f, "writes {value}"),
            Self::WriteAt { value, timestamp } => write!(f, "writes {value} at time {timestamp}"),
            Self::AddUnder { key, element } => write!(f, "adds {element} under {key:?}"),
            Self::RemoveUnder { key, element } => write!(f, "removes {element} under {key:?}"),
            Self::RemoveKey { key } => write!(f, "removes the key {key:?}"),
            Self::Put { key, value } => write!(f, "puts {value} under {key:?}"),
            Self::Delete { key } => write!(f, "deletes the key {key:?}"),
            Self::Custom { .. } => {
                let details = self.fields().into_iter().skip(1);
                let details: Vec<_> = details
                    .map(|(name, value)| format!("{name} {value}"))
                    .collect();
                write!(f, "does {} ({})", self.action(), details.join(", "))
            }
        }
    }
}

/// As in a trace: the fields of an `update` request.
impl Serialize for Update {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.fields())
    }
}

/// Traces are edited by hand, so a stray field is an error.
impl<'de> Deserialize<'de> for Update {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let object = Value::deserialize(deserializer)?;
        let given = object
            .fields()
            .ok_or_else(|| de::Error::custom("an update must be an object"))?;
        if let Some(pair) = given.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(de::Error::custom(format!(
                "duplicate field `{}`",
                pair[0].0
            )));
        }
        let custom = object.get("serial").is_some();
        let update = Self::from_fields(&object, custom).map_err(de::Error::custom)?;
        let used = Value::object(update.fields());
        let is_used = |name| {
            used.fields()
                .unwrap_or_default()
                .binary_search_by(|(n, _)| n.cmp(name))
                .is_ok()
        };
        match given.iter().find(|(name, _)| !is_used(name)) {
            Some((name, _)) => Err(de::Error::custom(format!(
                "unknown field `{name}` in an update"
            ))),
            None => Ok(update),
        }
    }
}
