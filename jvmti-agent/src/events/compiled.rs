//! What CompiledMethodLoad and DynamicCodeGenerated say about the machine code.

use std::ffi::c_void;
use std::ops::Range;
use std::{fmt, ptr};

use super::{CompiledMethodLoad, DynamicCodeGenerated};
use crate::env::memory::slice;
use crate::env::wild_ids::real_or_null;
use crate::{Frame, Jvmti, MethodId, VmKind, sys};

/// An entry of the address map, as the JVM gave it. For the code that it stands for, see
/// [`location_ranges`](CompiledMethodLoad::location_ranges).
#[repr(transparent)]
pub struct AddressLocation(sys::jvmtiAddrLocationMap);

impl AddressLocation {
    /// Where its code starts according to JVMTI, and where it *ends* on HotSpot.
    pub fn address(&self) -> usize {
        self.0.start_address.addr()
    }

    /// The bytecode index in the compiled method.
    pub fn location(&self) -> i64 {
        self.0.location
    }
}

impl fmt::Debug for AddressLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}@{}", self.address(), self.location())
    }
}

/// The Java frames that one range of compiled code stands for.
#[derive(Clone, Copy, Debug)]
pub struct InlineRecord<'a> {
    start: usize,
    address: usize,
    methods: &'a [MethodId],
    locations: &'a [sys::jint],
}

impl<'a> InlineRecord<'a> {
    /// The address at which this record's code *ends*. On HotSpot the frames are those of the instructions from the
    /// previous record's address, or from the method's start, up to this one; for a call it is the return address.
    pub fn address(&self) -> usize {
        self.address
    }

    /// The code that the frames stand for, which ends at [`address`](Self::address). It may be empty.
    pub fn range(&self) -> Range<usize> {
        self.start..self.address
    }

    /// The frames, innermost first and the compiled method last. A location may be negative.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = Frame> + ExactSizeIterator + use<'a> {
        self.methods
            .iter()
            .zip(self.locations)
            .map(|(&method, &location)| Frame::new(real_or_null(method), location.into()))
    }
}

/// # Safety
/// `code` is null, or the VM has generated `size` bytes there.
unsafe fn copy(jvmti: &Jvmti, code: *const c_void, size: usize) -> Vec<u8> {
    let size = if code.is_null() || !jvmti.vm_kind().is_like_hotspot() { 0 } else { size };
    // SAFETY: HotSpot never unmaps code, even if it has freed this, and a host's VM vouches for its own. The reads
    // are volatile and make no reference, as the JVM may write.
    (0..size).map(|offset| unsafe { code.cast::<u8>().add(offset).read_volatile() }).collect()
}

impl DynamicCodeGenerated {
    /// A copy of the machine code. The JVM may be patching it meanwhile, so an instruction can be half old, half new.
    ///
    /// It is empty on other VMs than HotSpot and the host, which may have unmapped the code.
    pub fn copy_code(&self) -> Vec<u8> {
        // SAFETY: the range is the event's.
        unsafe { copy(self.env(), self.args.code_address, self.code_size()) }
    }
}

impl CompiledMethodLoad {
    /// A copy of the machine code. The JVM may be patching it meanwhile, so an instruction can be half old, half new.
    ///
    /// It is empty on other VMs than HotSpot and the host, which may have unmapped the code.
    pub fn copy_code(&self) -> Vec<u8> {
        // SAFETY: the range is the event's.
        unsafe { copy(self.env(), self.args.code_address, self.code_size()) }
    }

    /// What was inlined where, by address. It is empty if the JVM gives no records, or only unknown kinds.
    /// Only HotSpot and the host give any.
    pub fn inline_records(&self) -> impl Iterator<Item = InlineRecord<'_>> {
        type Header = sys::jvmtiCompiledMethodLoadRecordHeader;
        let present = |header: *const Header| (!header.is_null()).then_some(header);
        // JVMTI leaves the layout to each VM, and OpenJ9 has its own.
        let first = if self.env().vm_kind().is_like_hotspot() { self.args.compile_info } else { ptr::null() };
        // SAFETY: `first` is null or a list of records, each starting with a header whose kind and version
        // give its layout. The JVM keeps the list and its arrays until the callback returns.
        unsafe {
            std::iter::successors(present(first.cast()), move |&header| present((*header).next))
                .filter(|&header| {
                    (*header).kind == sys::JVMTI_CMLR_INLINE_INFO && (*header).majorinfoversion == 1
                })
                .map(|header| &*header.cast::<sys::jvmtiCompiledMethodLoadInlineRecord>())
                .flat_map(|record| {
                    let stacks: &[sys::PCStackInfo] = slice(record.pcinfo, record.numpcs);
                    stacks.iter().scan(self.code_address(), |previous, info| {
                        let address = info.pc.addr();
                        Some(InlineRecord {
                            start: std::mem::replace(previous, address).min(address),
                            address,
                            methods: slice(info.methods.cast(), info.numstackframes),
                            locations: slice(info.bcis, info.numstackframes),
                        })
                    })
                })
        }
    }

    /// Each range of the machine code whose bytecode index in the compiled method is known, with that index.
    ///
    /// The ranges ascend, lie inside the code, and are not empty. Inlined code has the index of the outermost call.
    pub fn location_ranges(&self) -> Vec<(Range<usize>, i64)> {
        let (first, end) = (self.code_address(), self.code_address().saturating_add(self.code_size()));
        // The map leaves out code that has no index, so only the records tell where the next range starts.
        let of_record =
            |record: InlineRecord<'_>| Some((record.range(), i64::from(*record.locations.last()?)));
        let mut ranges: Vec<_> = self.inline_records().filter_map(of_record).collect();
        if ranges.is_empty() {
            let mut bounds: Vec<_> = self.map().iter().map(AddressLocation::address).collect();
            if self.env().vm_kind() == VmKind::HotSpot {
                bounds.insert(0, first)
            } else {
                bounds.push(end)
            }
            ranges.extend(
                bounds.windows(2).zip(self.map()).map(|(pair, entry)| (pair[0]..pair[1], entry.location())),
            );
        }
        let mut covered = first;
        ranges.retain_mut(|(range, location)| {
            *range = range.start.max(covered)..range.end.min(end);
            covered = covered.max(range.end);
            range.start < range.end && *location >= 0
        });
        ranges
    }
}
