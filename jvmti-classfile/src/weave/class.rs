//! Weaves a whole class.

use std::borrow::Cow;

use super::lines::{LineProbe, LineStart};
use super::probe::{self, Probes};
use super::reason::{LeftAlone, Reason};
use super::weaver::{Outcome, Weaver};
use crate::analyze::timing::Members;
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
    /// How many methods are woven. One that cannot take as long as its minimum may need no probes, and is not counted.
    pub woven: usize,
    /// The methods that are selected, but cannot be woven without harm.
    pub left_alone: Vec<LeftAlone<'a>>,
}

/// Weaves calls to the [`probe_class`](crate::probe_class) of that internal name into the selected methods.
///
/// `select` is asked once for each method that has code, except a bridge, which only passes its call on.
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
    let select = |method: &MethodInfo<'_>| {
        select(method).filter(|probes| probes.entry || probes.exit || probes.unwind)
    };
    weave_each(bytes, probe_class, select, |weaver, method, probes| weaver.weave(method, probes))
}

/// As [`weave`], with a probe before lines. To weave both, give the result of this to that.
///
/// `select` gives whether the locals of a method are of interest. `probe` is asked once for each start of a line in it.
///
/// # Errors
///
/// As for [`weave`].
pub fn weave_lines<'a>(
    bytes: &'a [u8],
    probe_class: &str,
    select: &mut dyn FnMut(&MethodInfo<'_>) -> Option<bool>,
    probe: &mut dyn FnMut(&MethodInfo<'_>, &LineStart<'_>) -> Option<LineProbe>,
) -> Result<Woven<'a>> {
    weave_each(bytes, probe_class, select, |weaver, method, with_locals| {
        let info = MethodInfo { class: weaver.class.name, name: method.name, descriptor: method.descriptor };
        weaver.weave_lines(method, with_locals, &mut |start| probe(&info, start))
    })
}

fn weave_each<'a, Choice: Copy>(
    bytes: &'a [u8],
    probe_class: &str,
    mut select: impl FnMut(&MethodInfo<'_>) -> Option<Choice>,
    mut rewrite: impl FnMut(&mut Weaver<'_>, &Method<'_>, Choice) -> Step<Outcome>,
) -> Result<Woven<'a>> {
    let class = Class::read(bytes)?;
    let methods = class.methods()?;
    let selected: Vec<_> = methods
        .iter()
        .filter(|method| !method.is_bridge)
        .filter_map(|method| {
            Some((
                method,
                select(&MethodInfo { class: class.name, name: method.name, descriptor: method.descriptor })?,
            ))
        })
        .collect();
    let leave =
        |method: &Method<'a>, reason| LeftAlone { name: method.name, descriptor: method.descriptor, reason };
    let unchanged = |reason| {
        let left_alone = selected.iter().map(|(method, _)| leave(method, reason)).collect();
        Ok(Woven { bytes: Cow::Borrowed(bytes), woven: 0, left_alone })
    };
    let probe_class = &probe::encode(probe_class)[..];
    if class.name == probe_class {
        return unchanged(Reason::Probe);
    }
    if !class.has_known_layout() {
        return unchanged(Reason::Unknown);
    }
    let pool = Additions::after(class.pool.count())?;
    let mut weaver = Weaver {
        class: &class,
        members: Members::new(&class, &methods)?,
        probe_class,
        pool,
        budget: Budget::for_class(bytes.len()),
    };
    let (mut patches, mut left_alone) = (Vec::new(), Vec::new());
    for &(method, choice) in &selected {
        match rewrite(&mut weaver, method, choice) {
            Ok(Outcome::Woven(code)) => patches.push((method, code)),
            Ok(Outcome::Needless) => {}
            Ok(Outcome::LeftAlone(reason)) => left_alone.push(leave(method, reason)),
            Err(Stop::Unfit) if weaver.pool.overflowed() => return unchanged(Reason::FullPool),
            Err(Stop::Unfit) => left_alone.push(leave(method, Reason::TooLarge)),
            Err(Stop::Malformed(_)) if class.is_newer() => left_alone.push(leave(method, Reason::Unknown)),
            Err(stop) => {
                let [class, name] = [class.name, method.name].map(String::from_utf8_lossy);
                return Err(Error(format!("{class}.{name}: {}", Error::from(stop))));
            }
        }
    }
    let bytes =
        if patches.is_empty() { bytes.into() } else { splice(bytes, &class, &weaver.pool, &patches)?.into() };
    Ok(Woven { bytes, woven: patches.len(), left_alone })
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
