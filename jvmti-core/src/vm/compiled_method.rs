//! A method's machine code, as a VM describes it.

use std::{iter, ptr};

use crate::{Frame, MethodId, raw, sys};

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

    /// Adds the frames of the code that *ends* at `pc`, and starts at the next lower record or else at the method's
    /// first byte. For a call, `pc` is the return address. A record without frames is left out.
    ///
    /// The frames are innermost first, with the compiled method last. The inline record has `pc`, as HotSpot's does.
    /// The map has the last frame's location and the range's start, as JVMTI specifies.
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
    pub(super) fn with_args(&self, f: impl FnOnce(raw::CompiledMethodLoad)) {
        let starts = iter::once(self.address).chain(self.records.iter().map(|record| record.pc));
        let entry = |(start, record): (usize, &Record)| sys::jvmtiAddrLocationMap {
            start_address: ptr::with_exposed_provenance(start),
            location: record.locations.last().copied().unwrap_or(-1).into(),
        };
        let stack = |record: &Record| sys::PCStackInfo {
            pc: ptr::with_exposed_provenance_mut(record.pc),
            numstackframes: count(record.methods.len()),
            methods: record.methods.as_ptr().cast_mut().cast(),
            bcis: record.locations.as_ptr().cast_mut(),
        };
        let map: Vec<_> = starts.zip(&self.records).map(entry).filter(|entry| entry.location >= 0).collect();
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

pub(super) fn count(length: usize) -> sys::jint {
    length.try_into().unwrap_or(sys::jint::MAX)
}
