//! The events of `ProvokeExecution`.

use jvmti_agent::prelude::*;
use jvmti_agent::{EventId, FieldId};

const SUBJECT: &str = "ProvokeExecution$Subject";

pub(crate) struct Execution;

#[jvmti_listener]
impl Execution {
    #[jvmti_event]
    fn arm(&self, event: &ClassPrepare) -> Result<()> {
        let (jvmti, class) = (event.jvmti(), event.class());
        if jvmti.class_name(class)? != SUBJECT {
            return Ok(());
        }
        // Some builds of JDK 17 leak a local reference for each object that a method returns while this event is
        // on, and `-Xcheck:jni` blames the agent. Starting late keeps them below its limit.
        jvmti.enable_event(EventId::METHOD_EXIT, None)?;
        for field in jvmti.class_fields(class)? {
            jvmti.set_field_access_watch(class, field)?;
            jvmti.set_field_modification_watch(class, field)?;
        }
        for method in jvmti.class_methods(class)? {
            if jvmti.method_name(method)?.name() == "stepped" {
                jvmti.set_breakpoint(method, 3)?;
            }
        }
        Ok(())
    }

    #[jvmti_event]
    fn entry(&self, event: &MethodEntry) -> Result<()> {
        let (jvmti, thread) = (event.jvmti(), event.thread());
        let Some(place) = place(jvmti, thread, event.method())? else { return Ok(()) };
        say!("MethodEntry {place}");
        if place == "main stepped" {
            jvmti.enable_event(EventId::SINGLE_STEP, Some(thread))?;
        }
        if place == "main thrower" || place == "main catcher" {
            jvmti.notify_frame_pop(thread, 0)?;
        }
        Ok(())
    }

    #[jvmti_event(manual)]
    fn exit(&self, event: &MethodExit) -> Result<()> {
        let jvmti = event.jvmti();
        let Some(place) = place(jvmti, event.thread(), event.method())? else { return Ok(()) };
        let returned =
            event.return_value()?.map_or(Ok("nothing".to_owned()), |returned| value(jvmti, returned))?;
        say!("MethodExit {place} by_exception={} {returned}", event.was_popped_by_exception());
        if place == "main stepped" {
            jvmti.disable_event(EventId::SINGLE_STEP, Some(event.thread()))?;
        }
        Ok(())
    }

    #[jvmti_event(manual)]
    fn step(&self, event: &SingleStep) -> Result<()> {
        let place = place(event.jvmti(), event.thread(), event.method())?;
        say!("SingleStep {}@{}", place.as_deref().unwrap_or("elsewhere"), event.location());
        Ok(())
    }

    #[jvmti_event]
    fn breakpoint(&self, event: &Breakpoint) -> Result<()> {
        let place = place(event.jvmti(), event.thread(), event.method())?;
        say!("Breakpoint {}@{}", place.as_deref().unwrap_or("elsewhere"), event.location());
        Ok(())
    }

    #[jvmti_event]
    fn popped(&self, event: &FramePop) -> Result<()> {
        let place = place(event.jvmti(), event.thread(), event.method())?;
        say!(
            "FramePop {} by_exception={}",
            place.as_deref().unwrap_or("elsewhere"),
            event.was_popped_by_exception()
        );
        Ok(())
    }

    #[jvmti_event]
    fn thrown(&self, event: &Exception) -> Result<()> {
        let jvmti = event.jvmti();
        let Some(place) = place(jvmti, event.thread(), event.method())? else { return Ok(()) };
        let message = event.with_jni(|env| Ok(event.exception().get_message(env)?.to_string()))?;
        let catcher = event.catch_method().map(|method| jvmti.method_name(method)).transpose()?;
        say!(
            "Exception {place}@{} {}({message}) catch={:?}@{:?}",
            event.location(),
            jvmti.object_class_name(event.exception())?,
            catcher.as_ref().map(|method| method.name()),
            event.catch_location(),
        );
        Ok(())
    }

    #[jvmti_event]
    fn caught(&self, event: &ExceptionCatch) -> Result<()> {
        let jvmti = event.jvmti();
        let Some(place) = place(jvmti, event.thread(), event.method())? else { return Ok(()) };
        let class = event.exception().map(|exception| jvmti.object_class_name(exception)).transpose()?;
        say!("ExceptionCatch {place}@{} {class:?}", event.location());
        Ok(())
    }

    #[jvmti_event]
    fn read(&self, event: &FieldAccess) -> Result<()> {
        let jvmti = event.jvmti();
        let Some(place) = place(jvmti, event.thread(), event.method())? else { return Ok(()) };
        let field = field(jvmti, event.field_class(), event.object(), event.field())?;
        say!("FieldAccess {place}@{} {field}", event.location());
        Ok(())
    }

    #[jvmti_event]
    fn written(&self, event: &FieldModification) -> Result<()> {
        let jvmti = event.jvmti();
        let Some(place) = place(jvmti, event.thread(), event.method())? else { return Ok(()) };
        let field = field(jvmti, event.field_class(), event.object(), event.field())?;
        say!("FieldModification {place}@{} {field} {}", event.location(), value(jvmti, event.new_value())?);
        Ok(())
    }
}

/// `thread method`, for a method of the subject.
fn place(jvmti: &Jvmti, thread: &JThread<'_>, method: MethodId) -> Result<Option<String>> {
    let method = jvmti.method_name(method)?;
    if method.class() != SUBJECT {
        return Ok(None);
    }
    Ok(Some(format!("{} {}", jvmti.thread_name(thread)?, method.name())))
}

/// `Subject.name` for a static field, and `subject.name` for an instance's.
fn field(jvmti: &Jvmti, class: &JClass<'_>, object: Option<&JObject<'_>>, field: FieldId) -> Result<String> {
    assert_eq!(jvmti.class_name(class)?, SUBJECT);
    let owner = match object {
        Some(object) => {
            assert_eq!(jvmti.object_class_name(object)?, SUBJECT);
            "subject"
        }
        None => "Subject",
    };
    Ok(format!("{owner}.{}", jvmti.field_name(class, field)?))
}

fn value(jvmti: &Jvmti, value: JValue<'_>) -> Result<String> {
    match value {
        JValue::Object(object) if object.is_null() => Ok("null".to_owned()),
        JValue::Object(object) => match jvmti.object_class_name(object)?.as_str() {
            "java.lang.String" => {
                jvmti.with_jni(|env| Ok(format!("String({})", *env.as_cast::<JString<'_>>(object)?)))
            }
            class => Ok(class.to_owned()),
        },
        primitive => Ok(format!("{primitive:?}")),
    }
}
