//! The old versions of a method that HotSpot mixes up with the current one.
//!
//! A redefinition that leaves a method as it was keeps the old copy as an equal, which shares breakpoints. When a later
//! one changes the method, HotSpot may still take that copy for an equal: before JDK 17 always, and since then if all
//! methods of the class have changed. It then writes into the middle of the copy's instructions, and runs the copy's
//! opcode in the new code. A frame that runs the copy has the id of the new code, so no check can read what it runs.
//! JVMTI does not show for how long HotSpot keeps the copy.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use jni::objects::JClass;
use jvmti_classfile::instruction_starts;
use jvmti_core::__private::IgnorePoison;

use crate::env::Jvmti;
use crate::{Capabilities, Error, ErrorCode, MethodId, Result, VmKind};

/// By hashes of the class, and of the name and descriptor: a method that is deleted and added again has a new id.
/// It outlasts a detach, as the copies do. Never held over a call to the JVM.
static HISTORIES: Mutex<BTreeMap<(i32, u64), [History; 2]>> = Mutex::new(BTreeMap::new());

pub(crate) const UNKNOWN_CODE: &str = "one redefinition may have left its method as it was and a later one changed it, after \
    which HotSpot does not show which code a frame runs";

/// HotSpot grants each of these only if an agent has taken it at start-up.
const DEBUGGING: [Capabilities; 8] = [
    Capabilities::ACCESS_LOCAL_VARIABLES,
    Capabilities::FORCE_EARLY_RETURN,
    Capabilities::GENERATE_BREAKPOINT_EVENTS,
    Capabilities::GENERATE_FIELD_ACCESS_EVENTS,
    Capabilities::GENERATE_FIELD_MODIFICATION_EVENTS,
    Capabilities::GENERATE_METHOD_EXIT_EVENTS,
    Capabilities::GENERATE_SINGLE_STEP_EVENTS,
    Capabilities::POP_FRAME,
];

/// What makes two versions differ, and the index of that history.
#[derive(Clone, Copy)]
enum Detail {
    /// Where the instructions start, and their opcodes.
    Opcodes,
    Operands,
}

/// A hash of a method's code, in one of those details.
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

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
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
    /// Says for each [`Detail`] whether an old copy that differs in it may pass for the method.
    fn observe(&self, class: &JClass<'_>, method: MethodId, redefinitions: i32) -> Result<[bool; 2]> {
        let [name, descriptor] = self.method_name_and_descriptor(method)?;
        let (key, code) = (
            (self.object_hash_code(class)?, hash((name.to_str(), descriptor.to_str()))),
            self.bytecodes(method)?,
        );
        let seen = [layout(&code), hash(&code)];
        let mut all = HISTORIES.lock().ignore_poison();
        let first = || seen.map(|latest| History { latest, redefinitions, equals: Vec::new() });
        let histories = all.entry(key).or_insert_with(first);
        Ok([0, 1].map(|detail| {
            histories[detail].observe(seen[detail], redefinitions);
            histories[detail].equals.iter().any(|&layout| layout != seen[detail])
        }))
    }

    /// Call this before and after a redefinition. It does nothing where no agent can have a breakpoint or change a frame.
    pub(super) fn observe_version(&self, class: &JClass<'_>) {
        let may_debug = self.vm_kind() == VmKind::HotSpot
            && self.potential_capabilities().is_ok_and(|all| DEBUGGING.iter().any(|&one| all.contains(one)));
        if may_debug && let Ok(Some(redefinitions)) = self.own_redefinitions(class) {
            // A class that is not prepared has run nothing, and a native method has no code.
            for method in self.class_methods(class).unwrap_or_default() {
                _ = self.observe(class, method, redefinitions);
            }
        }
    }

    /// Whether a frame with this id may be running other code than the id gives.
    pub(crate) fn may_run_old_version(&self, method: MethodId) -> Result<bool> {
        let held = self.declaring_class(method)?;
        // SAFETY: it is a class.
        let class = unsafe { held.view() };
        let Some(redefinitions @ 2..) = self.own_redefinitions(class)? else { return Ok(false) };
        // An obsolete method has an id of its own.
        Ok(!self.is_method_obsolete(method)?
            && self.observe(class, method, redefinitions)?[Detail::Operands as usize])
    }

    pub(crate) fn check_old_versions(&self, class: &JClass<'_>, method: MethodId) -> Result<()> {
        let Some(redefinitions) = self.own_redefinitions(class)? else { return Ok(()) };
        if self.observe(class, method, redefinitions)?[Detail::Opcodes as usize] {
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
