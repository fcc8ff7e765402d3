//! The two events whose result passes from one environment to the next.

use std::ptr;

use super::{Client, EventHandler, Owner};
use crate::events::{ClassFileLoadHook, NativeMethodBind};
use crate::{Capabilities, EventId, Phase, raw};

impl<O: Owner> EventHandler<O> {
    /// As `dispatch_class_file_load_hook`, for RetransformClasses: only environments that can retransform get it.
    ///
    /// With both, `new_class_data` is written only if an environment replaced the bytes, and is then the VM's to free.
    ///
    /// # Safety
    /// The arguments are what JVMTI promises a callback of ClassFileLoadHook, on this thread.
    pub unsafe fn dispatch_retransform(&self, args: &raw::ClassFileLoadHook) {
        // SAFETY: the caller's promise is the same.
        unsafe { self.chain_class_bytes(args, true) }
    }

    /// # Safety
    /// As for `dispatch_retransform`.
    pub(super) unsafe fn chain_class_bytes(&self, original: &raw::ClassFileLoadHook, is_retransform: bool) {
        if !self.is_in_phase::<ClassFileLoadHook>() {
            return;
        }
        let mut needed = if is_retransform { Capabilities::RETRANSFORM_CLASSES } else { Capabilities::NONE };
        if self.phase() == Phase::PRIMORDIAL {
            needed = needed
                | Capabilities::GENERATE_EARLY_CLASS_HOOK_EVENTS
                | Capabilities::GENERATE_ALL_CLASS_HOOK_EVENTS;
        }
        let (mut class_data, mut class_data_len) = (original.class_data, original.class_data_len);
        let pass_to = |client: &Client| {
            if !client.capabilities.contains(needed) {
                return;
            }
            let (mut data, mut len) = (ptr::null_mut(), 0);
            let (new_class_data, new_class_data_len) = (&raw mut data, &raw mut len);
            let args = raw::ClassFileLoadHook {
                class_data,
                class_data_len,
                new_class_data,
                new_class_data_len,
                ..*original
            };
            // SAFETY: the arguments are the caller's, or bytes that an agent allocated and handed over. Those are
            // freed once, when the next agent hands over others.
            unsafe {
                self.call::<ClassFileLoadHook>(client, original.jni_env, &args);
                if data.is_null() || data.cast_const() == original.class_data {
                    return;
                }
                if class_data != original.class_data && class_data != data {
                    self.owner.deallocate(class_data.cast_mut());
                }
            }
            (class_data, class_data_len) = (data, len);
        };
        self.router.for_each_in_two_groups(
            EventId::CLASS_FILE_LOAD_HOOK,
            || self.owner.current_thread().ok(),
            |client| !client.capabilities.contains(Capabilities::RETRANSFORM_CLASSES),
            pass_to,
        );
        if class_data != original.class_data {
            // SAFETY: the caller vouches for both pointers.
            unsafe {
                (*original.new_class_data, *original.new_class_data_len) =
                    (class_data.cast_mut(), class_data_len)
            };
        }
    }

    /// # Safety
    /// The arguments are what JVMTI promises a callback of NativeMethodBind, on this thread.
    pub(super) unsafe fn chain_native_address(&self, original: &raw::NativeMethodBind) {
        let jni_env = if self.phase() == Phase::PRIMORDIAL { ptr::null_mut() } else { original.jni_env };
        let mut address = original.address;
        // SAFETY: the arguments are the caller's, but for the address that the last agent chose.
        unsafe {
            self.for_each_client::<NativeMethodBind>(original.thread, |_, client| {
                let mut chosen = address;
                let args =
                    raw::NativeMethodBind { jni_env, address, new_address: &raw mut chosen, ..*original };
                self.call::<NativeMethodBind>(client, jni_env, &args);
                if !chosen.is_null() {
                    address = chosen;
                }
            });
            if address != original.address {
                *original.new_address = address;
            }
        }
    }
}
