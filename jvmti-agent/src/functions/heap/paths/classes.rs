//! The names of the classes in a graph, and of the fields that a walk reports by index.
#![forbid(unsafe_code)]

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jni::Env;
use jni::objects::JClass;

use super::graph::{Node, tagged};
use crate::env::Jvmti;
use crate::{FieldId, Result};

/// The fields of a class, as `jvmtiHeapReferenceInfoField` numbers them.
#[derive(Default)]
struct Layout {
    /// The fields of all its interfaces, direct or not, have the first indices. They are never reported for this class.
    first: usize,
    /// Then come the fields of each class from `Object` down, static ones too. Each is here with its declaring class.
    fields: Vec<(Node, FieldId)>,
}

pub(super) struct Classes<'a, 'l> {
    /// The environment in which a node is a tag.
    tags: &'a Jvmti,
    loaded: HashMap<Node, JClass<'l>>,
    names: HashMap<Node, Arc<str>>,
    layouts: HashMap<Node, Layout>,
    field_names: HashMap<(Node, FieldId), Arc<str>>,
    /// `java.lang.ref.Reference`.
    reference: Option<Node>,
}

impl<'a, 'l> Classes<'a, 'l> {
    /// `loaded` has every loaded class.
    #[inline]
    pub(super) fn new(tags: &'a Jvmti, loaded: HashMap<Node, JClass<'l>>) -> Result<Self> {
        let names = loaded.iter().map(|(&node, class)| Ok((node, tags.class_name(class)?.into())));
        let names: HashMap<Node, Arc<str>> = names.collect::<Result<_>>()?;
        let reference = names.iter().find(|(_, name)| ***name == *"java.lang.ref.Reference");
        let reference = reference.map(|(&node, _)| node);
        Ok(Self { tags, loaded, names, layouts: HashMap::new(), field_names: HashMap::new(), reference })
    }

    /// It is `None` for a primitive class, and for one that is not loaded, or no longer.
    #[inline]
    pub(super) fn name(&self, class: Node) -> Option<&Arc<str>> {
        self.names.get(&class)
    }

    /// Whether the collector does not count the field with this index. `discovered` links the collector's own lists.
    #[inline]
    pub(super) fn is_weak(&mut self, env: &mut Env<'_>, class: Node, index: u32) -> Result<bool> {
        if self.field(env, class, index)?.is_none_or(|(owner, _)| Some(owner) != self.reference) {
            return Ok(false);
        }
        let name = self.field_name(env, class, index)?;
        Ok(name.is_some_and(|name| name.ends_with(".referent") || name.ends_with(".discovered")))
    }

    /// The name with that of the declaring class, as in `java.util.HashMap.table`.
    #[inline]
    pub(super) fn field_name(
        &mut self,
        env: &mut Env<'_>,
        class: Node,
        index: u32,
    ) -> Result<Option<Arc<str>>> {
        let Some(key @ (owner, field)) = self.field(env, class, index)? else { return Ok(None) };
        if !self.field_names.contains_key(&key) {
            let name = self.tags.field_name(&self.loaded[&owner], field)?;
            self.field_names.insert(key, format!("{}.{name}", self.names[&owner]).into());
        }
        Ok(self.field_names.get(&key).cloned())
    }

    /// The fields that `class` itself declares, each with its index.
    #[inline]
    pub(super) fn declared_fields(&self, env: &mut Env<'_>, class: Node) -> Result<Vec<(u32, FieldId)>> {
        let Layout { first, fields } = self.layout(env, class)?;
        let numbered = (first as u32..).zip(fields);
        Ok(numbered.filter(|(_, (owner, _))| *owner == class).map(|(index, (_, id))| (index, id)).collect())
    }

    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = (Node, &JClass<'l>)> {
        self.loaded.iter().map(|(&node, class)| (node, class))
    }

    #[inline]
    fn field(&mut self, env: &mut Env<'_>, class: Node, index: u32) -> Result<Option<(Node, FieldId)>> {
        if !self.layouts.contains_key(&class) {
            self.layouts.insert(class, self.layout(env, class)?);
        }
        let Layout { first, fields } = &self.layouts[&class];
        Ok((index as usize).checked_sub(*first).and_then(|index| fields.get(index)).copied())
    }

    #[inline]
    fn layout(&self, env: &mut Env<'_>, class: Node) -> Result<Layout> {
        let mut layout = Layout::default();
        let (mut open, mut seen) = (vec![class], HashSet::new());
        while let Some(node) = open.pop() {
            let Some(next) = self.loaded.get(&node) else { return Ok(Layout::default()) };
            if !seen.insert(node) {
                continue;
            }
            if !self.tags.class_status(next)?.is_prepared() {
                return Ok(Layout::default());
            }
            let fields = self.tags.class_fields(next)?;
            if node != class && self.tags.is_interface(next)? {
                layout.first += fields.len();
            } else {
                // A superclass is always found after its subclass.
                layout.fields.splice(..0, fields.into_iter().map(|field| (node, field)));
            }
            for supertype in self.tags.direct_supertypes(env, next)? {
                open.extend(tagged(self.tags.tag(&supertype)?));
                env.delete_local_ref(supertype);
            }
        }
        Ok(layout)
    }
}
