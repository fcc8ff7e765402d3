//! Changing classes that are loaded.

use std::cell::Cell;
use std::collections::HashMap;

use jni::objects::JClass;

use super::read_back::is_reading;
use super::redefinition_lock::Purpose;
use crate::env::Jvmti;
use crate::env::arguments::length;
use crate::{Capabilities, Error, ErrorCode, Result, VmKind, sys};

thread_local! {
    static IS_REDEFINING: Cell<bool> = const { Cell::new(false) };
}

impl Jvmti {
    /// Whether the class can be redefined or retransformed. Array, primitive and hidden classes cannot.
    pub fn is_modifiable_class(&self, class: &JClass<'_>) -> Result<bool> {
        // SAFETY: the reference is valid.
        let is_modifiable: bool = unsafe { get!(self, IsModifiableClass, class.as_raw()) }?;
        // JDK 8 says yes for the class of a lambda, which stops working once it is redefined.
        Ok(is_modifiable && (self.version().jdk() > 8 || !self.class_name(class)?.contains('/')))
    }

    /// Gives each class a new class file, or on an error changes none. Running frames go on in the old code.
    ///
    /// It is refused where the JVM would take the bytes on trust: for a class of the bootstrap loader, for one that
    /// extends a class of reflection's implementation, and for every class if verification is off.
    ///
    /// So is a class file that HotSpot accepts and can crash on:
    ///
    /// - It leaves out a private method, which another thread may be about to call.
    /// - When its constants are renumbered, a method could outgrow 65,535 bytes or a jump get out of reach.
    /// - A bootstrap method has NaN as an argument, or one that comes after its user in the pool and is a dynamic constant
    ///   or a new `long` or `double`. javac writes those for a pattern `switch` with a qualified enum constant or such a number.
    /// - Its constants and those of the class's earlier versions are more than 65,535.
    /// - The JVM copies a method for each `ldc` that it must widen, and the copies could fill metaspace, or 1 GiB.
    /// - `SourceDebugExtension` or `EnclosingMethod` has a wrong length.
    /// - It has a malformed stack map or annotation, or annotations or dynamic constants that are nested more than 64 deep.
    ///
    /// A class cannot be changed during the `NativeMethodBind` of one of its methods, nor from JDK 23 on `Object` during
    /// the `SampledObjectAlloc` of a `Class`.
    ///
    /// Needs [`REDEFINE_CLASSES`](crate::Capabilities::REDEFINE_CLASSES).
    pub fn redefine_classes(&self, definitions: &[(&JClass<'_>, &[u8])]) -> Result<()> {
        let checked = |redefine: &dyn Fn(usize) -> Result<()>| {
            for &(class, bytes) in definitions {
                if let Err(cause) = self.check_new_version(class, bytes)? {
                    let what = format!("cannot redefine {}", self.class_name(class)?);
                    return Err(cause.refusal(what, "redefine_classes_unchecked"));
                }
            }
            self.with_last_look("redefine", Capabilities::REDEFINE_CLASSES, definitions.len(), redefine)
        };
        // SAFETY: the checks pass only bytes that the JVM verifies and can merge.
        unsafe { self.redefine(definitions, checked) }
    }

    /// As [`redefine_classes`](Self::redefine_classes), for any class that can be modified.
    ///
    /// # Safety
    /// Each class file is well-formed and would pass verification. One for a class of the JDK keeps the behavior
    /// that the JVM and the rest of the JDK rely on. None has what `redefine_classes` lists, except that it may leave
    /// out a method which no thread calls through JNI or a `JavaValue` meanwhile. No component of a record
    /// has a type annotation.
    pub unsafe fn redefine_classes_unchecked(&self, definitions: &[(&JClass<'_>, &[u8])]) -> Result<()> {
        // SAFETY: the caller vouches for the bytes.
        unsafe { self.redefine(definitions, |redefine| redefine(definitions.len())) }
    }

    /// # Safety
    /// The JVM can take the bytes, if `run` calls its argument. That redefines so many of the first classes.
    unsafe fn redefine(
        &self,
        definitions: &[(&JClass<'_>, &[u8])],
        run: impl FnOnce(&dyn Fn(usize) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let classes: Vec<_> = definitions.iter().map(|definition| definition.0).collect();
        self.changing(Purpose::RedefinitionOrLinking, &classes, |held| {
            let raw = held.iter().zip(definitions).map(|(&klass, (_, bytes))| {
                Ok(sys::jvmtiClassDefinition {
                    klass,
                    class_byte_count: length("bytes", bytes.len())?,
                    class_bytes: bytes.as_ptr(),
                })
            });
            let raw = raw.collect::<Result<Vec<_>>>()?;
            run(&|count| {
                let count = length("classes", count.min(raw.len()))?;
                // SAFETY: the classes are held, distinct and modifiable, and the JVM only reads the bytes.
                unsafe { call_java!(self, RedefineClasses, count, raw.as_ptr()) }
            })
        })
    }

    /// Sends each class through `ClassFileLoadHook` again, and installs the results.
    ///
    /// If a result is one that HotSpot [can crash on](Self::redefine_classes), no class is changed.
    ///
    /// Needs [`RETRANSFORM_CLASSES`](crate::Capabilities::RETRANSFORM_CLASSES), added in `Agent::load`.
    pub fn retransform_classes(&self, classes: &[&JClass<'_>]) -> Result<()> {
        self.changing(Purpose::Retransformation, classes, |held| {
            let retransform = |count: usize| {
                let count = length("classes", count.min(held.len()))?;
                // SAFETY: the classes are held, distinct and modifiable.
                unsafe { call_java!(self, RetransformClasses, count, held.as_ptr()) }
            };
            if is_reading() {
                return retransform(held.len());
            }
            self.with_last_look("retransform", Capabilities::RETRANSFORM_CLASSES, held.len(), &retransform)
        })
    }

    /// How often HotSpot has redefined or retransformed the class, or a superclass since the class was loaded.
    pub(crate) fn redefinitions(&self, class: &JClass<'_>) -> Result<Option<i32>> {
        if self.vm_kind() != VmKind::HotSpot {
            return Ok(None);
        }
        let (class, mirror) = (self.hold_non_null(class)?, self.class_of(class)?);
        // SAFETY: the class is held, and its field is read as the `int` that it is.
        self.with_quiet_jni(|jni| unsafe {
            let _own = crate::env::slow_path::enter_own_jni(jni);
            let count =
                raw_jni!(jni, GetFieldID, mirror.as_raw(), c"classRedefinedCount".as_ptr(), c"I".as_ptr());
            (!count.is_null()).then(|| raw_jni!(jni, GetIntField, class.as_raw(), count))
        })
    }

    /// A number that rises by one when this class is redefined or retransformed, and not when a superclass is.
    pub(crate) fn own_redefinitions(&self, class: &JClass<'_>) -> Result<Option<i32>> {
        if self.vm_kind() != VmKind::HotSpot {
            return Ok(None);
        }
        let mirror = self.class_of(class)?;
        // SAFETY: these are classes. An interface counts with `Object`, which is the superclass of `Class` too.
        let inherited = unsafe {
            let parent = self.parent_class(if self.is_interface(class)? { mirror.view() } else { class })?;
            parent.map_or(Ok(None), |parent| self.redefinitions(parent.view()))?
        };
        Ok(self.redefinitions(class)?.map(|count| count.wrapping_sub(inherited.unwrap_or(0))))
    }

    /// Checks and claims the classes, and lends `change` a strong reference to each. HotSpot reads the list again
    /// after each load hook, and crashes on a weak reference that was cleared meanwhile.
    fn changing(
        &self,
        purpose: Purpose,
        classes: &[&JClass<'_>],
        change: impl FnOnce(&[sys::jclass]) -> Result<()>,
    ) -> Result<()> {
        self.check_modifiable(classes)?;
        // Global references, because `-Xcheck:jni` counts local ones against each agent that transforms.
        let held = classes.iter().map(|&class| self.global_ref(class)).collect::<Result<Vec<_>>>();
        let result = held.and_then(|held| {
            let (held, raw): (Vec<_>, Vec<_>) = held.iter().map(|class| (&**class, class.as_raw())).unzip();
            let is_linked = alone(|| Ok(self.link_ahead(&held)))?;
            let _lock = self
                .lock_redefinition(if is_linked { purpose } else { Purpose::RedefinitionOrLinking }, &held)?;
            if self.begin_confirming_ids() {
                self.learn_way_to_classes();
            }
            held.iter().for_each(|class| _ = self.observe_version(class));
            alone(|| self.keeping_cached_bytes(&held, || change(&raw)))?;
            for class in held {
                _ = self.observe_version(class);
                self.forget_breakpoints(class);
                _ = self.keep_if_recorded(class);
            }
            Ok(())
        });
        self.release_dropped();
        result
    }

    /// HotSpot links a class after it has claimed it. Another agent that redefined in one of those events could wait for
    /// a thread that waits for this claim, or before JDK 17 for its own.
    ///
    /// Says whether none is left for HotSpot to link.
    fn link_ahead(&self, classes: &[&JClass<'_>]) -> bool {
        if self.vm_kind() != VmKind::HotSpot {
            return true;
        }
        if !is_reading() {
            self.try_to_link(classes);
        }
        !classes.iter().any(|class| self.is_unlinked(class))
    }

    /// HotSpot does not say which class it cannot modify, and does not notice one that is listed twice.
    fn check_modifiable(&self, classes: &[&JClass<'_>]) -> Result<()> {
        let mut seen: HashMap<i32, Vec<&JClass<'_>>> = HashMap::new();
        for class in classes {
            let refuse =
                |code, reason| Err(Error::with_code(code, format!("{} {reason}", self.class_name(class)?)));
            if !self.is_modifiable_class(class)? {
                return refuse(ErrorCode::UNMODIFIABLE_CLASS, "cannot be modified");
            }
            self.check_defined(class)?;
            let alike = seen.entry(self.object_hash_code(class)?).or_default();
            for &other in alike.iter() {
                if self.is_same_object(class, other)? {
                    return refuse(ErrorCode::ILLEGAL_ARGUMENT, "is listed twice");
                }
            }
            alike.push(class);
        }
        Ok(())
    }
}

/// Whether the redefinition or retransformation that this thread is in is this library's.
pub(crate) fn is_redefining() -> bool {
    IS_REDEFINING.get()
}

/// Refuses a redefinition from a handler that another one called: HotSpot may wait for the outer one for ever.
fn alone<T>(redefine: impl FnOnce() -> Result<T>) -> Result<T> {
    struct Reset;

    impl Drop for Reset {
        fn drop(&mut self) {
            IS_REDEFINING.set(false);
        }
    }

    if IS_REDEFINING.replace(true) {
        return Err(Error::msg("this thread is already redefining or retransforming classes"));
    }
    let _reset = Reset;
    redefine()
}
