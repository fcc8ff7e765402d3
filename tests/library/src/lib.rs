//! Handlers that the `listeners` agent exports from this dependency.
#![forbid(unsafe_code)]

use jvmti_agent::prelude::*;

/// Prints a word that it gets from Java.
#[jvmti_event]
pub fn from_library(event: &VmInit) -> Result<()> {
    event.with_jni(|env| {
        let word = env.new_string("library")?;
        let length = env.call_method(&word, jni_str!("length"), jni_sig!("()I"), &[])?.i()?;
        println!("ran {word} of {length} letters");
        Ok(())
    })
}

/// Makes `Listened.freeMemory` return `100 + N`. A negative `N` fails after binding.
#[derive(Debug, Default)]
pub struct Binder<const N: i32>;

#[jvmti_listener]
impl<const N: i32> Binder<N> {
    #[jvmti_event]
    fn bound(&self, event: &NativeMethodBind) -> Result<()> {
        // Methods have no names in the primordial phase.
        let name = event.jvmti().method_name(event.method());
        if !name.is_ok_and(|method| method.class() == "Listened" && method.name() == "freeMemory") {
            return Ok(());
        }
        let before = event.address();
        event.set_implementation(&match N {
            1 => native_method! { fn free_memory() -> jlong, fn = answer::<1> },
            2 => native_method! { fn free_memory() -> jlong, fn = answer::<2> },
            _ => native_method! { fn free_memory() -> jlong, fn = answer::<0> },
        })?;
        println!("bound {before} {}", event.address());
        if N < 0 { Err(Error::msg("changed its mind")) } else { Ok(()) }
    }
}

/// Gives `Listened.freeMemory` a first implementation, which the binders then replace.
#[jvmti_event]
pub fn register(event: &ClassPrepare) -> Result<()> {
    if event.jvmti().class_name(event.class())? != "Listened" {
        return Ok(());
    }
    event
        .jvmti()
        .register_natives(event.class(), &[native_method! { fn free_memory() -> jlong, fn = answer::<3> }])
}

fn answer<const N: i64>(_: &mut jni::Env<'_>, _: JObject<'_>) -> Result<i64, jni::errors::Error> {
    Ok(100 + N)
}
