//! JSON values that compare the way the specifications do.
//!
//! `serde_json::Value` will not do: it rounds integers past 64 bits, tells `3` from `3.0`, and
//! hides a repeated key.

use std::fmt;

use compact_str::{CompactString, format_compact};
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::value::RawValue;

/// Bounds the recursion in every function over a parsed value.
const DEEPEST_NESTING: usize = 129;
/// The one way in which well-formed JSON can fail to be text.
pub const LONE_SURROGATE: &str = "a string holds half of a UTF-16 surrogate pair";

/// An element, a written value or a read, as JSON. Numbers are exact, and `3.0` is `3`.
///
/// Its order is total, but not numeric. It deserializes from serde_json alone, and not under
/// `flatten` or in an untagged or internally tagged enum; there, store its `to_string()`.
///
/// ```
/// use crdtkit::Value;
///
/// let read: Value = ["a", "b"].into_iter().collect();
/// assert_eq!(read.to_string(), r#"["a","b"]"#);
/// assert_eq!(read.as_array().unwrap()[1].as_str(), Some("b"));
/// assert_eq!(Value::from(3.0), Value::from(3));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub(crate) Json);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Json {
    Null,
    Bool(bool),
    Integer(i128),
    /// Any other number, in the one spelling that `number` gives it.
    Decimal(CompactString),
    Text(CompactString),
    Array(Vec<Value>),
    /// Sorted by key. A repeated key is kept, so that it can be judged.
    Object(Vec<(CompactString, Value)>),
}

impl Value {
    /// JSON's `null`.
    pub const NULL: Self = Self(Json::Null);
    pub(crate) const EMPTY_ARRAY: Self = Self(Json::Array(Vec::new()));
    pub(crate) const EMPTY_OBJECT: Self = Self(Json::Object(Vec::new()));

    /// An object with these keys and values.
    pub fn object<K: AsRef<str>, V: Into<Self>>(fields: impl IntoIterator<Item = (K, V)>) -> Self {
        let mut fields: Vec<(CompactString, Self)> = fields
            .into_iter()
            .map(|(key, value)| (key.as_ref().into(), value.into()))
            .collect();
        fields.sort();
        Self(Json::Object(fields))
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Json::Text(text) = &self.0 {
            Some(text)
        } else {
            None
        }
    }

    /// The number, if it is an integer.
    pub fn as_integer(&self) -> Option<i128> {
        if let Json::Integer(integer) = self.0 {
            Some(integer)
        } else {
            None
        }
    }

    /// The part that these field names lead to.
    pub(crate) fn at(&self, path: &[String]) -> Option<&Self> {
        path.iter().try_fold(self, |value, name| value.get(name))
    }

    /// The nearest float, if this is a number.
    pub fn as_f64(&self) -> Option<f64> {
        if let Json::Decimal(digits) = &self.0 {
            return digits.parse().ok();
        }
        self.as_integer().map(|integer| integer as f64)
    }

    /// The flag, if this is `true` or `false`.
    pub fn as_bool(&self) -> Option<bool> {
        if let Json::Bool(flag) = self.0 {
            Some(flag)
        } else {
            None
        }
    }

    /// The items, if this is an array.
    pub fn as_array(&self) -> Option<&[Self]> {
        if let Json::Array(items) = &self.0 {
            Some(items)
        } else {
            None
        }
    }

    /// The value under `key`, if this is an object that has one.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let fields = self.fields()?;
        let (name, value) = fields.get(fields.partition_point(|(name, _)| name.as_str() < key))?;
        (name == key).then_some(value)
    }

    /// As [`Self::get`], for a field that counts as left out if it is `null`.
    pub(crate) fn stated(&self, key: &str) -> Option<&Self> {
        self.get(key).filter(|it| **it != Self::NULL)
    }

    /// Sorts an array that stands for a set. A repeated member stays, as it is a fault.
    pub(crate) fn sort_members(&mut self) {
        if let Json::Array(members) = &mut self.0 {
            members.sort();
        }
    }

    /// About how much memory the value owns.
    #[doc(hidden)]
    pub fn heap_bytes(&self) -> usize {
        // The allocator's header and rounding.
        const SLACK: usize = 24;
        let of_text = |text: &CompactString| {
            usize::from(text.is_heap_allocated()) * (text.capacity() + SLACK)
        };
        match &self.0 {
            Json::Null | Json::Bool(_) | Json::Integer(_) => 0,
            Json::Decimal(text) | Json::Text(text) => of_text(text),
            Json::Array(items) => {
                let owned: usize = items.iter().map(Self::heap_bytes).sum();
                SLACK + items.capacity() * size_of::<Self>() + owned
            }
            Json::Object(fields) => {
                let owned: usize = fields
                    .iter()
                    .map(|(key, value)| of_text(key) + value.heap_bytes())
                    .sum();
                SLACK + fields.capacity() * size_of::<(CompactString, Self)>() + owned
            }
        }
    }

    pub(crate) fn fields(&self) -> Option<&[(CompactString, Self)]> {
        if let Json::Object(fields) = &self.0 {
            Some(fields)
        } else {
            None
        }
    }

    /// The first key that an object has twice.
    pub(crate) fn repeated_key(&self) -> Option<&str> {
        let mut pairs = self.fields()?.windows(2);
        Some(pairs.find(|pair| pair[0].0 == pair[1].0)?[0].0.as_str())
    }

    /// The error has no position, as that would count from this value and not from its file.
    #[doc(hidden)]
    pub fn from_raw(raw: &RawValue) -> Result<Self, String> {
        // Parsing reads the text once for each level, so it would be slow to find this out.
        if is_too_deep(raw.get()) {
            return Err(format!("nested more than {DEEPEST_NESTING} deep"));
        }
        Self::parse(raw.get()).map_err(|error| {
            let message = error.to_string();
            message.split(" at line ").next().unwrap_or_default().into()
        })
    }

    /// `json` is one well-formed value with no space around it.
    pub(super) fn parse(json: &str) -> Result<Self, serde_json::Error> {
        let inner = |raw: &RawValue| Self::parse(raw.get());
        let not_text = |_| de::Error::custom(LONE_SURROGATE);
        Ok(match json.as_bytes().first() {
            Some(b'n') => Self::NULL,
            Some(b't') => true.into(),
            Some(b'f') => false.into(),
            Some(b'"') => Self(Json::Text(serde_json::from_str(json).map_err(not_text)?)),
            Some(b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(json)?;
                Self(Json::Array(
                    items.into_iter().map(inner).collect::<Result<_, _>>()?,
                ))
            }
            Some(b'{') => {
                let fields = serde_json::Deserializer::from_str(json)
                    .deserialize_map(AllFields)
                    .map_err(not_text)?;
                let fields = fields.into_iter().map(|(key, raw)| Ok((key, inner(raw)?)));
                Self::object(fields.collect::<Result<Vec<_>, serde_json::Error>>()?)
            }
            _ => Self(number(json).ok_or_else(|| de::Error::custom("number out of range"))?),
        })
    }
}

/// `json` is well formed.
fn is_too_deep(json: &str) -> bool {
    let (mut bytes, mut depth, mut in_string) = (json.bytes(), 0, false);
    while let Some(byte) = bytes.next().filter(|_| depth <= DEEPEST_NESTING) {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth -= 1,
            _ => {}
        }
    }
    depth > DEEPEST_NESTING
}

/// Reads a JSON number exactly, giving equal numbers one form.
fn number(text: &str) -> Option<Json> {
    if let Ok(integer) = text.parse() {
        return Some(Json::Integer(integer));
    }
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (sign, mantissa) = mantissa
        .strip_prefix('-')
        .map_or(("", mantissa), |rest| ("-", rest));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let padded = [whole, fraction].concat();
    let digits = padded.trim_matches('0');
    if digits.is_empty() {
        return Some(Json::Integer(0));
    }
    // The number is `digits` times ten to this power.
    let trailing_zeros = padded.len() - padded.trim_end_matches('0').len();
    let power =
        i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64 + trailing_zeros as i64;

    let scale = u32::try_from(power)
        .ok()
        .and_then(|power| 10_i128.checked_pow(power));
    let integer = format!("{sign}{digits}").parse::<i128>().ok().zip(scale);
    if let Some(integer) = integer.and_then(|(digits, scale)| digits.checked_mul(scale)) {
        return Some(Json::Integer(integer));
    }
    Some(Json::Decimal(
        match usize::try_from(digits.len() as i64 + power) {
            Ok(0) => format_compact!("{sign}0.{digits}"),
            Ok(point) if power < 0 => {
                format_compact!("{sign}{}.{}", &digits[..point], &digits[point..])
            }
            _ => format_compact!("{sign}{digits}e{}", i32::try_from(power).ok()?),
        },
    ))
}

struct AllFields;

impl<'de> Visitor<'de> for AllFields {
    type Value = Vec<(CompactString, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

/// Works with serde_json alone, which can hand over the digits of a number.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        Self::from_raw(&raw).map_err(de::Error::custom)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Json::Null => serializer.serialize_unit(),
            Json::Bool(flag) => serializer.serialize_bool(*flag),
            Json::Integer(integer) => serializer.serialize_i128(*integer),
            Json::Decimal(digits) => RawValue::from_string(digits.to_string())
                .map_err(ser::Error::custom)?
                .serialize(serializer),
            Json::Text(text) => serializer.serialize_str(text),
            Json::Array(items) => serializer.collect_seq(items),
            Json::Object(fields) => serializer.collect_map(fields.iter().map(|(k, v)| (k, v))),
        }
    }
}

/// Compact JSON.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Value {
            fn from(integer: $integer) -> Self {
                Self(Json::Integer(integer.into()))
            }
        }
    )*};
}
from_integers!(i32, i64, i128, u32, u64);

/// NaN and the infinities, which JSON lacks, become their names as strings.
impl From<f64> for Value {
    fn from(float: f64) -> Self {
        // The shortest spelling would round a large whole number.
        let text = if float.fract() == 0.0 {
            format!("{float:.0}")
        } else {
            float.to_string()
        };
        number(&text)
            .filter(|_| float.is_finite())
            .map_or_else(|| text.into(), Self)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self(Json::Bool(flag))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self(Json::Text(text.into()))
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self(Json::Text(text.into()))
    }
}

impl<T: Clone + Into<Self>> From<&T> for Value {
    fn from(value: &T) -> Self {
        value.clone().into()
    }
}

/// `None` is `null`.
impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NULL, Into::into)
    }
}

/// An array.
impl<T: Into<Self>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(Json::Array(items.into_iter().map(Into::into).collect()))
    }
}
