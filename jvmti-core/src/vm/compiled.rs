//! Telling agents of machine code.

use std::sync::{Mutex, MutexGuard};
use std::{mem, ptr};

use super::compiled_method::{CompiledMethod, count};
use super::dispatch::Origin;
use super::{EnvironmentId, EventHandler, Owner, Status};
use crate::events::{CompiledMethodLoad, CompiledMethodUnload, DynamicCodeGenerated};
use crate::types::poison::IgnorePoison;
use crate::{Capabilities, ErrorCode, EventId, MethodId, raw};

#[derive(Default)]
pub(super) struct PendingUnloads(Mutex<Vec<(MethodId, usize)>>);

impl PendingUnloads {
    fn lock(&self) -> MutexGuard<'_, Vec<(MethodId, usize)>> {
        self.0.lock().ignore_poison()
    }
}

impl<O: Owner> EventHandler<O> {
    /// Sends the pending unloads, and then CompiledMethodLoad. Post all code from one thread, or an agent may hear
    /// of new code at an address before it hears that the old is gone.
    ///
    /// # Safety
    /// The method ids are this VM's, and agents may read the code.
    pub unsafe fn post_compiled_method(&self, code: &CompiledMethod) {
        self.post_pending_unloads();
        if self.is_enabled::<CompiledMethodLoad>() {
            // SAFETY: the caller vouches for the ids and the code, and the arrays outlive the call.
            code.with_args(|args| unsafe { self.send::<CompiledMethodLoad>(Origin::NONE, &args, |_| true) });
        }
    }

    /// Notes that code was discarded, for a VM that cannot call agents where it finds that out.
    pub fn queue_compiled_method_unload(&self, method: MethodId, address: usize) {
        if self.is_enabled::<CompiledMethodUnload>() {
            self.unloads.lock().push((method, address));
        }
    }

    /// Sends the unloads that were queued. Every load does this first.
    pub fn post_pending_unloads(&self) {
        let pending = mem::take(&mut *self.unloads.lock());
        for (method, address) in pending {
            let args = raw::CompiledMethodUnload {
                method: method.as_raw(),
                code_address: ptr::with_exposed_provenance(address),
            };
            // SAFETY: the event promises nothing of either argument.
            unsafe { self.send::<CompiledMethodUnload>(Origin::NONE, &args, |_| true) };
        }
    }

    /// GenerateEvents: sends the code that the owner lists to one environment, if that has the event enabled.
    ///
    /// # Safety
    /// What the owner lists is as [`post_compiled_method`](Self::post_compiled_method) asks.
    pub unsafe fn generate_events(&self, env: EnvironmentId, event: EventId) -> Status {
        self.client(env)?;
        match event {
            EventId::COMPILED_METHOD_LOAD => {
                self.require(env, Capabilities::GENERATE_COMPILED_METHOD_LOAD_EVENTS)?;
                self.post_pending_unloads();
                self.owner.compiled_methods(&mut |code| {
                    // SAFETY: the caller vouches for the ids and the code, and the arrays outlive the call.
                    code.with_args(|args| unsafe {
                        self.send::<CompiledMethodLoad>(Origin::NONE, &args, |other| other == env)
                    });
                });
            }
            EventId::DYNAMIC_CODE_GENERATED => self.owner.dynamic_code(&mut |name, address, size| {
                let code_address = ptr::with_exposed_provenance(address);
                let args =
                    raw::DynamicCodeGenerated { name: name.as_ptr(), code_address, code_size: count(size) };
                // SAFETY: the caller vouches for the code, and the name outlives the call.
                unsafe { self.send::<DynamicCodeGenerated>(Origin::NONE, &args, |other| other == env) };
            }),
            _ => return Err(ErrorCode::ILLEGAL_ARGUMENT),
        }
        Ok(())
    }
}
