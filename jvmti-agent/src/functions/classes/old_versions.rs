//! The old versions of a method that HotSpot mixes up with the current one.
//!
//! A redefinition that leaves a method as it was keeps the old copy as an equal, which shares breakpoints. When a later
//! one changes the method, HotSpot may still take that copy for an equal: before JDK 17 always, and since then if all
//! methods of the class have changed. It then writes into the middle of the copy's instructions, and runs the copy's
//! opcode in the new code. A frame that runs the copy has the id of the new code, so no check can read what it runs.
//! For that, one redefinition is enough if it changes only the exception table.
//! JVMTI does not show for how long HotSpot keeps the copy.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Mutex;

use jni::objects::{JClass, JClassLoader};
use jvmti_classfile::{CodeHashes, RunningPool};
use jvmti_core::__private::{IgnorePoison, none_on};

use crate::env::Jvmti;
use crate::{Capabilities, Error, ErrorCode, MethodId, Result, VmKind};

/// By hashes of the class, and of the name and descriptor: a method that is deleted and added again has a new id.
/// It outlasts a detach, as the copies do. Never held over a call to the JVM.
static HISTORIES: Mutex<BTreeMap<(i32, u64), History>> = Mutex::new(BTreeMap::new());

pub(crate) const UNKNOWN_CODE: &str = "its method was redefined while it may have been running, in a way after which \
    HotSpot does not show which code a frame runs";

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

/// Hashes of one version of a method.
#[derive(Clone, Copy, Default, PartialEq)]
struct Version {
    code: CodeHashes,
    /// The exception table, in which HotSpot's equals may differ.
    handlers: u64,
}

struct History {
    latest: Version,
    /// How often the class had been redefined when that was seen.
    redefinitions: i32,
    /// The layouts of the copies that HotSpot may take for equals.
    equals: Vec<u64>,
    /// The copies that a frame may be running.
    running: Vec<Version>,
}

impl History {
    fn observe(&mut self, version: Version, redefinitions: i32) {
        // Of two that other agents made, either may have left it as it was. Three can also hide another version.
        let steps = redefinitions.wrapping_sub(self.redefinitions);
        let copies: &[Version] = match steps {
            ..=0 => &[],
            1 => &[self.latest],
            2 => &[self.latest, version],
            _ => &[Version::default()],
        };
        for copy in copies {
            if (steps > 1 || copy.code.layout == version.code.layout)
                && !self.equals.contains(&copy.code.layout)
            {
                self.equals.push(copy.code.layout);
            }
            if (steps > 1 || copy.code.compared == version.code.compared) && !self.running.contains(copy) {
                self.running.push(*copy);
            }
        }
        (self.latest, self.redefinitions) = (version, redefinitions);
    }

    fn may_share_breakpoints(&mut self) -> bool {
        self.equals.iter().any(|&layout| layout != self.latest.code.layout)
    }

    fn may_run_other_code(&mut self) -> bool {
        self.running.iter().any(|&version| version != self.latest)
    }

    fn forget_frames(&mut self) -> bool {
        self.running.clear();
        true
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Jvmti {
    /// Records the current version of each method that has code, and gives those for whose history `holds`.
    fn observe(
        &self,
        (class, redefinitions): (&JClass<'_>, i32),
        methods: &[MethodId],
        holds: fn(&mut History) -> bool,
    ) -> Result<Vec<MethodId>> {
        let is_due = !methods.is_empty() && self.is_modifiable_class(class)?;
        let Some(pool) = is_due.then(|| self.constant_pool(class)).transpose()?.flatten() else {
            return Ok(Vec::new());
        };
        let (pool, class, mut found) = (pool.with_count(), self.object_hash_code(class)?, Vec::new());
        let pool = RunningPool::read(&pool).map_err(Error::msg)?;
        for &method in methods {
            let Some(code) = none_on(ErrorCode::NATIVE_METHOD, self.bytecodes(method))? else { continue };
            let [name, descriptor] = self.method_name_and_descriptor(method)?;
            let handlers = hash(self.exception_table(method, code.len()));
            let latest = Version { code: pool.hashes(&code).map_err(Error::msg)?, handlers };
            let first = History { latest, redefinitions, equals: Vec::new(), running: Vec::new() };
            let mut all = HISTORIES.lock().ignore_poison();
            let history = all.entry((class, hash((name.to_str(), descriptor.to_str())))).or_insert(first);
            history.observe(latest, redefinitions);
            found.extend(holds(history).then_some(method));
        }
        Ok(found)
    }

    /// Call this before and after a redefinition, under its claim. It does nothing where no agent can have a breakpoint
    /// or change a frame.
    pub(super) fn observe_version(&self, class: &JClass<'_>) -> Result<()> {
        let may_debug = self.vm_kind() == VmKind::HotSpot
            && self.potential_capabilities().is_ok_and(|all| DEBUGGING.iter().any(|&one| all.contains(one)));
        let Some(redefinitions) = may_debug.then(|| self.own_redefinitions(class)).transpose()?.flatten()
        else {
            return Ok(());
        };
        // A class that is not prepared has run nothing.
        let unsure =
            self.observe((class, redefinitions), &self.class_methods(class)?, History::may_run_other_code)?;
        // Reflection takes a method before it initializes the class, and enters it afterwards.
        if self.class_status(class)?.is_initialized() {
            self.observe((class, redefinitions), &self.not_running(unsure)?, History::forget_frames)?;
        }
        Ok(())
    }

    /// Those that no frame has. No function shows the frames of all virtual threads.
    fn not_running(&self, mut methods: Vec<MethodId>) -> Result<Vec<MethodId>> {
        if methods.is_empty() {
            return Ok(methods);
        }
        self.with_jni(|env| {
            if self.version().jdk() >= 19 {
                let class = self.resolve_class(env, "java.lang.VirtualThread", &JClassLoader::null())?;
                if self.class_status(&class)?.is_initialized() {
                    return Ok(Vec::new());
                }
            }
            for (_, stack) in self.all_stacks(env, usize::MAX)? {
                stack.frames().iter().for_each(|frame| methods.retain(|&method| method != frame.method()));
            }
            Ok(methods)
        })
    }

    /// Whether a frame with this id may be running other code than the id gives.
    pub(crate) fn may_run_old_version(&self, method: MethodId) -> Result<bool> {
        let held = self.declaring_class(method)?;
        // SAFETY: it is a class.
        let class = unsafe { held.view() };
        let Some(redefinitions @ 1..) = self.own_redefinitions(class)? else { return Ok(false) };
        // An obsolete method has an id of its own.
        Ok(!self.is_method_obsolete(method)?
            && !self.observe((class, redefinitions), &[method], History::may_run_other_code)?.is_empty())
    }

    pub(crate) fn check_old_versions(&self, class: &JClass<'_>, method: MethodId) -> Result<()> {
        let Some(redefinitions) = self.own_redefinitions(class)? else { return Ok(()) };
        if !self.observe((class, redefinitions), &[method], History::may_share_breakpoints)?.is_empty() {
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
