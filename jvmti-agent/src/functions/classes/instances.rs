//! Whether an object is of a class that is known only by its name.
#![forbid(unsafe_code)]

use std::sync::{Arc, LazyLock};

use arc_swap::ArcSwap;
use jni::Env;
use jni::objects::{JClass, JObject};
use jni::strings::JNIStr;
use jni::{jni_sig, jni_str};

use crate::env::Jvmti;
use crate::{Result, WeakRef};

/// The classes whose instances were found to be so last, each with the name that was looked for.
static KNOWN: LazyLock<ArcSwap<Vec<Arc<Known>>>> = LazyLock::new(ArcSwap::default);
const MOST_KNOWN: usize = 64;

struct Known(Box<[u8]>, WeakRef<JClass<'static>>);

impl Jvmti {
    /// Whether one of the object's types has this name, and so that descriptor. No class is loaded or kept alive.
    pub(crate) fn is_instance_by_name(
        &self,
        object: &JObject<'_>,
        name: &JNIStr,
        descriptor: &dyn Fn() -> String,
    ) -> Result<bool> {
        for known in KNOWN.load().iter().filter(|known| *known.0 == *name.to_bytes()) {
            if known.1.has_instance(object)? {
                return Ok(true);
            }
        }
        let found = self.with_jni(|env| {
            let class = env.get_object_class(object)?;
            self.narrow(env, class, &descriptor())?.map(|class| self.weak_ref(&class)).transpose()
        })?;
        let Some(found) = found.map(|class| Arc::new(Known(name.to_bytes().into(), class))) else {
            return Ok(false);
        };
        KNOWN.rcu(|old| Vec::from_iter([&found].into_iter().chain(old.iter()).take(MOST_KNOWN).cloned()));
        Ok(true)
    }

    /// The supertype of `class` that has this descriptor. For an array of a subtype, that is `class` itself.
    fn narrow<'l>(
        &self,
        env: &mut Env<'l>,
        class: JClass<'l>,
        descriptor: &str,
    ) -> Result<Option<JClass<'l>>> {
        if let Some(element) = descriptor.strip_prefix('[') {
            let signature = self.class_signature(&class)?;
            if signature == descriptor || !signature.starts_with('[') || signature.len() == 2 {
                return Ok((signature == descriptor).then_some(class));
            }
            let component =
                env.call_method(&class, jni_str!("getComponentType"), jni_sig!("()Ljava/lang/Class;"), &[])?;
            let component = env.cast_local::<JClass<'_>>(component.l()?)?;
            env.ensure_local_capacity(8)?;
            let fits = element == "Ljava/lang/Object;" || self.narrow(env, component, element)?.is_some();
            return Ok(fits.then_some(class));
        }
        let (mut open, mut seen) = (vec![class], Vec::new());
        while let Some(class) = open.pop() {
            let signature = self.class_signature(&class)?;
            if signature == descriptor {
                return Ok(Some(class));
            }
            if !seen.contains(&signature) {
                seen.push(signature);
                env.ensure_local_capacity(open.len() + 8)?;
                open.extend(self.direct_supertypes(env, &class)?);
            }
            env.delete_local_ref(class);
        }
        Ok(None)
    }
}
