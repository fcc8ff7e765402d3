//! One function for each event of the spec.

use std::ffi::c_char;
use std::{mem, ptr, slice};

use jni::JValue;
use jni::strings::JNIString;

use super::declaring::result_of;
use super::script::Script;
use super::world::{Life, pointer};
use super::{Class, Object, TestVm, Thread};
use crate::host::{EventHandler, Hosted, LAST_THREAD, Vm};
use crate::{Event, EventId, FieldId, MethodId, Phase, events, sys};

jvmti_macros::event_posting!();

impl TestVm {
    /// Runs `dispatch` as `thread`, or with null as the main thread.
    #[track_caller]
    pub(super) fn post<E: Event>(
        &self,
        thread: sys::jthread,
        dispatch: impl FnOnce(&EventHandler<Hosted<Script>>),
    ) {
        self.enter_phase::<E>();
        let has_lost_main = E::ID == EventId::VM_DEATH && self.host.vm().current_thread().is_none();
        let thread = if has_lost_main {
            let last = self.thread(LAST_THREAD);
            self.thread_start(last);
            last.as_raw()
        } else {
            thread
        };
        let (current, previous) = {
            let mut world = self.world();
            let current = if thread.is_null() { world.main } else { thread.addr() };
            let data = &world.threads[&current];
            assert!(thread.is_null() || data.life == Life::Alive, "thread `{}` has ended", data.name);
            (current, mem::replace(&mut world.current, current))
        };
        self.act(|| dispatch(self.host.events()));
        let mut world = self.world();
        world.current = previous;
        if matches!(E::ID, EventId::THREAD_END | EventId::VIRTUAL_THREAD_END) {
            world.threads.entry(current).and_modify(|thread| thread.life = Life::Ended);
        }
    }

    #[track_caller]
    fn enter_phase<E: Event>(&self) {
        let phase = self.phase();
        let is_early = matches!(phase, Phase::ONLOAD | Phase::PRIMORDIAL);
        let is_possible = match E::ID {
            EventId::VM_START => is_early,
            EventId::VM_INIT => phase == Phase::START,
            _ => E::INFO.phases().contains(if is_early { &Phase::PRIMORDIAL } else { &phase }),
        };
        let advice = if is_early { "; call `start` first" } else { "" };
        assert!(is_possible, "a JVM does not send {} in the {phase} phase{advice}", E::INFO.name());
        if is_early {
            self.host.events().set_phase(Phase::PRIMORDIAL);
        }
    }

    #[track_caller]
    pub(super) fn value(&self, value: JValue<'_>) -> sys::jvalue {
        let mut raw = sys::jvalue { j: 0 };
        match value {
            JValue::Object(object) => {
                let id = self.world().resolve(object.as_raw());
                assert!(id.is_some() || object.is_null(), "the object belongs to another `TestVm`");
                raw.l = pointer(id.unwrap_or(0));
            }
            JValue::Bool(value) => raw.z = value,
            JValue::Byte(value) => raw.b = value,
            JValue::Char(value) => raw.c = value,
            JValue::Short(value) => raw.s = value,
            JValue::Int(value) => raw.i = value,
            JValue::Long(value) => raw.j = value,
            JValue::Float(value) => raw.f = value,
            JValue::Double(value) => raw.d = value,
            JValue::Void => {}
        }
        raw
    }

    #[track_caller]
    pub(super) fn check_return(&self, method: MethodId, was_popped_by_exception: bool, value: JValue<'_>) {
        let method = self.own(method).addr();
        if !was_popped_by_exception {
            check_type(result_of(&self.world().methods[&method].descriptor).unwrap_or("V"), value);
        }
    }

    #[track_caller]
    fn field_tag(&self, field: FieldId, value: JValue<'_>) -> c_char {
        let field = self.own(field).addr();
        check_type(&self.world().fields[&field].descriptor, value) as c_char
    }
}

/// Gives the letter that JVMTI has for the type.
#[track_caller]
pub(super) fn check_type(descriptor: &str, value: JValue<'_>) -> u8 {
    let tag = crate::values::conversions::tag(value);
    let fits = descriptor.starts_with(char::from(tag)) || (tag == b'L' && descriptor.starts_with('['));
    assert!(fits, "{value:?} is not of the declared type `{descriptor}`");
    tag
}

#[track_caller]
fn size(size: usize) -> sys::jint {
    size.try_into().expect("JVMTI has no size of 2 GiB or more")
}

fn address_map(map: &[(usize, i64)]) -> Vec<sys::jvmtiAddrLocationMap> {
    let entry = |&(address, location)| sys::jvmtiAddrLocationMap {
        start_address: ptr::without_provenance(address),
        location,
    };
    map.iter().map(entry).collect()
}

/// A string in modified UTF-8, or null.
struct Text(Option<JNIString>);

impl Text {
    fn new<'a>(text: impl Into<Option<&'a str>>) -> Self {
        Self(text.into().map(JNIString::new))
    }

    fn as_ptr(&self) -> *const c_char {
        self.0.as_ref().map_or(ptr::null(), |text| text.as_ptr())
    }
}

/// Where agents put the class bytes that replace `original`.
struct NewBytes<'a> {
    original: &'a [u8],
    length: sys::jint,
    bytes: *mut u8,
}

impl<'a> NewBytes<'a> {
    fn new(original: &'a [u8]) -> Self {
        Self { original, length: 0, bytes: ptr::null_mut() }
    }

    fn finish(self, vm: &TestVm) -> Vec<u8> {
        if self.bytes.is_null() {
            return self.original.to_vec();
        }
        // SAFETY: an agent has handed over that many bytes, which are the VM's to free.
        unsafe {
            let bytes = slice::from_raw_parts(self.bytes, self.length.max(0) as usize).to_vec();
            vm.host.deallocate(self.bytes).expect("an agent gave class bytes that are not from `Allocate`");
            bytes
        }
    }
}
