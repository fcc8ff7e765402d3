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

/// By hashes of the class, and of the name and descriptor: a method that is deleted and added again has a new id.
/// It outlasts a detach, as the copies do. Never held over a call to the JVM.
static HISTORIES: Mutex<BTreeMap<(i32, u64), History>> = Mutex::new(BTreeMap::new());

/// A hash of where a method's instructions start, and their opcodes.
type Layout = u64;

/// Stands for that of a version which came and went between two looks.
const UNSEEN: Layout = 0;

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
        // Of two that other agents made, either may have left it as it was. Three can also hide another version.
        let copies: &[Layout] = match steps {
            1 if layout == self.latest => &[layout],
            ..=1 => &[],
            2 => &[self.latest, layout],
            _ => &[UNSEEN],
        };
        for copy in copies {
            if !self.equals.contains(copy) {
                self.equals.push(*copy);
            }
        }
        (self.latest, self.redefinitions) = (layout, redefinitions);
    }
}

fn layout(code: &[u8]) -> Layout {
    let mut hasher = DefaultHasher::new();
    for start in instruction_starts(code) {
        // HotSpot rewrites the opcode of `ldc` and `ldc_w` by the kind of their constant, and that of `invokevirtual`
        // and `invokespecial` if they call a method handle.
        let length = match code[start] {
            0x12 => 2,
            0x13 | 0xb6 | 0xb7 => 3,
            _ => 1,
        };
        (start, code.get(start..start + length)).hash(&mut hasher);
    }
    // That of `lookupswitch` goes by its length, which for the last instruction no start shows.
    code.len().hash(&mut hasher);
    hasher.finish()
}

impl Jvmti {
    /// Says whether an old copy with other instructions may share the method's breakpoints.
    fn observe(&self, class: &JClass<'_>, method: MethodId, redefinitions: i32) -> Result<bool> {
        let (mut hasher, [name, descriptor]) =
            (DefaultHasher::new(), self.method_name_and_descriptor(method)?);
        (name.to_str(), descriptor.to_str()).hash(&mut hasher);
        let (key, latest) =
            ((self.object_hash_code(class)?, hasher.finish()), layout(&self.bytecodes(method)?));
        let mut all = HISTORIES.lock().ignore_poison();
        let history = all.entry(key).or_insert(History { latest, redefinitions, equals: Vec::new() });
        history.observe(latest, redefinitions);
        Ok(history.equals.iter().any(|&layout| layout != latest))
    }

    /// Call this before and after a redefinition. It does nothing where the agent can never have a breakpoint.
    pub(super) fn observe_version(&self, class: &JClass<'_>) {
        let may_break = self.vm_kind() == VmKind::HotSpot
            && self
                .potential_capabilities()
                .is_ok_and(|all| all.contains(Capabilities::GENERATE_BREAKPOINT_EVENTS));
        if may_break && let Ok(Some(redefinitions)) = self.own_redefinitions(class) {
            // A class that is not prepared has run nothing, and a native method has no code.
            for method in self.class_methods(class).unwrap_or_default() {
                _ = self.observe(class, method, redefinitions);
            }
        }
    }

    pub(crate) fn check_old_versions(&self, class: &JClass<'_>, method: MethodId) -> Result<()> {
        let Some(redefinitions) = self.own_redefinitions(class)? else { return Ok(()) };
        if self.observe(class, method, redefinitions)? {
            let message = format!(
                "{} cannot have a breakpoint: one redefinition may have left it as it was and a later one \
                changed it, after which HotSpot mixes up its versions",
                self.method_name(method)?
            );
            return Err(Error::with_code(ErrorCode::INVALID_LOCATION, message));
        }
        Ok(())
    }
}
