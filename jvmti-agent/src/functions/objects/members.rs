//! The fields and methods of a class, found once and remembered without keeping it loaded.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::{Arc, OnceLock, RwLock};

use jni::Env;
use jni::objects::{JClass, JClassLoader};
use jvmti_classfile::{java_name, split_descriptor};
use jvmti_core::__private::IgnorePoison;

use crate::env::Jvmti;
use crate::env::memory::Text;
use crate::{FieldId, GlobalRef, MethodId, Modifiers, Result, WeakRef};

/// By environment and the class's hash code. Like each lock in this file, it is never held over a call to the JVM.
static KNOWN: RwLock<BTreeMap<(usize, i32), Arc<Members>>> = RwLock::new(BTreeMap::new());
const MOST_KNOWN: usize = 256;

/// How the descriptors of both classes named `Unsafe` end.
pub(super) const UNSAFE: &str = "/misc/Unsafe;";

/// What a class declares or inherits. The ids are valid while that class is held.
pub(crate) struct Members {
    class: WeakRef<JClass<'static>>,
    /// The first byte of an array's element type.
    pub(crate) element_tag: Option<u8>,
    /// The names of the class and its superclasses, in that order. There is at least one.
    pub(crate) names: Vec<String>,
    /// Those that hide others come first.
    pub(crate) fields: Vec<Field>,
    /// The places in `fields` of what may be an address or an offset: each `final long` of an instance, in a class of
    /// the JDK that has `Unsafe` or a native method.
    pub(super) addresses: Vec<usize>,
    /// The places of each final reference of an instance, in a class of the JDK outside `java.`. Those pass null on
    /// to native code, and hardly ever have it in all such fields.
    pub(super) parts: Vec<usize>,
    /// Set when Java is first to get an instance.
    pub(super) is_internal: OnceLock<bool>,
    /// Whether it has a field of that type, other than from the JDK.
    pub(super) has_unsafe: bool,
    /// Set when a value is first to be changed in its code.
    pub(super) raw_access: OnceLock<RawAccess>,
    methods: RwLock<BTreeMap<String, Arc<Overloads>>>,
}

/// What a class has that reaches memory.
#[derive(Clone, Copy)]
pub(super) enum RawAccess {
    None,
    /// A native method that takes a `long`.
    Handles,
    /// An index, a base object or a skipped check is as bad there as an address.
    Unsafe,
}

pub(crate) struct Field {
    pub(crate) id: FieldId,
    pub(crate) name: String,
    /// The first byte of its descriptor.
    pub(crate) tag: u8,
    pub(crate) is_static: bool,
    is_final: bool,
    is_unsafe: bool,
}

/// The methods of one name. No two have the same parameters.
#[derive(Default)]
pub(crate) struct Overloads {
    pub(crate) methods: Vec<Method>,
    /// Whether some were left out as the JDK's own.
    pub(crate) has_internal: bool,
}

pub(crate) struct Method {
    pub(crate) id: MethodId,
    pub(crate) is_static: bool,
    pub(crate) parameters: Vec<Parameter>,
    /// The first byte of its result's descriptor.
    pub(crate) result_tag: u8,
}

pub(crate) struct Parameter {
    pub(crate) descriptor: String,
    class: OnceLock<WeakRef<JClass<'static>>>,
}

impl Method {
    fn takes(&self, descriptors: &[&str]) -> bool {
        self.parameters.iter().map(|parameter| &parameter.descriptor).eq(descriptors)
    }
}

impl Members {
    pub(crate) fn name(&self) -> &str {
        &self.names[0]
    }

    /// Only the JDK can define a class in `java.`, so there a name is proof.
    pub(crate) fn extends(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }
}

impl Jvmti {
    /// `class` is held. One that is not prepared shows no members of its own.
    pub(crate) fn members(&self, class: &JClass<'_>) -> Result<Arc<Members>> {
        let key = (self.as_raw().addr(), self.object_hash_code(class)?);
        let known = KNOWN.read().ignore_poison().get(&key).cloned();
        if let Some(known) = known
            && known.class.refers_to(class)?
        {
            return Ok(known);
        }
        let status = self.class_status(class)?;
        let members = Arc::new(self.with_jni(|env| self.find_members(env, class))?);
        if status.is_prepared() || status.is_array() {
            let mut known = KNOWN.write().ignore_poison();
            if known.len() >= MOST_KNOWN {
                // The keys are hash codes, so a neighbour is as good as one at random.
                let next = known.range(key..).chain(known.iter()).next().map(|(key, _)| *key);
                next.and_then(|next| known.remove(&next));
            }
            known.insert(key, Arc::clone(&members));
        }
        Ok(members)
    }

    fn find_members(&self, env: &mut Env<'_>, class: &JClass<'_>) -> Result<Members> {
        let (types, classes) = self.supertypes(env, class)?;
        let (mut fields, mut addresses, mut has_unsafe) = (Vec::new(), Vec::new(), false);
        let mut parts = Vec::new();
        for holder in &types {
            if self.class_status(holder)?.is_prepared() {
                let first = fields.len();
                for id in self.class_fields(holder)? {
                    // SAFETY: the class declares it.
                    fields.push(unsafe { self.field(holder, id) }?);
                }
                has_unsafe |=
                    fields[first..].iter().any(|field| field.is_unsafe) && !self.is_jdk_class(holder)?;
                addresses.extend(self.addresses(holder, &fields[first..])?.into_iter().map(|at| first + at));
                if self.is_jdk_class(holder)? && !self.class_name(holder)?.starts_with("java.") {
                    let is_part = |field: &Field| {
                        matches!(field.tag, b'L' | b'[') && field.is_final && !field.is_static
                    };
                    parts.extend((first..fields.len()).filter(|&at| is_part(&fields[at])));
                }
            }
        }
        Ok(Members {
            class: self.weak_ref(class)?,
            element_tag: self.class_signature(class)?.strip_prefix('[').and_then(|rest| rest.bytes().next()),
            names: types[..classes].iter().map(|class| self.class_name(class)).collect::<Result<_>>()?,
            fields,
            addresses,
            parts,
            is_internal: OnceLock::new(),
            has_unsafe,
            raw_access: OnceLock::new(),
            methods: RwLock::default(),
        })
    }

    /// `fields` are those that `holder` declares.
    fn addresses(&self, holder: &JClass<'_>, fields: &[Field]) -> Result<Vec<usize>> {
        let is_long = |field: &Field| field.tag == b'J' && field.is_final && !field.is_static;
        let longs = Vec::from_iter((0..fields.len()).filter(|&at| is_long(&fields[at])));
        let is_native = |&method: &MethodId| self.is_method_native(method).unwrap_or(false);
        let is_raw = !longs.is_empty()
            && self.is_jdk_class(holder)?
            && (fields.iter().any(|field| field.is_unsafe)
                || self.class_methods(holder)?.iter().any(is_native));
        Ok(if is_raw { longs } else { Vec::new() })
    }

    /// # Safety
    /// `holder` declares the field.
    unsafe fn field(&self, holder: &JClass<'_>, id: FieldId) -> Result<Field> {
        let (class, field, mut name) = (holder.as_raw(), id.as_raw(), ptr::null_mut());
        let mut descriptor = ptr::null_mut();
        // SAFETY: the field is the class's, the generic signature may be left out, and both results are ours to free.
        unsafe {
            call!(self, GetFieldName, class, field, &raw mut name, &raw mut descriptor, ptr::null_mut())?;
            let (name, descriptor) = (Text::new(self, name), Text::new(self, descriptor));
            let modifiers = Modifiers::new(get!(self, GetFieldModifiers, class, field)?);
            Ok(Field {
                id,
                name: name.to_string(),
                tag: descriptor.to_bytes()[0],
                is_static: modifiers.is_static(),
                is_final: modifiers.is_final(),
                is_unsafe: descriptor.to_bytes().ends_with(UNSAFE.as_bytes()),
            })
        }
    }

    /// The class, its superclasses and then its interfaces, and how many come before the interfaces.
    pub(super) fn supertypes<'l>(
        &self,
        env: &mut Env<'l>,
        class: &JClass<'_>,
    ) -> Result<(Vec<JClass<'l>>, usize)> {
        let mut types = vec![env.new_local_ref(class)?];
        while let Some(parent) = env.get_superclass(&types[types.len() - 1])? {
            types.push(parent);
            env.ensure_local_capacity(types.len() + 16)?;
        }
        let (classes, mut next) = (types.len(), 0);
        while let Some(class) = types.get(next) {
            next += 1;
            if !self.class_status(class)?.is_prepared() {
                continue;
            }
            let interfaces = self.implemented_interfaces(env, class)?;
            env.ensure_local_capacity(types.len() + interfaces.len() + 16)?;
            for interface in interfaces {
                if types.iter().any(|known| env.is_same_object(known, &interface).unwrap_or(false)) {
                    env.delete_local_ref(interface);
                } else {
                    types.push(interface);
                }
            }
        }
        Ok((types, classes))
    }

    /// The methods of this name that may be called. `members` are those of `class`.
    pub(crate) fn overloads(
        &self,
        class: &JClass<'_>,
        members: &Members,
        name: &str,
    ) -> Result<Arc<Overloads>> {
        if let Some(known) = members.methods.read().ignore_poison().get(name) {
            return Ok(Arc::clone(known));
        }
        let found = Arc::new(self.with_jni(|env| self.find_overloads(env, class, name))?);
        if !found.methods.is_empty() {
            members.methods.write().ignore_poison().insert(name.to_owned(), Arc::clone(&found));
        }
        Ok(found)
    }

    fn find_overloads(&self, env: &mut Env<'_>, class: &JClass<'_>, name: &str) -> Result<Overloads> {
        let (types, classes) = self.supertypes(env, class)?;
        let mut found = Overloads::default();
        for (index, holder) in types.iter().enumerate() {
            // A constructor or a static initializer must not run twice.
            if name.starts_with('<') || self.is_array_class(holder)? {
                continue;
            }
            for id in self.class_methods(holder)? {
                let [own_name, descriptor] = self.method_name_and_descriptor(id)?;
                if own_name.to_str() != name {
                    continue;
                }
                let (modifiers, descriptor) = (self.method_modifiers(id)?, descriptor.to_str());
                let (parameters, result) = split_descriptor(&descriptor);
                let is_inherited = index < classes || !(modifiers.is_static() || modifiers.is_private());
                if !is_inherited || found.methods.iter().any(|other| other.takes(&parameters)) {
                    continue;
                }
                // HotSpot reads the class of such an action's caller, and an agent may have no frame.
                let is_callable = modifiers.is_public() && !name.starts_with("doPrivileged");
                if self.is_jdk_class(holder)? && !(is_callable && self.is_api(holder)?) {
                    found.has_internal = true;
                    continue;
                }
                let parameter =
                    |text: &str| Parameter { descriptor: text.to_owned(), class: OnceLock::new() };
                found.methods.push(Method {
                    id,
                    is_static: modifiers.is_static(),
                    parameters: parameters.into_iter().map(parameter).collect(),
                    result_tag: result.as_bytes()[0],
                });
            }
        }
        Ok(found)
    }

    /// Whether an application may call this method of the JDK, itself or through a supertype.
    pub(crate) fn is_api_method(&self, method: MethodId) -> Result<bool> {
        let (modifiers, name) = (self.method_modifiers(method)?, self.method_name(method)?);
        self.with_jni(|env| {
            let class = self.method_declaring_class(env, method)?;
            if self.is_api(&class)? {
                return Ok(modifiers.is_public() || modifiers.is_protected());
            }
            let (overloads, own) = (
                self.overloads(&class, &*self.members(&class)?, name.name())?,
                split_descriptor(name.descriptor()).0,
            );
            Ok(overloads.methods.iter().any(|other| !other.is_static && other.takes(&own)))
        })
    }

    /// The class of a reference parameter as the method's loader sees it, unless that has none.
    pub(crate) fn parameter_class<'p>(
        &self,
        method: &Method,
        parameter: &'p Parameter,
    ) -> Result<Option<&'p WeakRef<JClass<'static>>>> {
        if let Some(class) = parameter.class.get() {
            return Ok(Some(class));
        }
        let name = match &parameter.descriptor {
            array if array.starts_with('[') => array.replace('/', "."),
            class => java_name(class),
        };
        let holder = self.declaring_class(method.id)?;
        // SAFETY: it is a class.
        match self.class_beside(Some(unsafe { holder.view() }), &name) {
            Ok(class) => {
                let class = self.weak_ref(&*class)?;
                Ok(Some(parameter.class.get_or_init(|| class)))
            }
            Err(error) if is_missing_class(&error.to_string()) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Loads a class with the loader of `other`, or else with the system class loader.
    pub(crate) fn class_beside(
        &self,
        other: Option<&JClass<'_>>,
        name: &str,
    ) -> Result<GlobalRef<JClass<'static>>> {
        self.with_jni(|env| {
            let loader = match other {
                Some(other) => self.class_loader(env, other)?.unwrap_or_default(),
                None => JClassLoader::get_system_class_loader(env)?,
            };
            self.global_ref(&self.resolve_class(env, name, &loader)?)
        })
    }
}

pub(crate) fn is_missing_class(error: &str) -> bool {
    ["ClassNotFoundException", "NoClassDefFoundError"].iter().any(|name| error.contains(name))
}
