//! The contents of the JDK's common collections, from their fields alone.
//!
//! No lock is taken, so a collection that changes meanwhile may show a mix of two states. Each walk is bounded, and a
//! class whose fields are not the expected ones is not taken for a collection.
#![forbid(unsafe_code)]

use jni::JValue;

use super::access::{Instance, Local, Scope};
use crate::Result;

/// How many buckets of a table are looked at for each item that is wanted.
const STEPS_PER_ITEM: usize = 64;
/// How many wrappers are looked through.
const WRAPPERS: usize = 4;

#[derive(Clone, Copy)]
enum Layout {
    /// Its fields for the array and the size. Without the second, the array is full.
    Array(&'static str, Option<&'static str>),
    /// Its field for the first node, and the nodes' for the next.
    Chain(&'static str, &'static str),
    /// Chains of nodes in the array `table`.
    Buckets,
    /// The array holds this many values for each item, and null where it has none.
    Probed(&'static str, usize),
    /// Each field is an element, or the two are an entry.
    Fields(&'static [&'static str], bool),
    Tree,
    /// The field holds a collection with the same contents.
    Wrapper(&'static str),
    /// The field holds a map whose keys are the contents.
    Keys(&'static str),
}

fn layout(class: &str) -> Option<Layout> {
    Some(match class.strip_prefix("java.util.")? {
        "ArrayList" => Layout::Array("elementData", Some("size")),
        "Vector" => Layout::Array("elementData", Some("elementCount")),
        "Arrays$ArrayList" => Layout::Array("a", None),
        "ImmutableCollections$ListN" => Layout::Array("elements", None),
        "concurrent.CopyOnWriteArrayList" => Layout::Array("array", None),
        "LinkedList" => Layout::Chain("first", "next"),
        "LinkedHashMap" => Layout::Chain("head", "after"),
        "HashMap" | "concurrent.ConcurrentHashMap" => Layout::Buckets,
        "ImmutableCollections$SetN" => Layout::Probed("elements", 1),
        "ImmutableCollections$MapN" => Layout::Probed("table", 2),
        "Collections$EmptyList" | "Collections$EmptySet" => Layout::Fields(&[], false),
        "Collections$EmptyMap" => Layout::Fields(&[], true),
        "Collections$SingletonList" | "Collections$SingletonSet" => Layout::Fields(&["element"], false),
        "Collections$SingletonMap" => Layout::Fields(&["k", "v"], true),
        "ImmutableCollections$List12" | "ImmutableCollections$Set12" => Layout::Fields(&["e0", "e1"], false),
        "ImmutableCollections$Map1" => Layout::Fields(&["k0", "v0"], true),
        "TreeMap" => Layout::Tree,
        "Collections$UnmodifiableCollection" | "Collections$SynchronizedCollection" => Layout::Wrapper("c"),
        "Collections$UnmodifiableMap" | "Collections$SynchronizedMap" => Layout::Wrapper("m"),
        "HashSet" => Layout::Keys("map"),
        "TreeSet" => Layout::Keys("m"),
        _ => return None,
    })
}

/// The first items of an array or a collection.
#[derive(Default)]
pub(crate) struct Contents<'a> {
    /// Each is an element, or a key with its value.
    pub(crate) items: Vec<(Local<'a>, Option<Local<'a>>)>,
    pub(crate) is_map: bool,
    /// Whether there may be more.
    pub(crate) is_cut: bool,
    pub(crate) size: Option<usize>,
}

/// The value of an `Option`, or else the object is not understood.
macro_rules! expect {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}

impl<'a> Scope<'a> {
    /// Up to `most` items, if the object is an array or a collection that is known here.
    pub(crate) fn contents(self, object: &Instance<'_>, most: usize) -> Result<Option<Contents<'a>>> {
        match self.array_length(object)? {
            Some(length) => self.elements(object, length, most).map(Some),
            None => self.collection(object, most, WRAPPERS),
        }
    }

    fn collection(self, object: &Instance<'_>, most: usize, wrappers: usize) -> Result<Option<Contents<'a>>> {
        let layout = expect!(object.members().names.iter().find_map(|name| layout(name)));
        let mut contents = match layout {
            Layout::Array(array, size) => {
                let array = expect!(self.child(object, array)?);
                let length = expect!(self.array_length(&array)?);
                let size = if let Some(size) = size { expect!(self.count(object, size)?) } else { length };
                return self.elements(&array, size.min(length), most).map(Some);
            }
            Layout::Wrapper(field) | Layout::Keys(field) => {
                let (inner, wrappers) =
                    (expect!(self.child(object, field)?), expect!(wrappers.checked_sub(1)));
                let mut contents = expect!(self.collection(&inner, most, wrappers)?);
                if let Layout::Keys(_) = layout {
                    contents.is_map = false;
                    contents.items.iter_mut().for_each(|(_, value)| *value = None);
                }
                return Ok(Some(contents));
            }
            Layout::Fields(names, is_map) => return self.held_in_fields(object, names, is_map, most),
            Layout::Chain(first, next) => {
                let mut contents =
                    Contents { is_map: object.members().extends("java.util.HashMap"), ..Contents::default() };
                let first = expect!(self.base_field(object, first)?).into_object();
                expect!(self.follow(first, next, most, &mut contents)?);
                contents
            }
            Layout::Buckets => expect!(self.buckets(object, most)?),
            Layout::Probed(array, width) => {
                expect!(self.probed(&expect!(self.child(object, array)?), width, most)?)
            }
            Layout::Tree => expect!(self.tree(object, most)?),
        };
        contents.size = self.count(object, "size")?;
        contents.is_cut &= contents.size != Some(contents.items.len());
        Ok(Some(contents))
    }

    fn child(self, object: &Instance<'_>, field: &str) -> Result<Option<Instance<'a>>> {
        Ok(self.base_field(object, field)?.and_then(Local::into_object))
    }

    fn count(self, object: &Instance<'_>, field: &str) -> Result<Option<usize>> {
        let Some(Local::Primitive(JValue::Int(count))) = self.base_field(object, field)? else {
            return Ok(None);
        };
        Ok(count.try_into().ok())
    }

    fn elements(self, array: &Instance<'_>, size: usize, most: usize) -> Result<Contents<'a>> {
        let items = (0..size.min(most)).map(|index| Ok((self.element(array, index)?, None)));
        Ok(Contents {
            items: items.collect::<Result<_>>()?,
            is_map: false,
            is_cut: size > most,
            size: Some(size),
        })
    }

    fn held_in_fields(
        self,
        object: &Instance<'_>,
        names: &[&str],
        is_map: bool,
        most: usize,
    ) -> Result<Option<Contents<'a>>> {
        let mut items: Vec<(Local<'a>, Option<Local<'a>>)> = Vec::new();
        for name in names {
            match (expect!(self.base_field(object, name)?), items.last_mut()) {
                (value, Some(entry)) if is_map => entry.1 = Some(value),
                // The JDK has null or a bare `Object` in place of a second element.
                (Local::Null, Some(_)) => {}
                (Local::Object(value), Some(_)) if value.members().name() == "java.lang.Object" => {}
                (value, _) => items.push((value, None)),
            }
        }
        let size = items.len();
        items.truncate(most);
        Ok(Some(Contents { items, is_map, is_cut: size > most, size: Some(size) }))
    }

    /// Adds the item of a node.
    fn take(self, node: &Instance<'_>, contents: &mut Contents<'a>) -> Result<Option<()>> {
        contents.items.push(if contents.is_map {
            let value = match self.base_field(node, "value")? {
                Some(value) => value,
                None => expect!(self.base_field(node, "val")?),
            };
            (expect!(self.base_field(node, "key")?), Some(value))
        } else {
            (expect!(self.base_field(node, "item")?), None)
        });
        Ok(Some(()))
    }

    fn follow(
        self,
        mut node: Option<Instance<'a>>,
        next: &str,
        most: usize,
        contents: &mut Contents<'a>,
    ) -> Result<Option<()>> {
        while let Some(current) = node {
            if contents.items.len() >= most {
                contents.is_cut = true;
                break;
            }
            expect!(self.take(&current, contents)?);
            node = self.child(&current, next)?;
        }
        Ok(Some(()))
    }

    fn buckets(self, map: &Instance<'_>, most: usize) -> Result<Option<Contents<'a>>> {
        let mut contents = Contents { is_map: true, ..Contents::default() };
        let Some(table) = expect!(self.base_field(map, "table")?).into_object() else {
            return Ok(Some(contents));
        };
        let (length, steps) = (expect!(self.array_length(&table)?), most * STEPS_PER_ITEM);
        for index in 0..length.min(steps) {
            let mut first = self.element(&table, index)?.into_object();
            if let Some(node) = &first {
                match node.members().name().strip_prefix("java.util.concurrent.ConcurrentHashMap$") {
                    Some("TreeBin") => first = self.child(node, "first")?,
                    Some("ReservationNode") => first = None,
                    Some("ForwardingNode") => (first, contents.is_cut) = (None, true),
                    _ => {}
                }
            }
            expect!(self.follow(first, "next", most, &mut contents)?);
            if contents.is_cut {
                break;
            }
        }
        contents.is_cut |= length > steps;
        Ok(Some(contents))
    }

    fn probed(self, table: &Instance<'_>, width: usize, most: usize) -> Result<Option<Contents<'a>>> {
        let (slots, steps) = (expect!(self.array_length(table)?) / width, most * STEPS_PER_ITEM);
        let mut contents = Contents { is_map: width == 2, is_cut: slots > steps, ..Contents::default() };
        for index in (0..slots.min(steps)).map(|slot| slot * width) {
            let key @ Local::Object(_) = self.element(table, index)? else { continue };
            if contents.items.len() >= most {
                contents.is_cut = true;
                break;
            }
            contents.items.push((key, contents.is_map.then(|| self.element(table, index + 1)).transpose()?));
        }
        Ok(Some(contents))
    }

    fn tree(self, map: &Instance<'_>, most: usize) -> Result<Option<Contents<'a>>> {
        let mut contents = Contents { is_map: true, is_cut: true, ..Contents::default() };
        let (mut next, mut path) = (expect!(self.base_field(map, "root")?).into_object(), Vec::new());
        // A red-black tree of 2^31 entries is no deeper.
        while contents.items.len() < most && path.len() < 64 {
            if let Some(node) = next {
                next = self.child(&node, "left")?;
                path.push(node);
            } else if let Some(node) = path.pop() {
                expect!(self.take(&node, &mut contents)?);
                next = self.child(&node, "right")?;
            } else {
                contents.is_cut = false;
                break;
            }
        }
        Ok(Some(contents))
    }
}
