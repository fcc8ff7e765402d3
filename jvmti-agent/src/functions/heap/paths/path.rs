//! A path from a root to an object, with its names.
#![forbid(unsafe_code)]

use std::fmt;
use std::sync::Arc;

use crate::ReferenceKind;

/// The references that lead from a root of the garbage collector to an object. It keeps no object alive.
///
/// It displays with a line for each link. Equal links that follow each other, as in a linked list, share one.
///
/// ```text
/// thread "worker" -> Shop$Worker
/// Shop$Worker.carts -> java.util.ArrayList
/// java.util.ArrayList.elementData -> java.lang.Object[]
/// [7] -> Shop$Cart
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RootPath(pub(super) Vec<PathLink>);

impl RootPath {
    /// The first is the root, and the last points to the object.
    #[inline]
    pub fn links(&self) -> &[PathLink] {
        &self.0
    }
}

/// One reference of a [`RootPath`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PathLink {
    pub(super) kind: ReferenceKind,
    /// The name of a field, or the frame and the thread of a root.
    pub(super) place: Option<Arc<str>>,
    pub(super) target: Arc<str>,
}

impl PathLink {
    /// Where the reference is held: the kind of root, or for an array the index. A root on a stack has no thread tag.
    #[inline]
    pub fn kind(&self) -> ReferenceKind {
        self.kind
    }

    /// The field that holds it, if any, after the class that declares it: `java.util.HashMap.table`.
    #[inline]
    pub fn field(&self) -> Option<&str> {
        let is_field = matches!(self.kind, ReferenceKind::Field(_) | ReferenceKind::StaticField(_));
        self.place.as_deref().filter(|_| is_field)
    }

    /// What it points to: `java.util.HashMap` for an instance of that class, and `class java.util.HashMap` for the class.
    #[inline]
    pub fn target(&self) -> &str {
        &self.target
    }
}

impl fmt::Display for PathLink {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.place.as_deref().unwrap_or("(unknown)");
        match self.kind {
            ReferenceKind::Field(_) => f.write_str(place),
            ReferenceKind::StaticField(_) => write!(f, "static {place}"),
            ReferenceKind::ArrayElement(index) => write!(f, "[{index}]"),
            ReferenceKind::Class => f.write_str("its class"),
            ReferenceKind::ClassLoader => f.write_str("its loader"),
            ReferenceKind::Signers => f.write_str("its signers"),
            ReferenceKind::ProtectionDomain => f.write_str("its protection domain"),
            ReferenceKind::Interface => f.write_str("its interface"),
            ReferenceKind::Superclass => f.write_str("its superclass"),
            ReferenceKind::ConstantPool(_) => f.write_str("its constant pool"),
            ReferenceKind::JniGlobal => f.write_str("JNI global reference"),
            ReferenceKind::SystemClass => f.write_str("system class"),
            ReferenceKind::Monitor => f.write_str("monitor in use"),
            ReferenceKind::StackLocal(_) => write!(f, "local variable in {place}"),
            ReferenceKind::JniLocal(_) => write!(f, "JNI local reference in {place}"),
            ReferenceKind::Thread => f.write_str(self.place.as_deref().unwrap_or("thread")),
            ReferenceKind::Other => f.write_str("held by the JVM"),
        }?;
        write!(f, " -> {}", self.target)
    }
}

impl fmt::Display for RootPath {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chunk_by(PartialEq::eq).try_for_each(|equal| match equal.len() {
            1 => writeln!(f, "{}", equal[0]),
            count => writeln!(f, "{} ({count} times)", equal[0]),
        })
    }
}
