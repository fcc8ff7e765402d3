// The expansion of:
//
// three.spec

#[doc = r" The C callback type of each event, and a struct of its arguments."]
#[allow(non_camel_case_types)]
pub mod raw {
    use crate::sys;
    #[doc = "The C callback of [`VmInit`](crate::events::VmInit)."]
    pub type jvmtiEventVMInit = unsafe extern "system" fn(
        jvmti_env: *mut sys::jvmtiEnv,
        jni_env: *mut sys::JNIEnv,
        thread: sys::jthread,
    );
    #[doc = "The arguments of [`jvmtiEventVMInit`], after the environment."]
    #[derive(Clone, Copy, Debug)]
    pub struct VmInit {
        #[doc = "A `JNIEnv*`."]
        pub jni_env: *mut sys::JNIEnv,
        #[doc = "A `jthread`."]
        pub thread: sys::jthread,
    }
    #[doc = "The C callback of [`VmDeath`](crate::events::VmDeath)."]
    pub type jvmtiEventVMDeath =
        unsafe extern "system" fn(jvmti_env: *mut sys::jvmtiEnv, jni_env: *mut sys::JNIEnv);
    #[doc = "The arguments of [`jvmtiEventVMDeath`], after the environment."]
    #[derive(Clone, Copy, Debug)]
    pub struct VmDeath {
        #[doc = "A `JNIEnv*`."]
        pub jni_env: *mut sys::JNIEnv,
    }
    #[doc = "The C callback of [`ObjectFree`](crate::events::ObjectFree)."]
    pub type jvmtiEventObjectFree = unsafe extern "system" fn(jvmti_env: *mut sys::jvmtiEnv, tag: sys::jlong);
    #[doc = "The arguments of [`jvmtiEventObjectFree`], after the environment."]
    #[derive(Clone, Copy, Debug)]
    pub struct ObjectFree {
        #[doc = "A `jlong`."]
        pub tag: sys::jlong,
    }
}
#[doc = r" One callback, or none, for each event. It has the layout of `jvmtiEventCallbacks`."]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct EventCallbacks {
    pub(crate) vm_init: Option<raw::jvmtiEventVMInit>,
    pub(crate) vm_death: Option<raw::jvmtiEventVMDeath>,
    reserved52: Option<unsafe extern "system" fn()>,
    pub(crate) object_free: Option<raw::jvmtiEventObjectFree>,
}
const _: () = assert!(size_of::<EventCallbacks>() == 4usize * size_of::<*const ()>());
#[doc = "The JVM is ready."]
#[derive(Debug)]
pub enum VmInit {}
impl Sealed for VmInit {}
impl Event for VmInit {
    const INFO: &'static EventInfo = &EventInfo::ALL[0usize];
}
impl JvmEvent for VmInit {
    type Args = raw::VmInit;
}
#[doc = "The JVM is ending."]
#[derive(Debug)]
pub enum VmDeath {}
impl Sealed for VmDeath {}
impl Event for VmDeath {
    const INFO: &'static EventInfo = &EventInfo::ALL[1usize];
}
impl JvmEvent for VmDeath {
    type Args = raw::VmDeath;
}
#[doc = "A tagged object was collected."]
#[derive(Debug)]
pub enum ObjectFree {}
impl Sealed for ObjectFree {}
impl Event for ObjectFree {
    const INFO: &'static EventInfo = &EventInfo::ALL[2usize];
}
impl JvmEvent for ObjectFree {
    type Args = raw::ObjectFree;
}
const _: () = assert!(::core::mem::offset_of!(EventCallbacks, vm_init) == 0usize * size_of::<*const ()>());
impl RawEvent for VmInit {
    type Callback = raw::jvmtiEventVMInit;
    const SLOT: usize = 0usize;
    #[inline]
    fn callback(table: &EventCallbacks) -> Option<Self::Callback> {
        table.vm_init
    }
    #[inline]
    fn callback_mut(table: &mut EventCallbacks) -> &mut Option<Self::Callback> {
        &mut table.vm_init
    }
    #[inline(always)]
    unsafe fn call(callback: Self::Callback, env: *mut sys::jvmtiEnv, args: &Self::Args) {
        unsafe { callback(env, args.jni_env, args.thread) }
    }
}
impl EventCallbacks {
    #[doc = "Calls the callback of [`VmInit`](crate::events::VmInit), if there is one."]
    #[doc = r""]
    #[doc = r" # Safety"]
    #[doc = r" The arguments must be what JVMTI promises the callback, and it must be fit to run now."]
    #[inline]
    #[allow(clippy::too_many_arguments)]
    pub unsafe fn dispatch_vm_init(
        &self,
        jvmti_env: *mut sys::jvmtiEnv,
        jni_env: *mut sys::JNIEnv,
        thread: sys::jthread,
    ) {
        if let Some(callback) = self.vm_init {
            unsafe { callback(jvmti_env, jni_env, thread) }
        }
    }
}
const _: () = assert!(::core::mem::offset_of!(EventCallbacks, vm_death) == 1usize * size_of::<*const ()>());
impl RawEvent for VmDeath {
    type Callback = raw::jvmtiEventVMDeath;
    const SLOT: usize = 1usize;
    #[inline]
    fn callback(table: &EventCallbacks) -> Option<Self::Callback> {
        table.vm_death
    }
    #[inline]
    fn callback_mut(table: &mut EventCallbacks) -> &mut Option<Self::Callback> {
        &mut table.vm_death
    }
    #[inline(always)]
    unsafe fn call(callback: Self::Callback, env: *mut sys::jvmtiEnv, args: &Self::Args) {
        unsafe { callback(env, args.jni_env) }
    }
}
impl EventCallbacks {
    #[doc = "Calls the callback of [`VmDeath`](crate::events::VmDeath), if there is one."]
    #[doc = r""]
    #[doc = r" # Safety"]
    #[doc = r" The arguments must be what JVMTI promises the callback, and it must be fit to run now."]
    #[inline]
    #[allow(clippy::too_many_arguments)]
    pub unsafe fn dispatch_vm_death(&self, jvmti_env: *mut sys::jvmtiEnv, jni_env: *mut sys::JNIEnv) {
        if let Some(callback) = self.vm_death {
            unsafe { callback(jvmti_env, jni_env) }
        }
    }
}
const _: () =
    assert!(::core::mem::offset_of!(EventCallbacks, object_free) == 3usize * size_of::<*const ()>());
impl RawEvent for ObjectFree {
    type Callback = raw::jvmtiEventObjectFree;
    const SLOT: usize = 3usize;
    #[inline]
    fn callback(table: &EventCallbacks) -> Option<Self::Callback> {
        table.object_free
    }
    #[inline]
    fn callback_mut(table: &mut EventCallbacks) -> &mut Option<Self::Callback> {
        &mut table.object_free
    }
    #[inline(always)]
    unsafe fn call(callback: Self::Callback, env: *mut sys::jvmtiEnv, args: &Self::Args) {
        unsafe { callback(env, args.tag) }
    }
}
impl EventCallbacks {
    #[doc = "Calls the callback of [`ObjectFree`](crate::events::ObjectFree), if there is one."]
    #[doc = r""]
    #[doc = r" # Safety"]
    #[doc = r" The arguments must be what JVMTI promises the callback, and it must be fit to run now."]
    #[inline]
    #[allow(clippy::too_many_arguments)]
    pub unsafe fn dispatch_object_free(&self, jvmti_env: *mut sys::jvmtiEnv, tag: sys::jlong) {
        if let Some(callback) = self.object_free {
            unsafe { callback(jvmti_env, tag) }
        }
    }
}
pub(super) const NAMES_ITS_THREAD: EventMask = EventMask::NONE.union(EventMask::of(EventId::VM_INIT));
impl<O: Owner> EventHandler<O> {
    #[doc = "Sends [`VmInit`](crate::events::VmInit) to the environments that want it."]
    #[doc = r""]
    #[doc = r" # Safety"]
    #[doc = r" The arguments are what JVMTI promises a callback of this event, on this thread."]
    #[inline]
    #[allow(clippy::too_many_arguments)]
    pub unsafe fn dispatch_vm_init(&self, jni_env: *mut sys::JNIEnv, thread: sys::jthread) {
        #[inline(never)]
        unsafe fn out_of_line<O: Owner>(
            handler: &EventHandler<O>,
            jni_env: *mut sys::JNIEnv,
            thread: sys::jthread,
        ) {
            unsafe {
                handler.post::<events::VmInit>(
                    Origin { jni: jni_env, thread: thread },
                    raw::VmInit { jni_env, thread },
                )
            }
        }
        if self.is_due::<events::VmInit>() {
            unsafe { out_of_line(self, jni_env, thread) }
        }
    }
    #[doc = "Sends [`VmDeath`](crate::events::VmDeath) to the environments that want it."]
    #[doc = r""]
    #[doc = r" # Safety"]
    #[doc = r" The arguments are what JVMTI promises a callback of this event, on this thread."]
    #[inline]
    #[allow(clippy::too_many_arguments)]
    pub unsafe fn dispatch_vm_death(&self, jni_env: *mut sys::JNIEnv) {
        #[inline(never)]
        unsafe fn out_of_line<O: Owner>(handler: &EventHandler<O>, jni_env: *mut sys::JNIEnv) {
            unsafe {
                handler.post::<events::VmDeath>(
                    Origin { jni: jni_env, thread: ::core::ptr::null_mut() },
                    raw::VmDeath { jni_env },
                )
            }
        }
        if self.is_due::<events::VmDeath>() {
            unsafe { out_of_line(self, jni_env) }
        }
    }
    #[doc = "Sends [`ObjectFree`](crate::events::ObjectFree) to the environments that want it."]
    #[doc = r""]
    #[doc = r" # Safety"]
    #[doc = r" The arguments are what JVMTI promises a callback of this event, on this thread."]
    #[inline]
    #[allow(clippy::too_many_arguments)]
    pub unsafe fn dispatch_object_free(&self, tag: sys::jlong) {
        #[inline(never)]
        unsafe fn out_of_line<O: Owner>(handler: &EventHandler<O>, tag: sys::jlong) {
            unsafe {
                handler.post::<events::ObjectFree>(
                    Origin { jni: ::core::ptr::null_mut(), thread: ::core::ptr::null_mut() },
                    raw::ObjectFree { tag },
                )
            }
        }
        if self.is_due::<events::ObjectFree>() {
            unsafe { out_of_line(self, tag) }
        }
    }
}
pub(super) const EXTENSIONS: &[ExtensionEvent] = &[];
