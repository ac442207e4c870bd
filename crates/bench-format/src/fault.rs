//! What is wrong with a spec, and under which keys.

use crate::limits;
use crate::number::{Quantity, Unit};

#[derive(Debug)]
pub(crate) struct Fault {
    /// Keys, and indices into arrays, from the top of the document.
    pub path: Vec<String>,
    pub message: String,
}

impl Fault {
    pub fn at(path: &[&str], message: impl Into<String>) -> Self {
        Self {
            path: path.iter().map(|&key| key.into()).collect(),
            message: message.into(),
        }
    }

    /// The same fault, for a path that started inside the table `outer`.
    pub fn within(mut self, outer: &[&str]) -> Self {
        self.path.splice(..0, outer.iter().map(|&key| key.into()));
        self
    }
}

/// Fails with `message` at `path` unless `holds`.
pub(crate) fn require(holds: bool, path: &[&str], message: impl Into<String>) -> Result<(), Fault> {
    if holds {
        Ok(())
    } else {
        Err(Fault::at(path, message))
    }
}

pub(crate) fn require_unit(
    quantity: Option<&Quantity>,
    unit: Unit,
    path: &[&str],
) -> Result<(), Fault> {
    let Some(quantity) = quantity else {
        return Ok(());
    };
    let wanted = match unit {
        Unit::None => "a plain number",
        Unit::Nanoseconds => "a time with its unit, such as \"200ms\" or \"30s\"",
        Unit::Bytes => "a size, such as \"64MiB\"",
        Unit::PerSecond | Unit::BytesPerSecond => "a rate, such as \"500/s\"",
    };
    let fits = quantity.unit == unit || (unit == Unit::Bytes && quantity.unit == Unit::None);
    require(fits, path, format!("expected {wanted}, not `{quantity}`"))
}

pub(crate) fn require_name(name: &str, path: &[&str]) -> Result<(), Fault> {
    let holds = !name.trim().is_empty() && name.len() <= limits::NAME_BYTES;
    require(
        holds,
        path,
        format!("a name has 1 to {} bytes", limits::NAME_BYTES),
    )
}
