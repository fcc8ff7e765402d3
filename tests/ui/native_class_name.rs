use jvmti_agent::NativeMethod;
use jvmti_agent::prelude::*;

fn echo<'l>(_: &mut jni::Env<'l>, _: JClass<'l>, any: JObject<'l>) -> Result<JObject<'l>> {
    Ok(any)
}

// To the JVM it takes two parameters.
const SPLIT: NativeMethod = native_method! { static fn echo(any: ".A;ILB") -> JObject };
// To the JVM it returns a `String`.
const DISGUISED: NativeMethod = native_method! { static fn echo(any: JObject) -> ".java\x2flang\x2fString" };

fn main() {
    let _ = (SPLIT, DISGUISED);
}
