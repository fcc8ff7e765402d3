//! The woven methods by number, each with its handlers.
#![forbid(unsafe_code)]

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use super::loaded::Member;
use super::need::{Calls, Line, Shape};
use super::selection::{LoneEntry, Selection};
use super::slot::{Loaded, Slot};
use super::values::{Declared, are_direct, first};
use crate::instrumentation::lock;
use crate::syntax::pattern::{ClassFacts, MethodFacts};
use crate::{EventId, MethodName};

const CHUNK: usize = 1024;
const CHUNKS: usize = CAPACITY / CHUNK;
const CAPACITY: usize = jvmti_classfile::SPENT_PLACES;

type Chunk = Box<[Slot<Site>; CHUNK]>;

/// A site as it was when it was looked up.
pub(crate) type SiteRef = Loaded<Site>;

/// One method of one class, or one line in it. Woven code may outlive any listener, so it lasts until the class is unloaded.
#[derive(Clone)]
pub(crate) struct Site {
    pub(crate) number: usize,
    pub(crate) method: MethodName,
    pub(crate) is_in_jdk: bool,
    /// Whether a selection is missing from the list only because the class's supertypes were not loaded yet.
    pub(crate) is_undecided: bool,
    /// Whether it is decided and has handlers, which are all the exported agent's.
    is_exported: bool,
    /// Those whose pattern matches, in the order of delivery.
    pub(crate) selections: Vec<Arc<Selection>>,
    pub(super) lone_entry: Option<LoneEntry>,
    pub(crate) class: Arc<ClassFacts>,
    annotations: Vec<String>,
    lines: Box<[u16]>,
    pub(crate) shape: Shape,
    /// The method's parameters as far as any are passed, or the line's locals.
    pub(crate) declared: Arc<[Declared]>,
    /// Of a line.
    pub(crate) reached_by: Option<Arc<ReachedBy>>,
}

/// The lines of one method that each `once` selection has been told of.
#[derive(Debug, Default)]
pub(crate) struct ReachedBy(Mutex<Vec<(Weak<Selection>, HashSet<u16>)>>);

impl ReachedBy {
    pub(crate) fn is_first(&self, selection: &Arc<Selection>, line: u16) -> bool {
        let mut all = lock(&self.0);
        all.retain(|(other, _)| other.strong_count() > 0);
        if let Some((_, lines)) = all.iter_mut().find(|(other, _)| other.as_ptr() == Arc::as_ptr(selection)) {
            return lines.insert(line);
        }
        all.push((Arc::downgrade(selection), [line].into()));
        true
    }
}

impl Site {
    /// `None` if it depends on supertypes that are not known.
    pub(crate) fn is_matched_by(&self, selection: &Selection) -> Option<bool> {
        let (name, descriptor) = (self.method.name(), self.method.descriptor());
        let method = MethodFacts { name, descriptor, annotations: &self.annotations, lines: &self.lines };
        selection.methods.matches(&self.class, method)
    }

    /// Whether its code stands in for the interpreter's events.
    #[inline(always)]
    pub(crate) fn has_plain(&self) -> bool {
        matches!(self.shape, Shape::Calls(calls) if calls.has_plain)
    }

    fn with_handlers_from(mut self, all: &[Arc<Selection>]) -> Self {
        let served = all.iter().filter(|selection| self.shape.serves(&selection.need));
        let verdicts: Vec<_> = served.map(|selection| (selection, self.is_matched_by(selection))).collect();
        let matching = verdicts.iter().filter(|(_, verdict)| *verdict == Some(true));
        self.selections = matching.map(|&(selection, _)| Arc::clone(selection)).collect();
        let is_paired = matches!(self.shape, Shape::Calls(calls) if calls.is_paired);
        self.selections
            .retain(|selection| is_paired || selection.nesting.is_none() || selection.looks_at_stack);
        self.selections.iter().for_each(|selection| selection.findings.note_match());
        let is_undecided = verdicts.iter().any(|(_, verdict)| verdict.is_none());
        // The exported agent's come first.
        let is_exported = !is_undecided && self.selections.last().is_some_and(|last| last.is_exported);
        Self { is_undecided, is_exported, lone_entry: self.find_lone_entry(), ..self }
    }

    fn find_lone_entry(&self) -> Option<LoneEntry> {
        let Shape::Calls(Calls { hooks, .. }) = self.shape else { return None };
        let mut all = self.selections.iter().filter(|one| one.kinds.contains(EventId::METHOD_ENTERED));
        let selection = all.next().filter(|one| one.nesting.is_none() && all.next().is_none())?;
        let arguments = first(&self.declared, hooks.entry_arguments.into());
        (!hooks.changes && !hooks.carries && are_direct(arguments)).then(|| LoneEntry {
            handler: Arc::clone(&selection.handler),
            selection: Arc::clone(selection),
            method: self.method.clone(),
            arguments: arguments.into(),
        })
    }
}

/// Reading a site takes no lock.
pub(crate) struct Sites {
    /// The first site's number. What a failed attach has woven stays, and its numbers must mean nothing to the next.
    first: usize,
    chunks: Box<[OnceLock<Chunk>]>,
    /// Covers the writes to the slots too. It is never held over a call to the JVM.
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    /// How many places have ever been used.
    used: usize,
    free: Vec<usize>,
    selections: Vec<Arc<Selection>>,
}

impl Sites {
    pub(crate) fn new() -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);

        let first = MADE.fetch_add(CAPACITY, Ordering::Relaxed) & i32::MAX as usize;
        Self { first, chunks: (0..CHUNKS).map(|_| OnceLock::new()).collect(), index: Mutex::default() }
    }

    #[inline]
    pub(crate) fn get(&self, number: usize) -> Option<SiteRef> {
        self.slot(number)?.load()
    }

    /// The site, if it needs nothing to keep it alive.
    #[inline(always)]
    pub(crate) fn kept(&self, number: usize) -> Option<&Site> {
        self.slot(number)?.kept()
    }

    /// One that runs with only the exported agent's handlers is likely to stay as it is, and so is kept.
    #[inline]
    pub(crate) fn note_call(&self, site: &Site) {
        if let Some(slot) = self.slot(site.number).filter(|_| site.is_exported) {
            slot.keep(site, &self.index);
        }
    }

    #[inline(always)]
    fn slot(&self, number: usize) -> Option<&Slot<Site>> {
        let place = number.wrapping_sub(self.first);
        Some(&self.chunks.get(place / CHUNK)?.get()?[place % CHUNK])
    }

    /// Describes the site at `number`, or else a new one, and gives its number unless there is no room.
    pub(crate) fn put(
        &self,
        number: Option<usize>,
        class: &Arc<ClassFacts>,
        member: &Member,
        calls: Calls,
    ) -> Option<usize> {
        let site = Site {
            number: 0,
            method: member.name.clone(),
            is_in_jdk: super::carriers::is_jdk_class(&class.name),
            is_undecided: false,
            is_exported: false,
            selections: Vec::new(),
            lone_entry: None,
            class: Arc::clone(class),
            annotations: member.annotations.clone(),
            lines: member.lines[..].into(),
            shape: Shape::Calls(calls),
            declared: member.declare(calls.hooks),
            reached_by: None,
        };
        self.store(number, site)
    }

    /// The same for a line of the method that has the site `of`.
    pub(crate) fn put_line(
        &self,
        number: Option<usize>,
        of: &Site,
        line: Arc<Line>,
        reached_by: Arc<ReachedBy>,
    ) -> Option<usize> {
        let (lines, declared, reached_by) =
            ([line.number].into(), Arc::clone(&line.locals), Some(reached_by));
        self.store(number, Site { lines, declared, shape: Shape::Line(line), reached_by, ..of.clone() })
    }

    fn store(&self, number: Option<usize>, site: Site) -> Option<usize> {
        let mut index = lock(&self.index);
        let number = number.or_else(|| index.free.pop()).or_else(|| {
            let chunk = self.chunks.get(index.used / CHUNK)?;
            chunk.get_or_init(|| {
                let slots = Vec::from_iter((0..CHUNK).map(|_| Slot::new()));
                slots.try_into().unwrap_or_else(|_| unreachable!("it has that many"))
            });
            index.used += 1;
            Some(self.first + index.used - 1)
        })?;
        self.slot(number)?.replace(Some(Site { number, ..site }.with_handlers_from(&index.selections)));
        Some(number)
    }

    /// Tells the sites of one class all its supertypes.
    pub(crate) fn decide(&self, numbers: impl Iterator<Item = usize>, supertypes: &[String]) {
        let (index, mut known) = (lock(&self.index), None);
        for slot in numbers.filter_map(|number| self.slot(number)) {
            let Some(site) = slot.load_full().filter(|site| !site.class.has_all_supertypes) else { continue };
            let class = Arc::clone(known.get_or_insert_with(|| {
                let supertypes = supertypes.to_vec();
                Arc::new(ClassFacts {
                    supertypes,
                    has_all_supertypes: true,
                    ..ClassFacts::clone(&site.class)
                })
            }));
            slot.replace(Some(Site { class, ..Site::clone(&site) }.with_handlers_from(&index.selections)));
        }
    }

    /// Each that is in use.
    pub(crate) fn all(&self) -> impl Iterator<Item = Arc<Site>> {
        (self.first..self.first + lock(&self.index).used).filter_map(|number| self.slot(number)?.load_full())
    }

    /// No code has these numbers any more.
    pub(crate) fn free(&self, numbers: impl Iterator<Item = usize>) {
        let mut index = lock(&self.index);
        for number in numbers {
            if self.slot(number).is_some_and(|slot| slot.replace(None)) {
                index.free.push(number);
            }
        }
    }

    /// Gives a selection to the sites that it matches, now and later.
    pub(crate) fn add(&self, selection: &Arc<Selection>) {
        self.edit(selection, &|list| selection.join(list));
    }

    pub(crate) fn remove(&self, selection: &Arc<Selection>) {
        self.edit(selection, &|list| list.retain(|other| !Arc::ptr_eq(other, selection)));
    }

    fn edit(&self, selection: &Selection, edit: &dyn Fn(&mut Vec<Arc<Selection>>)) {
        let mut index = lock(&self.index);
        edit(&mut index.selections);
        for slot in (self.first..self.first + index.used).filter_map(|number| self.slot(number)) {
            if let Some(site) = slot.load_full().filter(|site| site.is_matched_by(selection) != Some(false)) {
                slot.replace(Some(Site::clone(&site).with_handlers_from(&index.selections)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::env::method_name::unloaded_method_name;

    #[test]
    fn the_sites_of_unloaded_classes_are_used_again_and_hold_nothing_meanwhile() {
        let (sites, class) = (Sites::new(), Arc::new(ClassFacts::named("A")));
        let member = Member::new(unloaded_method_name("A", "b", "()V"), Vec::new(), true);
        let calls = Calls {
            is_paired: false,
            keeps_this: false,
            hooks: jvmti_classfile::Hooks::NONE,
            has_plain: true,
        };
        let fill =
            || Vec::from_iter((0..3 * CHUNK).map(|_| sites.put(None, &class, &member, calls).unwrap()));
        let first = fill();
        sites.free(first.iter().copied());
        assert!(first.iter().all(|&number| sites.get(number).is_none()));
        assert_eq!(Arc::strong_count(&class), 1);
        let mut second = fill();
        second.sort_unstable();
        assert_eq!(first, second);
    }
}
