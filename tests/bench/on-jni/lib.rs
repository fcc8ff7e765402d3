//! A library that prints its thread's name with `jni` alone: what `hello` costs before this framework adds anything.

use jni::EnvUnowned;
use jni::errors::{Result, ThrowRuntimeExAndDefault};
use jni::objects::{JClass, JThread};

#[unsafe(no_mangle)]
extern "system" fn Java_Hello_greet(mut env: EnvUnowned<'_>, _: JClass<'_>) {
    env.with_env(|env| -> Result<()> {
        println!("hello from {}", JThread::current_thread(env)?.get_name(env)?);
        Ok(())
    })
    .resolve::<ThrowRuntimeExAndDefault>();
}
