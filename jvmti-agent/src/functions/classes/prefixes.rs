//! Prefixes for native methods.
//!
//! When a class is redefined, HotSpot takes the prefixes off the name of each bound native method, and looks for the
//! rest in the class and its superclasses. The native method that it finds there, or behind a wrapper of that name, gets
//! the function.

use jni::objects::JClass;

use crate::env::Jvmti;
use crate::env::arguments::{java_string, length};
use crate::env::memory::Temporary;
use crate::{Error, ErrorCode, MethodId, Result, VmKind};

/// At a redefinition HotSpot recurses for each, and may try every subset of them. An empty one fits any name.
const MAX_PREFIXES: usize = 16;

/// With such a prefix, no native method of the JDK leads to another.
fn is_marked(prefix: &[u8]) -> bool {
    prefix.contains(&b'$') || prefix.iter().skip(1).any(|&byte| byte == b'_')
}

fn is_prefixed(name: &[u8], rest: &[u8]) -> bool {
    name.strip_suffix(rest).is_some_and(is_marked)
}

impl Jvmti {
    /// Lets a native method that was renamed to `prefix` and its old name bind to the old name's function.
    /// `None` removes the prefix.
    ///
    /// The prefix must have a `$`, or a `_` after its first character, as `wrapped_` does. With one like `a`, HotSpot
    /// would take `StrictMath.asin` for a renamed `sin`. Choose one that none of the application's own native methods
    /// begins with.
    ///
    /// Needs [`SET_NATIVE_METHOD_PREFIX`](crate::Capabilities::SET_NATIVE_METHOD_PREFIX).
    pub fn set_native_method_prefix(&self, prefix: Option<&str>) -> Result<()> {
        let text = prefix.map(|prefix| java_string("prefix", prefix)).transpose()?;
        self.check_prefixes(prefix.as_slice())?;
        let raw = text.as_ref().map_or(std::ptr::null(), |prefix| prefix.as_ptr());
        // SAFETY: the JVM copies the string, and takes null for none.
        unsafe { call!(self, SetNativeMethodPrefix, raw) }
    }

    /// As [`set_native_method_prefix`](Self::set_native_method_prefix), for up to 16, in the order of renaming.
    pub fn set_native_method_prefixes(&self, prefixes: &[&str]) -> Result<()> {
        prefixes.iter().try_for_each(|prefix| java_string("prefix", prefix).map(drop))?;
        self.check_prefixes(prefixes)?;
        // SAFETY: each is marked, and no method with such a name is bound where it would stand for another.
        unsafe { self.set_native_method_prefixes_unchecked(prefixes) }
    }

    /// As [`set_native_method_prefixes`](Self::set_native_method_prefixes), for prefixes of any form.
    ///
    /// # Safety
    /// Each native method whose name begins with one of them, in the JDK too, was renamed from the rest of that name, or
    /// has no method with that rest and the same descriptor in its class and the superclasses.
    pub unsafe fn set_native_method_prefixes_unchecked(&self, prefixes: &[&str]) -> Result<()> {
        let prefixes = prefixes.iter().filter(|prefix| !prefix.is_empty());
        if prefixes.clone().count() > MAX_PREFIXES {
            let message = format_args!("there are more than {MAX_PREFIXES} prefixes");
            return Err(Error::with_code(ErrorCode::ILLEGAL_ARGUMENT, message));
        }
        let prefixes = prefixes.map(|prefix| java_string("prefix", prefix)).collect::<Result<Vec<_>>>()?;
        let count = length("prefixes", prefixes.len())?;
        let mut raw: Vec<_> = prefixes.iter().map(|prefix| prefix.as_ptr().cast_mut()).collect();
        // SAFETY: the JVM copies the strings and does not write to them.
        unsafe { call!(self, SetNativeMethodPrefixes, count, raw.as_mut_ptr()) }
    }

    fn check_prefixes(&self, prefixes: &[&str]) -> Result<()> {
        let is_plain = |prefix: &&&str| !prefix.is_empty() && !is_marked(prefix.as_bytes());
        let Some(prefix) = prefixes.iter().find(is_plain).filter(|_| self.vm_kind() == VmKind::HotSpot)
        else {
            return Ok(());
        };
        let message = format!(
            "the prefix `{prefix}` could make one native method stand for another; end it in `_` or `$`, or if you \
             can vouch for it, use the unsafe `set_native_method_prefixes_unchecked`"
        );
        Err(Error::with_code(ErrorCode::ILLEGAL_ARGUMENT, message))
    }

    /// The other native methods to which a prefix, set now or later, could pass the function of `method` in `class`.
    pub(super) fn heirs_of_function(&self, class: &JClass<'_>, method: MethodId) -> Result<Vec<MethodId>> {
        let [name, descriptor] = self.method_name_and_descriptor(method)?;
        if self.vm_kind() != VmKind::HotSpot || !is_marked(name.to_bytes()) {
            return Ok(Vec::new());
        }
        // The methods with the same descriptor, without those that a subclass hides.
        let (mut visible, mut ancestor) = (Vec::<(Vec<u8>, MethodId, bool)>::new(), None::<Temporary<'_>>);
        loop {
            // SAFETY: it is a class.
            let class = ancestor.as_ref().map_or(class, |class| unsafe { class.view() });
            for other in self.class_methods(class)? {
                let [name, others] = self.method_name_and_descriptor(other)?;
                if *others == *descriptor && visible.iter().all(|(seen, ..)| seen != name.to_bytes()) {
                    visible.push((name.to_bytes().to_vec(), other, self.is_method_native(other)?));
                }
            }
            let Some(parent) = self.parent_class(class)? else { break };
            ancestor = Some(parent);
        }
        let rests = visible.iter().filter(|(rest, ..)| is_prefixed(name.to_bytes(), rest));
        let is_reached = |heir: &[u8]| {
            rests.clone().any(|(rest, _, is_native)| heir == rest || (!is_native && is_prefixed(heir, rest)))
        };
        let heirs =
            visible.iter().filter(|(name, id, is_native)| *is_native && *id != method && is_reached(name));
        Ok(heirs.map(|&(_, id, _)| id).collect())
    }
}
