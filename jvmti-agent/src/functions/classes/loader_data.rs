//! Finds HotSpot's `ClassLoaderData` for a method or a class. All classes of one are unloaded together.
//!
//! The system does each read, so memory that has been freed is only an error.

use std::sync::OnceLock;

use jni::objects::JClass;

use crate::env::Jvmti;
use crate::env::vm_release::Release;
use crate::env::wild_ids::{Read, follow};
use crate::{MethodId, Phase, VmKind};

/// The address of a `ClassLoaderData`. It can pass to another once that is unloaded.
pub(super) type Loader = usize;

/// The offsets that lead there.
#[derive(Clone, Copy)]
pub(super) struct Ways {
    from_method: [usize; 4],
    /// From a reference to a class.
    from_class: [usize; 3],
}

impl Ways {
    /// `None` once the class is unloaded. A redefinition may free the method meanwhile, but changes its id's word first.
    pub(super) fn of_method(&self, read: Read<'_>, method: MethodId) -> Option<Loader> {
        loop {
            let version = read(method.as_raw().addr())?;
            let loader = follow(read, version, &self.from_method);
            if read(method.as_raw().addr()) == Some(version) {
                return loader;
            }
        }
    }

    /// `class` is a local reference. A collection may be moving the object, and then the result is wrong.
    pub(super) fn guess(&self, read: Read<'_>, class: &JClass<'_>) -> Option<Loader> {
        follow(read, class.as_raw().addr(), &self.from_class)
    }

    /// The guess that comes again after a call which waits for any pause.
    pub(super) fn of_class(&self, jvmti: &Jvmti, read: Read<'_>, class: &JClass<'_>) -> Option<Loader> {
        let mut earlier = self.guess(read, class);
        loop {
            jvmti.class_status(class).ok()?;
            let later = self.guess(read, class);
            if std::mem::replace(&mut earlier, later) == later {
                return later;
            }
        }
    }
}

impl Jvmti {
    /// `None` unless a class can now be unloaded under a reference that came from a method id (JDK-8339725).
    pub(super) fn ways_to_loaders(&self) -> Option<Ways> {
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
