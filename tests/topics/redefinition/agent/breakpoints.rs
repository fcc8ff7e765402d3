//! Breakpoints in a class that is being retransformed, which may move its instructions.

use std::thread;

use super::*;

fn find(jvmti: &Jvmti, class: &JClass<'_>, name: &str) -> Result<MethodId> {
    let is_it = |&method: &MethodId| jvmti.method_name(method).is_ok_and(|found| found.name() == name);
    jvmti.class_methods(class)?.into_iter().find(is_it).ok_or_else(|| Error::msg("no such method"))
}

fn set_and_clear(jvmti: &Jvmti, method: MethodId) -> Result<()> {
    jvmti.with_jni(|_| jvmti.set_breakpoint(method, 1).and_then(|()| jvmti.clear_breakpoint(method, 1)))
}

fn on_another_thread(jvmti: &Jvmti, method: MethodId) -> Result<()> {
    thread::scope(|scope| scope.spawn(|| set_and_clear(jvmti, method)).join().unwrap())
}

pub(crate) fn retransform(jvmti: &Jvmti, class: &JClass<'_>) -> Result<()> {
    let inside = find(jvmti, class, "get")?;
    let outside = jvmti.with_jni(|env| find(jvmti, &env.find_class(jni_str!("Redefined"))?, "unwatched"))?;
    let subscription = jvmti.subscribe(move |event: &ClassFileLoadHook| {
        if event.class_being_redefined().is_some() {
            println!("same class: {:?}", on_another_thread(event.jvmti(), inside));
            println!("other class: {:?}", on_another_thread(event.jvmti(), outside));
            println!("same thread: {:?}", set_and_clear(event.jvmti(), inside));
        }
    })?;
    jvmti.retransform_classes(&[class])?;
    drop(subscription);
    println!("afterwards: {:?}", on_another_thread(jvmti, inside));
    Ok(())
}

/// `read` is running, and has resolved its field. The `getfield` at index 1 is followed by an `istore`.
pub(crate) fn break_at_field(jvmti: &Jvmti, class: &JClass<'_>) -> Result<()> {
    let read = find(jvmti, class, "read")?;
    println!("field before: {:?}", set_and_clear(jvmti, read));
    jvmti.retransform_classes(&[class])?;
    println!("field after: {:?}", jvmti.set_breakpoint(read, 1).map_err(|error| error.code()));
    println!("store after: {:?}", jvmti.set_breakpoint(read, 4));
    Ok(())
}

/// `read` is running. Weaving changes every method of its class.
pub(crate) fn break_after_two_redefinitions(jvmti: &Jvmti, class: &JClass<'_>) -> Result<()> {
    let read = find(jvmti, class, "read")?;
    let attempt = || jvmti.set_breakpoint(read, 0).map_err(|error| error.code());
    jvmti.retransform_classes(&[class])?;
    let woven = jvmti.subscribe_methods(Methods::matching("Redefined$Changed")?, |_: &MethodExited| {})?;
    println!("woven: {:?}", attempt());
    drop(woven);
    println!("restored: {:?}", attempt());
    jvmti.clear_breakpoint(read, 0)?;
    let _woven = jvmti.subscribe_methods(Methods::matching("Redefined$Changed")?, |_: &MethodExited| {})?;
    jvmti.retransform_classes(&[class])?;
    println!("woven and then unchanged: {:?}", attempt());
    Ok(())
}
