//! The data model: JSON with ordered keys, and integers kept apart from correctly rounded floats.

use std::borrow::Cow;
use std::cell::Cell;
use std::{fmt, io};

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::value::RawValue;

/// As deep as serde_json goes.
const MOST_DEPTH: usize = 128;

#[derive(Clone, Debug, PartialEq)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    /// Below zero.
    Negative(i64),
    Unsigned(u64),
    Float(f64),
    /// A number that none of those can hold, as it was written.
    Huge(Cow<'a, str>),
    Text(Cow<'a, str>),
    List(Vec<Json<'a>>),
    /// In order, and with any repeated key.
    Map(Fields<'a>),
}

pub type Fields<'a> = Vec<(Cow<'a, str>, Json<'a>)>;

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        let may_be_rounded = Cell::new(false);
        let mut parser = serde_json::Deserializer::from_str(text);
        match Reader(&may_be_rounded)
            .deserialize(&mut parser)
            .and_then(|value| parser.end().map(|()| value))
        {
            Ok(value) if !may_be_rounded.get() => Ok(value),
            _ => Self::from_raw(serde_json::from_str(text)?, 0),
        }
    }

    /// Slower, and sees the text of each number.
    fn from_raw(raw: &'a RawValue, depth: usize) -> serde_json::Result<Self> {
        let (text, inner) = (raw.get(), |raw| Self::from_raw(raw, depth + 1));
        Ok(match text.as_bytes()[0] {
            b'[' | b'{' if depth == MOST_DEPTH => {
                return Err(de::Error::custom("it is nested too deeply"));
            }
            b'[' => Self::List(
                serde_json::from_str::<Vec<_>>(text)?
                    .into_iter()
                    .map(inner)
                    .collect::<Result<_, _>>()?,
            ),
            b'{' => {
                let fields = serde_json::from_str::<RawFields>(text)?.0.into_iter();
                Self::Map(
                    fields
                        .map(|(key, raw)| Ok((key.0, inner(raw)?)))
                        .collect::<serde_json::Result<_>>()?,
                )
            }
            b'-' | b'0'..=b'9' => Self::number(text),
            _ => Reader(&Cell::new(false)).deserialize(raw)?,
        })
    }

    /// `text` is a JSON number.
    pub fn number(text: &'a str) -> Self {
        let number = match text.contains(['.', 'e', 'E']) || text == "-0" {
            true => text
                .parse()
                .ok()
                .filter(|float: &f64| float.is_finite())
                .map(Self::Float),
            false => text
                .parse()
                .map(Self::Unsigned)
                .or_else(|_| text.parse().map(Self::Negative))
                .ok(),
        };
        number.unwrap_or(Self::Huge(text.into()))
    }

    pub fn is_scalar(&self) -> bool {
        !matches!(self, Self::List(_) | Self::Map(_))
    }

    pub fn fields(&self) -> &[(Cow<'a, str>, Self)] {
        if let Self::Map(fields) = self {
            fields
        } else {
            &[]
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.fields()
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    pub fn into_owned(self) -> Json<'static> {
        match self {
            Self::Null => Json::Null,
            Self::Bool(flag) => Json::Bool(flag),
            Self::Negative(number) => Json::Negative(number),
            Self::Unsigned(number) => Json::Unsigned(number),
            Self::Float(number) => Json::Float(number),
            Self::Huge(text) => Json::Huge(text.into_owned().into()),
            Self::Text(text) => Json::Text(text.into_owned().into()),
            Self::List(items) => Json::List(items.into_iter().map(Self::into_owned).collect()),
            Self::Map(fields) => Json::Map(
                fields
                    .into_iter()
                    .map(|(key, value)| (key.into_owned().into(), value.into_owned()))
                    .collect(),
            ),
        }
    }

    /// Compact.
    pub fn write(&self, to: &mut Vec<u8>) {
        self.serialize(&mut serde_json::Serializer::with_formatter(
            to,
            FrozenFloats,
        ))
        .expect("the model is JSON");
    }
}

impl From<i64> for Json<'_> {
    fn from(number: i64) -> Self {
        u64::try_from(number).map_or(Self::Negative(number), Self::Unsigned)
    }
}

impl fmt::Display for Json<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut text = Vec::new();
        self.write(&mut text);
        formatter.write_str(&String::from_utf8_lossy(&text))
    }
}

/// serde_json's spelling of floats has changed between releases, and data sets are pinned.
struct FrozenFloats;

impl serde_json::ser::Formatter for FrozenFloats {
    fn write_f64<W: ?Sized + io::Write>(&mut self, writer: &mut W, value: f64) -> io::Result<()> {
        writer.write_all(ryu::Buffer::new().format_finite(value).as_bytes())
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Negative(number) => serializer.serialize_i64(*number),
            Self::Unsigned(number) => serializer.serialize_u64(*number),
            Self::Float(number) => serializer.serialize_f64(*number),
            Self::Huge(text) => serde_json::from_str::<&RawValue>(text)
                .map_err(ser::Error::custom)?
                .serialize(serializer),
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(fields) => {
                serializer.collect_map(fields.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

struct RawFields<'a>(Vec<(Key<'a>, &'a RawValue)>);

impl<'a> Deserialize<'a> for RawFields<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for RawFields<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

/// It notes a float so large that it may have been written as an integer.
#[derive(Clone, Copy)]
struct Reader<'c>(&'c Cell<bool>);

impl<'a> DeserializeSeed<'a> for Reader<'_> {
    type Value = Json<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Json<'a>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Reader<'_> {
    type Value = Json<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json<'a>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json<'a>, E> {
        Ok(Json::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json<'a>, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json<'a>, E> {
        Ok(Json::Unsigned(number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json<'a>, E> {
        self.0.set(self.0.get() || number.abs() >= i64::MAX as f64);
        Ok(Json::Float(number))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Json<'a>, E> {
        Ok(Json::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'a>, E> {
        Ok(Json::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Json<'a>, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(self).transpose())
            .collect::<Result<_, _>>()
            .map(Json::List)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Json<'a>, A::Error> {
        let mut fields = Vec::new();
        while let Some(Key(key)) = map.next_key()? {
            fields.push((key, map.next_value_seed(self)?));
        }
        Ok(Json::Map(fields))
    }
}
