//! The marks in the probe class that keep a line in Java once all of its handlers have had it.
//!
//! A mark that is lost costs one call, which sets it again. So nothing here takes a lock, or reports a failure.
#![forbid(unsafe_code)]

use std::sync::atomic::Ordering::SeqCst;

use jni::objects::{JByteArray, JClass, JObject};
use jni::{Env, JValue, jni_sig, jni_str};
use jvmti_classfile::SPENT_PLACES;

use crate::Result;
use crate::env::slow_path::SlowPathGuard;
use crate::instrumentation::HotSpot;
use crate::instrumentation::hooks::sites::Site;

pub(super) fn mark(backend: &HotSpot, site: &Site) {
    backend.has_spent_lines.store(true, SeqCst);
    let place = site.number % SPENT_PLACES;
    with_marks(backend, &|env, class, mut marks| {
        if marks.is_null() || marks.len(env)? <= place {
            marks = JByteArray::new(env, (place + 1).next_power_of_two().max(1024))?;
            replace(env, class, &marks)?;
        }
        marks.set_region(env, place as i32, &[1])?;
        // A handler may have come meanwhile.
        if backend.sites.get(site.number).is_none_or(|now| !std::ptr::eq(&*now, site)) {
            marks.set_region(env, place as i32, &[0])?;
        }
        Ok(())
    });
}

/// Takes away those of these sites.
pub(super) fn renew(backend: &HotSpot, numbers: &[usize]) {
    with_marks(backend, &|env, _, marks| {
        let length = if marks.is_null() { 0 } else { marks.len(env)? };
        let mut places = numbers.iter().map(|number| number % SPENT_PLACES).filter(|&place| place < length);
        Ok(places.try_for_each(|place| marks.set_region(env, place as i32, &[0]))?)
    });
}

pub(super) fn renew_all(backend: &HotSpot) {
    with_marks(backend, &|env, class, _| replace(env, class, &JObject::null()));
}

fn replace(env: &mut Env<'_>, class: &JClass<'_>, marks: &JObject<'_>) -> Result<()> {
    Ok(env.set_static_field(class, jni_str!("spent"), jni_sig!("[B"), JValue::Object(marks))?)
}

type Work<'a> = &'a dyn for<'l> Fn(&mut Env<'l>, &JClass<'_>, JByteArray<'l>) -> Result<()>;

fn with_marks(backend: &HotSpot, work: Work<'_>) {
    let Some(class) = backend.probe_class.get().filter(|_| backend.has_spent_lines.load(SeqCst)) else {
        return;
    };
    let _guard = SlowPathGuard::begin();
    let _ = backend.jvmti.with_jni(|env| {
        let marks = env.get_static_field(&**class, jni_str!("spent"), jni_sig!("[B"))?.l()?;
        let marks = env.cast_local::<JByteArray<'_>>(marks)?;
        work(env, class, marks)
    });
}
