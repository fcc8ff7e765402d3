//! Telling agents of machine code.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{mem, ptr};

use super::dispatch::Origin;
use super::{EnvironmentId, EventHandler, Owner, Status};
use crate::events::{CompiledMethodLoad, CompiledMethodUnload, DynamicCodeGenerated};
use crate::{Capabilities, ErrorCode, EventId, Frame, MethodId, raw, sys};

/// A method's machine code, from which the map and the `compile_info` of CompiledMethodLoad are made.
#[derive(Clone, Debug)]
pub struct CompiledMethod {
    method: MethodId,
    address: usize,
    size: usize,
    records: Vec<Record>,
}

#[derive(Clone, Debug)]
struct Record {
    pc: usize,
    methods: Vec<MethodId>,
    locations: Vec<sys::jint>,
}

impl CompiledMethod {
    /// The `size` bytes of code at `address`.
    pub fn new(method: MethodId, address: usize, size: usize) -> Self {
        Self { method, address, size, records: Vec::new() }
    }

    /// Adds the frames that `pc` stands for: innermost first, and the compiled method last. The last one's
    /// location also goes into the map. A record without frames is left out.
    #[must_use]
    pub fn record(mut self, pc: usize, frames: &[Frame]) -> Self {
        if !frames.is_empty() {
            let methods = frames.iter().map(Frame::method).collect();
            let locations = frames.iter().map(|frame| frame.location().try_into().unwrap_or(-1)).collect();
            self.records.insert(
                self.records.partition_point(|record| record.pc <= pc),
                Record { pc, methods, locations },
            );
        }
        self
    }

    /// Lends the event's arguments.
    fn with_args(&self, f: impl FnOnce(raw::CompiledMethodLoad)) {
        let entry = |record: &Record| sys::jvmtiAddrLocationMap {
            start_address: ptr::with_exposed_provenance(record.pc),
            location: record.locations.last().copied().unwrap_or(-1).into(),
        };
        let stack = |record: &Record| sys::PCStackInfo {
            pc: ptr::with_exposed_provenance_mut(record.pc),
            numstackframes: count(record.methods.len()),
            methods: record.methods.as_ptr().cast_mut().cast(),
            bcis: record.locations.as_ptr().cast_mut(),
        };
        let map: Vec<_> = self.records.iter().map(entry).filter(|entry| entry.location >= 0).collect();
        let mut stacks: Vec<_> = self.records.iter().map(stack).collect();
        let inline = sys::jvmtiCompiledMethodLoadInlineRecord {
            header: sys::jvmtiCompiledMethodLoadRecordHeader {
                kind: sys::JVMTI_CMLR_INLINE_INFO,
                majorinfoversion: 1,
                minorinfoversion: 0,
                next: ptr::null_mut(),
            },
            numpcs: count(stacks.len()),
            pcinfo: stacks.as_mut_ptr(),
        };
        f(raw::CompiledMethodLoad {
            method: self.method.as_raw(),
            code_size: count(self.size),
            code_address: ptr::with_exposed_provenance(self.address),
            map_length: count(map.len()),
            map: if map.is_empty() { ptr::null() } else { map.as_ptr() },
            compile_info: (&raw const inline).cast(),
        });
    }
}

fn count(length: usize) -> sys::jint {
    length.try_into().unwrap_or(sys::jint::MAX)
}

#[derive(Default)]
pub(super) struct PendingUnloads(Mutex<Vec<(MethodId, usize)>>);

impl PendingUnloads {
    fn lock(&self) -> MutexGuard<'_, Vec<(MethodId, usize)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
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
