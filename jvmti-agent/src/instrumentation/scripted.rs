//! The calls that a test posts, in place of woven code.
#![forbid(unsafe_code)]

use std::time::Duration;

use jni::objects::{JObject, JThread};

use super::hooks::call::{Call, Place, Source, Timing};
use super::hooks::watchable;
use super::{EngineState, Happening};
use crate::syntax::pattern::{ClassFacts, MethodFacts};
use crate::{Frame, Jvmti, MethodId, Result};

/// Tells the environment's listeners, if it has any and a JVM would.
pub(crate) fn notify(
    jvmti: &Jvmti,
    thread: &JThread<'_>,
    method: MethodId,
    (class, annotations): (&ClassFacts, &[String]),
    this: Option<&JObject<'_>>,
    elapsed: Duration,
    happening: &Happening<'_>,
) -> Result<()> {
    let Ok(EngineState { engine, .. }) = jvmti.local_storage() else { return Ok(()) };
    let name = jvmti.method_name(method)?;
    if watchable::is_watchable(name.class()) && !jvmti.is_method_native(method)? {
        let this = this.map(|this| jvmti.global_ref(this)).transpose()?;
        let source = Source::Event { place: Place::Known(Frame::new(method, 0)), this: &this.into() };
        let facts = MethodFacts { name: name.name(), descriptor: name.descriptor(), annotations };
        super::hooks::matching::notify_matching(
            engine,
            &Call { jvmti, thread, method: &name, timing: Timing { start: 0, elapsed }, source },
            happening,
            |selection| selection.methods.matches(class, facts) == Some(true),
        );
    }
    Ok(())
}
