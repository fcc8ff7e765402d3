//! The bootstrap arguments that HotSpot cannot merge into the pool of a running class.
//!
//! It takes the new constants in order, and adds the missing arguments of a call site or a dynamic constant on the way.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::same_code::constant;
use crate::parse::bytes::Reader;
use crate::parse::pool::{DOUBLE, DYNAMIC, INVOKE_DYNAMIC, LONG, Pool};

/// HotSpot recurses for each level, and does not watch its stack.
const DEEPEST: usize = 64;
/// HotSpot compares an argument anew on each path that leads to it, and no collection can start meanwhile.
const MOST_PATHS: usize = 1 << 20;

const DEEP: &str = "a dynamic constant depends on itself, or on too long a chain of others";
const SHARED: &str = "its dynamic constants share so many arguments that the JVM would hang comparing them";
const NAN: &str = "a bootstrap method has NaN as an argument, which the JVM cannot merge";
const LATE: &str = "a bootstrap method has a long, double or dynamic constant as an argument that may be new, which the JVM would corrupt";

/// Where the bootstrap methods of a class file are from. A running class does not show its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bootstraps {
    /// The running class, or a file that has been checked against it.
    Kept,
    /// Anywhere.
    Supplied,
}

/// As [`hazard`](super::hazards::hazard), for the contents of the attribute `BootstrapMethods`.
pub(super) fn hazard(
    attribute: &[u8],
    pool: &Pool<'_>,
    running: Option<&Pool<'_>>,
    origin: Bootstraps,
) -> Option<&'static str> {
    let methods =
        Reader(attribute).list(|reader| Ok([vec![reader.size()?], reader.list(Reader::size)?].concat()));
    let (graph, mut paths) = (Graph { pool, methods: methods.ok()? }, 0);
    (1..pool.count())
        .find_map(|index| graph.measure(index, 0, &mut paths))
        .or_else(|| graph.misplaced(running?, origin))
}

struct Graph<'a> {
    pool: &'a Pool<'a>,
    /// The constants of each bootstrap method: its handle, and then its arguments.
    methods: Vec<Vec<usize>>,
}

impl Graph<'_> {
    /// Empty, unless the constant is a call site or dynamic.
    fn parts(&self, index: usize) -> &[usize] {
        let Some((DYNAMIC | INVOKE_DYNAMIC, contents)) = self.pool.entry(index) else { return &[] };
        Reader(contents).size().ok().and_then(|method| self.methods.get(method)).map_or(&[], Vec::as_slice)
    }

    fn measure(&self, index: usize, depth: usize, paths: &mut usize) -> Option<&'static str> {
        self.parts(index).iter().find_map(|&part| {
            *paths += 1;
            if depth > DEEPEST {
                Some(DEEP)
            } else if *paths > MOST_PATHS {
                Some(SHARED)
            } else {
                self.measure(part, depth + 1, paths)
            }
        })
    }

    /// A NaN equals nothing, so each use adds a copy for which there is no room. An argument that is added on the way
    /// gets a wrong index if it has two slots, and overwrites the bootstrap method of its user if it has one itself.
    fn misplaced(&self, running: &Pool<'_>, origin: Bootstraps) -> Option<&'static str> {
        let known: LazyCell<HashSet<_>, _> = LazyCell::new(|| {
            (1..running.count()).flat_map(|index| constant(running, index, false)).collect()
        });
        let looks_known = |index| {
            constant(self.pool, index, false).is_ok_and(|own| {
                constant(running, index, false).is_ok_and(|old| old == own) || known.contains(&own)
            })
        };
        (1..self.pool.count()).find_map(|user| {
            self.parts(user).iter().find_map(|&part| match self.pool.entry(part)? {
                _ if self.pool.is_nan(part) => Some(NAN),
                (DYNAMIC, _) if part > user && origin == Bootstraps::Supplied => Some(LATE),
                (LONG | DOUBLE | DYNAMIC, _) if part > user && self.is_new(part, &looks_known) => Some(LATE),
                _ => None,
            })
        })
    }

    /// A running pool does not show bootstrap methods, so a dynamic constant passes for old if all its parts are.
    fn is_new(&self, index: usize, looks_known: &impl Fn(usize) -> bool) -> bool {
        !looks_known(index) || self.parts(index).iter().any(|&part| self.is_new(part, looks_known))
    }
}
