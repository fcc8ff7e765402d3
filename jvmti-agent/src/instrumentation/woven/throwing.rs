//! Hands a change to woven code, by throwing it.

use jni::objects::{JClass, JObject};
use jni::signature::RuntimeFieldSignature;
use jni::strings::JNIString;
use jni::{Env, JValue};
use jvmti_classfile::Change;

use crate::instrumentation::hooks::changes::{Checked, Decided, Outcome};
use crate::instrumentation::hooks::sites::Site;
use crate::instrumentation::hooks::stub::Stub;
use crate::report::report_failure;
use crate::{Result, sys};

/// If that fails, as it does without memory, the call stays as it was.
///
/// # Safety
/// `jni` is that of the probe class's native, which makes no further JNI call.
#[cold]
pub(super) unsafe fn throw(
    stub: Stub<'_>,
    jni: *mut sys::JNIEnv,
    site: &Site,
    decided: &Decided,
    token: i64,
) {
    let (jvmti, Some(class)) = (&stub.engine.backend().jvmti, stub.engine.backend().probe_class.get()) else {
        return;
    };
    match jvmti.with_jni(|env| jvmti.global_ref(&chain(env, class, decided, token)?)) {
        // SAFETY: the caller vouches for `jni`, and the probe class is a `Throwable`. A stop that is pending comes first.
        Ok(change) => unsafe {
            if !raw_jni!(jni, ExceptionCheck) {
                raw_jni!(jni, Throw, change.as_raw());
            }
        },
        Err(_) if jvmti.is_dying() => {}
        Err(error) => report_failure(format_args!("a call of {} was not changed: {error}", site.method)),
    }
}

fn chain<'l>(env: &mut Env<'l>, class: &JClass<'_>, decided: &Decided, token: i64) -> Result<JObject<'l>> {
    let mut first = match &decided.outcome {
        Some(Outcome::Returns(checked)) => link(env, class, Change::END, Some(checked), None)?,
        Some(Outcome::Throws(exception)) => {
            link(env, class, Change::END, None, Some((Change::EXCEPTION, JValue::Object(exception))))?
        }
        Some(Outcome::WouldThrow(_)) | None => {
            link(env, class, Change::GO_ON, None, Some((Change::BITS, token.into())))?
        }
    };
    for (&number, checked) in decided.arguments.iter().rev() {
        let before =
            link(env, class, number as i32, Some(checked), Some((Change::NEXT, JValue::Object(&first))))?;
        env.delete_local_ref(std::mem::replace(&mut first, before));
    }
    Ok(first)
}

/// A field of [`Change`], and its value.
type Field<'a> = ((&'a str, &'a str), JValue<'a>);

fn link<'l>(
    env: &mut Env<'l>,
    class: &JClass<'_>,
    target: i32,
    value: Option<&Checked>,
    other: Option<Field<'_>>,
) -> Result<JObject<'l>> {
    let change = env.alloc_object(class)?;
    let value = value.map(|value| {
        [(Change::BITS, value.bits.into()), (Change::REFERENCE, JValue::Object(&value.reference))]
    });
    for ((name, descriptor), value) in
        value.into_iter().flatten().chain(other).chain([(Change::TARGET, target.into())])
    {
        let signature = RuntimeFieldSignature::from_str(descriptor)?;
        env.set_field(&change, JNIString::new(name), signature.field_signature(), value)?;
    }
    Ok(change)
}
