//! Names the lambdas that a pattern for subtypes selects. The JVM lets no agent change their classes.
#![forbid(unsafe_code)]

use std::sync::Arc;

use jni::objects::JClass;

use crate::env::method_name::unloaded_method_name;
use crate::instrumentation::HotSpot;
use crate::instrumentation::hooks::selection::Selection;
use crate::syntax::pattern::{ClassFacts, MethodFacts};
use crate::{LeftAlone, Result};

/// In the name of a lambda's class, it follows that of the class around it. The rest differs from run to run.
const MARK: &str = "$$Lambda";

const REASON: &str = "a lambda's class cannot be woven; select the method that it calls";

/// For selections that are new.
pub(super) fn tell_of_loaded(backend: &HotSpot, selections: &[Arc<Selection>]) -> Result<()> {
    backend.jvmti.with_jni(|env| {
        for class in backend.jvmti.loaded_classes(env)? {
            // One that is not prepared yet has its event to come.
            let _ = tell(backend, &class, selections);
        }
        Ok(())
    })
}

/// Does nothing for a class that is not a lambda's.
pub(super) fn tell(backend: &HotSpot, class: &JClass<'_>, selections: &[Arc<Selection>]) -> Result<()> {
    let jvmti = &backend.jvmti;
    let name = jvmti.class_name(class)?;
    let Some(start) = name.rfind(MARK).filter(|_| name.contains('/')) else { return Ok(()) };
    let mut facts = ClassFacts::named(&name[..start + MARK.len()]);
    (facts.supertypes, facts.has_all_supertypes) = (jvmti.supertype_names(class)?, true);
    let has_root = |one: &&Arc<Selection>| facts.supertypes.iter().any(|name| one.methods.is_root(name));
    let rooted: Vec<_> = selections.iter().filter(has_root).cloned().collect();
    if rooted.is_empty() {
        return Ok(());
    }
    for method in jvmti.class_methods(class)? {
        // Only its interface's methods are public.
        if !jvmti.method_modifiers(method)?.is_public() {
            continue;
        }
        let [name, descriptor] = jvmti.method_name_and_descriptor(method)?;
        let (name, descriptor) = (&*name.to_str(), &*descriptor.to_str());
        let mut matching = rooted.clone();
        matching.retain(|one| {
            one.methods.matches(&facts, MethodFacts { name, descriptor, annotations: &[], lines: &[] })
                == Some(true)
        });
        let method = Some(unloaded_method_name(&facts.name, name, descriptor));
        backend.leave_alone(
            &matching,
            LeftAlone { class: facts.name.clone(), method, reason: REASON.to_owned() },
        );
    }
    Ok(())
}
