//! The envelope that every saved state shares: `{"type":…,"version":1,"state":…}`.

use std::fmt;
use std::marker::PhantomData;

use compact_str::CompactString;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Error, Result};

const VERSION: u64 = 1;

/// Gives a type `to_json`, `from_json`, `Serialize` and `Deserialize`.
///
/// The type supplies `save`, which returns what goes under `"state"`, and
/// `load`, which checks what was found there. `$bound` is what `load` asks of
/// the type's parameters.
macro_rules! json_format {
    ($name:literal, $type:ident $(<$($param:ident),+> where $bound:path)?) => {
        impl<$($($param),+)?> $type<$($($param),+)?> {
            /// Writes the state as JSON. Equal states give the same text.
            ///
            /// # Errors
            ///
            /// Only if the `Serialize` of something stored in the state fails.
            pub fn to_json(&self) -> $crate::Result<String>
            where
                $($($param: serde::Serialize),+)?
            {
                serde_json::to_string(self)
                    .map_err(|error| $crate::Error::Unserializable(error.to_string()))
            }

            /// Reads what [`to_json`](Self::to_json) wrote.
            ///
            /// # Errors
            ///
            /// If the text is malformed, is of another type or version, or
            /// holds a state that breaks the rules of this type.
            pub fn from_json(json: &str) -> $crate::Result<Self>
            where
                $($($param: serde::de::DeserializeOwned + Clone + $bound),+)?
            {
                Self::load($crate::json::parse($name, json)?)
            }
        }

        impl<$($($param: serde::Serialize),+)?> serde::Serialize for $type<$($($param),+)?> {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $crate::json::write($name, &self.save(), serializer)
            }
        }

        impl<'de, $($($param: serde::Deserialize<'de> + Clone + $bound),+)?> serde::Deserialize<'de>
            for $type<$($($param),+)?>
        {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let saved = $crate::json::read($name, deserializer)?;
                Self::load(saved).map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(super) use json_format;

/// Serializes what an iterator yields, without collecting it first.
pub(super) struct Array<F>(pub(super) F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Array<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// Reads a struct from an object alone, where serde's derive would also take an array.
pub(super) struct Object<T>(pub(super) T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Fields(PhantomData)).map(Self)
    }
}

struct Fields<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Fields<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map))
    }
}

pub(super) fn write<S: Serializer>(
    name: &'static str,
    state: &impl Serialize,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut envelope = serializer.serialize_struct("Envelope", 3)?;
    envelope.serialize_field("type", name)?;
    envelope.serialize_field("version", &VERSION)?;
    envelope.serialize_field("state", state)?;
    envelope.end()
}

pub(super) fn read<'de, B: Deserialize<'de>, D: Deserializer<'de>>(
    name: &'static str,
    deserializer: D,
) -> Result<B, D::Error> {
    deserializer.deserialize_map(Envelope {
        name,
        state: PhantomData,
    })
}

/// Like [`read`], with a typed error.
pub(super) fn parse<'de, B: Deserialize<'de>>(name: &'static str, json: &'de str) -> Result<B> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    read(name, &mut deserializer)
        .and_then(|state| deserializer.end().map(|()| state))
        .map_err(|error| header_fault(name, json).unwrap_or(Error::Malformed(error.to_string())))
}

/// A wrong type or version explains a failure better than the odd shape that comes with it.
fn header_fault(name: &'static str, json: &str) -> Option<Error> {
    #[derive(Deserialize)]
    struct Header {
        r#type: String,
        version: u64,
    }
    let header: Header = serde_json::from_str(json).ok()?;
    check_type(name, &header.r#type)
        .and(check_version(header.version))
        .err()
}

fn check_type(expected: &'static str, found: &str) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    let found = found.to_owned();
    Err(Error::WrongType { expected, found })
}

fn check_version(found: u64) -> Result<()> {
    match found {
        VERSION => Ok(()),
        _ => Err(Error::UnknownVersion(found)),
    }
}

/// Reads an envelope, and checks each header field as soon as it comes.
struct Envelope<B> {
    name: &'static str,
    state: PhantomData<B>,
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum Field {
    Type,
    Version,
    State,
}

impl<'de, B: Deserialize<'de>> Visitor<'de> for Envelope<B> {
    type Value = B;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "an object that holds a state of type {:?}", self.name)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<B, A::Error> {
        let (mut name, mut version, mut state) = (None, None, None);
        while let Some(field) = map.next_key()? {
            match field {
                Field::Type => {
                    let found: &CompactString = fill(&mut name, "type", &mut map)?;
                    check_type(self.name, found).map_err(de::Error::custom)?;
                }
                Field::Version => {
                    let found = fill(&mut version, "version", &mut map)?;
                    check_version(*found).map_err(de::Error::custom)?;
                }
                Field::State => _ = fill(&mut state, "state", &mut map)?,
            }
        }
        name.ok_or_else(|| de::Error::missing_field("type"))?;
        version.ok_or_else(|| de::Error::missing_field("version"))?;
        state.ok_or_else(|| de::Error::missing_field("state"))
    }
}

/// Reads the value of a field that may come only once.
fn fill<'a, 'de, T: Deserialize<'de>, A: MapAccess<'de>>(
    slot: &'a mut Option<T>,
    field: &'static str,
    map: &mut A,
) -> Result<&'a T, A::Error> {
    match slot {
        Some(_) => Err(de::Error::duplicate_field(field)),
        None => Ok(slot.insert(map.next_value()?)),
    }
}
