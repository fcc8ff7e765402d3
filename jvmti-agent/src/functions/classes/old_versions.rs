//! The old versions of a method that HotSpot mixes up with the current one.
//!
//! A redefinition that leaves a method as it was keeps the old copy as an equal, which shares breakpoints. When a later
//! one changes the method, HotSpot may still take that copy for an equal: before JDK 17 always, and since then if all
//! methods of the class have changed. It then writes into the middle of the copy's instructions, and runs the copy's
//! opcode in the new code. A frame that runs the copy has the id of the new code, so no check can read what it runs.
//! For that, one redefinition is enough if it changes only the exception table.
//! JVMTI does not show for how long HotSpot keeps the copy.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use jni::objects::{JClass, JClassLoader};
use jvmti_classfile::{instruction_starts, pool_nans};
use jvmti_core::__private::IgnorePoison;

use crate::env::Jvmti;
use crate::{Capabilities, ConstantPool, Error, ErrorCode, MethodId, Result, VmKind};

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
    /// Where the instructions start, and their opcodes.
    layout: u64,
    /// With the operands.
    code: u64,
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
            if (steps > 1 || copy.layout == version.layout) && !self.equals.contains(&copy.layout) {
                self.equals.push(copy.layout);
            }
            if (steps > 1 || copy.code == version.code) && !self.running.contains(copy) {
                self.running.push(*copy);
            }
        }
        (self.latest, self.redefinitions) = (version, redefinitions);
    }

    fn may_share_breakpoints(&mut self) -> bool {
        self.equals.iter().any(|&layout| layout != self.latest.layout)
    }

    fn may_run_other_code(&mut self) -> bool {
        self.running.iter().any(|&version| version != self.latest)
    }
}

/// What is the same for each method of a class.
struct ClassState {
    hash: i32,
    redefinitions: i32,
    nans: Vec<usize>,
}

/// Each redefinition gives a NaN a new index, and HotSpot still takes the methods for equals.
fn hide_nans(code: &mut [u8], nans: &[usize]) {
    for start in Vec::from_iter(instruction_starts(code)) {
        let operand = match code[start] {
            0x12 => &mut code[start + 1..start + 2],
            0x13 | 0x14 => &mut code[start + 1..start + 3],
            _ => continue,
        };
        if nans.contains(&operand.iter().fold(0, |index, &byte| index << 8 | usize::from(byte))) {
            operand.fill(0);
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

fn layout(code: &[u8]) -> u64 {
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
    fn class_state(&self, class: &JClass<'_>, redefinitions: i32) -> Result<ClassState> {
        let pool = self.constant_pool(class)?.map(ConstantPool::with_count);
        let nans = pool.as_deref().map(pool_nans).transpose().map_err(Error::msg)?.unwrap_or_default();
        Ok(ClassState { hash: self.object_hash_code(class)?, redefinitions, nans })
    }

    /// Records the method's current version, and then asks its history.
    fn observe<T>(&self, class: &ClassState, method: MethodId, ask: fn(&mut History) -> T) -> Result<T> {
        let [name, descriptor] = self.method_name_and_descriptor(method)?;
        let (key, mut code) =
            ((class.hash, hash((name.to_str(), descriptor.to_str()))), self.bytecodes(method)?);
        hide_nans(&mut code, &class.nans);
        let handlers = hash(self.exception_table(method, code.len()));
        let (latest, redefinitions) =
            (Version { layout: layout(&code), code: hash(&code), handlers }, class.redefinitions);
        let mut all = HISTORIES.lock().ignore_poison();
        let history = all.entry(key).or_insert(History {
            latest,
            redefinitions,
            equals: Vec::new(),
            running: Vec::new(),
        });
        history.observe(latest, redefinitions);
        Ok(ask(history))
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
        // A class that is not prepared has run nothing, and a native method has no code.
        let (mut methods, class) = (self.class_methods(class)?, self.class_state(class, redefinitions)?);
        methods.retain(|&method| self.observe(&class, method, History::may_run_other_code).unwrap_or(false));
        for method in self.not_running(methods)? {
            self.observe(&class, method, |history| history.running.clear())?;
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
            && self.observe(&self.class_state(class, redefinitions)?, method, History::may_run_other_code)?)
    }

    pub(crate) fn check_old_versions(&self, class: &JClass<'_>, method: MethodId) -> Result<()> {
        let Some(redefinitions) = self.own_redefinitions(class)? else { return Ok(()) };
        if self.observe(&self.class_state(class, redefinitions)?, method, History::may_share_breakpoints)? {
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
