//! The heap's objects as numbers, with their references, and the shortest ways through them.
#![forbid(unsafe_code)]

use std::collections::VecDeque;
use std::num::NonZeroU32;

use crate::{Error, ErrorCode, ReferenceKind, Result};

/// An object's number, which is also its tag.
pub(super) type Node = NonZeroU32;

/// The node that has this tag, or `None` for no tag.
#[inline]
pub(super) fn tagged(tag: i64) -> Option<Node> {
    Node::new(tag as u32)
}

#[derive(Default)]
pub(super) struct Graph {
    objects: Vec<Object>,
    edges: Vec<Edge>,
    roots: Vec<(ReferenceKind, Node)>,
}

#[derive(Clone, Copy, Default)]
struct Object {
    /// A walk reports none for a `Class`.
    class: Option<Node>,
    /// JVMTI reports references in any order, so each object's form a list.
    last_edge: Option<NonZeroU32>,
}

struct Edge {
    to: Node,
    via: Via,
    previous: Option<NonZeroU32>,
}

/// A [`ReferenceKind`] that is no root, in a fraction of the room.
#[derive(Clone, Copy)]
enum Via {
    Field(u32),
    StaticField(u32),
    ArrayElement(u32),
    ConstantPool(u32),
    Class,
    ClassLoader,
    Signers,
    ProtectionDomain,
    Interface,
    Superclass,
    Other,
}

macro_rules! convert {
    ($value:expr, $from:ident => $to:ident) => {
        match $value {
            $from::Field(index) => $to::Field(index),
            $from::StaticField(index) => $to::StaticField(index),
            $from::ArrayElement(index) => $to::ArrayElement(index),
            $from::ConstantPool(index) => $to::ConstantPool(index),
            $from::Class => $to::Class,
            $from::ClassLoader => $to::ClassLoader,
            $from::Signers => $to::Signers,
            $from::ProtectionDomain => $to::ProtectionDomain,
            $from::Interface => $to::Interface,
            $from::Superclass => $to::Superclass,
            _ => $to::Other,
        }
    };
}

/// How the search first came to an object.
#[derive(Clone, Copy)]
enum Arrival {
    Root(u32),
    From(Node, Via),
}

/// One reference of a path. A root has no holder.
pub(super) struct Step {
    pub(super) holder: Option<Node>,
    pub(super) kind: ReferenceKind,
    pub(super) object: Node,
}

/// The result of a search.
pub(super) struct Tree<'a> {
    graph: &'a Graph,
    arrivals: Vec<Option<Arrival>>,
}

#[inline]
fn index(number: NonZeroU32) -> usize {
    number.get() as usize - 1
}

#[inline]
fn no_memory() -> Error {
    Error::with_code(ErrorCode::OUT_OF_MEMORY, "there is no memory for a copy of the heap's references")
}

/// Gives the item's number, from 1. A failed allocation would otherwise end the process.
#[inline]
fn push<T>(items: &mut Vec<T>, item: T) -> Result<NonZeroU32> {
    items.try_reserve(1).map_err(|_| no_memory())?;
    items.push(item);
    u32::try_from(items.len()).ok().and_then(NonZeroU32::new).ok_or_else(no_memory)
}

impl Graph {
    #[inline]
    pub(super) fn add_object(&mut self) -> Result<Node> {
        push(&mut self.objects, Object::default())
    }

    #[inline]
    pub(super) fn add_root(&mut self, kind: ReferenceKind, to: Node) -> Result<()> {
        push(&mut self.roots, (kind, to)).map(drop)
    }

    #[inline]
    pub(super) fn add_reference(&mut self, from: Node, kind: ReferenceKind, to: Node) -> Result<()> {
        let from = &mut self.objects[index(from)];
        if kind == ReferenceKind::Class {
            from.class = Some(to);
        } else {
            let edge = Edge { to, via: convert!(kind, ReferenceKind => Via), previous: from.last_edge };
            from.last_edge = Some(push(&mut self.edges, edge)?);
        }
        Ok(())
    }

    /// It is `None` for an object that is itself a `Class`.
    #[inline]
    pub(super) fn class_of(&self, object: Node) -> Option<Node> {
        self.objects[index(object)].class
    }

    /// Searches breadth first from all roots. `is_weak` is asked about a class and the index of an instance field.
    #[inline]
    pub(super) fn search(&self, is_weak: &mut dyn FnMut(Node, u32) -> Result<bool>) -> Result<Tree<'_>> {
        let (mut arrivals, mut open) = (Vec::new(), VecDeque::new());
        let count = self.objects.len();
        arrivals.try_reserve_exact(count).and(open.try_reserve_exact(count)).map_err(|_| no_memory())?;
        arrivals.resize(count, None);
        // Among paths of one length, one from a stack is the least likely to last.
        for from_stacks in [false, true] {
            for (number, &(kind, object)) in self.roots.iter().enumerate() {
                let is_on_stack = matches!(kind, ReferenceKind::StackLocal(_) | ReferenceKind::JniLocal(_));
                if is_on_stack == from_stacks && arrivals[index(object)].is_none() {
                    arrivals[index(object)] = Some(Arrival::Root(number as u32));
                    open.push_back(object);
                }
            }
        }
        while let Some(from) = open.pop_front() {
            let Object { class, last_edge } = self.objects[index(from)];
            let edge = |number: Option<NonZeroU32>| number.map(|number| &self.edges[index(number)]);
            let edges = std::iter::successors(edge(last_edge), |last| edge(last.previous));
            for (to, via) in edges.map(|edge| (edge.to, edge.via)).chain(class.map(|to| (to, Via::Class))) {
                if arrivals[index(to)].is_some() {
                    continue;
                }
                if let (Some(class), Via::Field(field)) = (class, via)
                    && is_weak(class, field)?
                {
                    continue;
                }
                arrivals[index(to)] = Some(Arrival::From(from, via));
                open.push_back(to);
            }
        }
        Ok(Tree { graph: self, arrivals })
    }
}

impl Tree<'_> {
    /// The steps from the object back to its root. There are none if it was not reached.
    #[inline]
    pub(super) fn steps_back(&self, object: Node) -> impl Iterator<Item = Step> {
        let step_to = |object| {
            Some(match self.arrivals[index(object)]? {
                Arrival::Root(root) => Step { holder: None, kind: self.graph.roots[root as usize].0, object },
                Arrival::From(holder, via) => {
                    Step { holder: Some(holder), kind: convert!(via, Via => ReferenceKind), object }
                }
            })
        };
        std::iter::successors(step_to(object), move |step| step_to(step.holder?))
    }
}
