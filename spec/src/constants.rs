//! The model and parser of `constants.spec`: capabilities and error codes.

#[cfg(test)]
mod tests;

use crate::blocks::{self, Block, Result};
use crate::common::Version;

/// Everything in `constants.spec`, in the file's order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constants {
    /// The capabilities.
    pub capabilities: Vec<Capability>,
    /// The error codes, with `NONE`.
    pub errors: Vec<ErrorCode>,
}

/// A permission that an environment asks the JVM for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capability {
    /// Its position in `jvmtiCapabilities`, from 0.
    pub bit: u32,
    /// The C name, which starts with `can_`.
    pub name: String,
    /// What it lets an agent do.
    pub doc: String,
    /// The first version that has it.
    pub since: Version,
    /// Whether HotSpot grants it after an attach.
    pub on_attach: bool,
    /// Whether HotSpot grants it to one environment at a time.
    pub solo: bool,
}

/// A result of a JVMTI function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ErrorCode {
    /// Its value.
    pub number: u32,
    /// The C name without `JVMTI_ERROR_`.
    pub name: String,
    /// Words for an error message.
    pub doc: String,
    /// The first version that has it.
    pub since: Version,
}

impl Constants {
    /// Finds a capability by its C name.
    pub fn capability(&self, name: &str) -> Option<&Capability> {
        self.capabilities.iter().find(|capability| capability.name == name)
    }
}

impl Capability {
    /// The name of its Rust constant: `TAG_OBJECTS` for `can_tag_objects`.
    pub fn constant_name(&self) -> String {
        self.name.strip_prefix("can_").unwrap_or(&self.name).to_ascii_uppercase()
    }
}

/// Reads `constants.spec`.
pub fn constants() -> Result<Constants> {
    parse(include_str!("../constants.spec"))
}

pub(crate) const YES_NO: &[(&str, bool)] = &[("yes", true), ("no", false)];

fn parse(text: &str) -> Result<Constants> {
    let mut all = Constants { capabilities: Vec::new(), errors: Vec::new() };
    for block in blocks::parse("spec/constants.spec", text)? {
        match block.head.key {
            "capability" => {
                refuse_repeat(&block, all.capabilities.iter().map(|c| (c.bit, &*c.name)))?;
                all.capabilities.push(capability(&block)?);
            }
            "error" => {
                refuse_repeat(&block, all.errors.iter().map(|e| (e.number, &*e.name)))?;
                all.errors.push(error_code(&block)?);
            }
            other => {
                return Err(block.head.at.error(format!("expected `capability` or `error`, not `{other}`")));
            }
        }
    }
    Ok(all)
}

fn refuse_repeat<'a>(block: &Block<'_>, mut earlier: impl Iterator<Item = (u32, &'a str)>) -> Result<()> {
    let (number, name) = block.number_and_name()?;
    match earlier.find(|other| other.0 == number || other.1 == name) {
        Some((_, other)) if other == name => Err(block.head.at.error(format!("`{name}` is defined twice"))),
        Some((_, other)) => Err(block.head.at.error(format!("{number} already belongs to `{other}`"))),
        None => Ok(()),
    }
}

fn capability(block: &Block<'_>) -> Result<Capability> {
    let (bit, name) = block.number_and_name()?;
    if bit >= u128::BITS {
        return Err(block.head.at.error(format!("bit {bit} is past the 128 that a capability set has")));
    }
    if !name.strip_prefix("can_").is_some_and(blocks::is_identifier) || name != name.to_ascii_lowercase() {
        return Err(block.head.at.error(format!("`{name}` must be in lower case and start with `can_`")));
    }
    block.allow(&["doc", "since", "on-attach", "solo"])?;
    Ok(Capability {
        bit,
        name: name.to_owned(),
        doc: doc(block)?,
        since: Version::parse(block.required("since")?)?,
        on_attach: block.required("on-attach")?.choice(YES_NO)?,
        solo: block.required("solo")?.choice(YES_NO)?,
    })
}

fn error_code(block: &Block<'_>) -> Result<ErrorCode> {
    let (number, name) = block.number_and_name()?;
    if name.starts_with("JVMTI_ERROR_") || name != name.to_ascii_uppercase() {
        return Err(block.head.at.error(format!("`{name}` must be in upper case, without `JVMTI_ERROR_`")));
    }
    block.allow(&["doc", "since"])?;
    let since = block.optional("since")?.map_or(Ok(Version { major: 1, minor: 0 }), Version::parse)?;
    Ok(ErrorCode { number, name: name.to_owned(), doc: doc(block)?, since })
}

fn doc(block: &Block<'_>) -> Result<String> {
    let line = block.required("doc")?;
    if line.value.is_empty() { Err(line.at.error("`doc` is empty")) } else { Ok(line.value.to_owned()) }
}
