//! `export_agent!`.

use crate::listener::delivery::Delivery;
use crate::listener::plan::Plan;
use crate::{Agent, Event, Listener, Load, Result};

/// Makes the library an agent. Use it once, in a `cdylib`.
///
/// It takes one or more `#[jvmti_event]` functions or [`Agent`] types. They share one JVMTI environment, and are
/// loaded and get each event in the order given, but see [`Options::finish`](crate::Options::finish). Each type is a [component](crate::Load::component), and each entry
/// may have a `#[cfg(..)]`.
#[macro_export]
macro_rules! export_agent {
    ($($agents:tt)*) => { $crate::__private::agent_list!($crate; $($agents)*); };
}

/// The entry points, for the type that `agent_list!` has made of the list.
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($agent:ty) => {
        #[cfg(panic = "abort")]
        ::core::compile_error!(
            "an agent must not be built with `panic = \"abort\"`: a panic would kill the JVM"
        );

        const _: () = {
            use $crate::__private as __jvmti;

            struct __Exported;

            impl __jvmti::Export for __Exported {
                type Agent = $agent;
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
            unsafe extern "system" fn Agent_OnUnload(vm: *mut $crate::sys::JavaVM) {
                // SAFETY: this is the JVM's argument to this entry point.
                unsafe { __jvmti::unload::<__Exported>(vm) }
            }

            /// `cargo jvmti detach` looks for this name.
            #[unsafe(no_mangle)]
            static JVMTI_AGENT_TAKES_COMMANDS: u8 = 1;
        };
    };
}

/// Stands in the list for an entry that `cfg` leaves out, or for a function that has no listener type.
#[derive(Debug)]
pub struct Absent<const IS_FORGOTTEN: bool>;

#[diagnostic::do_not_recommend]
impl<const IS_FORGOTTEN: bool> Listener for Absent<IS_FORGOTTEN> {
    const PLAN: Plan = Plan::of(&[]);
    const __IS_FORGOTTEN: bool = IS_FORGOTTEN;

    fn dispatch<E: Event>(&self, _: &mut Delivery<'_, E>) {}
}

#[diagnostic::do_not_recommend]
impl<const IS_FORGOTTEN: bool> Agent for Absent<IS_FORGOTTEN> {
    fn load(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self)
    }
}
