//! A VM that unloads classes, reuses their method ids, and notes when it is shown a stale one.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};
use std::{mem, process, ptr};

use jvmti_agent::host::{MethodDescription, Reference, Status, ThreadDescription, ThreadId, Vm};
use jvmti_agent::sys::{self, JNIEnv, jobject};
use jvmti_agent::{ErrorCode, Frame, MethodId, VmKind};

/// Its address is its `JNIEnv`. A class's number is every reference to it.
#[repr(C)]
pub(super) struct UnloadingVm {
    jni: &'static Table,
    kind: VmKind,
    /// The one method of each class, with its descriptor.
    pub(super) classes: Mutex<BTreeMap<usize, (MethodId, &'static str)>>,
    pub(super) stack: Mutex<Vec<Frame>>,
    pub(super) stale_uses: AtomicUsize,
    pub(super) searches: AtomicUsize,
    pub(super) kept_references: AtomicUsize,
}

impl UnloadingVm {
    pub(super) fn new(kind: VmKind) -> Self {
        Self {
            jni: &TABLE,
            kind,
            classes: Mutex::default(),
            stack: Mutex::default(),
            stale_uses: 0.into(),
            searches: 0.into(),
            kept_references: 0.into(),
        }
    }

    fn follow(&self, method: MethodId) -> Status<(usize, &'static str)> {
        let classes = self.classes.lock().unwrap();
        let found = classes.iter().find(|(_, (id, _))| *id == method);
        found.map(|(&class, &(_, descriptor))| (class, descriptor)).ok_or_else(|| {
            self.stale_uses.fetch_add(1, Relaxed);
            ErrorCode::INTERNAL
        })
    }
}

// SAFETY: references and ids are numbers that are only looked up. It reuses ids only while it poses as a VM that does.
unsafe impl Vm for UnloadingVm {
    fn vm_kind(&self) -> VmKind {
        self.kind
    }

    fn jni_env(&self) -> *mut JNIEnv {
        ptr::from_ref(self).cast_mut().cast()
    }

    fn current_thread(&self) -> Option<ThreadId> {
        Some(ThreadId(1))
    }

    fn thread_id(&self, _: Reference<'_>) -> Status<ThreadId> {
        Ok(ThreadId(1))
    }

    fn thread_reference(&self, _: ThreadId) -> Status<sys::jthread> {
        Ok(ptr::without_provenance_mut(usize::MAX))
    }

    fn thread_info(&self, _: Reference<'_>) -> Status<ThreadDescription> {
        Ok(ThreadDescription::new("main"))
    }

    fn stack(&self, _: ThreadId) -> Status<Vec<Frame>> {
        Ok(self.stack.lock().unwrap().clone())
    }

    fn loaded_classes(&self) -> Status<Vec<sys::jclass>> {
        self.searches.fetch_add(1, Relaxed);
        Ok(self.classes.lock().unwrap().keys().map(|&class| ptr::without_provenance_mut(class)).collect())
    }

    fn class_signature(&self, class: Reference<'_>) -> Status<String> {
        Ok(format!("LC{};", class.as_raw().addr()))
    }

    fn class_methods(&self, class: Reference<'_>) -> Status<Vec<MethodId>> {
        Ok(vec![self.classes.lock().unwrap()[&class.as_raw().addr()].0])
    }

    fn method_info(&self, method: MethodId) -> Status<MethodDescription> {
        Ok(MethodDescription::new("run", self.follow(method)?.1))
    }

    fn declaring_class(&self, method: MethodId) -> Status<sys::jclass> {
        Ok(ptr::without_provenance_mut(self.follow(method)?.0))
    }
}

#[repr(transparent)]
struct Table(sys::JNINativeInterface_);

// SAFETY: it holds only functions, and is never changed.
unsafe impl Send for Table {}
// SAFETY: as above.
unsafe impl Sync for Table {}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    const SLOTS: usize = size_of::<Table>() / size_of::<*const ()>();
    // SAFETY: the table is an array of pointers, and `missing` reads no argument and never returns.
    let mut table: sys::JNINativeInterface_ = unsafe { mem::transmute([missing as *const (); SLOTS]) };
    table.v1_6.EnsureLocalCapacity = ensure_capacity;
    table.v1_6.ExceptionOccurred = exception;
    table.v1_6.ExceptionCheck = has_exception;
    table.v1_6.NewLocalRef = new_local;
    table.v1_6.DeleteLocalRef = delete_local;
    table.v1_6.NewGlobalRef = keep;
    table.v1_6.NewWeakGlobalRef = keep;
    table.v1_6.DeleteGlobalRef = release;
    table.v1_6.DeleteWeakGlobalRef = release;
    Table(table)
});

extern "system" fn missing() -> ! {
    process::abort()
}

extern "system" fn ensure_capacity(_: *mut JNIEnv, _: sys::jint) -> sys::jint {
    sys::JNI_OK
}

extern "system" fn exception(_: *mut JNIEnv) -> jobject {
    ptr::null_mut()
}

extern "system" fn has_exception(_: *mut JNIEnv) -> bool {
    false
}

extern "system" fn delete_local(_: *mut JNIEnv, _: jobject) {}

unsafe extern "system" fn new_local(env: *mut JNIEnv, class: jobject) -> jobject {
    // SAFETY: only an `UnloadingVm` has this table.
    let vm = unsafe { &*env.cast::<UnloadingVm>() };
    if vm.classes.lock().unwrap().contains_key(&class.addr()) { class } else { ptr::null_mut() }
}

unsafe extern "system" fn keep(env: *mut JNIEnv, class: jobject) -> jobject {
    // SAFETY: only an `UnloadingVm` has this table.
    let (vm, class) = unsafe { (&*env.cast::<UnloadingVm>(), new_local(env, class)) };
    vm.kept_references.fetch_add(usize::from(!class.is_null()), Relaxed);
    class
}

unsafe extern "system" fn release(env: *mut JNIEnv, _: jobject) {
    // SAFETY: only an `UnloadingVm` has this table.
    unsafe { &*env.cast::<UnloadingVm>() }.kept_references.fetch_sub(1, Relaxed);
}
