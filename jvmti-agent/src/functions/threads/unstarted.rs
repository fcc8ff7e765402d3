//! The `Thread` object that `RunAgentThread` needs.

use jni::objects::JThread;
use jni::strings::JNIString;
use jni::{JValue, jni_sig, jni_str};

use crate::env::Jvmti;
use crate::env::memory::view;
use crate::env::references::GlobalRef;
use crate::{Result, sys};

impl Jvmti {
    /// Gives `f` a new thread that has not been started. The current one is attached meanwhile.
    pub(super) fn with_new_thread<T>(
        &self,
        name: &str,
        f: impl FnOnce(GlobalRef<JThread<'static>>) -> Result<T>,
    ) -> Result<T> {
        if self.is_scripted() {
            return f(self.new_scripted_thread(name)?);
        }
        self.with_jni(|env| {
            let text = env.new_string(name)?;
            let arguments = [JValue::Object(&text)];
            let thread =
                env.new_object(jni_str!("java/lang/Thread"), jni_sig!((JString) -> void), &arguments)?;
            f(self.global_ref(&env.cast_local::<JThread<'_>>(thread)?)?)
        })
    }

    /// A `TestVm` lends no `Env`, but has these four calls.
    fn new_scripted_thread(&self, name: &str) -> Result<GlobalRef<JThread<'static>>> {
        // SAFETY: in a `TestVm` they run no Java and cannot fail, and its local references stay valid.
        let thread = self.with_quiet_jni(|jni| unsafe {
            let class = raw_jni!(jni, FindClass, c"java/lang/Thread".as_ptr());
            let constructor =
                raw_jni!(jni, GetMethodID, class, c"<init>".as_ptr(), c"(Ljava/lang/String;)V".as_ptr());
            let name = sys::jvalue { l: raw_jni!(jni, NewStringUTF, JNIString::new(name).as_ptr()) };
            raw_jni!(jni, NewObjectA, class, constructor, &raw const name)
        })?;
        // SAFETY: it is a valid reference to a thread.
        self.global_ref(unsafe { view::<JThread<'_>>(&thread) })
    }
}
