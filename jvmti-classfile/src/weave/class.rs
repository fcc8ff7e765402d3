//! Weaves a whole class.

use std::borrow::Cow;

use super::method::Weaver;
use super::probe::{self, Probes};
use crate::parse::bytes::Write;
use crate::parse::class::{Class, Method, POOL_START};
use crate::parse::error::{Error, Result};
use crate::parse::limits::{Budget, Step, Stop};
use crate::parse::pool::Additions;

/// A method that has code. The texts are modified UTF-8.
#[derive(Clone, Copy, Debug)]
pub struct MethodInfo<'a> {
    /// The internal name of its class, such as `java/lang/String`.
    pub class: &'a [u8],
    /// Its name.
    pub name: &'a [u8],
    /// Its descriptor.
    pub descriptor: &'a [u8],
}

/// The outcome of [`weave`].
#[derive(Debug)]
pub struct Woven<'a> {
    /// The class file. It is the input, borrowed, if no method is woven.
    pub bytes: Cow<'a, [u8]>,
    /// How many methods are woven.
    pub woven: usize,
    /// How many methods are selected, but not woven.
    pub left_alone: usize,
}

/// Weaves calls to the [`probe_class`](crate::probe_class) of that internal name into the selected methods.
///
/// `select` is asked once for each method that has code. A selected method is left alone if:
///
/// - it would outgrow a limit of the format, or a conditional jump would no longer reach its target;
/// - it is a constructor with `unwind`, and its code does not divide into before and after `super(..)`;
/// - a table of its lines or variables points into an instruction;
/// - its class needs work or memory out of all proportion to its size;
/// - its class is the probe class, has a version outside 45.3 to 69, or has no room for the new constants.
///
/// # Errors
///
/// If the outline of the class or the code of a selected method is malformed. This is no verifier: code that the
/// JVM would reject may be woven.
pub fn weave<'a>(
    bytes: &'a [u8],
    probe_class: &str,
    select: &mut dyn FnMut(&MethodInfo<'_>) -> Option<Probes>,
) -> Result<Woven<'a>> {
    let class = Class::read(bytes)?;
    let methods = class.methods()?;
    let selected: Vec<_> = methods
        .iter()
        .filter_map(|method| {
            let probes =
                select(&MethodInfo { class: class.name, name: method.name, descriptor: method.descriptor })?;
            (probes.entry || probes.exit || probes.unwind).then_some((method, probes))
        })
        .collect();
    let unchanged = Woven { bytes: Cow::Borrowed(bytes), woven: 0, left_alone: selected.len() };
    let probe_class = &probe::encode(probe_class)[..];
    if selected.is_empty() || !class.has_known_version() || class.name == probe_class {
        return Ok(unchanged);
    }
    let pool = Additions::after(class.pool.count())?;
    let mut weaver = Weaver { class: &class, probe_class, pool, budget: Budget::for_class(bytes.len()) };
    let mut patches = Vec::new();
    for &(method, probes) in &selected {
        match weaver.weave(method, probes) {
            Ok(code) => patches.push((method, code)),
            Err(Stop::Unfit) if weaver.pool.overflowed() => return Ok(unchanged),
            Err(Stop::Unfit) => {}
            Err(stop) => {
                let [class, name] = [class.name, method.name].map(String::from_utf8_lossy);
                return Err(Error(format!("{class}.{name}: {}", Error::from(stop))));
            }
        }
    }
    if patches.is_empty() {
        return Ok(unchanged);
    }
    let bytes = splice(bytes, &class, &weaver.pool, &patches)?.into();
    Ok(Woven { bytes, woven: patches.len(), left_alone: selected.len() - patches.len() })
}

fn splice(
    bytes: &[u8],
    class: &Class<'_>,
    pool: &Additions,
    patches: &[(&Method<'_>, Vec<u8>)],
) -> Step<Vec<u8>> {
    let mut out = bytes[..POOL_START].to_vec();
    out.u16(pool.count());
    out.extend(&bytes[POOL_START + 2..class.pool_end]);
    out.extend(pool.bytes());
    let mut copied = class.pool_end;
    for (method, code) in patches {
        out.extend(&bytes[copied..method.span.start]);
        out.block(code)?;
        copied = method.span.end;
    }
    out.extend(&bytes[copied..]);
    Ok(out)
}
