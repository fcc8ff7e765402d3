//! Gathers the facts that patterns ask for, from a class file or from a loaded class.
#![forbid(unsafe_code)]

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::CString;
use std::sync::Arc;

use jni::objects::JClass;
use jni::strings::JNIStr;
use jvmti_classfile::{Hooks, Outline, java_name, split_descriptor};

use super::selection::Selection;
use super::values::{Declared, declare};
use super::watchable::is_watchable;
use crate::env::method_name::unloaded_method_name;
use crate::functions::classes::read_back::ClassReader;
use crate::syntax::pattern::{ClassFacts, MethodFacts, Methods};
use crate::{Error, GlobalRef, Jvmti, MethodName, Result};

const NATIVE_OR_ABSTRACT: u16 = 0x100 | 0x400;
const BRIDGE: u16 = 0x40;

/// A class, with those of its methods whose name could match.
pub(crate) struct Described {
    pub(crate) class: ClassFacts,
    pub(crate) members: Vec<Member>,
}

/// A method that is no bridge.
pub(crate) struct Member {
    pub(crate) name: MethodName,
    pub(crate) annotations: Vec<String>,
    pub(crate) has_code: bool,
    /// These two are empty unless a selection has asked for them.
    pub(crate) lines: Vec<u16>,
    parameter_names: Vec<Option<String>>,
}

impl Member {
    pub(crate) fn new(name: MethodName, annotations: Vec<String>, has_code: bool) -> Self {
        Self { name, annotations, has_code, lines: Vec::new(), parameter_names: Vec::new() }
    }

    /// The parameters that these hooks pass.
    pub(crate) fn declare(&self, hooks: Hooks) -> Arc<[Declared]> {
        let count = hooks.entry_arguments.max(hooks.end_arguments);
        if count == 0 {
            return Arc::default();
        }
        let names = self.parameter_names.iter().map(Option::as_deref).chain(std::iter::repeat(None));
        declare(names.zip(split_descriptor(self.name.descriptor()).0).take(count.into()))
    }
}

impl Described {
    /// `class` has its name, and its supertypes if they are known.
    pub(crate) fn from_class_file(
        mut class: ClassFacts,
        outline: &Outline<'_>,
        selections: &[Arc<Selection>],
    ) -> Self {
        let names = |descriptors: &[&[u8]]| descriptors.iter().map(|text| java_name(&decode(text))).collect();
        if !class.has_all_supertypes {
            class.supertypes = outline.supertypes.iter().map(|name| decode(name).replace('/', ".")).collect();
        }
        class.annotations = names(&outline.annotations);
        let members =
            outline.methods.iter().filter(|method| method.flags & BRIDGE == 0).filter_map(|method| {
                let name = decode(method.name);
                may_match(selections, &class, Some(&name)).then(|| {
                    let name = unloaded_method_name(&class.name, &name, &decode(method.descriptor));
                    Member::new(name, names(&method.annotations), method.code.is_some())
                })
            });
        Self { members: members.collect(), class }
    }

    /// Adds the members' lines and the names of their parameters, if a selection asks for either.
    pub(crate) fn with_debug_info(mut self, bytes: &[u8], selections: &[Arc<Selection>]) -> Self {
        let asks = |methods: &Methods| {
            (methods.place.is_some() || methods.has_all_arguments) && methods.may_match(&self.class, None)
        };
        if !self.members.is_empty() && selections.iter().any(|selection| asks(&selection.methods)) {
            // What is malformed is named when it is woven.
            let all = jvmti_classfile::debug_info(bytes).unwrap_or_default();
            let all: HashMap<_, _> =
                all.iter().map(|one| ((decode(one.name), decode(one.descriptor)), one)).collect();
            for member in &mut self.members {
                if let Some(info) = all
                    .get(&(member.name.name().to_owned().into(), member.name.descriptor().to_owned().into()))
                {
                    member.lines = info.lines.clone();
                    member.parameter_names = info
                        .parameter_names
                        .iter()
                        .map(|name| name.map(|name| decode(name).into()))
                        .collect();
                }
            }
        }
        self
    }

    /// It has no annotations unless one that a selection names could be among them.
    pub(crate) fn from_loaded(
        jvmti: &Jvmti,
        reader: &mut ClassReader<'_>,
        (loaded, class): (&JClass<'_>, ClassFacts),
        selections: &[Arc<Selection>],
    ) -> Result<Self> {
        let mut members = Vec::new();
        if !may_match(selections, &class, None) {
            return Ok(Self { class, members });
        }
        let asks_for_line = |methods: &Methods| methods.place.is_some() && methods.may_match(&class, None);
        let mut needs_file = !jvmti.class_status(loaded)?.is_prepared()
            || selections.iter().any(|selection| asks_for_line(&selection.methods));
        // The pool says which classes are worth more. On JDK 8, each method id takes longer to make than the last.
        if needs_file
            || jvmti.version().jdk() <= 8
            || selections.iter().any(|selection| selection.methods.has_annotations())
        {
            let pool = pool_of(jvmti, loaded)?;
            let texts = jvmti_classfile::pool_texts(&pool).map_err(Error::msg)?;
            let types = texts.iter().filter(|text| text.starts_with(b"L") && text.ends_with(b";"));
            let annotations: Vec<_> = (types.map(|text| java_name(&decode(text))))
                .filter(|name| selections.iter().any(|selection| selection.methods.names_annotation(name)))
                .collect();
            let mut names = texts.iter().filter(|text| !text.iter().any(|byte| b".;[/".contains(byte)));
            if !selections.iter().any(|selection| selection.methods.may_match_with(&annotations))
                || !names.any(|name| may_match(selections, &class, Some(&decode(name))))
            {
                return Ok(Self { class, members });
            }
            needs_file |= !annotations.is_empty();
        }
        if needs_file {
            let bytes = reader.read(loaded)?;
            let outline = jvmti_classfile::outline(&bytes).map_err(Error::msg)?;
            return Ok(Self::from_class_file(class, &outline, selections).with_debug_info(&bytes, selections));
        }
        for method in jvmti.class_methods(loaded)? {
            let [name, descriptor] = jvmti.method_name_and_descriptor(method)?;
            let name = name.to_str();
            if may_match(selections, &class, Some(&name))
                && let flags = jvmti.method_modifiers(method)?.as_raw()
                && flags & BRIDGE == 0
            {
                let name = unloaded_method_name(&class.name, &name, &descriptor.to_str());
                members.push(Member::new(name, Vec::new(), flags & NATIVE_OR_ABSTRACT == 0));
            }
        }
        Ok(Self { class, members })
    }

    /// Whether it selects the method, which must have code for that. `None` if it depends on unknown supertypes.
    pub(crate) fn is_selected(&self, member: &Member, selection: &Selection) -> Option<bool> {
        let (name, descriptor) = (member.name.name(), member.name.descriptor());
        let method = MethodFacts { name, descriptor, annotations: &member.annotations, lines: &member.lines };
        let verdict = selection.methods.matches(&self.class, method);
        match verdict {
            Some(true) if member.has_code => selection.findings.note_match(),
            Some(true) => selection.findings.note_match_without_code(),
            _ => {}
        }
        if member.has_code { verdict } else { Some(false) }
    }

    pub(crate) fn selected_by(&self, selection: &Selection) -> impl Iterator<Item = &MethodName> {
        let selected = self.members.iter().filter(|member| self.is_selected(member, selection) == Some(true));
        selected.map(|member| &member.name)
    }
}

/// A loaded class's name, and its supertypes and its source file if any selection asks for those.
pub(crate) fn facts_of(
    jvmti: &Jvmti,
    class: &JClass<'_>,
    name: &str,
    selections: &[Arc<Selection>],
) -> Result<ClassFacts> {
    let mut facts = ClassFacts::named(name);
    if selections.iter().any(|selection| selection.methods.has_roots()) {
        (facts.supertypes, facts.has_all_supertypes) = (jvmti.supertype_names(class)?, true);
    }
    if selections.iter().any(|selection| selection.methods.place.is_some()) {
        facts.source_file = Some(jvmti.source_file_name(class)?.unwrap_or_default());
    }
    Ok(facts)
}

/// The methods of a loaded class that one selection is for.
pub(crate) fn selected_in(
    jvmti: &Jvmti,
    reader: &mut ClassReader<'_>,
    (class, name): (&JClass<'_>, &str),
    selection: &Arc<Selection>,
) -> Result<Vec<MethodName>> {
    let selections = std::slice::from_ref(selection);
    let described = Described::from_loaded(
        jvmti,
        reader,
        (class, facts_of(jvmti, class, name, selections)?),
        selections,
    )?;
    Ok(described.selected_by(selection).cloned().collect())
}

/// The loaded classes that can be watched and whose name `is_wanted`. One whose initialization failed never runs.
///
/// The references are global, because `-Xcheck:jni` counts a thread's local ones against each agent that transforms.
pub(crate) fn classes(
    jvmti: &Jvmti,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<(GlobalRef<JClass<'static>>, String)>> {
    jvmti.with_jni(|env| {
        let mut found = Vec::new();
        for class in jvmti.loaded_classes(env)? {
            let name = jvmti.class_name(&class)?;
            if is_watchable(&name)
                && is_wanted(&name)
                && jvmti.is_modifiable_class(&class)?
                && !jvmti.class_status(&class)?.is_erroneous()
            {
                found.push((jvmti.global_ref(&class)?, name));
            }
        }
        Ok(found)
    })
}

pub(crate) fn may_match(selections: &[Arc<Selection>], class: &ClassFacts, method: Option<&str>) -> bool {
    selections.iter().any(|selection| selection.methods.may_match(class, method))
}

/// A class's constant pool after its count, as in a class file.
pub(crate) fn pool_of(jvmti: &Jvmti, class: &JClass<'_>) -> Result<Vec<u8>> {
    let pool = jvmti.constant_pool(class)?.ok_or_else(|| Error::msg("it has no constant pool"))?;
    Ok(pool.with_count())
}

/// Decodes modified UTF-8 as names from JVMTI are, so that the two compare equal.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        let text = CString::new(bytes).ok().and_then(|text| Some(JNIStr::from_cstr(&text)?.to_string()));
        text.map_or_else(|| String::from_utf8_lossy(bytes), Cow::Owned)
    })
}
