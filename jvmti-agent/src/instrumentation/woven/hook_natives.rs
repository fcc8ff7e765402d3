//! The native methods that pass values, change calls, and tell of lines.
//!
//! The references are the JVM's arguments to a native method, which last until it returns.
#![allow(clippy::too_many_arguments, reason = "the probe class passes its values one by one")]

use jni::objects::{JLongArray, JObject, JObjectArray, JThread, JThrowable};
use jvmti_classfile::DIRECT_VALUES;
use jvmti_core::instrumentation::Happening;

use super::hand_over::hand_over;
use super::{constructors, natives, spent, throwing};
use crate::env::detaching::Stage;
use crate::env::memory::account_for;
use crate::env::pending::{is_pending, without_pending};
use crate::env::thread_flags::ThreadFlag;
use crate::instrumentation::hooks::call::{Call, Hook, Place, Timing};
use crate::instrumentation::hooks::carried::Carried;
use crate::instrumentation::hooks::changes::{Changes, Decided, Outcome};
use crate::instrumentation::hooks::need::Shape;
use crate::instrumentation::hooks::sites::Site;
use crate::instrumentation::hooks::stub::Stub;
use crate::instrumentation::hooks::values::{Direct, first, from_bits};
use crate::sys::{JNIEnv, jboolean, jclass, jint, jlong};
use crate::values::conversions::NULL;

/// The values as a native gets them.
struct Packed<'a> {
    direct: &'a Direct<'a>,
    more: More<'a>,
}

/// The further primitives and references, unless both are null.
type More<'a> = Option<(&'a JLongArray<'a>, &'a JObjectArray<'a>)>;

impl<'a> Packed<'a> {
    /// Lends the first `count` of those that the site declares.
    #[inline(always)]
    fn with_hook<T>(
        &self,
        site: &Site,
        count: usize,
        carried: Option<&Carried>,
        changes: Option<&Changes>,
        f: impl FnOnce(&Hook<'_>) -> T,
    ) -> T {
        let mut values = self.direct.values(first(&site.declared, count));
        let (all, references): (_, Vec<_>);
        if let Some((more_bits, more_references)) = self.more {
            all = self.unpack(more_bits, more_references, values.declared.len());
            references = self.direct.references.into_iter().chain(&all.1).collect();
            (values.bits, values.references) = (&all.0, &references);
        }
        let (source_file, in_scope) = match &site.shape {
            Shape::Line(line) => {
                (site.class.source_file.as_deref().filter(|file| !file.is_empty()), &*line.in_scope)
            }
            Shape::Calls(_) => (None, ""),
        };
        f(&Hook { changes, carried, source_file, in_scope, ..Hook::of(values, self.direct.jni) })
    }

    /// All primitives, and the further references. It takes at most `count` from each array, which Java code may have forged.
    #[inline(never)]
    fn unpack(
        &self,
        more_bits: &JLongArray<'_>,
        more_references: &JObjectArray<'_>,
        count: usize,
    ) -> (Vec<jlong>, Vec<JObject<'a>>) {
        let jni = self.direct.jni;
        // SAFETY: it is the running native's `JNIEnv`. The wrappers' descriptors give the arrays their types, and each
        // index is below the length. A `JObject` does not delete its reference, which lasts until the native returns.
        unsafe {
            let length = |array: &JObject<'_>| match array.is_null() {
                true => 0,
                false => (without_pending(jni, || raw_jni!(jni, GetArrayLength, array.as_raw())) as usize)
                    .min(count),
            };
            let (mut bits, more) = (self.direct.bits.to_vec(), length(more_bits));
            if more > 0 {
                bits.resize(DIRECT_VALUES + more, 0);
                let (array, room) = (more_bits.as_raw(), bits[DIRECT_VALUES..].as_mut_ptr());
                without_pending(jni, || raw_jni!(jni, GetLongArrayRegion, array, 0, more as jint, room));
                // `-Xcheck:jni` wants this check, which can only find a stop.
                is_pending(jni);
            }
            let (array, more) = (more_references.as_raw(), length(more_references));
            account_for(jni, more);
            let element = |index| {
                let element =
                    without_pending(jni, || raw_jni!(jni, GetObjectArrayElement, array, index as jint));
                is_pending(jni);
                element
            };
            (
                bits,
                (0..more)
                    .map(element)
                    .map(|raw| <JObject<'_> as jni::refs::Reference>::kind_from_raw(raw))
                    .collect(),
            )
        }
    }
}

/// Defines a native that takes the thread, the values and then these parameters.
macro_rules! native {
    (fn $name:ident($thread:ident, $packed:ident $(, $parameter:ident: $ty:ty)*) $(-> $result:ty)? $body:block) => {
        pub(super) extern "system" fn $name<'a>(
            jni: *mut JNIEnv, _: jclass, $thread: JThread<'a>,
            bits_0: jlong, bits_1: jlong, bits_2: jlong, first: JObject<'a>, second: JObject<'a>, third: JObject<'a>,
            more_bits: JLongArray<'a>, more_references: JObjectArray<'a>, strings: jint, $($parameter: $ty),*
        ) $(-> $result)? {
            let (bits, references) = ([bits_0, bits_1, bits_2], [&first, &second, &third]);
            let direct = Direct { jni, bits, references, strings: strings as u32 };
            let more = (!more_bits.is_null() || !more_references.is_null()).then_some((&more_bits, &more_references));
            let $packed = Packed { direct: &direct, more };
            $body
        }
    };
}

native! {
    fn entered(thread, packed, this: JObject<'a>, can_change: jboolean, site: jint) -> jlong {
        enter(&thread, packed.direct, packed.more, &this, can_change, site).unwrap_or(0)
    }
}

pub(super) extern "system" fn few_entered<'a>(
    jni: *mut JNIEnv,
    _: jclass,
    thread: JThread<'a>,
    bits: jlong,
    first: JObject<'a>,
    strings: jint,
    this: JObject<'a>,
    can_change: jboolean,
    site: jint,
) -> jlong {
    let direct =
        Direct { jni, bits: [bits, 0, 0], references: [&first, &NULL, &NULL], strings: strings as u32 };
    enter(&thread, &direct, None, &this, can_change, site).unwrap_or(0)
}

native! {
    fn ended(
        thread, packed, this: JObject<'a>, can_change: jboolean, token: jlong, site: jint, start: jlong, nanos: jlong,
        bits: jlong, object: JObject<'a>, exception: JThrowable<'a>
    ) {
        let Some(stub) = Stub::new(&thread) else { return };
        let held = &mut None;
        let Some(site) = stub.site(site, held) else { return };
        let happening = match exception.is_null() {
            true => Happening::Exited(from_bits(site.method.return_tag(), bits, &object)),
            false => Happening::Unwound(Some(&exception)),
        };
        let waiting = (token != 0).then(|| stub.engine.backend().with_thread(|thread| thread.carried.end(token)));
        let (carried, _) = waiting.flatten().flatten().unwrap_or_default();
        let end = End { stub, site, packed: &packed, this: &this, timing: Timing::new(start, nanos), carried: &carried };
        if let Some(outcome) = end.tell(&happening, can_change) {
            drop(carried);
            // SAFETY: it is this native's `JNIEnv`, and its caller catches a change.
            unsafe { throwing::throw(stub, packed.direct.jni, site, &Decided { outcome: Some(outcome), ..Decided::default() }, 0) };
        }
    }
}

native! {
    fn line_reached(thread, packed, this: JObject<'a>, site: jint) {
        let Some(stub) = Stub::new(&thread) else { return };
        let held = &mut None;
        let Some(site) = stub.site(site, held) else { return };
        reach(stub, site, &packed, &this);
    }
}

/// Gives the token.
#[inline(always)]
fn enter(
    thread: &JThread<'_>,
    direct: &Direct<'_>,
    more: More<'_>,
    this: &JObject<'_>,
    can_change: bool,
    site: jint,
) -> Option<jlong> {
    let stub = Stub::new(thread)?;
    let held = &mut None;
    let site = stub.site(site, held)?;
    if stub.enter_directly(site, this, direct) {
        return None;
    }
    tell_entry(stub, site, &Packed { direct, more }, this, can_change)
}

/// Also keeps what the handlers carry, and has what they change carried out.
#[inline(never)]
fn tell_entry(
    stub: Stub<'_>,
    site: &Site,
    packed: &Packed<'_>,
    this: &JObject<'_>,
    can_change: bool,
) -> Option<jlong> {
    let Shape::Calls(calls) = &site.shape else { return None };
    let (changes, mut carried) = (Changes::default(), Carried::default());
    let is_followed = can_change || calls.hooks.carries;
    packed.with_hook(
        site,
        calls.hooks.entry_arguments.into(),
        is_followed.then_some(&carried),
        can_change.then_some(&changes),
        |hook| {
            let call =
                Call { hook: Some(hook), ..stub.call(site, Some(this), Timing::default(), Place::PROBE) };
            stub.notify(site, &call, &Happening::Entered, hand_over(stub, site));
        },
    );
    if !is_followed {
        return None;
    }
    let mut decided = changes.decide();
    let (backend, mut token) = (stub.engine.backend(), None);
    if let Some(outcome) = &decided.outcome {
        // The method's own stubs will not run.
        let happening = match outcome {
            Outcome::Returns(value) => {
                Happening::Exited(from_bits(site.method.return_tag(), value.bits, &value.reference))
            }
            Outcome::Throws(exception) => Happening::Unwound(Some(exception)),
            Outcome::WouldThrow(_) => Happening::Unwound(None),
        };
        let (timing, null) = (Timing::new(backend.jvmti.time().unwrap_or(0), 0), JObject::null());
        let this = if site.method.name() == "<init>" { &null } else { this };
        let later = End { stub, site, packed, this, timing, carried: &carried }.tell(&happening, true);
        drop(carried);
        decided.outcome = later.or(decided.outcome);
    // After a detach, nothing would free a thread's state.
    } else if !carried.is_empty() && !backend.jvmti.has_reached(Stage::Silent) {
        token = backend
            .with_thread(|thread| thread.carried.begin(carried, site.method.name() == "<init>"))
            .map(|(token, _)| token);
    } else {
        drop(carried);
    }
    if decided.outcome.is_some() || !decided.arguments.is_empty() {
        // SAFETY: it is the running native's `JNIEnv`. There are changes only where its caller catches them.
        unsafe { throwing::throw(stub, packed.direct.jni, site, &decided, token.unwrap_or(0)) };
    }
    token
}

struct End<'a> {
    stub: Stub<'a>,
    site: &'a Site,
    packed: &'a Packed<'a>,
    this: &'a JObject<'a>,
    timing: Timing,
    carried: &'a Carried,
}

impl End<'_> {
    /// Gives the outcome that the handlers want instead.
    #[inline(always)]
    fn tell(&self, happening: &Happening<'_>, can_change: bool) -> Option<Outcome> {
        let (&Self { stub, site, packed, this, timing, carried }, changes) = (self, Changes::default());
        let Shape::Calls(calls) = &site.shape else { return None };
        packed.with_hook(
            site,
            calls.hooks.end_arguments.into(),
            Some(carried),
            can_change.then_some(&changes),
            #[inline(always)]
            |hook| {
                let call = Call {
                    hook: Some(hook),
                    ..stub.call(site, calls.keeps_this.then_some(this), timing, Place::PROBE)
                };
                natives::end(stub, site, &call, happening);
            },
        );
        let outcome = if changes.are_none() { None } else { changes.decide().outcome };
        match (&outcome, happening) {
            _ if site.method.name() != "<init>" => {}
            (Some(Outcome::Throws(exception)), _) => {
                constructors::unwind_callers(stub, timing, Some(exception))
            }
            (_, &Happening::Unwound(exception)) => constructors::unwind_callers(stub, timing, exception),
            _ => {}
        }
        outcome
    }
}

#[inline(always)]
fn reach(stub: Stub<'_>, site: &Site, packed: &Packed<'_>, this: &JObject<'_>) {
    let (Shape::Line(line), Some(reached_by)) = (&site.shape, &site.reached_by) else { return };
    let mut is_spent = !site.selections.is_empty() && !site.is_undecided;
    packed.with_hook(site, usize::MAX, None, None, |hook| {
        let call = Call {
            hook: Some(hook),
            ..stub.call(site, line.keeps_this.then_some(this), Timing::default(), Place::PROBE)
        };
        let happening = Happening::Line(line.number.into());
        for selection in &site.selections {
            // The agent's own calls reach no handler, and so must not use up the line.
            let is_once = selection.methods.is_once && !ThreadFlag::OwnJni.is_current();
            is_spent &= is_once;
            if !selection.methods.is_once || is_once && reached_by.is_first(selection, line.number) {
                selection.deliver(&call, &happening);
            }
        }
        stub.engine.notify(&call, &happening);
    });
    if is_spent {
        spent::mark(stub.engine.backend(), site);
    }
}
