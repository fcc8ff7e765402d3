//! The events that come because one component has asked, and are not for the others.

use std::any::Any;

use jni::objects::JClass;

use crate::env::requests::Request;
use crate::events::{Breakpoint, FieldAccess, FieldModification, SampledObjectAlloc};
use crate::{Event, FieldId, Jvmti};

/// Whether `event` is for the handler that has this `jvmti`. For most events it is a constant.
#[inline(always)]
pub(super) fn is_for<E: Event>(jvmti: &Jvmti, event: &E) -> bool {
    let event: &dyn Any = event;
    let is_audience =
        |request: &dyn Fn() -> Request| !jvmti.may_have_components() || jvmti.is_audience_of(request());
    // For an access through JNI, the event has the object's class, which may only inherit the field.
    let is_watcher = |kind: fn(i32, FieldId) -> Request, class: &JClass<'_>, field| {
        is_audience(&|| kind(jvmti.object_hash_code(class).unwrap_or(0), field))
            || is_audience(&|| kind(jvmti.holder_key(class, field).unwrap_or(0), field))
    };
    if let Some(event) = event.downcast_ref::<Breakpoint>() {
        is_audience(&|| Request::Breakpoint(event.method(), event.location()))
    } else if let Some(event) = event.downcast_ref::<FieldAccess>() {
        is_watcher(Request::AccessWatch, event.field_class(), event.field())
    } else if let Some(event) = event.downcast_ref::<FieldModification>() {
        is_watcher(Request::ModificationWatch, event.field_class(), event.field())
    } else if let Some(event) = event.downcast_ref::<SampledObjectAlloc>() {
        !jvmti.may_have_components() || jvmti.keeps_sample(event.size())
    } else {
        true
    }
}
