//! What a heap walk finds although it is no object of the application's.
//!
//! - The CDS archive has `Class` objects for classes that are not loaded. They have no loader's data. An `Object[]`
//!   holds them.
//! - The free part of a thread's allocation buffer is made to look like an object for the walk, and becomes other
//!   objects afterwards. Before JDK 19 it passes for an `int[]` or an `Object`, and only being unreachable tells.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jni::objects::{JObject, JThread};

use crate::env::Jvmti;
use crate::env::memory::{Temporary, get_array};
use crate::functions::system::environments::release;
use crate::{Capabilities, HeapItem, HeapQuery, ReferenceKind, Result, VmKind, Walk, sys};

/// A local reference, and its object's tag.
pub(crate) type Tagged<'a> = (Temporary<'a>, i64);

/// The loaded classes by their hash codes, once they were needed.
type Loaded<'a> = Option<HashMap<i32, Vec<Temporary<'a>>>>;

impl Jvmti {
    /// Call this before a walk that also shows unreachable objects.
    pub(crate) fn note_iteration(&self) {
        self.note_walk();
        self.iteration_mark().inspect(|mark| mark.store(1, Relaxed));
    }

    /// Call this before a walk from the roots. It reaches a filler that another agent has yet to rule out.
    pub(super) fn note_walk(&self) {
        self.0.has_walked.store(true, Relaxed);
    }

    /// It is not 0 once any agent of this crate has iterated, if a filler can pass for an object.
    fn iteration_mark(&self) -> Option<&'static AtomicUsize> {
        (self.version().jdk() < 19).then(|| self.shared_word())
    }

    pub(crate) fn without_phantoms<'a>(&'a self, found: Vec<Tagged<'a>>) -> Result<Vec<Tagged<'a>>> {
        if self.vm_kind() != VmKind::HotSpot {
            return Ok(found);
        }
        let may_have_fillers = self.0.has_walked.load(Relaxed)
            && self.iteration_mark().is_some_and(|mark| mark.load(Relaxed) != 0);
        let (mut kept, mut suspects, mut loaded) = (Vec::new(), Vec::new(), None);
        for tagged in found {
            // SAFETY: any object is a `JObject`.
            match self.object_class_name(unsafe { tagged.0.view() })?.as_str() {
                "java.lang.Class" if !self.is_loaded(&tagged.0, &mut loaded)? => {}
                "java.lang.Object[]" if self.holds_unloaded(&tagged.0, &mut loaded)? => {}
                "int[]" | "java.lang.Object" if may_have_fillers => suspects.push(tagged),
                name if name.starts_with("jdk.internal.vm.Filler") => {}
                _ => kept.push(tagged),
            }
        }
        if !suspects.is_empty() {
            kept.extend(self.reachable(suspects)?);
        }
        Ok(kept)
    }

    /// Whether the array is the one of the archive's roots. That is long, and has little else than classes and arrays like itself.
    fn holds_unloaded<'a>(&'a self, array: &Temporary<'_>, loaded: &mut Loaded<'a>) -> Result<bool> {
        const LENGTHS: (sys::jint, sys::jint) = (256, 1 << 17);
        const MOST_OTHERS: usize = 256;

        if !self.0.has_walked.load(Relaxed) || self.version().jdk() < 12 {
            return Ok(false);
        }
        // SAFETY: it is an array of objects, each index is within it, and each element is null or a new local reference.
        self.with_quiet_jni(|jni| unsafe {
            let length = raw_jni!(jni, GetArrayLength, array.as_raw());
            if length < LENGTHS.0 {
                return Ok(false);
            }
            let element =
                |index| Temporary::new(self, raw_jni!(jni, GetObjectArrayElement, array.as_raw(), index));
            let own_class = self.class_of(array.view())?;
            let class_class = self.class_of(own_class.view())?;
            let mut others = 0;
            for element in (0..length.min(LENGTHS.1)).map(element).filter(|it| !it.as_raw().is_null()) {
                if !raw_jni!(jni, IsInstanceOf, element.as_raw(), class_class.as_raw()) {
                    others += usize::from(!raw_jni!(jni, IsInstanceOf, element.as_raw(), own_class.as_raw()));
                } else if !self.is_loaded(&element, loaded)? {
                    return Ok(true);
                }
                if others == MOST_OTHERS {
                    break;
                }
            }
            Ok(false)
        })?
    }

    fn is_loaded<'a>(&'a self, class: &Temporary<'_>, loaded: &mut Loaded<'a>) -> Result<bool> {
        // SAFETY: it is a `Class`. HotSpot reads the status from the class's own data, which an archived one has.
        let status = self.class_status(unsafe { class.view() })?;
        if status.is_prepared() || status.is_primitive() {
            return Ok(true);
        }
        // SAFETY: any object is a `JObject`.
        let hash = |class: &Temporary<'_>| self.object_hash_code(unsafe { class.view::<JObject<'_>>() });
        if loaded.is_none() {
            // SAFETY: the result is an array of new local references.
            let all = self.with_quiet_jni(|_| unsafe {
                get_array!(self, GetLoadedClasses).map(|all| self.temporaries(&all))
            })??;
            let by_hash = loaded.insert(HashMap::new());
            for class in all {
                by_hash.entry(hash(&class)?).or_default().push(class);
            }
        }
        let hash = hash(class)?;
        let mut candidates = loaded.iter().filter_map(|loaded| loaded.get(&hash)).flatten();
        self.with_quiet_jni(|jni| {
            // SAFETY: both references are valid.
            candidates.any(|other| unsafe { raw_jni!(jni, IsSameObject, class.as_raw(), other.as_raw()) })
        })
    }

    /// Marks the objects in an environment of its own, whose tags the agent does not see.
    fn reachable<'a>(&'a self, objects: Vec<Tagged<'a>>) -> Result<Vec<Tagged<'a>>> {
        let own = self.side_environment(Capabilities::TAG_OBJECTS)?;
        let search = || {
            const SUSPECT: i64 = 1;
            const REACHED: i64 = 2;
            const CURRENT: i64 = 3;
            // Each reference goes, or the walk would reach its object through it.
            for (object, _) in objects {
                // SAFETY: any object is a `JObject`.
                own.set_tag(unsafe { object.view() }, SUSPECT)?;
            }
            let current = self.resolve_thread(&JThread::null())?;
            // SAFETY: any object is a `JObject`.
            own.set_tag(unsafe { current.view() }, CURRENT)?;
            own.follow_references(None, HeapQuery::new().tagged(true), |item| {
                match item {
                    // That thread may be here too, and have yet to let go of the same filler.
                    HeapItem::Reference { kind: ReferenceKind::JniLocal(root), .. }
                        if root.thread_tag() != CURRENT => {}
                    HeapItem::Reference { object, .. } if object.tag() == SUSPECT => object.set_tag(REACHED),
                    _ => {}
                }
                Walk::Continue
            })?;
            let reached = self.tagged_in(&own, &[REACHED])?.into_iter();
            // SAFETY: any object is a `JObject`.
            reached.map(|(object, _)| self.tag(unsafe { object.view() }).map(|tag| (object, tag))).collect()
        };
        let found = search();
        release(&own);
        found
    }

    /// # Safety
    /// Each is a new local reference.
    pub(crate) unsafe fn temporaries(&self, raw: &[sys::jobject]) -> Vec<Temporary<'_>> {
        if let Ok(jni) = self.attached_jni() {
            // SAFETY: it is this thread's `JNIEnv`.
            unsafe { crate::env::memory::account_for(jni, raw.len()) };
        }
        // SAFETY: the caller vouches for each.
        raw.iter().map(|&raw| unsafe { Temporary::new(self, raw) }).collect()
    }
}
