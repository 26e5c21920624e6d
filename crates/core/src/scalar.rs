//! JSON scalars that can be ordered and hashed, for use as elements, keys and values.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Error, Result};

/// Any JSON value but an array or an object.
///
/// Scalars of different kinds are never equal, and sort in the order of the
/// variants. Each is written as plain JSON and reads back as itself. In JSON
/// from elsewhere, an integer outside [`Integer`]'s range reads as the nearest
/// float, and `-0` as `-0.0`, since that is how serde_json hands them over.
///
/// ```
/// use crdtkit::crdt::{ORSet, Scalar};
///
/// let mut set = ORSet::<Scalar>::new();
/// for element in [1.into(), 1.0.try_into()?, "1".into(), true.into()] {
///     set.add(1, element)?;
/// }
/// let loaded = ORSet::<Scalar>::from_json(&set.to_json()?)?;
/// let texts: Vec<_> = loaded.iter().map(Scalar::to_string).collect();
/// assert_eq!(texts, ["true", "1", "1.0", "\"1\""]);
/// # Ok::<(), crdtkit::crdt::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    /// `null`.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number written without a fraction or an exponent.
    Int(Integer),
    /// A number written with a fraction or an exponent.
    Float(Float),
    /// Text.
    String(String),
}

/// An integer in `i64::MIN..=u64::MAX`, the range that serde_json reads exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Integer(i128);

impl Integer {
    /// The number.
    pub fn get(self) -> i128 {
        self.0
    }
}

/// A finite `f64`. Floats are equal when their bits are, so `-0.0` is less than `0.0`.
#[derive(Clone, Copy, Debug)]
pub struct Float(f64);

impl Float {
    /// The number.
    pub fn get(self) -> f64 {
        self.0
    }
}

impl Ord for Float {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Float {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Float {}

impl Hash for Float {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.to_bits().hash(hasher);
    }
}

macro_rules! from_integers {
    ($($type:ty),+) => {$(
        impl From<$type> for Scalar {
            fn from(number: $type) -> Self {
                Self::Int(Integer(number.into()))
            }
        }
    )+};
}
from_integers!(i32, u32, i64, u64);

impl From<bool> for Scalar {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<&str> for Scalar {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<String> for Scalar {
    fn from(text: String) -> Self {
        Self::String(text)
    }
}

impl TryFrom<i128> for Scalar {
    type Error = Error;

    fn try_from(number: i128) -> Result<Self> {
        if (i64::MIN.into()..=u64::MAX.into()).contains(&number) {
            Ok(Self::Int(Integer(number)))
        } else {
            Err(Error::IntegerOutOfRange(number))
        }
    }
}

impl TryFrom<f64> for Scalar {
    type Error = Error;

    fn try_from(number: f64) -> Result<Self> {
        if number.is_finite() {
            Ok(Self::Float(Float(number)))
        } else {
            Err(Error::NotFinite)
        }
    }
}

/// Shows the scalar as JSON.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl Serialize for Scalar {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(flag),
            Self::Int(Integer(number @ ..0)) => serializer.serialize_i64(number as i64),
            Self::Int(Integer(number)) => serializer.serialize_u64(number as u64),
            Self::Float(Float(number)) => serializer.serialize_f64(number),
            Self::String(ref text) => serializer.serialize_str(text),
        }
    }
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ScalarVisitor)
    }
}

struct ScalarVisitor;

impl<'de> Visitor<'de> for ScalarVisitor {
    type Value = Scalar;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("null, a boolean, a number or a string")
    }

    fn visit_unit<E>(self) -> Result<Scalar, E> {
        Ok(Scalar::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Scalar, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Scalar, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Scalar, E> {
        Ok(number.into())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Scalar, E> {
        number.try_into().map_err(E::custom)
    }

    fn visit_i128<E: de::Error>(self, number: i128) -> Result<Scalar, E> {
        number.try_into().or_else(|_| self.visit_f64(number as f64))
    }

    fn visit_u128<E: de::Error>(self, number: u128) -> Result<Scalar, E> {
        match u64::try_from(number) {
            Ok(number) => self.visit_u64(number),
            Err(_) => self.visit_f64(number as f64),
        }
    }

    /// If any crate in the build turns on serde_json's `arbitrary_precision`, a number that is no
    /// 64-bit integer comes as a map, which only `Number` can read.
    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Scalar, A::Error> {
        let number = serde_json::Number::deserialize(MapAccessDeserializer::new(map))
            .map_err(|_| de::Error::invalid_type(Unexpected::Map, &self))?;
        match number.as_f64() {
            Some(float) => self.visit_f64(float),
            None => Err(de::Error::custom("number out of range")),
        }
    }

    fn visit_str<E>(self, text: &str) -> Result<Scalar, E> {
        Ok(text.into())
    }
}
