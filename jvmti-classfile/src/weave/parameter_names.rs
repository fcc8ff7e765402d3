//! Puts back the `MethodParameters` attributes, which HotSpot before 20 leaves out of a class that it rebuilds.

use std::collections::HashMap;

use crate::parse::bytes::{Reader, Write};
use crate::parse::class::{Class, POOL_START};
use crate::parse::error::Result;
use crate::parse::facts;
use crate::parse::limits::fit;
use crate::parse::pool::Additions;

/// The parameters of one method. The texts are modified UTF-8.
#[derive(Clone, Debug)]
pub struct ParameterNames {
    /// The method's name.
    pub method: Vec<u8>,
    /// Its descriptor.
    pub descriptor: Vec<u8>,
    /// Each parameter's name, which is empty if it has none, and its access flags.
    pub parameters: Vec<(Vec<u8>, u16)>,
}

/// The class file with these names in each of the methods that has none.
///
/// # Errors
///
/// If the file is malformed, or has no room for them.
pub fn with_parameter_names(bytes: &[u8], names: &[ParameterNames]) -> Result<Vec<u8>> {
    let class = Class::read(bytes)?;
    let names: HashMap<_, _> =
        names.iter().map(|names| ((&names.method[..], &names.descriptor[..]), &names.parameters)).collect();
    let known: HashMap<_, _> = class.pool.texts().map(|(index, text)| (text, index)).collect();
    let mut pool = Additions::after(class.pool.count())?;
    let mut index_of = |text: &[u8]| known.get(text).map_or_else(|| pool.utf8(text), |&index| fit(index));
    let (mut rest, mut copied) = (Vec::new(), class.pool_end);
    for method in facts::read(bytes, &class)?.methods.iter().filter(|method| !method.has_parameter_names) {
        let Some(parameters) = names.get(&(method.name, method.descriptor)) else { continue };
        let mut contents = vec![fit::<u8>(parameters.len())?];
        for (name, flags) in *parameters {
            contents.u16(if name.is_empty() { 0 } else { index_of(name)? });
            contents.u16(*flags);
        }
        rest.extend(&bytes[copied..method.attributes_at]);
        rest.size(Reader(&bytes[method.attributes_at..]).size()? + 1)?;
        rest.u16(index_of(b"MethodParameters")?);
        rest.block(&contents)?;
        copied = method.attributes_at + 2;
    }
    let (count, constants) = (pool.count().to_be_bytes(), &bytes[POOL_START + 2..class.pool_end]);
    Ok([&bytes[..POOL_START], &count, constants, pool.bytes(), &rest, &bytes[copied..]].concat())
}
