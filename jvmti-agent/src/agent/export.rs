//! The library's entry points.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use super::install::install;
use super::trampolines::Locate;
use super::{failure, pin, running};
use crate::env::aligned_stack::AlignedStack;
use crate::env::panic_hook;
use crate::listener::Parts;
use crate::listener::delivery::Delivery;
use crate::listener::instance::Instance;
use crate::listener::plan::{HandlerSet, Plan};
use crate::report::{report, set_agent_name};
use crate::{Agent, Error, Event, Listener, Load, Result, sys};

/// Makes the library an agent. Use it once, in a `cdylib`.
///
/// It takes one or more `#[jvmti_event]` functions or [`Agent`] types. They share one JVMTI environment, and are
/// loaded and get each event in the order given.
#[macro_export]
macro_rules! export_agent {
    () => { ::core::compile_error!("name the handlers or agents to export, as in `export_agent!(started)`"); };
    (@list $last:ty) => { $last };
    (@list $first:ty, $($rest:ty),+) => { $crate::__private::Pair<$first, $crate::export_agent!(@list $($rest),+)> };
    ($($agent:ty),+ $(,)?) => {
        #[cfg(panic = "abort")]
        ::core::compile_error!("an agent must not be built with `panic = \"abort\"`: a panic would kill the JVM");

        const _: () = {
            use $crate::__private as __jvmti;

            struct __Exported;

            impl __jvmti::Export for __Exported {
                type Agent = $crate::export_agent!(@list $($agent),+);
                const NAME: &'static str = ::core::module_path!();

                #[inline(always)]
                fn slot() -> &'static __jvmti::Slot<Self::Agent> {
                    static SLOT: __jvmti::Slot<<__Exported as __jvmti::Export>::Agent> = __jvmti::Slot::new();
                    &SLOT
                }
            }

            #[unsafe(no_mangle)]
            unsafe extern "system" fn Agent_OnLoad(
                vm: *mut $crate::sys::JavaVM,
                options: *const ::core::ffi::c_char,
                _: *mut ::core::ffi::c_void,
            ) -> i32 {
                // SAFETY: these are the JVM's arguments to this entry point.
                unsafe { __jvmti::load::<__Exported>(vm, options, __jvmti::Entry::OnLoad) }
            }

            #[unsafe(no_mangle)]
            unsafe extern "system" fn Agent_OnAttach(
                vm: *mut $crate::sys::JavaVM,
                options: *const ::core::ffi::c_char,
                _: *mut ::core::ffi::c_void,
            ) -> i32 {
                // SAFETY: these are the JVM's arguments to this entry point.
                unsafe { __jvmti::load::<__Exported>(vm, options, __jvmti::Entry::OnAttach) }
            }

            #[unsafe(no_mangle)]
            extern "system" fn Agent_OnUnload(_: *mut $crate::sys::JavaVM) {
                __jvmti::unload::<__Exported>()
            }
        };
    };
}

/// What `export_agent!` declares.
pub trait Export {
    /// The exported agent. As supertraits of `Listener`, the thread bounds would fail three times over.
    type Agent: Agent + Send + Sync;
    /// The module that exports it.
    const NAME: &'static str;

    /// The static that holds it.
    fn slot() -> &'static Slot<Self::Agent>;
}

/// Where a library keeps its agent.
#[derive(Debug)]
pub struct Slot<A> {
    instance: AtomicPtr<Instance<A>>,
    is_taken: AtomicBool,
}

impl<A> Slot<A> {
    /// An empty slot.
    #[expect(clippy::new_without_default, reason = "only ever a static")]
    pub const fn new() -> Self {
        Self { instance: AtomicPtr::new(ptr::null_mut()), is_taken: AtomicBool::new(false) }
    }

    fn get(&self) -> Option<&'static Instance<A>> {
        // SAFETY: the pointer is null, or to an instance that is never freed.
        unsafe { self.instance.load(Ordering::Acquire).as_ref() }
    }
}

struct InSlot<X>(PhantomData<X>);

impl<X: Export> Locate for InSlot<X> {
    type Agent = X::Agent;

    fn publish(instance: &'static Instance<X::Agent>) {
        X::slot().instance.store(ptr::from_ref(instance).cast_mut(), Ordering::Release);
        running::set(&instance.handlers.jvmti, &instance.agent);
    }

    #[inline(always)]
    unsafe fn instance(_: *mut sys::jvmtiEnv) -> &'static Instance<X::Agent> {
        // SAFETY: the caller says that it was published, and a slot is never cleared.
        unsafe { &*X::slot().instance.load(Ordering::Acquire) }
    }
}

/// Which entry point the JVM called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// At start-up.
    OnLoad,
    /// In a running JVM.
    OnAttach,
}

/// Loads the exported agent, or prints why not.
///
/// # Safety
/// The arguments are those that the JVM is passing to `entry` on this thread.
pub unsafe fn load<X: Export>(vm: *mut sys::JavaVM, options: *const c_char, entry: Entry) -> sys::jint {
    let _aligned = AlignedStack::HERE;
    set_agent_name(X::NAME.split("::").next().unwrap_or(X::NAME));
    // SAFETY: a `JavaVM` lasts as long as the process.
    unsafe { panic_hook::install_hook(vm) };
    // SAFETY: the options are null or a C string that lasts for this call.
    let options = if options.is_null() { c"" } else { unsafe { CStr::from_ptr(options) } };
    let (slot, options) = (X::slot(), options.to_bytes());
    let loaded = match (slot.is_taken.swap(true, Ordering::AcqRel), entry, slot.get()) {
        (false, ..) => {
            // SAFETY: the caller vouches for `vm` and `entry`.
            unsafe { install::<InSlot<X>>(vm, options, entry == Entry::OnAttach) }.map(drop).map_err(
                |error| {
                    running::clear();
                    slot.is_taken.store(false, Ordering::Release);
                    pin::keep_library_loaded();
                    error.context("cannot load")
                },
            )
        }
        (true, Entry::OnAttach, Some(instance)) => {
            instance.reattach(options).map_err(|error| error.context("cannot attach again"))
        }
        (true, ..) => {
            Err(Error::msg("cannot load: it is already loaded in this JVM; give the library only once"))
        }
    };
    let Err(error) = loaded else { return sys::JNI_OK };
    report(format_args!("{error}"));
    if entry == Entry::OnAttach {
        // SAFETY: the caller vouches for `vm` and `entry`.
        unsafe { failure::publish(vm, &error) };
    }
    sys::JNI_ERR
}

/// Tells the agent that the process ends. The JVM calls this once for each load; the agent hears it once.
pub fn unload<X: Export>() {
    let _aligned = AlignedStack::HERE;
    let slot = X::slot();
    if let (true, Some(instance)) = (slot.is_taken.swap(false, Ordering::AcqRel), slot.get()) {
        instance.unload();
    }
}

/// Two exported agents as one.
#[derive(Debug)]
pub struct Pair<A, B>(A, B);

impl<A: Agent, B: Agent> Agent for Pair<A, B> {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        Ok(Self(A::load(vm)?, B::load(vm)?))
    }
}

impl<A: Listener, B: Listener> Listener for Pair<A, B> {
    const PLAN: Plan = Plan::Group(&[A::PLAN, B::PLAN]);

    fn handler_set(&self, handler_set: &mut HandlerSet) {
        self.0.handler_set(handler_set);
        self.1.handler_set(handler_set);
    }

    fn parts<'a>(&'a self, parts: &mut Parts<'a>) {
        self.0.parts(parts);
        self.1.parts(parts);
    }

    #[inline(always)]
    fn dispatch<E: Event>(&self, delivery: &mut Delivery<'_, E>) {
        self.0.dispatch(delivery);
        self.1.dispatch(delivery);
    }
}
