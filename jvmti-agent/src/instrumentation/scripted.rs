//! The calls and lines that a test posts, in place of woven code.
#![forbid(unsafe_code)]

use std::sync::Arc;
use std::time::Duration;

use jni::objects::{JObject, JThread};

use super::hooks::call::{Call, Hook, Place, Source, Timing};
use super::hooks::selection::Selection;
use super::hooks::sites::ReachedBy;
use super::hooks::watchable;
use super::{EngineState, Happening};
use crate::syntax::pattern::{ClassFacts, MethodFacts};
use crate::{Error, Frame, Jvmti, LeftAlone, MethodId, Result};

pub(crate) struct Posted<'a> {
    pub(crate) thread: &'a JThread<'a>,
    pub(crate) method: MethodId,
    pub(crate) class: &'a ClassFacts,
    pub(crate) annotations: &'a [String],
    pub(crate) this: Option<&'a JObject<'a>>,
    pub(crate) elapsed: Duration,
    pub(crate) hook: Option<&'a Hook<'a>>,
    /// Of a line.
    pub(crate) reached_by: &'a ReachedBy,
}

/// Tells the environment's listeners, if it has any and a JVM would.
pub(crate) fn notify(jvmti: &Jvmti, posted: &Posted<'_>, happening: &Happening<'_>) -> Result<()> {
    let &Posted { thread, method, class, annotations, this, elapsed, hook, reached_by } = posted;
    let Ok(EngineState { engine, .. }) = jvmti.local_storage() else { return Ok(()) };
    let (backend, name) = (engine.backend(), jvmti.method_name(method)?);
    if !watchable::is_watchable(name.class()) || jvmti.is_method_native(method)? {
        return Ok(());
    }
    let line = if let &Happening::Line(line) = happening { Some(line as u16) } else { None };
    let facts =
        MethodFacts { name: name.name(), descriptor: name.descriptor(), annotations, lines: line.as_slice() };
    let (all, matches) = (backend.selections.load_full(), |selection: &Selection| {
        selection.methods.matches(class, facts) == Some(true)
    });
    if hook.is_none() && all.iter().any(|one| one.is_hook() && one.kind == happening.kind() && matches(one)) {
        return Err(Error::msg(format_args!(
            "a handler of {name} takes arguments or changes calls; post it with `TestVm::call`"
        )));
    }
    let is_served = |selection: &Arc<Selection>| {
        let locals = line.zip(hook).map(|(line, hook)| (line, hook.values.declared));
        let fault = locals.and_then(|(line, locals)| selection.need.lines.first()?.fault(line, locals));
        let item =
            fault.map(|reason| LeftAlone { class: class.name.clone(), method: Some(name.clone()), reason });
        item.map(|item| backend.leave_alone(std::slice::from_ref(selection), item)).is_none()
            && (!selection.methods.is_once || reached_by.is_first(selection, line.unwrap_or(0)))
    };
    let is_unfinished = name.name() == "<init>" && !matches!(happening, Happening::Exited(_));
    let this = this.filter(|_| !is_unfinished).map(|this| jvmti.global_ref(this)).transpose()?;
    let source = Source::Event { place: Place::Known(Frame::new(method, 0)), this: &this.into() };
    let call = Call { jvmti, thread, method: &name, timing: Timing { start: 0, elapsed }, source, hook };
    super::hooks::matching::notify_matching(engine, &call, happening, |selection| {
        matches(selection) && is_served(selection)
    });
    Ok(())
}
