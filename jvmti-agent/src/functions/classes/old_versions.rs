//! The old versions of a method in which HotSpot would also set a breakpoint.
//!
//! A redefinition that leaves a method as it was keeps the old copy as an equal, which shares breakpoints. When a later
//! one changes the method, HotSpot may still take that copy for an equal: before JDK 17 always, and since then if all
//! methods of the class have changed. It then writes into the middle of the copy's instructions, and runs the copy's
//! opcode in the new code. JVMTI does not show for how long it keeps the copy.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use jni::objects::JClass;
use jvmti_classfile::instruction_starts;
use jvmti_core::__private::IgnorePoison;

use crate::env::Jvmti;
use crate::{Capabilities, Error, ErrorCode, MethodId, Result, VmKind};

/// By the id's address. It outlasts a detach, as the copies do. Never held over a call to the JVM.
static HISTORIES: Mutex<BTreeMap<usize, History>> = Mutex::new(BTreeMap::new());

/// A hash of where a method's instructions start, and their opcodes.
type Layout = u64;

struct History {
    latest: Layout,
    /// How often the class had been redefined when that was seen.
    redefinitions: i32,
    /// Of the copies that HotSpot may take for equals.
    equals: Vec<Layout>,
}

impl History {
    fn observe(&mut self, layout: Layout, redefinitions: i32) {
        let steps = redefinitions.wrapping_sub(self.redefinitions);
        // Of several that other agents made, the first may have left it as it was.
        if (steps > 1 || (steps == 1 && layout == self.latest)) && !self.equals.contains(&self.latest) {
            self.equals.push(self.latest);
        }
        (self.latest, self.redefinitions) = (layout, redefinitions);
    }
}

/// The code of a class's methods, which is empty for one without.
pub(super) struct Version(Vec<(MethodId, Vec<u8>)>);

fn observe<T>(method: MethodId, code: &[u8], redefinitions: i32, then: impl FnOnce(&mut History) -> T) -> T {
    let mut hasher = DefaultHasher::new();
    instruction_starts(code).for_each(|start| (start, code[start]).hash(&mut hasher));
    let latest = hasher.finish();
    let mut all = HISTORIES.lock().ignore_poison();
    let history =
        all.entry(method.as_raw().addr()).or_insert(History { latest, redefinitions, equals: Vec::new() });
    history.observe(latest, redefinitions);
    then(history)
}

impl Jvmti {
    /// Call this before and after a redefinition. It gives `None` where the agent can never have a breakpoint.
    pub(super) fn observe_version(&self, class: &JClass<'_>, before: Option<&Version>) -> Option<Version> {
        let may_break = self.vm_kind() == VmKind::HotSpot
            && self.potential_capabilities().ok()?.contains(Capabilities::GENERATE_BREAKPOINT_EVENTS);
        let redefinitions = may_break.then(|| self.own_redefinitions(class))?.ok()??;
        let with_code = |method| (method, self.bytecodes(method).unwrap_or_default());
        let now: Vec<_> = self.class_methods(class).ok()?.into_iter().map(with_code).collect();
        let is_tidied = self.version().jdk() >= 17
            && before.is_some_and(|before| now.iter().any(|method| before.0.contains(method)));
        for (method, code) in &now {
            observe(*method, code, redefinitions, |history| {
                if is_tidied {
                    history.equals.retain(|&layout| layout == history.latest);
                }
            });
        }
        Some(Version(now))
    }

    pub(crate) fn check_old_versions(&self, class: &JClass<'_>, method: MethodId) -> Result<()> {
        let Some(redefinitions) = self.own_redefinitions(class)? else { return Ok(()) };
        let differs = |history: &mut History| history.equals.iter().any(|&layout| layout != history.latest);
        if observe(method, &self.bytecodes(method)?, redefinitions, differs) {
            let message = format!(
                "{} cannot have a breakpoint: one redefinition left it as it was and a later one changed it, \
                after which HotSpot mixes up its versions",
                self.method_name(method)?
            );
            return Err(Error::with_code(ErrorCode::INVALID_LOCATION, message));
        }
        Ok(())
    }
}
