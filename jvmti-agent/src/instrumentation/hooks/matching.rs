//! Finds the selections of a method that has no site.
#![forbid(unsafe_code)]

use std::sync::Arc;

use jvmti_core::instrumentation::{Activation, Happening};

use super::call::Call;
use super::loaded;
use super::selection::Selection;
use crate::Result;
use crate::functions::classes::read_back::ClassReader;
use crate::instrumentation::{Engine, lock};
use crate::syntax::pattern::{ClassFacts, MethodFacts};

/// How many of the interpreter's methods a selection remembers before it starts again.
const REMEMBERED: usize = 1 << 16;

impl Selection {
    /// Whether it matches a method that has no site.
    pub(super) fn matches(self: &Arc<Self>, call: &Call<'_>) -> Result<bool> {
        let (jvmti, method, class) = (call.jvmti, call.method, ClassFacts::named(call.method.class()));
        let facts = MethodFacts {
            name: method.name(),
            descriptor: method.descriptor(),
            annotations: &[],
            lines: &[],
        };
        match self.methods.matches(&class, facts) {
            Some(verdict) if !self.methods.has_annotations() && self.methods.place.is_none() => {
                return Ok(verdict);
            }
            _ if !self.methods.may_match(&class, Some(method.name())) => return Ok(false),
            _ => {}
        }
        let id = call.frame()?.method();
        if let Some(&verdict) = lock(&self.verdicts).get(&id) {
            return Ok(verdict);
        }
        jvmti.with_jni(|env| {
            let loaded = jvmti.method_declaring_class(env, id)?;
            let selected =
                loaded::selected_in(jvmti, &mut ClassReader::new(jvmti), (&loaded, &class.name), self)?;
            // An obsolete method is not among its class's.
            let all = jvmti.class_methods(&loaded)?.into_iter().chain([id]);
            let all = all
                .map(|id| Ok((id, selected.contains(&jvmti.method_name(id)?))))
                .collect::<Result<Vec<_>>>()?;
            let mut verdicts = lock(&self.verdicts);
            if verdicts.len() > REMEMBERED {
                verdicts.clear();
            }
            verdicts.extend(all);
            Ok(selected.contains(method))
        })
    }
}

/// Tells of something that no woven code reported, so each selection is asked whether it matches.
pub(crate) fn notify(engine: &Engine, call: &Call<'_>, happening: &Happening<'_>) {
    // Where the JVM cannot tell of the class, the next event asks again.
    notify_matching(engine, call, happening, |selection| {
        !selection.is_hook() && selection.matches(call).unwrap_or(false)
    });
}

pub(crate) fn notify_matching(
    engine: &Engine,
    call: &Call<'_>,
    happening: &Happening<'_>,
    matches: impl Fn(&Arc<Selection>) -> bool,
) {
    for selection in engine.backend().selections.load().iter() {
        if selection.kinds.contains(happening.kind()) && matches(selection) {
            selection.findings.note_match();
            selection.deliver(call, happening);
        }
    }
    engine.notify(call, happening);
}
