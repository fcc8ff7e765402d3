//! Holds a method's loader before HotSpot is asked for the method's class.
//!
//! A collector that unloads classes beside the application does not notice the reference that this question makes, and
//! frees the class under it (JDK-8339725). It does notice one that comes from a weak reference or the list of classes.
//! HotSpot unloads all classes of one `ClassLoaderData` together, so any of them can stand for the others.

use std::sync::{Arc, OnceLock};

use jni::objects::JClass;

use crate::env::Jvmti;
use crate::env::memory::{Temporary, get_array};
use crate::env::method_owners::Owner;
use crate::env::pending::without_pending;
use crate::env::references::WeakRef;
use crate::env::vm_release::Release;
use crate::env::wild_ids::reader;
use crate::{Context, Error, ErrorCode, MethodId, Phase, Result, VmKind, sys};

/// Of methods, and of loaders. A full table starts again.
const MAX_KNOWN: usize = 1 << 16;

/// The offsets that lead to a `ClassLoaderData`.
#[derive(Clone, Copy)]
struct Ways {
    from_method: [usize; 4],
    /// From a reference to a class.
    from_class: [usize; 3],
}

type Read<'a> = &'a mut dyn FnMut(usize) -> Option<usize>;

fn follow(read: Read<'_>, start: usize, way: &[usize]) -> Option<usize> {
    way.iter().try_fold(start, |at, by| read(at.wrapping_add(*by)))
}

impl Ways {
    /// `None` once the class is unloaded. A redefinition may free the method meanwhile, but changes its id's word first.
    fn loader_of(&self, read: Read<'_>, method: MethodId) -> Option<usize> {
        loop {
            let version = read(method.as_raw().addr())?;
            let loader = follow(read, version, &self.from_method);
            if read(method.as_raw().addr()) == Some(version) {
                return loader;
            }
        }
    }
}

impl Jvmti {
    /// A class that keeps the method's loaded, or `None` if HotSpot can be asked without one.
    pub(super) fn hold_loader(&self, method: MethodId) -> Result<Option<Temporary<'_>>> {
        let Some(ways) = self.ways_to_loaders() else { return Ok(None) };
        self.admit(&sys::functions::GetMethodDeclaringClass)?;
        let known = self.0.method_owners.lock().owners.get(&method).cloned();
        let held = match known {
            Some(owner) => self.hold_owner(&owner)?,
            None => self.find_loader(ways, method)?,
        };
        let code = ErrorCode::INVALID_METHODID;
        held.map(Some).ok_or_else(|| self.failure(&sys::functions::GetMethodDeclaringClass, code))
    }

    /// Spares `hold_loader` the list of all classes, which keeps them from being unloaded in the current collection.
    pub(super) fn note_loader(&self, class: &JClass<'_>, methods: &[MethodId]) {
        if let (Some(&method), Some(ways)) = (methods.first(), self.ways_to_loaders())
            && let Some(loader) = reader().and_then(|mut read| ways.loader_of(&mut read, method))
            && let Ok(None) = self.hold_known_loader(loader)
        {
            _ = self.remember_loader(loader, class);
        }
    }

    #[cold]
    fn find_loader(&self, ways: Ways, method: MethodId) -> Result<Option<Temporary<'_>>> {
        let mut read = reader().context("cannot open a pipe")?;
        let Some(loader) = ways.loader_of(&mut read, method) else { return Ok(None) };
        let mut found = self.hold_known_loader(loader)?;
        if found.is_none() {
            if self.is_running_here(method) {
                // SAFETY: a running method's class stays loaded, and the result is that class.
                unsafe { self.remember_loader(loader, self.ask_declaring_class(method)?.view()) }?;
            } else {
                self.list_loaders(ways, &mut read, loader)?;
            }
            found = self.hold_known_loader(loader)?;
        }
        let Some((owner, held)) = found else { return Ok(None) };
        let mut known = self.0.method_owners.lock();
        if known.owners.len() >= MAX_KNOWN {
            known.owners.clear();
        }
        known.owners.insert(method, owner);
        Ok(Some(held))
    }

    /// Remembers those up to `wanted`. HotSpot lists the newest first.
    fn list_loaders(&self, ways: Ways, read: Read<'_>, wanted: usize) -> Result<()> {
        // SAFETY: the result is an array of new local references.
        let classes = unsafe { self.temporaries(&get_array!(self, GetLoadedClasses)?) };
        let mut last = None;
        for class in &classes {
            // A collection may move the object meanwhile, so this only says which classes to skip.
            let guess = follow(read, class.as_raw().addr(), &ways.from_class);
            if guess.is_some() && guess == last {
                continue;
            }
            if let Some(guess) = guess
                && self.hold_known_loader(guess)?.is_some()
            {
                last = Some(guess);
                continue;
            }
            // SAFETY: it is a class.
            let class = unsafe { class.view() };
            let method = self.read_class_methods(class).unwrap_or_default().first().copied();
            let Some(loader) = method.and_then(|method| ways.loader_of(read, method)) else { continue };
            self.remember_loader(loader, class)?;
            if loader == wanted {
                break;
            }
        }
        Ok(())
    }

    fn remember_loader(&self, loader: usize, class: &JClass<'_>) -> Result<()> {
        // SAFETY: the class is valid, and the result is null or a new weak reference to it.
        let owner = unsafe {
            let raw = self.new_reference_anywhere(|jni| {
                self.release_queued(jni);
                raw_jni!(jni, NewWeakGlobalRef, class.as_raw())
            })?;
            if raw.is_null() {
                return Err(Error::with_code(
                    ErrorCode::OUT_OF_MEMORY,
                    "the JVM has no memory for a reference",
                ));
            }
            Arc::new(WeakRef::from_raw(self, raw))
        };
        let mut known = self.0.method_owners.lock();
        if known.loaders.len() >= MAX_KNOWN {
            known.loaders.clear();
        }
        known.loaders.insert(loader, owner);
        Ok(())
    }

    /// `None` also if the address has passed to another loader.
    fn hold_known_loader(&self, loader: usize) -> Result<Option<(Owner, Temporary<'_>)>> {
        let Some(owner) = self.0.method_owners.lock().loaders.get(&loader).cloned() else { return Ok(None) };
        Ok(self.hold_owner(&owner)?.map(|held| (owner, held)))
    }

    fn hold_owner(&self, owner: &Owner) -> Result<Option<Temporary<'_>>> {
        // SAFETY: the weak reference is valid, and the result is null or a new local one.
        unsafe {
            let raw = self.new_reference_anywhere(|jni| raw_jni!(jni, NewLocalRef, owner.as_raw()))?;
            Ok((!raw.is_null()).then(|| Temporary::new(self, raw)))
        }
    }

    /// It also works in an event without JNI, where JVMTI makes references too.
    ///
    /// # Safety
    /// The event is not restricted, and `make` only makes and deletes references.
    unsafe fn new_reference_anywhere(
        &self,
        make: impl FnOnce(*mut sys::JNIEnv) -> sys::jobject,
    ) -> Result<sys::jobject> {
        let jni = self.attached_jni()?;
        // SAFETY: it is this thread's, and the caller vouches for the rest.
        Ok(unsafe { without_pending(jni, || make(jni)) })
    }

    /// `None` if this JVM has the fix or unloads only in a pause, and in a phase without unloading.
    fn ways_to_loaders(&self) -> Option<Ways> {
        static WAYS: OnceLock<Option<Ways>> = OnceLock::new();

        let known = WAYS.get().copied();
        if matches!(known, Some(None))
            || self.vm_kind() != VmKind::HotSpot
            || self.phase().ok()? != Phase::LIVE
        {
            return None;
        }
        let ways = known.unwrap_or_else(|| self.unloads_held_class().then(|| self.learn_ways()).flatten());
        *WAYS.get_or_init(|| ways)
    }

    fn unloads_held_class(&self) -> bool {
        let release = Release::new(self.version().jdk(), self.hotspot_version().unwrap_or_default());
        let collectors = [c"UseG1GC", c"UseConcMarkSweepGC", c"UseShenandoahGC", c"UseZGC"];
        // SAFETY: each flag is a `bool` that is settled before the heap exists.
        let is_used = |flag| unsafe { self.boolean_flag(flag) } == Some(true);
        !matches!(release, Release(17, 17..) | Release(21, 7..) | Release(24.., _))
            && collectors.into_iter().any(is_used)
    }

    fn learn_ways(&self) -> Option<Ways> {
        let [code, pool, class, _] = self.way_to_classes()?;
        let loader = self.vm_field(&[c"Klass", c"InstanceKlass"], c"_class_loader_data")?.offset;
        let in_mirror = self.class_pointer_offset()? as usize;
        Some(Ways { from_method: [code, pool, class, loader], from_class: [0, in_mirror, loader] })
    }
}
