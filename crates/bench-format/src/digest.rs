//! SHA-256 digests, and listings of them as `sha256sum` prints them.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Read, Write};
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest as _, Sha256};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

#[derive(Debug, thiserror::Error)]
#[error("a SHA-256 digest is 64 hex digits")]
pub struct NotADigest;

/// Hashes and counts what is written to it.
#[derive(Default)]
pub struct Hasher {
    state: Sha256,
    bytes: u64,
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        self.state.update(bytes);
        self.bytes += bytes.len() as u64;
    }

    pub fn finish(self) -> (Digest, u64) {
        (Digest(self.state.finalize().into()), self.bytes)
    }
}

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The digest and size of all that `reader` holds.
    pub fn of_reader(reader: impl Read) -> io::Result<(Self, u64)> {
        let mut hasher = Hasher::default();
        io::copy(
            &mut io::BufReader::with_capacity(64 << 10, reader),
            &mut hasher,
        )?;
        Ok(hasher.finish())
    }

    /// Enough to tell digests apart by eye.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..6])
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut digits = [0; 64];
        hex::encode_to_slice(self.0, &mut digits).map_err(|_| fmt::Error)?;
        formatter.write_str(str::from_utf8(&digits).map_err(|_| fmt::Error)?)
    }
}

impl FromStr for Digest {
    type Err = NotADigest;

    fn from_str(text: &str) -> Result<Self, NotADigest> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes).map_err(|_| NotADigest)?;
        Ok(Self(bytes))
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(de::Error::custom)
    }
}

impl JsonSchema for Digest {
    fn schema_name() -> Cow<'static, str> {
        "Digest".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "description": "SHA-256, in hex.", "type": "string", "minLength": 64, "maxLength": 64 })
    }
}

/// One file of a corpus or a store.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListedFile {
    /// A relative path, with `/` between its parts.
    pub name: String,
    pub bytes: u64,
    pub sha256: Digest,
}

/// The files as `sha256sum` lists them.
pub fn listing(files: &[ListedFile]) -> String {
    let line = |file: &ListedFile| {
        let name = file
            .name
            .replace('\\', "\\\\")
            .replace('\n', "\\n")
            .replace('\r', "\\r");
        format!(
            "{}{}  {name}\n",
            if name == file.name { "" } else { "\\" },
            file.sha256
        )
    };
    files.iter().map(line).collect()
}

/// The inverse of one line of [`listing`].
pub fn parse_listing_line(line: &str) -> Option<(Digest, String)> {
    let (escaped, line) = line
        .strip_prefix('\\')
        .map_or((false, line), |line| (true, line));
    let (digest, name) = line.split_once("  ")?;
    let unescape = |part: &str| part.replace("\\n", "\n").replace("\\r", "\r");
    let name = if escaped {
        name.split("\\\\")
            .map(unescape)
            .collect::<Vec<_>>()
            .join("\\")
    } else {
        name.into()
    };
    Some((digest.parse().ok()?, name))
}

/// Whether `name` stays inside the folder that it is joined to, on any platform.
pub fn is_relative_name(name: &str) -> bool {
    let normal = |part| matches!(part, std::path::Component::Normal(_));
    !name.contains('\0')
        && name.split('/').all(|part| !matches!(part, "" | "." | ".."))
        && std::path::Path::new(name).components().all(normal)
}

/// A file that is a folder's listing has that folder's pin, and could stand in for it. So a corpus
/// of one file may not start like a listing.
pub fn starts_like_listing(head: &[u8]) -> bool {
    let line = head.strip_prefix(b"\\").unwrap_or(head);
    line.split_at_checked(64).is_some_and(|(digest, rest)| {
        digest.iter().all(u8::is_ascii_hexdigit) && rest.starts_with(b"  ")
    })
}

/// A folder's pin. `files` are sorted by name.
pub fn listing_digest(files: &[ListedFile]) -> Digest {
    Digest::of(listing(files).as_bytes())
}

/// Saturates, since a forged listing may hold any sizes.
pub fn total_bytes(files: &[ListedFile]) -> u64 {
    files
        .iter()
        .fold(0, |total, file| total.saturating_add(file.bytes))
}
