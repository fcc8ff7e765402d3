//! The JDK's `Unsafe`, which reads what an object has beside its fields.

use std::sync::OnceLock;

use jni::objects::{JClassLoader, JObject};
use jni::refs::LoaderContext;
use jni::{Env, jni_str};

use super::Jvmti;
use super::memory::Temporary;

static READER: OnceLock<JObject<'static>> = OnceLock::new();

/// It is there once the warm-up is done.
pub(crate) fn reader() -> Option<&'static JObject<'static>> {
    READER.get()
}

impl Jvmti {
    /// The warm-up finds it, because a security manager may forbid that above the application's code.
    /// So every agent links this, and it uses only what `jni`'s own look-ups do.
    pub(crate) fn find_reader(&self, env: &mut Env<'_>) -> Option<&'static JObject<'static>> {
        if let Some(reader) = READER.get() {
            return Some(reader);
        }
        let (name, descriptor) = match self.version().jdk() {
            ..=8 => (jni_str!("sun.misc.Unsafe"), c"Lsun/misc/Unsafe;"),
            _ => (jni_str!("jdk.internal.misc.Unsafe"), c"Ljdk/internal/misc/Unsafe;"),
        };
        let class = LoaderContext::Loader(&JClassLoader::null()).load_class(env, name, false).ok()?;
        let (jni, class) = (env.get_raw(), class.as_raw());
        // SAFETY: JNI is usable, no exception is pending, and both texts end in NUL. The field holds a reference.
        let reader = unsafe {
            let field = raw_jni!(jni, GetStaticFieldID, class, c"theUnsafe".as_ptr(), descriptor.as_ptr());
            let reader = (!field.is_null()).then(|| raw_jni!(jni, GetStaticObjectField, class, field))?;
            self.global_ref(Temporary::new(self, reader).view::<JObject<'_>>()).ok()?
        };
        Some(READER.get_or_init(|| reader.leak()))
    }
}
