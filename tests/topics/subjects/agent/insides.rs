//! The JDK's own classes that are not of its own loaders.

use super::*;

pub(crate) fn call_native_of_tool(jvmti: &Jvmti) -> Result<()> {
    let class = jvmti.find_class("sun.tools.attach.VirtualMachineImpl")?;
    let called = match cfg!(windows) {
        true => class.call_static("closeProcess", 0_i64),
        false => class.call_static("write", (-1, &JObject::null(), 0, 1)),
    };
    show("native", called);
    Ok(())
}

/// Deserialization writes the fields of whichever object the accessor gives it, with `Unsafe`.
pub(crate) fn change_accessors(jvmti: &Jvmti) -> Result<()> {
    let methods = Methods::matching("*.GeneratedSerializationConstructorAccessor*.newInstance")?;
    let change = |event: &MethodExited| show("accessor", event.set_return_value("x"));
    jvmti.subscribe_methods(methods.with_changes(), change).map(Subscription::keep)
}
